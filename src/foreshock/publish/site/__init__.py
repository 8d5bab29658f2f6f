"""The static site: it opens from disk and loads nothing from the network."""

import lazy_loader

# Lazily, so that the analyst can use `words` without loading the models' libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

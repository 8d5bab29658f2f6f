"""The static site: it opens from disk and loads nothing from the network."""

import lazy_loader

# Lazily, so that a brief can use the site's parts without loading all that its pages need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

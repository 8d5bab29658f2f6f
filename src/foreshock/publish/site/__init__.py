"""The static site: it opens from disk and loads nothing from the network."""

from foreshock.publish.site.build import build_site

__all__ = ["build_site"]

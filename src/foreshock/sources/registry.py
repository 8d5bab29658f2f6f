"""Every source, found by the `SOURCES` tuple of each module of publishers and chronologies."""

import importlib
import pkgutil
from pathlib import Path

from foreshock.sources.source import Source


def all_sources() -> dict[str, Source]:
    modules = [
        importlib.import_module(f"foreshock.sources.{package}.{module.name}")
        for package in ("publishers", "chronologies")
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(package))])
    ]
    found = [source for module in modules for source in getattr(module, "SOURCES", ())]
    return {source.name: source for source in sorted(found, key=lambda source: source.name)}

"""What a workspace holds of each source. Reading it needs no HTTP client, which is slow to load."""

import polars as pl

from foreshock.sources.lateness import months_late
from foreshock.sources.raw_cache import today
from foreshock.storage.schemas import SOURCES
from foreshock.storage.workspace import Workspace
from foreshock.tables import conform


def held_sources(workspace: Workspace) -> pl.DataFrame:
    """The table `sources`, with today's `months_late`."""
    held = conform(workspace.read("sources", empty=SOURCES), SOURCES)
    return held.with_columns(months_late(today()))

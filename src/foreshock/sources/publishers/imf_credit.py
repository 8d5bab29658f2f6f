"""IMF credit outstanding, which dates official financing for the years before MONA begins."""

from datetime import timedelta

from foreshock.sources.download import Downloader
from foreshock.sources.publishers._world_bank import LICENCE, WDI_DATABASE, fetch_indicators
from foreshock.sources.source import Dataset, Source


def _fetch(downloader: Downloader) -> Dataset:
    return fetch_indicators(downloader, SOURCE, WDI_DATABASE, ("DT.DOD.DIMF.CD",))


SOURCE = Source(
    name="imf-credit",
    title="Use of IMF credit, from the World Development Indicators",
    licence=LICENCE,
    lag="12 months",
    wire_format="recorded",
    fetch=_fetch,
    max_age=timedelta(days=365),
)
SOURCES = (SOURCE,)

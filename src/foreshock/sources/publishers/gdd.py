"""The IMF's Global Debt Database."""

from foreshock.sources.download import Downloader
from foreshock.sources.publishers._imf import LICENCE, fetch_flow
from foreshock.sources.series import Series
from foreshock.sources.source import Dataset, Source

SERIES = {
    f"{code}_POGDP_PT": Series(name, family, "% of GDP")
    for code, name, family in (
        ("FL_PS", "Private debt, all instruments", "financial"),
        ("FL_S14", "Household debt, all instruments", "financial"),
        ("FL_S11", "Corporate debt, all instruments", "financial"),
        ("F3T4_PS", "Private debt, loans and securities", "financial"),
        ("F3T4_S14", "Household debt, loans and securities", "financial"),
        ("F3T4_S11", "Corporate debt, loans and securities", "financial"),
        ("FL_S13", "General government debt", "fiscal"),
        ("FL_S1311MIXED", "Central government debt", "fiscal"),
        ("FL_S11001", "Non-financial public sector debt", "fiscal"),
        ("FL_S1ZS", "Public sector debt", "fiscal"),
    )
}


def _fetch(downloader: Downloader) -> Dataset:
    return fetch_flow(downloader, SOURCE, "IMF.FAD,GDD", ".{}.A", SERIES, lag_months=12)


SOURCE = Source("gdd", "IMF Global Debt Database", LICENCE, "12 months", "inferred", _fetch)
SOURCES = (SOURCE,)

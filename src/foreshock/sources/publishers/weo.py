"""The outturns in the latest World Economic Outlook."""

from foreshock.sources.download import Downloader
from foreshock.sources.publishers import _weo
from foreshock.sources.publishers._imf import LICENCE, XML
from foreshock.sources.series import to_dataset
from foreshock.sources.source import Dataset, Source


def _outturns(edition: _weo.Edition) -> Dataset:
    # Many economies' figures for a year are still estimates in April, and actual by October.
    return to_dataset(
        SOURCE,
        edition.outturns(),
        _weo.SERIES,
        lag_months=10,
        vintage=edition.name,
        usage=_weo.USAGE,
    )


def _fetch(downloader: Downloader) -> Dataset:
    return downloader.get(
        _weo.api_url("WEO"), headers=XML, read=lambda file: _outturns(_weo.read_reply(file))
    )


SOURCE = Source(
    "weo",
    "IMF World Economic Outlook",
    LICENCE,
    "10 months",
    "recorded",
    _fetch,
    lambda file: _outturns(_weo.read_archive_file(file)),
)
SOURCES = (SOURCE,)

from datetime import date

import polars as pl
import pytest

from foreshock.errors import SourceError
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Source
from foreshock.tables import OBSERVATIONS

SOURCE = Source("s", "Title", "CC0", "", "inferred", None)
SERIES = {"a": Series("A", "real", "%", "monthly"), "b": Series("B", "real", "%", "daily", 0)}


def convert(*rows):
    frame = pl.DataFrame(rows, schema=["unit", "code", "period", "value"], orient="row")
    return to_dataset(SOURCE, frame, SERIES, lag_months=2)


def test_rows_become_sorted_observations_with_their_publication_dates():
    dataset = convert(
        ("NA", "b", "2020-03-16", "3"),
        ("US", "a", "2020-M02", " 1.5 "),
        ("US", "a", "2019-M12", "2"),
        ("US", "a", "2019-M11", ".."),
        ("US", "a", "2019-M10", "NaN"),
        ("US", "a", "2099-M01", "9"),
        ("WLD", "a", "2020-M02", "9"),
        ("Oz", "a", "2020-M02", "9"),
    )
    observations = dataset.tables["observations"]
    assert observations.schema == OBSERVATIONS
    assert observations.select("indicator", "unit", "period", "value", "available").rows() == [
        ("s.a", "USA", date(2019, 12, 31), 2, date(2020, 2, 29)),
        ("s.a", "USA", date(2020, 2, 29), 1.5, date(2020, 4, 30)),
        ("s.b", "NAM", date(2020, 3, 16), 3, date(2020, 3, 16)),
    ]
    assert dataset.unmatched == ("Oz",)


def test_nothing_commas_and_contradictions_are_refused():
    with pytest.raises(SourceError, match="no observations"):
        convert(("US", "a", "2020M01", ".."))
    with pytest.raises(SourceError, match="'1,5' is not a plain number"):
        convert(("US", "a", "2020M01", "1"), ("US", "a", "2020M02", "1,5"))
    with pytest.raises(SourceError, match="two values of a for USA"):
        convert(("US", "a", "2020M01", "1"), ("USA", "a", "2020M01", "2"))

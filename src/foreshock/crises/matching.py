"""How well two chronologies agree."""

from dataclasses import dataclass

import polars as pl

from foreshock.crises.chronology import Chronology
from foreshock.crises.inputs import UNIT_YEAR


@dataclass(frozen=True)
class Comparison:
    summary: pl.DataFrame
    """Counts of onsets and matches, with precision and recall, the second being the reference."""
    onsets: pl.DataFrame
    """Columns unit, first_year and second_year; an onset with no match has a null beside it."""


def match_years(first: list[int], second: list[int], tolerance: int) -> list[tuple[int, int]]:
    """The largest one-to-one matching. On a line, pairing the earliest that fit achieves it."""
    waiting, pairs = sorted(second), []
    for year in sorted(first):
        partner = next((other for other in waiting if abs(other - year) <= tolerance), None)
        if partner is not None:
            waiting.remove(partner)
            pairs.append((year, partner))
    return pairs


def compare(first: Chronology, second: Chronology, tolerance: int = 1) -> Comparison:
    """Compares the onsets in the units and years that both cover."""
    shared = first.coverage.join(second.coverage, on=UNIT_YEAR, how="semi")
    ours, theirs = (_onsets(chronology, shared) for chronology in (first, second))
    rows: list[tuple[str, int | None, int | None]] = []
    for unit in sorted(ours.keys() | theirs.keys()):
        left, right = ours.get(unit, []), theirs.get(unit, [])
        for one, other in match_years(left, right, tolerance):
            rows.append((unit, one, other))
            left.remove(one)
            right.remove(other)
        rows += [(unit, year, None) for year in left] + [(unit, None, year) for year in right]
    schema = {"unit": pl.String(), "first_year": pl.Int32(), "second_year": pl.Int32()}
    onsets = pl.DataFrame(rows, schema, orient="row").sort("unit", pl.coalesce(pl.nth(1, 2)))
    matched = pl.col("matched")
    summary = onsets.select(
        crisis=pl.lit(first.crisis),
        first=pl.lit(first.name),
        second=pl.lit(second.name),
        economies=shared["unit"].n_unique(),
        first_onsets=pl.count("first_year"),
        second_onsets=pl.count("second_year"),
        matched=(pl.col("first_year") + pl.col("second_year")).count(),
    ).with_columns(
        precision=(matched / pl.col("first_onsets")).fill_nan(None),
        recall=(matched / pl.col("second_onsets")).fill_nan(None),
    )
    return Comparison(summary, onsets)


def _onsets(chronology: Chronology, shared: pl.DataFrame) -> dict[str, list[int]]:
    inside = chronology.events.select("unit", year="start_year").join(shared, UNIT_YEAR, "semi")
    return dict(inside.group_by("unit").agg("year").rows())

"""Each unit's status at an origin, and whether a crisis followed.

This is the one place that compares the date on which an event became known with an origin.
Months are counted from year zero, so that spans are plain differences.
"""

from datetime import date

import polars as pl

from foreshock.crises.chronology import Chronology
from foreshock.studies.vocabulary import AT_RISK, IN_CRISIS, RECOVERING, UNKNOWN

KEY = ["unit", "origin"]
STATUS_LASTS_YEARS = 3
"""A chronology that ended longer ago than this says nothing about the present."""


def known_record(chronology: Chronology, rows: pl.DataFrame) -> pl.DataFrame:
    """For each (unit, origin) row: years covered and onsets as known then, and the last of each."""
    years = _running(chronology.coverage, "year", "years", "last_year")
    onsets = _running(chronology.events, "start_year", "onsets", "last_onset")
    record = rows.select(KEY).with_row_index().sort("origin")
    for known in (years, onsets):
        record = record.join_asof(known, on="origin", by="unit", check_sortedness=False)
    return record.sort("index").drop("index").with_columns(pl.col("years", "onsets").fill_null(0))


def _running(table: pl.DataFrame, year: str, count: str, last: str) -> pl.DataFrame:
    return table.sort("available", year).select(
        "unit",
        pl.col("available").alias("origin"),
        pl.col(year).cum_count().over("unit").alias(count),
        pl.col(year).cum_max().over("unit").alias(last),
    )


def label(
    chronology: Chronology,
    rows: pl.DataFrame,
    *,
    horizon_months: int,
    crisis_years: int,
    recovery_years: int,
    as_of: date,
) -> pl.DataFrame:
    """Status, window and outcome for each (unit, origin) row, in the rows' order.

    `settled` is when the whole window was covered, and `onset_known` when an onset inside it
    became known: together they give the label as it stood on any date. A horizon of zero asks
    whether a crisis began in the twelve months up to the origin.
    """
    now = _month("origin")
    opens = now + 1 if horizon_months else now - 11
    rows = rows.select(*KEY, opens=opens, closes=now + horizon_months)
    episodes = _episodes(chronology, crisis_years)
    rows = _with_status(rows, chronology, episodes, recovery_years)
    for part in (_settlement(rows, chronology), _onsets(rows, episodes, as_of)):
        rows = rows.join(part, on=KEY, how="left", maintain_order="left")
    undecided = pl.col("straddles").fill_null(False) & pl.col("onset_known").is_null()
    settled = pl.when(~undecided & (pl.col("settled") <= as_of)).then("settled")
    return rows.select(
        *KEY,
        "status",
        "crisis_since",
        window_end=pl.date(pl.col("closes") // 12, pl.col("closes") % 12 + 1, 1).dt.month_end(),
        settled=settled,
        onset_known="onset_known",
        outcome=pl.when(settled.is_not_null()).then(pl.col("onset_known").is_not_null()),
        episode=pl.when(settled.is_not_null()).then("episode"),
        provisional=settled.is_not_null() & pl.col("provisional") & pl.col("episode").is_null(),
    ).cast({"outcome": pl.Int8})


def labels_at(rows: pl.DataFrame, day: date) -> pl.Series:
    """The outcomes of earlier origins as known on `day`; null where not yet known."""
    usable = (pl.col("settled") <= day) & (pl.col("origin") < day)
    onset = (pl.col("onset_known") <= day).fill_null(False)
    return rows.select(pl.when(usable).then(onset).cast(pl.Int8)).to_series()


def _month(day: str) -> pl.Expr:
    return pl.col(day).dt.year() * 12 + pl.col(day).dt.month().cast(pl.Int32) - 1


def _episodes(chronology: Chronology, crisis_years: int) -> pl.DataFrame:
    """Listed events and spells of visible distress, with the months in which each may have begun."""
    start, month = pl.col("start_year") * 12, pl.col("start_month")
    end_year = pl.coalesce("end_year", pl.col("start_year") + crisis_years - 1)
    listed = chronology.events.select(
        "unit",
        "available",
        earliest=start + month.fill_null(1) - 1,
        latest=start + month.fill_null(12) - 1,
        last=end_year * 12 + pl.col("end_month").fill_null(12) - 1,
        listed=True,
    )
    visible = chronology.distress.select(
        "unit",
        available="start",
        earliest=_month("start"),
        latest=_month("start"),
        last=_month("end"),
        listed=False,
    )
    return pl.concat([listed, visible], how="vertical_relaxed")


def _with_status(
    rows: pl.DataFrame, chronology: Chronology, episodes: pl.DataFrame, recovery_years: int
) -> pl.DataFrame:
    before = pl.col("opens") - 1
    running = pl.col("last") >= before
    past = (
        rows.join(episodes, on="unit")
        .filter(pl.col("available") <= pl.col("origin"), pl.col("earliest") <= before)
        .group_by(KEY)
        .agg(pl.col("last").max(), crisis_since=pl.col("earliest").filter(running).min() // 12)
    )
    last_year = pl.col("last_year")
    covered = (last_year >= last_year.max().over("origin") - 1) & (
        last_year >= pl.col("origin").dt.year() - STATUS_LASTS_YEARS
    )
    return (
        rows.join(past, on=KEY, how="left", maintain_order="left")
        .with_columns(known_record(chronology, rows)["last_year"])
        .with_columns(
            status=pl.when(running)
            .then(pl.lit(IN_CRISIS))
            .when(pl.col("last") + 12 * recovery_years >= before)
            .then(pl.lit(RECOVERING))
            .when(covered)
            .then(pl.lit(AT_RISK))
            .otherwise(pl.lit(UNKNOWN))
        )
        .drop("last", "last_year")
    )


def _settlement(rows: pl.DataFrame, chronology: Chronology) -> pl.DataFrame:
    years = pl.int_ranges(pl.col("opens") // 12, pl.col("closes") // 12 + 1, dtype=pl.Int32)
    return (
        rows.select(*KEY, year=years)
        .explode("year")
        .join(chronology.coverage, on=["unit", "year"], how="left")
        .group_by(KEY)
        .agg(
            settled=pl.when(pl.col("available").is_not_null().all()).then(pl.max("available")),
            provisional=pl.col("provisional").any(),
        )
    )


def _onsets(rows: pl.DataFrame, episodes: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """The first onset inside each window, and whether one of unknown month lies on its edge."""
    inside = (pl.col("earliest") >= pl.col("opens")) & (pl.col("latest") <= pl.col("closes"))
    return (
        rows.join(episodes, on="unit")
        .filter(
            pl.col("available") <= as_of,
            pl.col("latest") >= pl.col("opens"),
            pl.col("earliest") <= pl.col("closes"),
            # Lists keep onsets years apart, so a relapse often shows only as renewed distress.
            pl.col("listed") | (pl.col("status") == RECOVERING),
        )
        .group_by(KEY)
        .agg(
            onset_known=pl.col("available").filter(inside).min(),
            episode=pl.col("earliest").filter(inside).min() // 12,
            straddles=(~inside).any(),
        )
    )

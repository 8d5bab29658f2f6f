"""Each unit's status at an origin, and whether a crisis followed.

Both come from the timeline in `episodes.py`, as far as it was known at the time.
"""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from foreshock.crises.chronology import Chronology
from foreshock.crises.episodes import FIRST_MONTH, LAST_MONTH, latest_runs, month_number, spans
from foreshock.dating import month_end
from foreshock.studies.schema import Events, Protocol
from foreshock.studies.vocabulary import AT_RISK, IN_CRISIS, RECOVERING, UNKNOWN

KEY = ["unit", "origin"]
NEVER = np.iinfo(np.int32).max
FADING_MONTHS = 12


def known_record(chronology: Chronology, rows: pl.DataFrame) -> pl.DataFrame:
    """For each (unit, origin) row: years covered and onsets as known then, and the last of each."""
    covered = chronology.coverage.select(
        "unit", "available", "year", months=LAST_MONTH - FIRST_MONTH + 1
    )
    years = _running(covered, "year", last="last_year", years=pl.col("months").cum_sum() / 12)
    onsets = _running(
        chronology.events, "start_year", last="last_onset", onsets=pl.col("start_year").cum_count()
    )
    record = rows.select(KEY).with_row_index().sort("origin")
    for known in (years, onsets):
        record = record.join_asof(known, on="origin", by="unit", check_sortedness=False)
    return record.sort("index").drop("index").with_columns(pl.col("years", "onsets").fill_null(0))


def as_history(chronology: Chronology, protocol: Protocol) -> Chronology:
    """What predictors may see. In detection, an onset is hidden while it is the outcome."""
    if protocol.window_months:
        return chronology
    began = month_end("start_year", pl.col("start_month"))
    past = began.dt.offset_by(f"{protocol.period_months}mo").dt.month_end()
    events = chronology.events.with_columns(available=pl.max_horizontal("available", past))
    return replace(chronology, events=events)


def _running(table: pl.DataFrame, year: str, last: str, **total: pl.Expr) -> pl.DataFrame:
    return table.sort("available", year).select(
        "unit",
        pl.col("available").alias("origin"),
        *(running.over("unit").alias(name) for name, running in total.items()),
        pl.col(year).cum_max().over("unit").alias(last),
    )


def label(
    chronology: Chronology, rows: pl.DataFrame, rules: Events, protocol: Protocol, as_of: date
) -> pl.DataFrame:
    """Status, window and outcome for each (unit, origin) row, in the rows' order.

    `settled` is when the whole window was covered, and `onset_known` when an onset inside it
    became known: together they give the label as it stood on any date. A horizon of zero asks
    whether a crisis began in the period that ends at the origin. `recovery` is 1 while a unit is
    recovering, and then fades to 0 month by month.
    """
    now = month_number("origin")
    delay = 0 if protocol.window_months else protocol.period_months
    rows = rows.select(*KEY, opens=now + 1 - delay, closes=now + protocol.window_months)
    runs, starts = latest_runs(chronology, rules, delay), spans(chronology, rules)
    if rules.outcome == "state":
        runs, starts = runs.clear(), _month_by_month(starts, as_of)
    rows = _with_status(rows, chronology, runs).hstack(_settlement(rows, chronology))
    rows = rows.join(_onsets(rows, starts, as_of), on=KEY, how="left", maintain_order="left")
    undecided = pl.col("straddles").fill_null(False) & pl.col("onset_known").is_null()
    settled = pl.when(~undecided & (pl.col("settled") <= as_of)).then("settled")
    return rows.select(
        *KEY,
        "status",
        "crisis_since",
        "recovery",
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


def _month_by_month(starts: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """Each month of a listed crisis as an event of its own."""
    last = pl.col("last").clip(upper_bound=12 * as_of.year + 11)
    months = starts.filter("dated").with_columns(first=pl.int_ranges("first", last + 1))
    return months.explode("first").with_columns(latest="first")


def _with_status(rows: pl.DataFrame, chronology: Chronology, runs: pl.DataFrame) -> pl.DataFrame:
    before = pl.col("opens") - 1
    running = pl.col("last") >= before
    # Where a list has ended for all, the last that was known of each unit stands.
    last_year = pl.col("last_year")
    covered = last_year >= last_year.quantile(0.5, "higher").over("origin") - 1
    return (
        rows.with_columns(known_record(chronology, rows)["last_year"])
        .with_row_index()
        .sort("origin")
        .join_asof(runs, left_on="origin", right_on="available", by="unit", check_sortedness=False)
        .sort("index")
        .select(
            *rows.columns,
            recovery=pl.when(~running & (pl.col("recovered") > pl.col("last")))
            .then((1 - (before - pl.col("recovered")) / FADING_MONTHS).clip(0, 1))
            .otherwise(0.0),
            crisis_since=pl.when(running).then(pl.col("first") // 12),
            status=pl.when(running)
            .then(pl.lit(IN_CRISIS))
            .when(pl.col("recovered") >= before)
            .then(pl.lit(RECOVERING))
            .when(covered)
            .then(pl.lit(AT_RISK))
            .otherwise(pl.lit(UNKNOWN)),
        )
    )


def _settlement(rows: pl.DataFrame, chronology: Chronology) -> pl.DataFrame:
    """For each row, when the last month of its window was covered, and if any is provisional."""
    opens, closes = rows["opens"].to_numpy(), rows["closes"].to_numpy()
    first_year, last_year = int(opens.min()) // 12, int(closes.max()) // 12
    units = rows.select(pl.col("unit").unique()).with_row_index()
    covered = (
        chronology.coverage.filter(pl.col("year").is_between(first_year, last_year))
        .join(units, on="unit")
        .drop_nulls("available")
        .sort("available")
    )
    shape = (units.height, last_year - first_year + 1, 12)
    known, provisional = np.full(shape, NEVER, np.int32), np.zeros(shape, bool)
    for month in range(12):
        held = covered.filter(pl.lit(month + 1).is_between(FIRST_MONTH, LAST_MONTH))
        cells = held["index"].to_numpy(), held["year"].to_numpy() - first_year, month
        known[cells] = held["available"].to_physical().to_numpy()
        provisional[cells] = held["provisional"].fill_null(False).to_numpy()
    unit = rows.select("unit").join(units, on="unit", maintain_order="left")["index"].to_numpy()
    start = np.ravel_multi_index((unit, opens // 12 - first_year, opens % 12), shape)
    settled, unsure = known.take(start), provisional.take(start)
    for ahead in range(1, closes[0] - opens[0] + 1):
        settled = np.maximum(settled, known.take(start + ahead))
        unsure |= provisional.take(start + ahead)
    return pl.DataFrame({"settled": settled, "provisional": unsure}).with_columns(
        pl.col("settled").replace(NEVER, None).cast(pl.Date)
    )


def _onsets(rows: pl.DataFrame, starts: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """The first onset inside each window, and whether one of unknown month lies on its edge."""
    inside = (pl.col("first") >= pl.col("opens")) & (pl.col("latest") <= pl.col("closes"))
    return (
        rows.join(
            starts.select("unit", "available", "first", "latest", "dated", "start_year"), on="unit"
        )
        .filter(
            pl.col("available") <= as_of,
            pl.col("latest") >= pl.col("opens"),
            pl.col("first") <= pl.col("closes"),
            # Lists keep onsets years apart, so a relapse often shows only as renewed distress.
            pl.col("dated") | (pl.col("status") == RECOVERING),
        )
        .group_by(KEY)
        .agg(
            onset_known=pl.col("available").filter(inside).min(),
            episode=pl.col("start_year").filter(inside).min(),
            straddles=(~inside).any(),
        )
    )

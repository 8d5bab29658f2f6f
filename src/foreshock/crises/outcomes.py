"""Each unit's status at an origin, and whether a crisis followed.

This is the one place that compares the date on which an event became known with an origin.
Months are counted from year zero, so that spans are plain differences.
"""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from foreshock.crises.chronology import Chronology
from foreshock.dating import month_end
from foreshock.studies.schema import Events, Protocol
from foreshock.studies.vocabulary import AT_RISK, IN_CRISIS, RECOVERING, UNKNOWN

KEY = ["unit", "origin"]
STATUS_LASTS_YEARS = 3
"""A chronology that ended longer ago than this says nothing about the present."""
NEVER = np.iinfo(np.int32).max
FIRST_MONTH = pl.col("start_month").fill_null(1)
LAST_MONTH = pl.col("end_month").fill_null(12)


def known_record(chronology: Chronology, rows: pl.DataFrame) -> pl.DataFrame:
    """For each (unit, origin) row: years covered and onsets as known then, and the last of each."""
    spans = chronology.coverage.select(
        "unit", "available", "year", months=LAST_MONTH - FIRST_MONTH + 1
    )
    years = _running(spans, "year", last="last_year", years=pl.col("months").cum_sum() / 12)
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
    whether a crisis began in the period that ends at the origin.
    """
    now = month_number("origin")
    opens = now + 1 - (0 if protocol.window_months else protocol.period_months)
    rows = rows.select(*KEY, opens=opens, closes=now + protocol.window_months)
    episodes = _episodes(chronology, rules)
    recovery = 12 * rules.recovery_years if rules.recovery_months is None else rules.recovery_months
    if rules.outcome == "state":
        episodes = _month_by_month(episodes, as_of)
    before = episodes if rules.outcome == "onset" else episodes.clear()
    rows = _with_status(rows, chronology, before, recovery).hstack(_settlement(rows, chronology))
    rows = rows.join(_onsets(rows, episodes, as_of), on=KEY, how="left", maintain_order="left")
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


def known_spells(chronology: Chronology, rules: Events, day: date) -> pl.DataFrame:
    """The first and last month of each listed crisis, as far as they were known on `day`."""
    now = 12 * day.year + day.month - 1
    known = _episodes(chronology, rules).filter("listed", pl.col("available") <= day)
    return known.select("unit", first="earliest", last=pl.col("last").clip(upper_bound=now))


def month_number(day: str) -> pl.Expr:
    return pl.col(day).dt.year() * 12 + pl.col(day).dt.month().cast(pl.Int32) - 1


def _episodes(chronology: Chronology, rules: Events) -> pl.DataFrame:
    """Listed events and spells of visible distress, with the months in which each may begin."""
    start, month = pl.col("start_year") * 12, pl.col("start_month")
    months = rules.crisis_months
    exit_rule = start + (FIRST_MONTH + months - 2 if months else 12 * rules.crisis_years - 1)
    listed = chronology.events.select(
        "unit",
        "available",
        earliest=start + FIRST_MONTH - 1,
        latest=start + month.fill_null(12) - 1,
        last=pl.coalesce(pl.col("end_year") * 12 + LAST_MONTH - 1, exit_rule),
        listed=True,
        began="start_year",
    )
    visible = chronology.distress.select(
        "unit",
        available="start",
        earliest=month_number("start"),
        latest=month_number("start"),
        last=month_number("end"),
        listed=False,
        began=pl.col("start").dt.year(),
    )
    return pl.concat([listed, visible], how="vertical_relaxed")


def _month_by_month(episodes: pl.DataFrame, as_of: date) -> pl.DataFrame:
    """Each month of a listed crisis as an event of its own."""
    last = pl.col("last").clip(upper_bound=12 * as_of.year + 11)
    months = episodes.filter("listed").with_columns(earliest=pl.int_ranges("earliest", last + 1))
    return months.explode("earliest").with_columns(latest="earliest")


def _with_status(
    rows: pl.DataFrame, chronology: Chronology, episodes: pl.DataFrame, recovery_months: int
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
            .when(pl.col("last") + recovery_months >= before)
            .then(pl.lit(RECOVERING))
            .when(covered)
            .then(pl.lit(AT_RISK))
            .otherwise(pl.lit(UNKNOWN))
        )
        .drop("last", "last_year")
    )


def _settlement(rows: pl.DataFrame, chronology: Chronology) -> pl.DataFrame:
    """For each row, when the last month of its window was covered, and if any is provisional."""
    opens, closes = rows["opens"].to_numpy(), rows["closes"].to_numpy()
    first_year, last_year = int(opens.min()) // 12, int(closes.max()) // 12
    units = rows.select(pl.col("unit").unique()).with_row_index()
    spans = (
        chronology.coverage.filter(pl.col("year").is_between(first_year, last_year))
        .join(units, on="unit")
        .drop_nulls("available")
        .sort("available")
    )
    shape = (units.height, last_year - first_year + 1, 12)
    known, provisional = np.full(shape, NEVER, np.int32), np.zeros(shape, bool)
    for month in range(12):
        held = spans.filter(pl.lit(month + 1).is_between(FIRST_MONTH, LAST_MONTH))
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
            episode=pl.col("began").filter(inside).min(),
            straddles=(~inside).any(),
        )
    )

"""The as-of panel: for each unit and origin, what was known then and what followed."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from foreshock.crises.outcomes import label
from foreshock.errors import MissingDataError
from foreshock.indicators.asof import Dates, Floats
from foreshock.indicators.carrying import CARRIED, Carrier, projected_years
from foreshock.indicators.catalogue import Column, catalogue
from foreshock.indicators.formula import Evaluator, Needs, parse
from foreshock.indicators.inputs import INCOME, Inputs
from foreshock.indicators.scope import Adjustment
from foreshock.indicators.series import NO_DATE
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import EXEMPT, FLOOR, IN_CRISIS, UNKNOWN

CELLS_AT_ONCE, ORIGINS_AT_ONCE = 50_000, 64
INCOME_GROUPS = {
    1: "Low income",
    2: "Lower middle income",
    3: "Upper middle income",
    4: "High income",
}


@dataclass(frozen=True)
class Readings:
    """[row, column] values, each with the end of its period and the series that gave it."""

    values: Floats
    periods: Dates
    sources: NDArray[np.int32]
    labels: list[str]

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.int64] | slice) -> "Readings":
        return Readings(self.values[rows], self.periods[rows], self.sources[rows], self.labels)

    def compacted(self, keep: NDArray[np.bool_]) -> "Readings":
        """The kept rows, moved up in place: a copy of a wide panel would double its memory."""
        rows = np.flatnonzero(keep)
        for part in (self.values, self.periods, self.sources):
            for column in part.T:
                column[: len(rows)] = column[rows]
        return self[: len(rows)]

    @classmethod
    def joined(cls, parts: list["Readings"]) -> "Readings":
        if len(parts) == 1:
            return parts[0]
        labels = sorted({label for part in parts for label in part.labels})
        for part in parts:
            part.sources[:] = np.searchsorted(labels, part.labels)[part.sources]
        values, periods, sources = zip(
            *((p.values, p.periods, p.sources) for p in parts), strict=True
        )
        return cls(np.vstack(values), np.vstack(periods), np.vstack(sources), labels)


@dataclass(frozen=True)
class Panel:
    rows: pl.DataFrame
    """Sorted by origin and unit, with status, outcome, groups and how much data there is."""
    columns: list[Column]
    readings: Readings
    carried: NDArray[np.bool_] | None = None
    """[row, column]: the stale values that were carried forward."""

    def fresh(self, rows: NDArray[np.int64], columns: Sequence[int]) -> NDArray[np.bool_]:
        """Which of these cells have a recent value."""
        held = np.isfinite(self.readings.values.T[np.ix_(np.asarray(columns, int), rows)].T)
        return held & ~self.is_carried(rows, columns)

    def is_carried(self, rows: NDArray[np.int64], columns: Sequence[int]) -> NDArray[np.bool_]:
        if self.carried is None:
            return np.zeros((len(rows), len(columns)), bool, "F")
        return self.carried.T.take(np.asarray(columns, int), axis=0).take(rows, axis=1).T

    @cached_property
    def unit_numbers(self) -> NDArray[np.int64]:
        """Of each row, from zero and in the order of the units' codes."""
        return self.keys["unit"].to_physical().to_numpy().astype(np.int64)

    @cached_property
    def names(self) -> list[str]:
        return [column.indicator for column in self.columns]

    @cached_property
    def keys(self) -> pl.DataFrame:
        """Each row's unit and origin, in few bytes: long tables repeat them for every column."""
        return self.rows.select(coded(self.rows["unit"]), "origin")

    def values_only(self) -> "Panel":
        """Without the periods and sources, which take more memory than the values."""
        values = self.readings.values
        periods, sources = np.broadcast_to(NO_DATE, values.shape), np.broadcast_to(0, values.shape)
        return replace(self, readings=Readings(values, periods, sources, [""]))

    def with_column(self, column: Column, values: Floats, source: str) -> "Panel":
        """A last column, whose values date from their origins."""
        old = self.readings
        readings = Readings(
            np.vstack([old.values.T, values]).T,
            np.vstack([old.periods.T, self.rows["origin"].to_numpy()]).T,
            np.vstack([old.sources.T, np.full(len(values), len(old.labels), np.int32)]).T,
            [*old.labels, source],
        )
        carried = None if self.carried is None else np.pad(self.carried, ((0, 0), (0, 1)))
        return Panel(self.rows, [*self.columns, column], readings, carried)

    @cached_property
    def floor(self) -> Floats:
        """The chance that the headline may not be below; NaN where there is none."""
        if self.columns[-1].role == FLOOR:
            return self.readings.values[:, -1]
        return np.broadcast_to(np.nan, self.rows.height)

    def index_of(self, names: list[str]) -> list[int]:
        position = {name: index for index, name in enumerate(self.names)}
        return [position[name] for name in names]


def coded(texts: pl.Series | list[str]) -> pl.Series:
    """Text as small numbers, which a workspace stores as text again."""
    series = pl.Series(texts, dtype=pl.String)
    return series.cast(pl.Enum(series.unique().sort()))


def month_end_before(day: date) -> date:
    """The latest month end up to and including `day`."""
    month = (np.datetime64(day) + 1).astype("datetime64[M]")
    return (month.astype("datetime64[D]") - 1).item()


def origins_of(study: Study, live: date, *, quarters: bool = False) -> Dates:
    """Scored origins from the start of training, and mid-year ones from the first refit.

    The live origin's month is always among the mid-year ones, so that it has been backtested.
    A study with mid-year origins also gets each of the last twelve month ends, and
    with `quarters` the end of every quarter.
    """
    protocol = study.protocol
    months = np.arange(f"{protocol.train_from}-01", np.datetime64(live, "M") + 1, dtype="M8[M]")
    year, month = np.divmod(months.astype(int) + 1970 * 12, 12)
    last_year = protocol.last_origin or live.year
    live_month = [live.month] if last_year >= live.year and protocol.forecast_between else []
    mid_year = np.isin(month + 1, protocol.mid_year_months + live_month)
    if live_month and protocol.mid_year_months:
        mid_year[-12:] = True
    if quarters and protocol.mid_year_months:
        mid_year |= month % 3 == 2
    refit_year = year - (month + 1 < protocol.refit_month)
    wanted = np.isin(month + 1, protocol.scored_months)
    wanted |= mid_year & (refit_year >= protocol.first_origin)
    wanted &= year <= last_year
    return (months[wanted] + 1).astype("datetime64[D]") - 1


def read(
    inputs: Inputs,
    formulas: list[str],
    origins: Dates,
    adjustments: Mapping[str, Adjustment] | None = None,
    threads: int = 1,
    *,
    ragged: Collection[str] = (),
) -> Readings:
    """The formulas on every (origin, unit) cell, a block of origins at a time to bound memory."""
    units = inputs.units.height
    shape = (len(origins) * units, len(formulas))
    values = np.empty(shape, order="F")
    periods = np.empty(shape, "datetime64[D]", order="F")
    sources = np.empty(shape, np.int32, order="F")

    def fill(evaluator: Evaluator, cells: slice, index: int) -> tuple[str, ...]:
        reading = evaluator.read(formulas[index])
        values[cells, index] = reading.values.ravel()
        periods[cells, index] = reading.period.ravel()
        sources[cells, index] = reading.source.ravel()
        return reading.labels

    labels: dict[str, int] = {}
    step = max(1, min(CELLS_AT_ONCE // units, ORIGINS_AT_ONCE))
    for start in range(0, len(origins), step):
        scope = inputs.scope(origins[start : start + step])
        scope = replace(scope, adjustments=adjustments, ragged=ragged)
        cells = slice(start * units, (start + step) * units)
        with ThreadPoolExecutor(threads) as pool:
            # Read inside the block, so that an error or Ctrl-C cancels the formulas that wait.
            filled = list(pool.map(partial(fill, Evaluator(scope), cells), range(len(formulas))))
        for column, own in zip(sources[cells].T, filled, strict=True):
            codes = np.array([labels.setdefault(text, len(labels)) for text in own])
            column[:] = codes.take(column)
    return Readings(values, periods, sources, list(labels))


def read_rows(inputs: Inputs, formulas: list[str], rows: pl.DataFrame) -> Floats:
    """The formulas' values for these pairs of `unit` and `origin`."""
    origins = rows["origin"].unique().sort().to_numpy()
    cells = inputs.scope(origins).grid.rows.with_row_index()
    at = rows.select("unit", "origin").join(cells, ["unit", "origin"], maintain_order="left")
    return read(inputs, formulas, origins).values[at["index"].to_numpy()]


def build_panel(study: Study, inputs: Inputs, live: date, threads: int = 1) -> Panel:
    reported = origins_of(study, live)
    origins = origins_of(study, live, quarters=bool(study.horizon_months))
    # Where units come and go most cells are empty, so they are dropped block by block.
    sparse = study.protocol.drop_without_data
    step = max(1, CELLS_AT_ONCE // inputs.units.height) if sparse else len(origins)
    starts = range(0, len(origins), step)
    blocks = [_cells(study, inputs, origins[at : at + step], threads) for at in starts]
    cells = pl.concat(rows for rows, _ in blocks)
    if cells.is_empty():
        raise MissingDataError(f"The study {study.name} has no data published by {live}.")
    readings = Readings.joined([part for _, part in blocks])
    del blocks
    rows = (
        label(inputs.chronology, cells, study.events, study.protocol, live)
        .join(inputs.units, on="unit", maintain_order="left")
        .hstack(cells.drop("unit", "origin"))
    )
    # The other origins serve only to test the horizons, so none may be the latest.
    rows = rows.with_columns(reported=pl.col("origin").is_in(pl.Series(reported).implode()))
    exists = pl.col("ended").is_null() | (pl.col("origin").dt.year() < pl.col("ended"))
    has_rows = pl.col("reported") & ((pl.col("status") != UNKNOWN) | pl.col("enough_data"))
    exists &= pl.col("reported") | (pl.col("origin") < pl.col("origin").filter(has_rows).max())
    # Unless the study says so, a unit that the chronology covers is never dropped for want of data.
    wanted = (pl.col("status") != UNKNOWN) | pl.col("enough_data")
    if study.units != "covered":
        # Every economy has a current row, if only to say why it has no figure.
        wanted |= pl.col("origin") == pl.col("origin").filter(exists & wanted).max()
    keep = rows.select(exists & wanted.fill_null(False)).to_series()
    kept = readings if keep.all() else readings.compacted(keep.to_numpy())
    panel = Panel(_with_exemptions(rows.filter(keep).drop("ended")), inputs.columns, kept)
    return _with_carried(study, inputs, panel) if study.missing.carry_years else panel


def _with_carried(study: Study, inputs: Inputs, panel: Panel) -> Panel:
    """In place, for the predictors that the study names."""
    protocol, readings = study.protocol, panel.readings
    carried = np.zeros(readings.values.shape, bool, "F")
    # Other months come and go with the date of the run, and must not change later forecasts.
    quarters = [3, 6, 9, 12] if study.horizon_months and protocol.mid_year_months else []
    months = [*protocol.scored_months, *protocol.mid_year_months, *quarters]
    rows = panel.rows.select("unit", "origin", lends=pl.col("origin").dt.month().is_in(months))
    carrier = Carrier(rows, study.missing.carry_years)
    for at, column in enumerate(panel.columns):
        if column.indicator in study.predictors:
            own = readings.values[:, at], readings.periods[:, at], readings.sources[:, at]
            ahead = projected_years(Needs(inputs.formulas).add(parse(column.formula)).series)
            filled = carrier.fill(*own, ahead)
            readings.sources[filled, at] += len(readings.labels)
            carried[filled, at] = True
    labels = [*readings.labels, *(label + CARRIED for label in readings.labels)]
    return replace(panel, readings=replace(readings, labels=labels), carried=carried)


def _with_exemptions(rows: pl.DataFrame) -> pl.DataFrame:
    """An exemption outlasts its data: an old download must not bring a risk back."""
    if "exempt" not in rows:
        return rows
    exempt = (pl.col("exempt").forward_fill().over("unit") > 0) & (pl.col("status") != IN_CRISIS)
    return rows.with_columns(status=pl.when(exempt).then(pl.lit(EXEMPT)).otherwise("status"))


def _cells(
    study: Study, inputs: Inputs, origins: Dates, threads: int
) -> tuple[pl.DataFrame, Readings]:
    readings = read(inputs, [column.formula for column in inputs.columns], origins, threads=threads)
    income = read(inputs, [catalogue()[INCOME].formula], origins).values[:, 0]
    rows = inputs.scope(origins).grid.rows.with_columns(
        data_share=_data_share(inputs, readings.values, len(origins)),
        income=pl.Series(income)
        .cast(pl.Int8, strict=False)
        .replace_strict(INCOME_GROUPS, default=None, return_dtype=pl.String),
    )
    rows = rows.with_columns(enough_data=pl.col("data_share") >= study.protocol.least_data_share)
    if exempt := study.events.exempt:
        marks = read(inputs, [exempt.formula], origins).values[:, 0]
        rows = rows.with_columns(exempt=pl.Series(marks, nan_to_null=True))
    if study.protocol.drop_without_data:
        return rows.filter("enough_data"), readings[rows["enough_data"].to_numpy()]
    return rows, readings


def _data_share(inputs: Inputs, values: Floats, origins: int) -> Floats:
    """Of the predictors about a unit itself that any unit has at the origin, the share it has."""
    own = [
        index
        for index, column in enumerate(inputs.columns)
        if column.role == "predictor"
        and column.family not in ("global", "contagion")
        and Needs(inputs.formulas).add(parse(column.formula)).series
    ]
    if not own:
        return np.ones(len(values))
    known = ~np.isnan(values.T)[own].reshape(len(own), origins, -1)
    offered = known.any(axis=2, keepdims=True).sum(axis=0)
    return np.asarray(known.sum(axis=0) / np.maximum(offered, 1)).ravel()

"""The leakage audit. It sees one training set, and the crises that were known on its day."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from foreshock.backtest.clocks import is_identifier, is_time, is_trend
from foreshock.backtest.copies import Target, copied_values, telling_absence
from foreshock.backtest.samples import FEWEST_EPISODES
from foreshock.backtest.scheduler import cores
from foreshock.backtest.splits import Fold
from foreshock.crises.episodes import month_number, spans
from foreshock.indicators.formula import Needs, parse
from foreshock.indicators.inputs import Inputs
from foreshock.indicators.panel import Panel
from foreshock.models.arrays import Array, count_marked, take
from foreshock.storage.schemas import AUDIT
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import FLAGGED, KEPT, REMOVED, span

COPY, ABSENCE, TIME, IDENTIFIER = "copies the outcome", "telling gaps", "time", "identifier"
LEAKS = (COPY, ABSENCE, TIME, IDENTIFIER)
PERIODS_BEYOND_WINDOW = 4
SAMPLED_CELLS, FEWEST_SAMPLED_UNITS = 500_000, 20
"""Clocks and identifiers show in some of the units as well as in all."""
FEWEST_SHARED_VALUES = 3
SHARE_OF_DUPLICATES = 0.01
CELLS_AT_ONCE = 2**20

Finding = tuple[int | None, str, str]
"""A column of the panel (None for the whole training set), the check, and the reason."""


def audit(
    study: Study, inputs: Inputs, panel: Panel, folds: list[Fold], jobs: int = 1
) -> tuple[list[Fold], pl.DataFrame]:
    """The folds, each with the columns that it must leave out, and every finding."""
    auditor = _Auditor(study, inputs, panel, folds)
    audited, rows = [], []
    with ThreadPoolExecutor(cores(jobs)) as pool:
        found = list(pool.map(lambda fold: list(auditor.findings(fold)), folds))
    for fold, findings in zip(folds, found, strict=True):
        left_out = []
        for column, check, reason in findings:
            name = None if column is None else panel.names[column]
            action = (
                FLAGGED if check not in LEAKS else KEPT if name in study.audit.keep else REMOVED
            )
            if column is not None and action == REMOVED:
                left_out.append(column)
            rows.append((fold.day, name, check, action, reason))
        audited.append(fold.without(left_out))
    return audited, pl.DataFrame(rows, AUDIT, orient="row")


class _Auditor:
    def __init__(self, study: Study, inputs: Inputs, panel: Panel, folds: list[Fold]) -> None:
        self.study = study
        # What is computed from the chronology alone is past history, except in detection.
        self.columns = [
            index
            for index, column in enumerate(panel.columns)
            if Needs(inputs.formulas).add(parse(column.formula)).series
            or not study.protocol.window_months
        ]
        self.panel = panel
        self.units = panel.rows.select(pl.col("unit").unique().sort()).with_row_index()
        self.unit = panel.unit_numbers
        listed = spans(inputs.chronology, study.events).filter("dated").join(self.units, on="unit")
        self.spells = listed.select("index", "first", "last", "available").drop_nulls().rows()
        self.month = panel.rows.select(month_number("origin")).to_series().to_numpy()
        rows = np.flatnonzero(np.bincount(np.concatenate([[0], *(fold.train for fold in folds)])))
        self._hashes, self._measures = np.zeros((2, panel.rows.height), np.int64)
        for columns, X in self._blocks(rows):
            # The values' bits, weighted by column and wrapping round, serve as a row's hash.
            weights = np.random.default_rng(columns[0]).integers(2**62, size=len(columns)) * 2 + 1
            self._hashes[rows] += np.einsum("ij,j->i", X.view(np.int64), weights)
            self._measures[rows] += count_marked((np.floor(X) < X).T)

    def _blocks(self, rows: Array) -> Iterator[tuple[list[int], Array]]:
        """Some of the columns at a time, with their values in these rows."""
        step = max(1, CELLS_AT_ONCE // len(rows))
        for start in range(0, len(self.columns), step):
            columns = self.columns[start : start + step]
            X = take(self.panel.readings.values, rows, columns)
            # A value carried forward would hide a gap that gives the outcome away.
            np.copyto(X, np.nan, where=self.panel.is_carried(rows, columns))
            yield columns, X

    def findings(self, fold: Fold) -> Iterator[Finding]:
        rows, unit = fold.train, self.unit[fold.train]
        outcome = self._target("whose outcome is a crisis", rows, fold.labels[rows] == 1)
        calendar = _Calendar(self, fold)
        targets = [outcome, *self._shifted(rows, calendar)]
        # One model's own columns must not change the sample on which the rest are judged.
        shared = sum(self.panel.columns[index].role != "model" for index in self.columns)
        distinct, cells = np.unique(unit), len(rows) * shared
        every = 1 + min(cells // SAMPLED_CELLS, len(distinct) // FEWEST_SAMPLED_UNITS)
        some = self._by_unit(rows, np.isin(unit, distinct[::every]))
        for columns, X in self._blocks(rows):
            found = self._by_column(X, columns, rows, some, targets, fold, calendar)
            yield from ((columns[j], *found[j]) for j in sorted(found))

        copies = _shared_rows(self._hashes[rows], self._measures[rows], unit)
        if copies >= SHARE_OF_DUPLICATES * len(rows):
            yield None, "duplicate rows", f"{copies:,} rows have the same values as another unit's."
        if (episodes := outcome.starts.sum()) < FEWEST_EPISODES:
            yield None, "few episodes", f"Episodes to learn from: {episodes}."

    def _by_column(
        self,
        X: Array,
        columns: list[int],
        rows: Array,
        some: Array,
        targets: list[Target],
        fold: Fold,
        calendar: "_Calendar",
    ) -> dict[int, tuple[str, str]]:
        """The first check that each column of `X` fails, and why. `some` samples its rows."""
        found: dict[int, tuple[str, str]] = {}
        sample, unit, month = X[some], self.unit[rows[some]], self.month[rows[some]]
        names = [self.panel.names[index] for index in columns]
        for marked, check, reason in (
            (is_time(sample, month), TIME, "It is the date, in another form."),
            (
                is_identifier(sample, unit, month, names, self.units.height),
                IDENTIFIER,
                "It numbers the units or the rows.",
            ),
        ):
            for j in np.flatnonzero(marked).tolist():
                found.setdefault(j, (check, reason))
        for j, match in copied_values(X, targets, fold.calm_weight).items():
            found.setdefault(j, (COPY, f"One cut on it marks {match}."))
        for marked, word in ((np.isnan(X), "missing"), (X == X, "present")):
            for j, match in telling_absence(marked, targets, fold.calm_weight).items():
                found.setdefault(j, (ABSENCE, f"It is {word} in {match}."))
        whole = np.flatnonzero(_is_whole(sample))
        restating = self._restating(np.array(columns)[whole], rows[some], fold, calendar)
        for j in whole[restating].tolist():
            found.setdefault(j, ("restates the event", "It says whether a crisis is under way."))
        for j in np.flatnonzero(is_trend(sample, unit)).tolist():
            reason = "It nearly always moves one way, so it can act as a clock."
            found.setdefault(j, ("trend", reason))
        return found

    def _by_unit(self, rows: Array, marked: Array) -> Array:
        """The places of the marked rows, in order of unit and then time."""
        chosen = np.flatnonzero(marked)
        return chosen[np.argsort(self.unit[rows[chosen]], kind="stable")]

    def _target(self, name: str, rows: Array, marked: Array, past: bool = False) -> Target:
        chosen = self._by_unit(rows, marked)
        follows = np.diff(self.month[rows[chosen]], prepend=0) == self.study.protocol.period_months
        follows &= np.diff(self.unit[rows[chosen]], prepend=-1) == 0
        return Target(name, chosen, ~follows, past)

    def _shifted(self, rows: Array, calendar: "_Calendar") -> Iterator[Target]:
        protocol = self.study.protocol
        step, cells = protocol.period_months, calendar.cells(rows)
        for ahead in range(-2 * step, calendar.reach + 1, step):
            past = ahead < 0 or (ahead == 0 and protocol.window_months > 0)
            when = f"{span(ahead)} later" if ahead > 0 else "in the same period"
            for what, marks in (("in", calendar.running), ("entering", calendar.starting)):
                yield self._target(f"{what} a crisis {when}", rows, marks[cells + ahead], past)

    def _restating(self, columns: Array, calm: Array, fold: Fold, calendar: "_Calendar") -> Array:
        """Training rows are not in crisis, so a copy of the present flag is idle, not a leak."""
        troubled = fold.post_crisis
        rows = np.union1d(calm, troubled[np.isin(self.unit[troubled], self.unit[calm])])
        now = self._target("in a crisis", rows, calendar.running[calendar.cells(rows)])
        values = take(self.panel.readings.values, rows, columns)
        whole = np.flatnonzero(_is_whole(values))
        return whole[list(copied_values(values[:, whole], [now], fold.calm_weight))]


class _Calendar:
    """For each unit and month, whether a crisis known on the fold's day ran, or had just begun."""

    def __init__(self, auditor: _Auditor, fold: Fold) -> None:
        protocol = auditor.study.protocol
        step = protocol.period_months
        self.reach = protocol.window_months + PERIODS_BEYOND_WINDOW * step
        self._auditor, self._first = auditor, auditor.month.min() - 2 * step
        self._width = auditor.month.max() + self.reach + 1 - self._first
        running, starting = np.zeros((2, auditor.units.height, self._width), dtype=bool)
        now = 12 * fold.day.year + fold.day.month - 1
        for unit, start, last, available in auditor.spells:
            if available > fold.day:
                continue
            first, end = start - self._first, min(last, now) + 1 - self._first
            running[unit, max(first, 0) : max(end, 0)] = True
            starting[unit, max(first, 0) : max(first + step, 0)] = True
        self.running, self.starting = running.ravel(), starting.ravel()

    def cells(self, rows: Array) -> Array:
        return self._auditor.unit[rows] * self._width + self._auditor.month[rows] - self._first


def _is_whole(X: Array) -> Array:
    """Whether each column holds nothing but whole numbers and missing values."""
    return np.asarray(~(np.floor(X) < X).any(axis=0))


def _shared_rows(hashes: Array, measures: Array, unit: Array) -> int:
    """Rows that another unit has too. Flags and counts coincide by chance, so they do not count."""
    informative = measures >= FEWEST_SHARED_VALUES
    hashes, unit = hashes[informative], unit[informative]
    _, first, alike = np.unique(hashes, return_index=True, return_inverse=True)
    return int(np.isin(alike, alike[unit != unit[first][alike]]).sum())

"""The walk-forward backtest: fit, combine on the past record, forecast, and move on a year."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from foreshock.backtest.alerts import WATCH_YEARS, Cuts, alert_levels, colours, set_cuts, thin_data
from foreshock.backtest.calibration import Record, combine
from foreshock.backtest.members import Fit
from foreshock.backtest.splits import Fold, scored_origin
from foreshock.backtest.uncertainty import (
    EarlierFits,
    inference_of,
    probes_of,
    with_sampling_error,
    with_slopes,
)
from foreshock.indicators.panel import Panel
from foreshock.models.arrays import Array, logistic, take
from foreshock.models.headline import Forecaster, at_least
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import AT_RISK, HEADLINE, WITHOUT_CHANCE

CALIBRATION_PENALTY = 10.0


@dataclass(frozen=True)
class Refit:
    """One year's fitted models and what they forecast."""

    fold: Fold
    forecaster: Forecaster
    cuts: Cuts
    forecasts: pl.DataFrame
    """A row for each model and test row; `row` is the panel's row number."""
    signs: dict[str, int]
    filled: Array
    """The test rows, as the members were given them."""


def walk(study: Study, panel: Panel, folds: list[Fold], fits: Iterable[Fit]) -> Iterator[Refit]:
    """The refits from the study's first origin on. Earlier ones only build up the record."""
    memory = _Memory(study, panel)
    for fold, fit in zip(folds, fits, strict=True):
        published = fold.day.year >= study.protocol.first_origin
        refit = memory.refit(fold, fit, each_member=published)
        if published:
            yield refit


class _Memory:
    """The out-of-sample forecasts made so far, by row of the panel."""

    def __init__(self, study: Study, panel: Panel) -> None:
        self.study, self.panel = study, panel
        rows = panel.rows
        self.unit = panel.unit_numbers
        self.origin = rows["origin"].to_numpy()
        self.year = rows["origin"].dt.year().to_numpy()
        self.recovering = rows["recovery"].to_numpy()
        self.no_chance = rows["status"].is_in(WITHOUT_CHANCE).to_numpy()
        self.thin = thin_data(panel, study.alerts.green_data_share)
        watched = (pl.col("status") == AT_RISK) & pl.col("enough_data")
        self.watched = rows.select(watched & scored_origin(study.protocol)).to_series().to_numpy()
        self.earlier = EarlierFits()
        self.evidence = {n: np.full(rows.height, np.nan) for n in (*study.models, *study.rivals)}
        self.headline = np.full(rows.height, np.nan)
        self.last_alert = np.zeros(self.unit.max() + 1, dtype=np.int8)

    def refit(self, fold: Fold, fit: Fit, *, each_member: bool) -> Refit:
        """Of the headline, and if asked of each member on its own."""
        forecaster = self._forecaster(fold, fit, list(fit.members) if each_member else [])
        forecaster, filled, evidence = self._tried(forecaster, fold)
        for name, values in evidence.items():
            self.evidence[name][fold.test] = values
        cuts = set_cuts(self._recent(fold, forecaster), self.study.alerts)
        recovering = self.recovering[fold.test]
        unknown = ~self.panel.fresh(fold.test, range(len(self.panel.columns)))
        margins = forecaster.margins(evidence, recovering, unknown)
        frames = []
        for name, combination in forecaster.combinations.items():
            odds = combination.odds(evidence, recovering)
            margin = margins[name]
            if name == HEADLINE:
                lifted = at_least(odds, self.panel.floor[fold.test])
                # What is left of a recovery moves a unit among those at risk, so it is scored.
                fading = combination.after_crisis(recovering) * (recovering < 1)
                score, odds = combination.weighted(evidence) + fading + (lifted - odds), lifted
                self.headline[fold.test] = logistic(odds)
            else:
                # No score holds the base rate, so that all race on the same footing.
                is_rival = name in self.study.rivals
                score = self._reading(name, fold, fit) if is_rival else evidence[name]
            # A unit in crisis cannot enter one, so it has a reading but no probability.
            blank = np.where(self.no_chance[fold.test], np.nan, 0.0)
            probability = logistic(odds) + blank
            frame = pl.DataFrame(
                {
                    "row": fold.test,
                    "score": score,
                    "probability": probability,
                    "low": logistic(odds - margin) + blank,
                    "high": logistic(odds + margin) + blank,
                },
                nan_to_null=True,
            )
            if name == HEADLINE:
                frame = frame.with_columns(alert=self._alerts(fold, probability, cuts))
            frames.append(frame)
        names = pl.Series(list(forecaster.combinations))
        forecasts = pl.concat(frames, how="diagonal", rechunk=True).with_columns(
            model=names.gather(np.arange(len(names)).repeat(len(fold.test))),
            trained_through=pl.lit(self.origin[fold.train].max().astype(date)),
            base_rate=pl.lit(_base_rate(fold)),
            thin_data=np.tile(self.thin[fold.test], len(frames)),
        )
        return Refit(fold, forecaster, cuts, forecasts, fit.signs, filled)

    def _forecaster(self, fold: Fold, fit: Fit, singly: list[str]) -> Forecaster:
        rules = self.study.headline
        past = (
            self._record(fold, fold.train, fold.calm_weight),
            self._record(fold, fold.recovering, 1.0),
            _base_rate(fold),
        )
        start = rules.members or dict.fromkeys(fit.members, 1.0)
        alone = rules.model_copy(update={"ridge_penalty": CALIBRATION_PENALTY})
        combinations = {HEADLINE: combine(start, *past, rules)}
        combinations |= {name: combine({name: 1.0}, *past, alone) for name in singly}
        return Forecaster(fit.members, combinations, inference_of(self.study, self.panel, fold))

    def _tried(
        self, forecaster: Forecaster, fold: Fold
    ) -> tuple[Forecaster, Array, dict[str, Array]]:
        """With the errors that probing it shows; the filled test rows; and the evidence on them."""
        values, members = self.panel.readings.values, forecaster.members
        forecaster = with_slopes(forecaster, values.shape[1], self.study.protocol.seed)
        rows, count = np.append(fold.test, probes_of(fold)), len(fold.test)
        X, found = forecaster.evidence_on(take(values, rows, range(values.shape[1])), members)
        self.earlier.add(float(fold.labels[fold.train].sum()), members)
        errors = self.earlier.errors(X[count:], {name: e[count:] for name, e in found.items()})
        evidence = {name: each[:count] for name, each in found.items()}
        return with_sampling_error(forecaster, errors), X[:count], evidence

    def _recent(self, fold: Fold, forecaster: Forecaster) -> Array:
        """The last years' forecasts for units at risk, on this refit's scale."""
        in_time = (self.origin <= np.datetime64(fold.day)) & (
            self.year > fold.day.year - WATCH_YEARS
        )
        rows = np.flatnonzero(self.watched & in_time)
        headline = forecaster.combinations[HEADLINE]
        evidence = {name: self.evidence[name][rows] for name in headline.members}
        odds = headline.odds(evidence, np.zeros(len(rows)))
        made = ~np.isnan(odds)
        return logistic(at_least(odds[made], self.panel.floor[rows[made]]))

    def _forecast_among(self, rows: Array) -> Array:
        return rows[~np.isnan(self.headline[rows])]

    def _record(self, fold: Fold, rows: Array, calm_weight: float) -> Record:
        past = self._forecast_among(rows)
        return Record(
            evidence={name: values[past] for name, values in self.evidence.items()},
            outcome=fold.labels[past].astype(np.float64),
            age=fold.day.year - self.year[past],
            unit=np.unique(self.unit[past], return_inverse=True)[1],
            weight=np.where(fold.labels[past] == 1, 1.0, calm_weight),
            recovery=self.recovering[past],
        )

    def _reading(self, name: str, fold: Fold, fit: Fit) -> Array:
        member = fit.members[name]
        reading = self.panel.readings.values[fold.test, member.columns[0]]
        # A rival is judged only where it has a recent value of its own.
        reading = np.where(self.panel.fresh(fold.test, member.columns)[:, 0], reading, np.nan)
        if self.study.rivals[name].best_column:
            # Refits may choose different columns, so the common scale is the training rank.
            rank = member.model.prepare(reading[:, None]).sum(axis=1)
            reading = np.where(np.isnan(reading), np.nan, rank)
        return reading * fit.signs[name]

    def _alerts(self, fold: Fold, probability: Array, cuts: Cuts) -> pl.Series:
        """Each is buffered against the last scored origin's. Mid-year ones leave no trace."""
        units, origins = self.unit[fold.test], self.origin[fold.test]
        levels = np.zeros(len(units), dtype=np.int8)
        for origin in np.unique(origins):
            now = origins == origin
            previous = self.last_alert[units[now]]
            levels[now] = alert_levels(probability[now], previous, cuts, self.study.alerts.buffer)
            if origin.item().month in self.study.protocol.scored_months:
                self.last_alert[:] = 0
                self.last_alert[units[now]] = levels[now]
        no_chance = np.isnan(probability)
        return colours(np.where(no_chance, 0, levels), self.thin[fold.test] | no_chance)


def _base_rate(fold: Fold) -> float:
    crises = fold.labels[fold.train].sum(dtype=np.float64)
    return float(crises / (crises + fold.calm_weight * (len(fold.train) - crises)))

"""Walk-forward folds: one refit every 31 December."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from foreshock.crises.outcomes import labels_at
from foreshock.models.arrays import Array
from foreshock.studies.schema import Protocol
from foreshock.studies.vocabulary import AT_RISK, IN_CRISIS, RECOVERING

FEWEST_OF_A_CLASS = 5
YEAR_END = pl.col("origin").dt.month() == 12


@dataclass(frozen=True)
class Fold:
    """Row numbers of a panel, as seen on the day of one refit."""

    day: date
    labels: Array
    """For every row of the panel, the outcome as known on that day; NaN if it was not."""
    train: Array
    recovering: Array
    """Earlier rows of recovering units, with known outcomes."""
    post_crisis: Array
    test: Array
    """That day's origin and the mid-year ones up to the next refit."""


def walk_forward(rows: pl.DataFrame, protocol: Protocol) -> list[Fold]:
    """There is no gap to set: a row is trained on once its outcome had been published."""
    refit_year = pl.col("origin").dt.year() - (~YEAR_END).cast(pl.Int32)
    years = rows.select(refit_year.unique().sort()).to_series()
    usable = YEAR_END & pl.col("enough_data")

    def where(condition: pl.Expr) -> Array:
        return np.flatnonzero(rows.select(condition).to_series().to_numpy())

    folds = []
    for year in years.filter(years >= protocol.first_origin - protocol.warm_up_years):
        day = date(year, 12, 31)
        labels = labels_at(rows, day)
        known = usable & labels.is_not_null()
        after_onset = pl.col("status").is_in([IN_CRISIS, RECOVERING])
        fold = Fold(
            day=day,
            labels=labels.cast(pl.Float32).to_numpy(),
            train=where(known & (pl.col("status") == AT_RISK)),
            recovering=where(known & (pl.col("status") == RECOVERING)),
            post_crisis=where(usable & after_onset & (pl.col("origin") < day)),
            test=where(refit_year == year),
        )
        positives = fold.labels[fold.train].sum()
        if min(positives, len(fold.train) - positives) >= FEWEST_OF_A_CLASS:
            folds.append(fold)
    return folds

"""Green, yellow and red, from the cost of a miss against a false alarm."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foreshock.models.arrays import Array
from foreshock.studies.schema import Alerts

COLOURS = ("green", "yellow", "red")
YELLOW_COST_MULTIPLE = 2
"""Yellow is where red would begin if a miss cost this many times more."""
FEWEST_POSITIVE_ROWS = 20


@dataclass(frozen=True)
class Cuts:
    yellow: float
    red: float


def set_cuts(probability: Array, outcome: Array, rules: Alerts, calm_weight: float = 1.0) -> Cuts:
    red = _cheapest_cut(probability, outcome, rules.miss_cost, calm_weight)
    return Cuts(red / (red + YELLOW_COST_MULTIPLE * (1 - red)), red)


def _cheapest_cut(
    probability: Array, outcome: Array, miss_cost: float, calm_weight: float
) -> float:
    """The cut that would have cost least in the past, within a factor of two of the theoretical.

    For calibrated probabilities the best cut is 1 / (1 + cost); a short record cannot better it.
    """
    theory = 1 / (1 + miss_cost)
    if outcome.sum() < FEWEST_POSITIVE_ROWS:
        return theory
    # Nearest to the theory first, so that it wins a tie.
    steps = np.array(sorted(range(-8, 9), key=abs)) / 8
    cuts = 1 / (1 + miss_cost * 2**steps)
    alarm = probability >= cuts[:, None]
    costs = miss_cost * (~alarm @ outcome) + calm_weight * (alarm @ (1 - outcome))
    return float(cuts[np.argmin(costs)])


def alert_levels(probability: Array, previous: Array, cuts: Cuts, buffer: float) -> Array:
    """0 to 2. A level once reached is kept until the probability is `buffer` below its cut."""
    level = np.zeros(len(probability), dtype=np.int8)
    for step, cut in enumerate((cuts.yellow, cuts.red), start=1):
        level[probability >= np.where(previous >= step, cut * (1 - buffer), cut)] = step
    return level


def alert_record(scored: pl.DataFrame, rules: Alerts) -> pl.DataFrame:
    """How red alerts, and yellow or red ones, did on the headline's scored rows."""
    crisis = pl.col("outcome") == 1
    costs = {"red": rules.miss_cost, "yellow": YELLOW_COST_MULTIPLE * rules.miss_cost}
    counts = []
    for colour, cost in costs.items():
        alarm = pl.col("alert").is_in(COLOURS[COLOURS.index(colour) :])
        counts.append(
            scored.select(
                alert=pl.lit(colour),
                miss_cost=pl.lit(float(cost)),
                hits=(alarm & crisis).sum(),
                misses=(~alarm & crisis).sum(),
                false_alarms=(alarm & ~crisis).sum(),
                correct_silences=(~alarm & ~crisis).sum(),
            )
        )
    hits, misses, false = pl.col("hits"), pl.col("misses"), pl.col("false_alarms")
    # The better of never and always raising the alarm.
    floor = pl.min_horizontal(
        pl.col("miss_cost") * (hits + misses), false + pl.col("correct_silences")
    )
    return (
        pl.concat(counts)
        .with_columns(
            precision=hits / (hits + false),
            recall=hits / (hits + misses),
            f1=2 * hits / (2 * hits + misses + false),
            usefulness=1 - (pl.col("miss_cost") * misses + false) / floor,
        )
        .fill_nan(None)
    )


def episode_record(scored: pl.DataFrame) -> pl.DataFrame:
    """For each crisis that followed a scored forecast: whether, and how early, it was flagged."""

    def lead(*colours: str) -> pl.Expr:
        flagged = pl.col("origin").filter(pl.col("alert").is_in(colours))
        return pl.col("episode").first() - flagged.min().dt.year()

    return (
        scored.filter(pl.col("outcome") == 1)
        .group_by("unit", "episode")
        .agg(
            highest_probability=pl.max("probability"),
            red_years_ahead=lead("red"),
            yellow_years_ahead=lead("yellow", "red"),
        )
        .rename({"episode": "start_year"})
        .with_columns(flagged=pl.col("red_years_ahead").is_not_null())
        .sort("start_year", "unit")
    )

"""Green, yellow and red, from the cost of a miss against a false alarm."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from foreshock.crises.episodes import month_number
from foreshock.indicators.panel import Panel
from foreshock.models.arrays import Array
from foreshock.studies.schema import Alerts, Protocol, Study
from foreshock.studies.vocabulary import ALL, HEADLINE

COLOURS = ("green", "yellow", "red")
YELLOW_COST_MULTIPLE = 2
"""Yellow is scored as if a miss cost this many times more."""
WATCH_YEARS = 10
HIGHEST_YELLOW = 0.75
"""Of the red cut. In a wave the riskiest share are all red, which would leave no watch list."""


@dataclass(frozen=True)
class Cuts:
    yellow: float
    red: float


def set_cuts(recent: Array, rules: Alerts) -> Cuts:
    """Red is where a warning pays, if probabilities are right. `recent` ones set the watch list."""
    red = 1 / (1 + rules.miss_cost)
    if not rules.watch_share or not len(recent):
        return Cuts(1 / (1 + YELLOW_COST_MULTIPLE * rules.miss_cost), red)
    riskiest = float(np.quantile(recent, 1 - rules.watch_share))
    return Cuts(min(riskiest, HIGHEST_YELLOW * red), red)


def thin_data(panel: Panel, least: float) -> Array:
    """For each row, whether it has under `least` of the predictors that most of its peers have."""
    if not least:
        return np.zeros(panel.rows.height, dtype=bool)
    peers = panel.rows.select(pl.struct("origin", "income").rank("dense") - 1).to_numpy()[:, 0]
    sizes, everyone = np.bincount(peers), np.arange(panel.rows.height)
    usual, held = np.zeros((2, len(peers)))
    for at, column in enumerate(panel.columns):
        if column.role == "predictor":
            fresh = panel.fresh(everyone, [at])[:, 0]
            common = (np.bincount(peers, fresh) > sizes / 2)[peers]
            usual, held = usual + common, held + (common & fresh)
    return np.asarray(held < least * usual) | ~panel.rows["enough_data"].to_numpy()


def colours(levels: Array, never_green: Array) -> pl.Series:
    blank = never_green & (levels == 0)
    return pl.Series([*COLOURS, None]).gather(np.where(blank, len(COLOURS), levels))


def no_better_than_chance(scores: pl.DataFrame, protocol: Protocol) -> bool:
    """Whether the interval of the headline's AUC reaches a half, overall or in the latest era."""
    own = scores.filter(model=HEADLINE)
    latest = [era for era in protocol.eras if era in own["sample"]][-1:]
    return bool((own.filter(pl.col("sample").is_in([ALL, *latest]))["auc_low"] <= 0.5).any())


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
        alarm = pl.col("alert").is_in(COLOURS[COLOURS.index(colour) :]).fill_null(False)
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


def episode_record(headline: pl.DataFrame, onsets: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Every onset that the forecasts of `headline` could have looked ahead to, caught or not.

    `onsets` are dated `spans`. An alert counts only if it was shown. `status` is the unit's at the
    last origin before, or null if it had no row.
    """
    protocol, now = study.protocol, month_number("origin")
    delay = 0 if protocol.window_months else protocol.period_months
    opens, closes = now + 1 - delay, now + protocol.window_months
    ahead = (pl.col("first") >= opens) & (pl.col("latest") <= closes)
    if study.events.outcome == "state":
        ahead = (pl.col("last") >= opens) & (pl.col("first") <= closes)
    crises = onsets.select("unit", "start_year", "first", "latest", "last")
    foreseeable = crises.join(headline.select("origin").unique(), how="cross").filter(ahead)
    shown = pl.col("withheld").is_null()

    def lead(*alerts: str) -> pl.Expr:
        flagged = pl.col("origin").filter(shown & pl.col("alert").is_in(alerts))
        return pl.col("start_year").first() - flagged.min().dt.year()

    return (
        foreseeable.join(headline, on=["unit", "origin"], how="left")
        .sort("origin")
        .group_by("unit", "start_year")
        .agg(
            highest_probability=pl.col("probability").filter(shown).max(),
            red_years_ahead=lead("red"),
            yellow_years_ahead=lead("yellow", "red"),
            flagged=lead("red").is_not_null(),
            status=pl.col("status").drop_nulls().last(),
        )
        .sort("start_year", "unit")
    )

"""Reasons to distrust the answer to a scenario."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from foreshock.crises.currency import CurrencyOptions
from foreshock.crises.fiscal import HIGH_INCOME, FiscalOptions
from foreshock.crises.rules import Options
from foreshock.explain.levers import Levers
from foreshock.explain.shocks import Shock, rules_for
from foreshock.explain.stored import Stored
from foreshock.indicators.inputs import INCOME

FLAGS = pl.Schema(dict.fromkeys(("unit", "flag", "indicator", "message"), pl.String()))
"""`unit` is null where a flag concerns the whole scenario."""
NEGLIGIBLE = 5e-5
"""An effect that would not show in a percentage with two decimals."""

Flag = tuple[str | None, str, str, str]


def scenario_flags(
    levers: Levers, shocks: Mapping[str, Shock], moved: pl.DataFrame
) -> pl.DataFrame:
    found = [*_idle(levers, shocks), *_crises(levers, shocks)]
    return pl.concat(
        [pl.DataFrame(found, FLAGS, orient="row"), input_flags(levers.rerun.stored, moved)]
    )


def input_flags(stored: Stored, moved: pl.DataFrame) -> pl.DataFrame:
    before, after, effect = pl.col("before"), pl.col("after"), pl.col("effect")
    direction = pl.col("sign") * (after - before).sign()
    checks = {
        "wrong sign": (
            direction * effect < -NEGLIGIBLE,
            "{} moves the probability the opposite way to what theory expects.",
        ),
        "outside training": (
            (after < pl.col("low")) | (after > pl.col("high")),
            "{} is beyond anything that the model saw in training.",
        ),
        "undefined": (after.is_null(), "{} can no longer be computed, and counts as missing."),
    }
    ranges = stored.scan("training_ranges").collect()
    moved = moved.join(ranges, on="indicator", maintain_order="left")
    return pl.concat(
        moved.filter(condition).select(
            "unit", pl.lit(flag).alias("flag"), "indicator", message=pl.format(message, "name")
        )
        for flag, (condition, message) in checks.items()
    )


def _idle(levers: Levers, shocks: Mapping[str, Shock]) -> Iterator[Flag]:
    units = levers.rerun.units["unit"]
    for lever in shocks:
        rules = rules_for(lever)
        if not len(levers.rerun.columns_reached([lever, *rules.moves])):
            yield None, "not used", lever, f"No predictor of the model is computed from {lever}."
            continue
        absent = np.isnan(levers.latest[lever])
        for unit in units.filter(levers.targets & absent):
            yield unit, "no data", lever, f"{lever} has no recent value, so it was not shocked."
        for unit in units.filter(levers.targets & units.is_in(rules.fixed_for).to_numpy()):
            yield unit, "fixed", lever, f"{lever} is measured against this unit, so it cannot move."
        for _, name, rule in (each for each in levers.knock_ons if each[0] == lever):
            for unit in units.filter(
                levers.targets & ~absent & np.isnan(levers.latest[rule.exposure])
            ):
                yield unit, "no data", name, f"{name} was not moved: `{rule.exposure}` is missing."


def _crises(levers: Levers, shocks: Mapping[str, Shock]) -> Iterator[Flag]:
    """Shocks that meet a dating rule which the unit did not meet before."""
    rerun, events = levers.rerun, levers.rerun.stored.study.events

    def given(options: type[Options]) -> dict[str, float | str]:
        return {k: v for k, v in events.options.items() if k in options.model_fields}

    currency = CurrencyOptions.model_validate(given(CurrencyOptions))
    fiscal = FiscalOptions.model_validate(given(FiscalOptions))
    rise = "growth(exchange_rate, 1)"
    advanced = (pl.col("income") == HIGH_INCOME).fill_null(False)
    rules = {
        "exchange_rate": (
            {"rise": rise, "before": f"first(lag({rise}, 1), 0)"},
            currency.hit(),
            f"A rise of {currency.depreciation:g}% in a year in the price of a dollar is a "
            "currency crisis by definition.",
        ),
        "inflation": (
            {"rate": "inflation", "income": INCOME},
            pl.col("rate")
            > pl.when(advanced).then(fiscal.inflation_advanced).otherwise(fiscal.inflation),
            f"Inflation above {fiscal.inflation:g}% ({fiscal.inflation_advanced:g}% in a "
            "high-income economy) is a fiscal crisis by definition.",
        ),
    }
    for lever in sorted(shocks.keys() & rules.keys()):
        formulas, rule, message = rules[lever]
        hits = []
        for moves in ({}, levers.moves(shocks)):
            # Rounded, so that +30% on a pegged rate is 30.
            values = rerun.read(list(formulas.values()), moves).values.round(9)
            table = pl.DataFrame(values, list(formulas), orient="row", nan_to_null=True)
            hits.append(table.select(rule.fill_null(False)).to_series())
        for unit in rerun.units["unit"].filter(hits[1] & ~hits[0]):
            yield unit, "crisis by definition", lever, message

"""Small series in memory, and formulas worked out on them."""

import numpy as np
import polars as pl

from foreshock.indicators.asof import Grid, Releases, period_end, period_number
from foreshock.indicators.formula import Evaluator
from foreshock.indicators.scope import Scope


def days(*texts):
    return np.array(texts, "datetime64[D]")


def series(name, values, start="2000-01-01", frequency="annual", lag_days=0):
    """Observations from {unit: consecutive values}, or from one list for the unit A."""
    by_unit = values if isinstance(values, dict) else {"A": values}
    table = np.array(list(by_unit.values()), float)
    row, column = np.nonzero(~np.isnan(table))
    period = period_end(period_number(days(start), frequency) + column, frequency)
    return pl.DataFrame(
        {
            "unit": pl.Series(list(by_unit)).gather(row),
            "period": period,
            "value": table[row, column],
            "available": period + lag_days,
        }
    ).with_columns(indicator=pl.lit(name), frequency=pl.lit(frequency))


def evaluator(observations, origins, units=None, **scope):
    """`units` maps each unit to its region; by default those observed share one."""
    rows = pl.concat(observations) if isinstance(observations, list) else observations
    units = units or dict.fromkeys(rows["unit"].unique().sort(), "One")
    grid = Grid(days(*origins), pl.DataFrame({"unit": list(units), "region": list(units.values())}))
    releases = {
        name: Releases.of(part, grid.position)
        for (name,), part in rows.partition_by("indicator", as_dict=True).items()
    }
    return Evaluator(Scope(grid, releases, **scope))


def values(formula, observations, *origins, **scope):
    """[origin, unit], without the axes of length one."""
    return evaluator(observations, origins, **scope).read(formula).values.squeeze()

"""Time and memory of `foreshock backtest` at ten times the rows, and ten times the predictors.

python benchmarks/scaling.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from pages import fill_timings, table
from timing import FORESHOCK, timed

YEARS = 40
COLUMNS = ("--unit", "unit", "--time", "year", "--event", "crisis", "--rival", "x0")


def write_panel(file, units, width):
    """Annual rows, with a crisis more likely the year after the first two columns are high."""
    random = np.random.default_rng(0)
    X = random.normal(size=(units * YEARS, width))
    risk = np.roll(X[:, 0] + X[:, 1], 1) + random.logistic(size=len(X))
    pl.DataFrame(X, [f"x{j}" for j in range(width)], orient="row").with_columns(
        unit=pl.format("u{}", pl.int_range(len(X)) // YEARS),
        year=1980 + pl.int_range(len(X)) % YEARS,
        crisis=pl.Series(risk > 4.5).cast(pl.Int8),
    ).write_parquet(file)
    return file


if __name__ == "__main__":
    first, rows = None, []
    for units, width in ((100, 20), (1000, 20), (100, 200)):
        with TemporaryDirectory() as folder:
            file = write_panel(Path(folder, "panel.parquet"), units, width)
            took = timed(*FORESHOCK, "backtest", file, *COLUMNS, "--workspace", Path(folder, "w"))
        first = first or took
        growth = f"{took.seconds / first.seconds:.1f}, {took.gigabytes / first.gigabytes:.1f}"
        rows.append((f"{units * YEARS:,}", width, took, growth))
    header = "Rows", "Predictors", "Time and memory", "Times the first"
    fill_timings("scaling", table(header, rows))

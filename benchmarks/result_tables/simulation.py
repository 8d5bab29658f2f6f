"""The Shapley regression in the simulated world. These small studies are fitted afresh."""

from itertools import product

import polars as pl
from pages import table
from shapley_regression import SEEDS, tested

from foreshock.sources.simulated import TRUE_DRIVERS

LEVELS = (0.05, 0.1)


def regression():
    tests = pl.concat(tested(*each) for each in product(SEEDS, TRUE_DRIVERS))
    rows = []
    for name, true in (("True drivers", True), ("Noise", False)):
        p = tests.filter(true=true)["p"]
        rows.append([name, len(p), *(f"{(p < x).sum()} ({(p < x).mean():.1%})" for x in LEVELS)])
    return table(["Predictors", "Tests", *(f"p < {level:.2f}" for level in LEVELS)], rows)

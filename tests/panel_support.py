"""A user's panel, in which `stress` raises the chance of a crisis in the next period."""

import numpy as np
import polars as pl


def own_panel(units=30, periods=24, a_year=1, seed=0, lasts=2):
    random = np.random.default_rng(seed)
    stress = random.normal(size=(units, periods))
    struck = random.random(stress.shape) < 1 / (1 + np.exp(4.5 - 2 * stress))
    flag = np.zeros(stress.shape, dtype=int)
    for unit, period in zip(*np.nonzero(struck), strict=True):
        if not flag[unit, period]:
            flag[unit, period + 1 : period + 1 + lasts] = 1
    unit, step = np.divmod(np.arange(stress.size), periods)
    year, within = 2000 + step // a_year, step % a_year + 1
    mark = {1: "{}", 4: "{}Q{}", 12: "{}-{:02}"}[a_year]
    return pl.DataFrame(
        {
            "firm": [f"F{each}" for each in unit],
            "when": [mark.format(*each) for each in zip(year, within, strict=True)],
            "crisis": flag.ravel(),
            "stress": stress.ravel(),
            "noise": random.normal(size=stress.size),
        }
    )

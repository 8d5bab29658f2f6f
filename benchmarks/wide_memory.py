"""The memory of `wide-debt` on a WDI of full size: 1,500 series, and so 4,500 predictors.

    python benchmarks/wide_memory.py --workspace DIR

DIR must have had `foreshock run wide-debt`, and is only read. A shorter WDI is filled up with
noisy copies of its series. Only the last years are refitted, since they take the most memory.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from pages import fill_timings, table
from timing import copy_of, timed_study

from foreshock.studies.load import amend, load_study

SERIES, SOURCE = 1500, "wdi-bulk"


def fill_up(workspace):
    owner, random = f"source/{SOURCE}", np.random.default_rng(0)
    described, rows = (workspace.read(name, owner) for name in ("indicators", "observations"))
    listed, observed = [described], [rows]
    for copy, have in enumerate(range(described.height, SERIES, described.height)):
        renamed, some = pl.col("indicator") + f"_{copy}", described.head(SERIES - have)
        own = rows.join(some, on="indicator", how="semi", maintain_order="left")
        listed.append(some.with_columns(renamed))
        noise = random.normal(1, 0.1, own.height)
        observed.append(own.with_columns(renamed, pl.col("value") * noise))
    tables = {"indicators": pl.concat(listed), "observations": pl.concat(observed)}
    workspace.commit({owner: tables}, merge=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", type=Path, required=True)
    recent = {"wide": {"sources": [SOURCE]}, "protocol": {"first_origin": 2022, "warm_up_years": 0}}
    study = amend(load_study("wide-debt"), recent)
    with copy_of(parser.parse_args().workspace) as workspace:
        fill_up(workspace)
        rows = [(jobs, timed_study(workspace, study, jobs)) for jobs in (1, 2)]
    fill_timings("wide", table(("Jobs", "Time and memory"), rows))

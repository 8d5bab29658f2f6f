"""Every command, on a small input (the demo's world) and on a large one (the real studies).

    python benchmarks/commands.py --workspace DIR

DIR must have had `foreshock run`, and is only read. Nothing is downloaded.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl
from timing import FORESHOCK, copy_of, print_row, timed

from foreshock import countries
from foreshock.estate.workspace import Workspace

COMMANDS = (
    ["--help"],
    ["explain", "{unit}", "--study", "debt"],
    ["scenario", "{unit}", "--study", "debt", "--set", "{lever}=+30%"],
    ["ask", "Why is {unit} at risk of a debt crisis?"],
    ["ask", "What if {unit}'s inflation rises 5 points?"],
    ["sql", "select study, count(*) from contributions group by 1"],
    ["indicators"],
    ["crises", "--chronology", "{chronology}"],
    ["fetch", "--list"],
    ["brief", "country", "{unit}"],
    ["export"],
    ["round", "timed"],
    ["rounds"],
    ["reproduce", "timed"],
    ["add", "{file}", "--name", "timed"],
    ["remove", "timed"],
)


def write_series(file, years, width):
    units = countries.economies().filter(pl.col("ended").is_null()).select(country="unit")
    rows = units.join(pl.DataFrame({"year": range(2024 - years, 2024)}), how="cross")
    values = np.random.default_rng(0).normal(size=(width, rows.height))
    rows.with_columns(**{f"x{j}": each for j, each in enumerate(values)}).write_csv(file)
    return file


def main(large, scratch):
    small = scratch / "demo"
    demo, run = ("demo", "--workspace", small), ("run", "--offline", "--workspace", large)
    # An empty folder for compiled code, as after an install.
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
    print_row("Command", "Small", "Large", heading=True)
    print_row("`demo`, `run`: the first", timed(*FORESHOCK, *demo), timed(*FORESHOCK, *run))
    print_row("`demo`, `run`: unchanged", timed(*FORESHOCK, *demo), timed(*FORESHOCK, *run))
    print_row("`run --miss-cost 5`", "", timed(*FORESHOCK, *run, "--miss-cost", 5))
    inputs = {
        small: {
            "unit": Workspace(small).read("units")["name"][0],
            "lever": "debt",
            "chronology": "simulated",
            "file": write_series(scratch / "small.csv", 5, 1),
        },
        large: {
            "unit": "Kenya",
            "lever": "exchange_rate",
            "chronology": "default",
            "file": write_series(scratch / "large.csv", 50, 100),
        },
    }
    for command in COMMANDS:
        took = [
            timed(*FORESHOCK, *(word.format(**own) for word in command), FORESHOCK_WORKSPACE=place)
            for place, own in inputs.items()
        ]
        print_row(f"`{' '.join(command)}`", *took)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", type=Path, required=True)
    with copy_of(parser.parse_args().workspace, "raw") as workspace:
        main(workspace.root, workspace.root.parent)

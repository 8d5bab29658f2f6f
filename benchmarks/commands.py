"""Time every command and the main Python calls, and write the tables into docs/speed.md.

    python benchmarks/commands.py --workspace DIR

DIR must hold the downloads of `run`, `run bank-failure` and `replicate bluwstein`, as it does
after run_studies.py. Only its raw/ folder is read, and nothing is downloaded.
"""

import argparse
import os
import shlex
import shutil
import sys
import timeit
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from pages import fill_timings, in_full, paragraphs, table
from scaling import COLUMNS, YEARS, write_panel
from timing import FORESHOCK, downloads, timed

import foreshock
from foreshock import countries

FIRST_REPLY = (sys.executable, Path(__file__).with_name("first_reply.py"))
SERIES = ((5, 1), (50, 100))
"""Years and series of the small and the large file to add."""
PANEL_UNITS, PANEL_WIDTH = (25, 1000), 20
COMMANDS = (
    "--help",
    "explain {unit}",
    "explain {unit} --study debt",
    "scenario {unit} --study debt --set {lever}=+30%",
    "scenario {unit} --set {lever}=+30%",
    "scenario world --set {shock}=+30%",
    "contagion {unit}",
    "debt {unit}",
    "cost {unit}",
    "heat-map {group}",
    'ask "Why is {unit} at risk of a debt crisis?"',
    'ask "What if {unit}\'s inflation rises 5 points?"',
    'sql "select study, count(*) from contributions group by 1"',
    "indicators",
    "crises --chronology {chronology}",
    "fetch --list",
    "brief country {unit}",
    "note {group}",
    "export",
    "round timed",
    "rounds",
    "reproduce timed",
    "add {file} --name timed",
    "remove timed",
)
ON_THE_PAGE = ("`demo`", "`run`", "`explain", "`scenario", "`debt", "`brief", "`note")
CALLS = {
    "explain_forecast": lambda own: foreshock.explain_forecast(own["unit"], study="debt"),
    "scenario": lambda own: foreshock.scenario(own["unit"], {own["lever"]: "+30%"}, study="debt"),
    "scenario, world": lambda own: foreshock.scenario("world", {own["shock"]: "+30%"}),
    "debt_paths": lambda own: foreshock.debt_paths(own["unit"]),
    "heat_map": lambda own: foreshock.heat_map(own["group"]),
    "note": lambda own: foreshock.note(own["group"]),
    "ask": lambda own: foreshock.ask(f"Why is {own['unit']} at risk of a debt crisis?"),
    "Report.forecasts": lambda own: foreshock.Report(own["workspace"], "debt").forecasts(),
    "sql": lambda _: foreshock.sql("select study, count(*) from contributions group by 1"),
    "list_indicators": lambda _: foreshock.list_indicators(),
    "indicator_values": lambda own: foreshock.indicator_values(own["indicator"]),
    "list_crises": lambda own: foreshock.list_crises(chronology=own["chronology"]),
    "brief": lambda own: foreshock.brief("country", own["unit"]),
    "export": lambda _: foreshock.export(),
    "track_record": lambda _: foreshock.track_record(),
    "add": lambda own: foreshock.add(own["file"], name="timed", replace=True),
}


def write_series(file, years, width):
    units = countries.economies().filter(pl.col("ended").is_null()).select(country="unit")
    rows = units.join(pl.DataFrame({"year": range(2024 - years, 2024)}), how="cross")
    values = np.random.default_rng(0).normal(size=(width, rows.height))
    rows.with_columns(**{f"x{j}": each for j, each in enumerate(values)}).write_csv(file)
    return file


def command(place, *words):
    return timed(*FORESHOCK, *words, FORESHOCK_WORKSPACE=place)


def first_runs(small, large):
    by_default = foreshock.list_sources().filter(fetched="by default")["source"]
    held = [source for source in by_default if (large / "raw" / source).exists()]
    fetch, run = ("fetch", "--offline"), ("run", "--offline")
    yield (
        f"`fetch --offline`: read 1 source, or {len(held)}",
        command(large, *fetch, "vix"),
        command(large, *fetch, "--force", *held),
    )
    for which in ("the first", "unchanged"):
        yield f"`demo`, `run`: {which}", command(small, "demo"), command(large, *run)
    yield "`run`: a month later", "", a_month_later(large)
    yield "`run --miss-cost 5`", "", command(large, *run, "--miss-cost", 5)


def a_month_later(large):
    """With the work kept from a run as of the month before. Every source is read again."""
    live = foreshock.Report(large, "debt").origin
    earlier, place = (downloads(large / "raw", large.with_name(n)) for n in ("earlier", "later"))
    command(earlier, "run", "--offline", "--as-of", live - timedelta(live.day))
    shutil.move(earlier / "cache", place / "cache")
    return command(place, "run", "--offline")


def inputs(small, large):
    files = [write_series(small.parent / f"{size[1]}.csv", *size) for size in SERIES]
    return [
        {
            "workspace": foreshock.Workspace(small),
            "unit": "Aldavia",
            "group": "Northlands",
            "lever": "debt",
            "shock": "debt",
            "indicator": "simulated.debt",
            "chronology": "simulated",
            "file": files[0],
        },
        {
            "workspace": foreshock.Workspace(large),
            "unit": "Kenya",
            "group": "Sub-Saharan Africa",
            "lever": "exchange_rate",
            "shock": "oil_price",
            "indicator": "public_debt",
            "chronology": "default",
            "file": files[1],
        },
    ]


def on_results(both):
    for line in COMMANDS:
        words = shlex.split(line)
        took = (command(own["workspace"].root, *(w.format(**own) for w in words)) for own in both)
        yield f"`{line.format(**{name: name.upper() for name in both[0]})}`", *took
    for server, reply in (("serve", "page"), ("mcp", "answer")):
        took = (timed(*FIRST_REPLY, server, FORESHOCK_WORKSPACE=x["workspace"].root) for x in both)
        yield f"`{server}`: to the first {reply}", *took


def warm(call, own):
    """The second call, so that imports and compiling are not counted."""
    os.environ["FORESHOCK_WORKSPACE"] = str(own["workspace"].root)
    return f"{timeit.repeat(lambda: call(own), number=1, repeat=2)[1] * 1000:,.0f} ms"


def other_studies(scratch, raw):
    """Each in a workspace of its own, so that it does not rebuild another's site."""
    took = []
    for units in PANEL_UNITS:
        file = write_panel(scratch / f"panel{units}.parquet", units, PANEL_WIDTH)
        took.append(command(scratch / file.stem, "backtest", file, *COLUMNS))
    yield f"`backtest`: {' or '.join(f'{n * YEARS:,}' for n in PANEL_UNITS)} rows", *took
    names = ("bluwstein", "sovereign-2019")
    took = [command(downloads(raw, scratch / n), "replicate", n, "--offline") for n in names]
    yield f"`replicate`: `{'` or `'.join(names)}`", *took
    banks = downloads(raw, scratch / "banks")
    yield "`fetch fdic --offline`", "", command(banks, "fetch", "fdic", "--offline")
    yield "`run bank-failure`", "", command(banks, "run", "bank-failure", "--offline")
    yield "`banks`: one, or all", command(banks, "banks", 24735), command(banks, "banks")
    for view in ("record", "runs"):
        yield f"`banks --show {view}`", "", command(banks, "banks", "--show", view)


def main(raw, scratch):
    # An empty folder for compiled code, as after an install.
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
    small, large = scratch / "demo", downloads(raw, scratch / "real")
    rows = list(first_runs(small, large))
    both = inputs(small, large)
    rows += [*on_results(both), *other_studies(scratch, raw)]
    calls = [[f"`{name}`", *(warm(call, own) for own in both)] for name, call in CALLS.items()]
    shown = [row for row in rows if row[0].startswith(ON_THE_PAGE)]
    every = [[str(cell).replace("`", "") for cell in row] for row in (*rows, *calls)]
    return paragraphs(
        table(["Command", "Demo", "Real data"], shown),
        in_full(
            "timings", pl.DataFrame(every, ["command_or_call", "small", "large"], orient="row")
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", type=Path, required=True)
    with TemporaryDirectory() as folder:
        fill_timings("commands", main(parser.parse_args().workspace / "raw", Path(folder)))

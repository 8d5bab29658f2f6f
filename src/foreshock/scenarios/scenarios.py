"""What if: the current fitted model on shocked data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foreshock import words
from foreshock.errors import InputError
from foreshock.groups import Groups
from foreshock.models.arrays import Array
from foreshock.results.desk import Desk
from foreshock.results.report import BaseReport
from foreshock.scenarios.counterfactual import Search, counterfactuals, levers_of
from foreshock.scenarios.flags import crises_by_definition, scenario_flags
from foreshock.scenarios.levers import COMMODITIES, OIL, WORLD, Levers
from foreshock.scenarios.shocks import Shock, rules_for
from foreshock.scenarios.start import Start

DESK_NUMBERS = "Before and after both hold the desk's numbers for {}."
PROJECTIONS, TOGETHER, CRISIS = "IMF's projections", "interaction", "crisis"
DATA_CHANGED = (
    "The workspace's data has changed since this study ran. Moves are worked out on the new data "
    "and applied to the published inputs; `foreshock run` brings the two together again."
)
SHOCKS = pl.Schema(
    dict.fromkeys(("unit", "indicator", "rule"), pl.String())
    | dict.fromkeys(("before", "after"), pl.Float64())
    | {"read": pl.Boolean()}
)


@dataclass(frozen=True)
class Scenario:
    where: str | list[str]
    """A unit, a group or `world`; or the codes of some units."""
    shocks: Mapping[str, object] = field(default_factory=dict)
    search: Search = field(default_factory=Search)
    projections: bool = False
    title: str = ""
    transmit: bool = True
    """Without it, a shock moves only the inputs that are computed from what it names."""


def respond(
    report: BaseReport, asked: Scenario, pulled: dict[str, Levers] | None = None
) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """Tables and notes.

    `scenario` has the figure before and after for the `shocked` units, and for others that moved.
    `shocks` has each lever and what follows from it by unit, and whether it is `read` by any
    predictor. `moves` has the shocked units' predictors that moved, and `held_fixed` those that did
    not. In `moves`, `by_shock` and `by_channel`, a unit's `effect`s sum to its `change`. `pulled`
    gathers each study's levers, so that the next study of the scenario need not repeat their work.
    """
    parsed = {lever: Shock.parse(lever, text) for lever, text in asked.shocks.items()}
    start = Start(report)
    rerun = Start(report, projections=True) if asked.projections else start
    pulled = {} if pulled is None else pulled
    searched = levers_of(asked.search, rerun, parsed)
    names, floor = [*parsed, *searched], pulled.get(report.study.events.includes or "")
    in_step = floor and (floor.names, floor.rerun.report.origin) == (names, report.origin)
    levers = pulled[report.name] = Levers(
        rerun,
        _members(start, asked.where),
        names,
        transmit=asked.transmit,
        included=floor if in_step else None,
    )
    matrix, after = levers.pull(parsed)
    shocked = pl.col("unit").is_in(rerun.units["unit"].filter(levers.targets).implode())
    if report.now.filter(shocked).is_empty():
        raise InputError(f"{report.name} has no current forecast for {asked.where}.")
    forecasts = (
        report.now.select("unit", "name", "origin")
        .join(start.forecasts(matrix).drop("name", "origin"), on="unit", how="left")
        .with_columns(shocked=shocked)
        .join(report.now.select("unit", "status", "remark"), on="unit")
        .filter(shocked | (pl.col("change") != 0))
        .sort(
            "shocked",
            pl.col("change").abs(),
            "unit",
            descending=[True, True, False],
            nulls_last=True,
        )
    )
    moves = start.moved(matrix, levers.shocked)
    crises = crises_by_definition(levers, parsed)
    flags = scenario_flags(levers, parsed, moves, crises)
    crises = crises.filter(crisis=report.study.events.crisis)
    forecasts = _with_crises(forecasts, crises["unit"])
    moves = moves.join(crises, on="unit", how="anti", maintain_order="left")
    used = report.predictors.filter(rerun.model.used).select("indicator", "name")
    tables = {
        "scenario": forecasts,
        "shocks": _shocks(levers, parsed, after),
        "moves": moves,
        "by_shock": _by_shock(start, levers, parsed, forecasts),
        "by_channel": _by_channel(report, moves),
        "held_fixed": used.join(moves, on="indicator", how="anti", maintain_order="left"),
        "flags": flags,
    }
    if searched:
        tables["counterfactuals"] = counterfactuals(levers, parsed, searched, asked.search.target)
    notes = [meaning for lever in levers.names if (meaning := rules_for(lever).meaning)]
    if desks := forecasts.filter(pl.col("unit").is_in(start.desks))["name"].sort().to_list():
        notes.append(DESK_NUMBERS.format(words.some(desks)))
    return tables, [*notes, DATA_CHANGED] if rerun.data_has_changed else notes


def _with_crises(forecasts: pl.DataFrame, units: pl.Series) -> pl.DataFrame:
    """Where the shock is itself a crisis of this type, there is no chance of one left to give."""
    struck = pl.col("unit").is_in(units.implode()) & pl.col("before").is_not_null()
    marked = forecasts.with_columns(
        pl.when(~struck).then(pl.col("after", "change")).name.keep(),
        alert_after=pl.when(struck).then(pl.lit(CRISIS)).otherwise("alert_after"),
        remark=pl.when(struck).then(pl.lit("the shock is itself a crisis")).otherwise("remark"),
    )
    return marked.sort("shocked", struck, descending=True, maintain_order=True)


def _members(start: Start, where: str | list[str]) -> str | list[str]:
    """A group as its units. The world, a region or a unit of the same name comes first."""
    if isinstance(where, list):
        return where
    wanted = where.strip().lower()
    taken = start.units.select("unit", "name", "region").unpivot()["value"].str.to_lowercase()
    if wanted == WORLD or wanted in taken:
        return where
    groups = Groups(start.report.now, Desk(start.report.workspace, lenient=True).groups)
    return groups.units(group) if (group := groups.find(where)) else where


def _by_shock(
    start: Start, levers: Levers, shocks: Mapping[str, Shock], forecasts: pl.DataFrame
) -> pl.DataFrame:
    """What each shock does alone. The rest of the change comes of their meeting."""
    rerun = levers.rerun
    parts = {PROJECTIONS: start.forecasts(rerun.matrix)} if rerun is not start else {}
    for lever, shock in shocks.items():
        sole = len(shocks) == 1 and not parts
        # Commodity prices cover oil unless it is set, and then it must not count twice.
        still = {OIL: Shock("per cent", 0.0)} if lever == COMMODITIES and OIL in shocks else {}
        parts[lever] = forecasts if sole else levers.forecasts({lever: shock} | still)
    wide = forecasts.drop_nulls("change").select("unit", **{TOGETHER: "change"})
    for name, part in parts.items():
        alone = part.select("unit", pl.col("change").alias(name))
        wide = wide.join(alone, on="unit").with_columns(pl.col(TOGETHER) - pl.col(name))
    listed = [*parts, TOGETHER] if len(parts) != 1 else list(parts)
    long = wide.unpivot(listed, index="unit", variable_name="shock", value_name="effect")
    return long.sort("unit", maintain_order=True)


def _by_channel(report: BaseReport, moves: pl.DataFrame) -> pl.DataFrame:
    placed = moves.join(report.predictors.select("indicator", "channel"), on="indicator")
    summed = placed.group_by("unit", "channel").agg(pl.sum("effect"))
    return summed.sort("unit", -pl.col("effect").abs(), "channel")


def _shocks(
    levers: Levers, shocks: Mapping[str, Shock], after: Mapping[str, Array]
) -> pl.DataFrame:
    rules = levers.reasons(shocks)
    units = levers.rerun.units["unit"].to_list()
    read = {name: len(levers.rerun.columns_reached([name])) > 0 for name in rules}
    rows = [
        (units[place], name, why, levers.latest[name][place], after[name][place], read[name])
        for place in np.flatnonzero(levers.targets)
        for name, why in rules.items()
    ]
    return pl.DataFrame(rows, SHOCKS, orient="row").fill_nan(None)

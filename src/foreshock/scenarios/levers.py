"""Pulling levers for some units: from shocks, through the economy, to the model's inputs."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np
import polars as pl

from foreshock.errors import InputError, did_you_mean
from foreshock.indicators.catalogue import known_names
from foreshock.indicators.panel import Readings
from foreshock.models.arrays import Array
from foreshock.scenarios.accounts import IN_PER_CENT, WHY
from foreshock.scenarios.exposures import ISSUER
from foreshock.scenarios.rerun import NOISE, Rerun, moved_by, really_differs
from foreshock.scenarios.shocks import KnockOn, Move, Shock, parts_of, rules_for
from foreshock.scenarios.transmission import (
    SPREADING,
    WORLD_SHOCKS,
    Pull,
    Transmission,
    economies_of,
    finder,
    pulls_of,
    reached_by,
)
from foreshock.studies.vocabulary import HEADLINE

WORLD = "world"
MOST_LEVERS = 50
RATE, OIL, COMMODITIES = "exchange_rate", "oil_price", "commodity_prices"
EXTERNAL_SHARE = "external_share"
"""An exposure that comes from the transmission, not from a formula."""
VOLATILITIES = ("growth_volatility", "exchange_rate_volatility")
"""Held fixed: a slump after a boom would otherwise read as calm, and a boom as turmoil."""
GROSS_WINDFALL = "oil_windfall"
"""Held fixed for net importers, who would otherwise gain on the little fuel that they sell."""
Shocks = tuple[tuple[str, Shock], ...]


class Levers:
    def __init__(
        self,
        rerun: Rerun,
        where: str | list[str],
        names: Iterable[str],
        *,
        transmit: bool = True,
        included: "Levers | None" = None,
    ) -> None:
        """Without `transmit`, a lever moves only the inputs that are computed from it.

        `included` are the same levers in the study that is this one's floor, if they are at hand.
        """
        self.rerun, self.names, self.transmit = rerun, list(dict.fromkeys(names)), transmit
        if len(self.names) > MOST_LEVERS:
            raise InputError(f"A scenario may have at most {MOST_LEVERS} levers.")
        named = list(dict.fromkeys(parts_of(lever)[1] for lever in self.names))
        if unknown := [name for name in named if name not in {*rerun.formulas, *WORLD_SHOCKS}]:
            _check_series(rerun, unknown)
        self.targets = _targets(rerun, where)
        """By unit of the study."""
        self.where = rerun.units["unit"].filter(self.targets).to_list()
        self.shocked = self.targets[rerun.rows["place"].to_numpy()]
        """By row of the forecasts."""
        spreads = any(name in SPREADING for name in named)
        self.economies = economies_of(rerun.report) if spreads else None
        self._settled = reached_by(named, self.economies) if transmit else []
        self.knock_ons = self._knock_ons(named)
        self.touched = self.reach(named)
        self.columns = rerun.columns_reached(self.touched)
        self._formulas = [*rerun.formulas_in(self.columns), *map(rerun.formula, self.touched)]
        self._at_hand = included if rerun.model.has_floor else None
        self._moves: dict[Shocks, dict[str, Move]] = {}
        self._forecasts: dict[Shocks, pl.DataFrame] = {}
        self._contrary: dict[Shocks, pl.Series] = {}

    @cached_property
    def latest(self) -> dict[str, Array]:
        """By unit, for each indicator that is touched and each exposure."""
        formulas = {name: self.rerun.formula(name) for name in self.touched}
        formulas |= {rule.exposure: rule.exposure for _, _, rule in self.knock_ons}
        formulas.pop(EXTERNAL_SHARE, None)
        latest = dict(zip(formulas, self.rerun.read([*formulas.values()]).values.T, strict=True))
        # What the model was given comes first: a desk's part of a ratio renews it only there.
        places = self.rerun.rows["place"].to_numpy()
        inputs = zip(self.rerun.report.predictors["indicator"], self.rerun.matrix.T, strict=False)
        for name, given in inputs:
            if name in latest:
                both = np.isfinite(given) & np.isfinite(latest[name][places])
                latest[name][places[both]] = given[both]
        levels = self.economies.levels if self.economies else {}
        for name in levels.keys() & latest.keys():
            latest[name] = np.nan_to_num(latest[name], nan=levels[name])
        return latest

    @cached_property
    def transmission(self) -> Transmission:
        units, read = self.rerun.units["unit"], self.rerun.read
        return Transmission(self.economies, units, lambda names: read(names).values)

    @property
    def uses_dollar(self) -> Array:
        """By unit: those whose exchange rate cannot move."""
        issuer = (self.rerun.units["unit"] == ISSUER).to_numpy()
        return issuer | self.transmission.exposed.uses_dollar

    def reach(self, names: list[str]) -> list[str]:
        """These indicators, and all that they can move."""
        if not self.transmit:
            return names
        oil = [OIL] if COMMODITIES in names else []
        following = (name for _, name, _ in self._knock_ons(names))
        return list(dict.fromkeys([*names, *oil, *reached_by(names, self.economies), *following]))

    def pulls(self, shocks: Mapping[str, Shock]) -> list[Pull]:
        return pulls_of(shocks, self.where, self._find)

    def moves(self, shocks: Mapping[str, Shock]) -> dict[str, Move]:
        if (key := tuple(shocks.items())) not in self._moves:
            self._moves[key] = self._carried(shocks)
        return self._moves[key]

    def _carried(self, shocks: Mapping[str, Shock]) -> dict[str, Move]:
        pulls, units = self.pulls(shocks), self.rerun.units["unit"]
        moves: dict[str, Move] = {}
        final: dict[str, Array] = {}
        for pull in pulls:
            name, before = pull.name, self.latest[pull.name]
            targets = units.is_in(pull.units).to_numpy() | (name in WORLD_SHOCKS)
            move = pull.shock.move(before, targets & ~self.uses_dollar if name == RATE else targets)
            hit = move.targets
            rules_for(name).check(name, pull.shock, before[hit], move.of(before)[hit])
            moves[name] = move.instead_of(moves[name]) if name in moves else move
            final[name] = np.where(hit, pull.shock.kind == "level", final.get(name, False))
        if not self.transmit:
            return moves
        if COMMODITIES in moves and OIL not in moves:
            moves[OIL] = _scaled(self.ratio(COMMODITIES, moves[COMMODITIES]))
        changes = self.transmission.changes(pulls) if self._settled else {}
        for name in self._settled:
            change = changes[name]
            moves[name] = _scaled(1 + change / 100) if name in IN_PER_CENT else _shifted(change)
        for lever, name, rule in (each for each in self.knock_ons if each[0] in moves):
            knock = self._knock(lever, moves[lever], rule).unless(final.get(name, False))
            moves[name] = moves[name].after(knock) if name in moves else knock
        return {name: move for name, move in moves.items() if move.targets.any()}

    def reasons(self, shocks: Mapping[str, Shock]) -> dict[str, str]:
        """Why each indicator moves in the units that are shocked."""
        why: dict[str, list[str]] = {}
        for lever, shock in shocks.items():
            unit, name = parts_of(lever)
            why.setdefault(name, []).append(f"{shock} in {unit}" if unit else str(shock))
        felt = {
            name
            for name, move in self.moves(shocks).items()
            if (move.targets & self.targets & ~np.isnan(self.latest[name])).any()
        }
        if OIL in felt and OIL not in why:
            why[OIL] = [f"follows {COMMODITIES}"]
        induced = self.transmission.induced(self.pulls(shocks)) if self._settled else {}
        for name in self._settled:
            if name in felt and induced[name][self.targets].any():
                why.setdefault(name, []).append(WHY[name])
        for lever, name, rule in self.knock_ons:
            if lever in felt and name in felt:
                why.setdefault(name, []).append(f"follows {lever}: {rule.why}")
        return {name: "; ".join(parts) for name, parts in why.items()}

    def forecasts(self, shocks: Mapping[str, Shock]) -> pl.DataFrame:
        """The figures under the shocks. They are kept, as another study's floor may need them."""
        if (key := tuple(shocks.items())) not in self._forecasts:
            self._forecasts[key] = self.rerun.forecasts(self.pull(shocks, levels=False)[0])
        return self._forecasts[key]

    def contrary(self, shocks: Mapping[str, Shock]) -> pl.Series:
        """The units in which the shocks, once pulled, had inputs held for going against theory."""
        return self._contrary[tuple(shocks.items())]

    def pull(
        self, shocks: Mapping[str, Shock], *, levels: bool = True, signed: bool = True
    ) -> tuple[Array, dict[str, Array]]:
        """The model's inputs under the shocks; with `levels`, all that is touched, by unit.

        With `signed`, inputs that would move the headline against theory stay where they were.
        """
        moves, count = self.moves(shocks), len(self.columns)
        wanted = slice(None if levels else count)
        baseline, shocked = self._baseline.values[:, wanted], self._read(moves, levels)[:, wanted]
        difference = np.where(really_differs(baseline, shocked), shocked - baseline, 0.0)
        difference[np.isnan(baseline)] = 0.0
        difference[:, :count][self._held(shocks)] = 0.0
        matrix, places = self.rerun.matrix.copy(), self.rerun.rows["place"].to_numpy()
        # On changed data the gap to the published input may be any size, and must not scale a rise.
        added = self._added(moves)[:, wanted] | (self.rerun.data_has_changed & (difference > 0))
        parts = baseline, difference, added
        matrix[:, self.columns] = moved_by(
            matrix[:, self.columns], *(part[places, :count] for part in parts)
        )
        if signed:
            contrary = self._against_theory(matrix)
            matrix[contrary] = self.rerun.matrix[contrary]
            held = np.flatnonzero(contrary.any(axis=1))
            self._contrary[tuple(shocks.items())] = self.rerun.rows["unit"].gather(held)
        if other := self._included:
            self.rerun.move_floor(matrix, other.forecasts(shocks))
        if not levels:
            return matrix, {}
        after = {
            name: moved_by(self.latest[name], *(part[:, column] for part in parts))
            for column, name in enumerate(self.touched, count)
        }
        # A world series may be stale, or have no formula at all.
        shared = WORLD_SHOCKS.keys() & moves.keys()
        return matrix, after | {name: moves[name].of(self.latest[name]) for name in shared}

    @cached_property
    def _baseline(self) -> Readings:
        return self.rerun.read(self._formulas, ragged=self.touched)

    @cached_property
    def _included(self) -> "Levers | None":
        if self._at_hand or not self.rerun.for_floor:
            return self._at_hand
        return Levers(self.rerun.for_floor, self.where, self.names, transmit=self.transmit)

    @cached_property
    def _find(self) -> Callable[[str], str]:
        return finder(self.rerun.report)

    def _read(self, moves: Mapping[str, Move], levels: bool) -> Array:
        """[unit, formula]. A search moves one lever at a time, so most need no second reading."""
        reached = np.isin(self.columns, self.rerun.columns_reached(moves))
        again = np.flatnonzero([*reached, *[levels] * len(self.touched)])
        formulas = [self._formulas[each] for each in again]
        readings = self.rerun.read(formulas, moves, ragged=self.touched)
        values = self._baseline.values.copy()
        # Where a shock leaves nothing to compute, an older value must not stand in.
        older = readings.periods < self._baseline.periods[:, again]
        values[:, again] = np.where(older, np.nan, readings.values)
        return values

    def _added(self, moves: Mapping[str, Move]) -> Array:
        """[unit, formula]: where the indicator itself is moved by points, or to a level."""
        names = [*self.rerun.report.predictors["indicator"].gather(self.columns), *self.touched]
        added = np.zeros((len(self.targets), len(names)), dtype=bool)
        for column, name in enumerate(names):
            if move := moves.get(name):
                added[:, column] = move.targets & (move.shift != 0)
        return added

    def _knock_ons(self, names: list[str]) -> list[tuple[str, str, KnockOn]]:
        """Those that reach the model."""
        return [
            (lever, name, rule)
            for lever in dict.fromkeys([*names, *reached_by(names, self.economies)])
            for name, rule in rules_for(lever).moves.items()
            if self.transmit and len(self.rerun.columns_reached([name]))
        ]

    def _knock(self, lever: str, move: Move, rule: KnockOn) -> Move:
        if rule.adds is not None:
            return _shifted(rule.adds * (move.of(self.latest[lever]) - self.latest[lever]))
        exposure = (
            self.transmission.exposed.external_share
            if rule.exposure == EXTERNAL_SHARE
            else self.latest[rule.exposure]
        )
        ratio = self.ratio(lever, move)
        if (ratio[move.targets] <= 0).any():
            raise InputError(f"The shock would take {lever} to zero or below.")
        with np.errstate(all="ignore"):
            return _scaled((1 + exposure * (ratio - 1)) ** rule.power)

    def ratio(self, name: str, move: Move) -> Array:
        # A scale needs no level, so an economy whose own series is stale still feels it.
        level = np.where(move.shift == 0, 1.0, self.latest[name])
        with np.errstate(all="ignore"):
            return move.of(level) / level

    def _held(self, shocks: Mapping[str, Shock]) -> Array:
        """[unit, column]: inputs that would move for a reason that is no news about risk."""
        held = np.zeros((len(self.targets), len(self.columns)), dtype=bool)
        if not self.transmit:
            return held
        named = {parts_of(lever)[1] for lever in shocks}
        where: dict[str, Array | bool] = dict.fromkeys(VOLATILITIES, True)
        if self.economies and "fuel_exports" not in named:
            where[GROSS_WINDFALL] = self.transmission.exposed.net_fuel[:, None] <= 0
        for name in where.keys() - named:
            held |= where[name] & np.isin(self.columns, self.rerun.columns_reached([name]))
        return held

    def _against_theory(self, matrix: Array) -> Array:
        """[row, column]: bad news that together lowers the headline, or good news that raises it.

        The headline's extra trees have no signs, and in a few units their noise outweighs the rest.
        """
        rerun, contrary = self.rerun, np.zeros(matrix.shape, dtype=bool)
        if not self.transmit or rerun.report.model != HEADLINE:
            return contrary
        signs = np.append(rerun.report.predictors["sign"].to_numpy(), 0)
        news = signs * np.sign(np.nan_to_num(matrix - rerun.matrix))
        if (rows := news.any(axis=1)).any():
            before, bad, good = rerun.matrix[rows], news[rows] > 0, news[rows] < 0
            tried = [before, *(np.where(cells, matrix[rows], before) for cells in (bad, good))]
            start, worse, better = rerun.model.predict(np.vstack(tried)).reshape(3, -1, 1)
            contrary[rows] = bad & (worse < start - NOISE) | good & (better > start + NOISE)
        return contrary


def _scaled(ratio: Array) -> Move:
    return Move(ratio, np.zeros(len(ratio)), np.isfinite(ratio) & (ratio != 1))


def _shifted(change: Array) -> Move:
    return Move(np.ones(len(change)), change, np.isfinite(change) & (change != 0))


def _check_series(rerun: Rerun, names: list[str]) -> None:
    known = known_names(rerun.report.workspace) | set(rerun.formulas) | set(WORLD_SHOCKS)
    for name in names:
        if name not in known:
            raise InputError(
                f"There is no indicator `{name}`.{did_you_mean(name, known)} "
                "`foreshock indicators` lists them."
            )


def _targets(rerun: Rerun, where: str | list[str]) -> Array:
    if isinstance(where, list):
        return rerun.units["unit"].is_in(where).to_numpy()
    units, wanted = rerun.units, where.strip().lower()
    if wanted == WORLD:
        return np.ones(units.height, dtype=bool)
    in_region = units.select(pl.col("region").str.to_lowercase().eq_missing(wanted)).to_series()
    if in_region.any() and where not in units["unit"]:
        return in_region.to_numpy()
    return (units["unit"] == rerun.report.find(where)).to_numpy()

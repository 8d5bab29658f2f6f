"""What each economy stands to lose from abroad, year by year, as it was known at an origin."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property, reduce
from typing import Self

import numpy as np
import polars as pl

from foreshock import countries
from foreshock.indicators.asof import (
    PERIODS_A_YEAR,
    Grid,
    History,
    carry_forward,
    period_number,
    weights_as_of,
)
from foreshock.indicators.catalogue import catalogue_formulas
from foreshock.indicators.formula import Evaluator, Needs, parse
from foreshock.indicators.scope import Scope
from foreshock.indicators.stored import load_links, load_releases
from foreshock.models.arrays import Array
from foreshock.storage.workspace import Workspace
from foreshock.tables import CURRENCIES

YEARS = 30
"""Of history, from which responses are estimated."""
OLDEST_YEARS = 12
"""An economy's structure changes slowly, so an old figure is better than its peers'."""
BARRELS_A_KILOGRAM = 0.00733
USUAL_FUEL_IMPORTS, USUAL_OTHER_IMPORTS = 4.0, 1.5
"""Per cent of GDP, for where only exports are reported."""
SALES_TO_RENTS = 4.0
"""At most, for what an economy digs or pumps itself."""
USUAL_MATURITY = 8.0
ADVANCED_FROM = 50.0
"""Per cent of US income per head."""
SAME_REGION = 6.0
"""Without trade flows, a buyer counts by its GDP, and this many times over within the region."""
PEGGED_BELOW, FLOATING_FROM = 0.3, 1.2
"""Standard deviations of the monthly change against the dollar, in per cent."""
MONTHLY_CHANGE, PEG_MONTHS = "growth(exchange_rate, 0.083)", 24
RESETS = 2
"""The largest moves of those months are left out: a peg that is reset is still a peg."""
LEFT_BY_RESETS = 0.82
"""Of a free float's standard deviation."""
QUIET_YEARS = 3
IMPLIED = f"volatility(growth('weo.NGDP' / 'weo.NGDPD', 1), {QUIET_YEARS})"
"""Of the yearly rate at which GDP is converted, where monthly rates stopped so long ago."""
TRADE, LENDERS = ("trade", "imf-trade.buyers"), ("bis-claims.lenders",)
ISSUER = "USA"

FORMULAS = {
    "income": "income_per_head",
    "euro": "'currencies.euro_since'",
    "gdp": "gdp_usd",
    "gdp_per_head": "gdp_per_head",
    "oil_price": "mean(oil_price, 1)",
    "energy_imports": "'wdi.EG.IMP.CONS.ZS' / 100 * 'wdi.EG.USE.PCAP.KG.OE'",
    "fuel_share": "fuel_exports / 100",
    "metal_share": "'wdi.TX.VAL.MMTL.ZS.UN' / 100",
    "rents": "'wdi.NY.GDP.TOTL.RT.ZS'",
    "fuel_rents": """first(
        'wdi.NY.GDP.PETR.RT.ZS' + 'wdi.NY.GDP.NGAS.RT.ZS', 'wdi.NY.GDP.TOTL.RT.ZS')""",
    "exports": "'wdi.NE.EXP.GNFS.ZS'",
    "external_debt": "100 * 'wdi.DT.DOD.DECT.CD' / gdp_usd",
    "short_term_debt": "100 * 'wdi.DT.DOD.DSTC.CD' / gdp_usd",
    "public_debt": "public_debt",
    "foreign_share": "foreign_currency_debt_share",
    "maturity": "'fiscal-space.avglife'",
    "revenue": "revenue",
    "shared": "shared_currency",
    "adopted": "adopted_currency",
}


class Past:
    """Formulas on all economies, from what had been published by `origin`."""

    def __init__(self, workspace: Workspace, origin: date, formulas: list[str]) -> None:
        self.units = countries.economies().filter(pl.col("ended").is_null()).sort("unit")
        self.grid = Grid(np.array([origin], "M8[D]"), self.units)
        self.years = np.arange(origin.year - YEARS, origin.year + 1)
        needs = Needs(catalogue_formulas())
        for formula in (*formulas, *FORMULAS.values(), MONTHLY_CHANGE, IMPLIED):
            needs.add(parse(formula))
        releases = load_releases(workspace, needs.series, self.units)
        self._evaluator = Evaluator(Scope(self.grid, releases, needs.formulas))
        self.workspace = workspace

    def latest(self, formula: str) -> Array:
        return self._evaluator.read(formula).values[0]

    def yearly(self, formula: str) -> Array:
        """[year, unit]: each year's last value, from the first source that has one."""
        table = np.full((len(self.years), self.units.height), np.nan)
        for past in self._evaluator.histories(formula, YEARS + 1):
            table = np.where(np.isnan(table), self._year_ends(past), table)
        return table

    @cached_property
    def changes(self) -> Array:
        """[unit, month]: against the dollar, from the first source that has each."""
        found = self._evaluator.histories(MONTHLY_CHANGE, YEARS + 2)
        tables = [each.values[0] for each in found if each.frequency == "monthly"]
        if not tables:
            return np.empty((self.units.height, 0))
        return reduce(lambda first, other: np.where(np.isnan(first), other, first), tables)

    def _year_ends(self, past: History) -> Array:
        each = PERIODS_A_YEAR[past.frequency]
        now = period_number(self.grid.origins, past.frequency)[0]
        ahead = each - 1 - now % each
        values = np.pad(past.values[0], ((0, 0), (0, ahead)), constant_values=np.nan)
        by_year = values[:, -each * len(self.years) :].reshape(len(values), -1, each)
        return carry_forward(by_year, each)[..., -1].T

    def links(self, matrices: tuple[str, ...]) -> Array:
        """[year, unit, partner] shares, from the first matrix that has the unit; else zeros."""
        ends = (self.years - 1969).astype("M8[Y]").astype("M8[D]") - 1
        grid = Grid(np.minimum(ends, self.grid.origins[0]), self.units)
        stored = load_links(self.workspace, matrices)
        weights = np.zeros((len(ends), self.units.height, self.units.height))
        for matrix in (name for name in matrices if name in stored["matrix"]):
            for year, others in zip(weights, weights_as_of(stored, matrix, grid), strict=True):
                _fill_empty_rows(year, others)
        return _to_shares(weights)

    @cached_property
    def figures(self) -> dict[str, Array]:
        figures = {
            name: carry_forward(self.yearly(formula).T, OLDEST_YEARS).T
            for name, formula in FORMULAS.items()
        }
        # A shock starts from the latest price, so today's trade is valued at that.
        figures["oil_price"][-1] = self.latest(f"latest(oil_price, {OLDEST_YEARS})")
        return figures


@dataclass(frozen=True)
class Exposures:
    """By [year, unit], or by unit for one year. Amounts are in per cent of GDP. None is missing."""

    net_fuel: Array
    net_metals: Array
    exports: Array
    dollar_debt: Array
    """Owed abroad in foreign currency, by the state and by others."""
    short_term_debt: Array
    public_debt: Array
    foreign_share: Array
    """Of public debt, the part in foreign currency, from 0 to 1."""
    external_share: Array
    """The same of external debt."""
    falls_due: Array
    """The part of long-term debt that is borrowed anew within a year."""
    revenue: Array
    floats: Array
    """Against the dollar: from 0 for a peg to 1."""
    own_currency: Array
    """1 where the exchange rate can answer to this economy's fortunes alone."""
    uses_dollar: Array
    fuel_assumed: Array
    debt_assumed: Array
    """True where it is not reported, so that the usual figure stands in."""

    def __getitem__(self, index: int | slice | Array) -> Self:
        return type(self)(*(getattr(self, each.name)[index] for each in fields(self)))


def exposures(past: Past) -> Exposures:
    known, codes = past.figures, past.units["unit"]
    issuer, adopted = (codes == ISSUER).to_numpy(), known["adopted"] > 0
    dollar_tender = past.workspace.read("currencies", empty=CURRENCIES).filter(currency="USD")[
        "unit"
    ]
    uses_dollar = issuer | (adopted & codes.is_in(dollar_tender.implode()).to_numpy())
    # These borrow in their own money. Other high-income economies are more like the rest.
    advanced = (known["income"] > ADVANCED_FROM) | (known["euro"] > 0)

    def or_peers(values: Array, otherwise: float = 0.0) -> Array:
        for group in (advanced, ~advanced):
            peers = np.ma.masked_invalid(np.where(group, values, np.nan))
            usual = np.ma.median(peers, axis=1).filled(otherwise)[:, None]
            values = np.where(group & np.isnan(values), usual, values)
        return values

    exports, debt = or_peers(known["exports"]), or_peers(known["public_debt"])
    fuel = _net_fuel(known, exports)
    metals = np.fmin(or_peers(known["metal_share"]) * exports, SALES_TO_RENTS * known["rents"])
    floats = (volatility(past) - PEGGED_BELOW) / (FLOATING_FROM - PEGGED_BELOW)
    share = or_peers(known["foreign_share"]) / 100
    reports_debt = ~np.isnan(known["external_debt"])
    maturity = or_peers(known["maturity"], USUAL_MATURITY).clip(1, None)
    return Exposures(
        net_fuel=np.nan_to_num(fuel, nan=-USUAL_FUEL_IMPORTS).clip(-20, 60),
        net_metals=metals.clip(0, 30) - USUAL_OTHER_IMPORTS,
        exports=exports.clip(0, 100),
        dollar_debt=np.where(reports_debt, known["external_debt"], share * debt).clip(0, 100),
        short_term_debt=np.nan_to_num(known["short_term_debt"]).clip(0, 50),
        public_debt=debt,
        foreign_share=share,
        external_share=np.where(reports_debt, 1.0, share),
        falls_due=1 / maturity,
        revenue=or_peers(known["revenue"]).clip(0, 60),
        floats=np.where(uses_dollar, 0.0, np.nan_to_num(floats, nan=1.0).clip(0, 1)),
        own_currency=1.0 - (adopted | issuer | (known["shared"] > 0)),
        uses_dollar=uses_dollar,
        fuel_assumed=np.isnan(fuel),
        debt_assumed=np.isnan(known["foreign_share"]),
    )


def volatility(past: Past) -> Array:
    """[year, unit]: of the usual change against the dollar, in per cent."""
    # Months back from the origin to the end of each year, or none in its own year.
    ago = (12 * (past.years[-1] - past.years - 1) + past.grid.origins[0].item().month).clip(0)
    months = np.pad(past.changes, ((0, 0), (ago[0] + PEG_MONTHS, 0)), constant_values=np.nan)
    usual = _without_resets(months[:, -1 - ago[:, None] - np.arange(PEG_MONTHS)])
    spread = np.where(usual.count(-1) >= PEG_MONTHS / 2, usual.std(-1).filled(np.nan), np.nan)
    monthly = carry_forward(spread / LEFT_BY_RESETS, QUIET_YEARS)
    found = np.where(np.isnan(monthly), past.yearly(IMPLIED).T, monthly)
    return carry_forward(found, OLDEST_YEARS).T


def _without_resets(changes: Array) -> "np.ma.MaskedArray":
    place = np.argsort(np.argsort(-np.abs(changes)))
    return np.ma.masked_where((place < RESETS) | ~np.isfinite(changes), changes)


def anchored(past: Past) -> Array:
    """By unit: of late tied to a larger economy's currency, or to a basket of it and the dollar."""
    changes, gdp = past.changes, past.figures["gdp"][-1]
    changes = changes[:, np.isfinite(changes).any(axis=0)][:, -PEG_MONTHS:]
    usual = _without_resets(changes)
    # Each currency's usual months, regressed on each other currency's.
    y, has_y = usual.filled(0.0), 1.0 - np.ma.getmaskarray(usual)
    x, has_x = np.nan_to_num(changes).T, np.isfinite(changes).T.astype(float)
    count = has_y @ has_x
    with np.errstate(all="ignore"):
        mean_y, mean_x = y @ has_x / count, has_y @ x / count
        own, other = y**2 @ has_x / count - mean_y**2, has_y @ x**2 / count - mean_x**2
        shared = y @ x / count - mean_y * mean_x
        left = own - shared**2 / other
    close = (left < PEGGED_BELOW**2) & (shared > 0)
    # Two currencies that each stay near the dollar are close without any tie between them.
    moving = (other >= PEGGED_BELOW**2) & (left < own / 4)
    return np.asarray((close & moving & (count >= PEG_MONTHS / 2) & (gdp > gdp[:, None])).any(1))


def _net_fuel(known: Mapping[str, Array], exports: Array) -> Array:
    """The energy balance at the price of oil, or else fuel exports less the usual imports."""
    barrels = -known["energy_imports"] * BARRELS_A_KILOGRAM
    net = 100 * barrels * known["oil_price"] / known["gdp_per_head"]
    net = np.where(np.isnan(net), known["fuel_share"] * exports - USUAL_FUEL_IMPORTS, net)
    # Coal, electricity and fuel that is only refined or shipped on gain nothing from dear oil.
    produced = SALES_TO_RENTS * known["fuel_rents"] - USUAL_FUEL_IMPORTS
    return np.where(net > 0, np.fmin(net, produced), net)


def buyers(past: Past) -> Array:
    """[year, unit, partner]: where each economy's exports go."""
    regions = past.units["region"].fill_null("").to_numpy()
    near = np.where(regions[:, None] == regions, SAME_REGION, 1.0)
    np.fill_diagonal(near, 0.0)
    shares = past.links(TRADE)
    for year, gdp in zip(shares, np.nan_to_num(past.figures["gdp"]), strict=True):
        _fill_empty_rows(year, _to_shares(near * gdp))
    return shares


def _fill_empty_rows(weights: Array, others: Array) -> None:
    np.copyto(weights, others, where=~weights.any(axis=-1, keepdims=True))


def _to_shares(weights: Array) -> Array:
    """In place: to copy thirty years of links takes longer than to work them out."""
    total = weights.sum(axis=-1, keepdims=True)
    weights /= np.where(total > 0, total, 1.0)
    return weights

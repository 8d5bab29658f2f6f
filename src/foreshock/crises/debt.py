"""Sovereign defaults: a rule on amounts in default, and the published list carried on by it."""

import polars as pl

from foreshock.crises.chronology import DEFAULT, Chronology
from foreshock.crises.financing import FinancingOptions, official_financing
from foreshock.crises.inputs import LAEVEN_VALENCIA, UNIT_YEAR, Inputs, needed, with_earlier
from foreshock.crises.later_defaults import later_defaults
from foreshock.crises.rules import (
    Options,
    Size,
    Years,
    after_calm,
    assemble,
    retimed,
    spaced,
    span,
    stack,
    unlisted,
    until_next_release,
)
from foreshock.dating import STILL_RUNNING, year_end

MONTHLY_LIST = "asonuma-trebesch"


class DebtOptions(Options):
    multiple: Size = 2
    rise: Size = 2
    calm_years: Years = 4


class WideOptions(DebtOptions, FinancingOptions):
    pass


def in_default(inputs: Inputs, *creditors: str) -> pl.DataFrame:
    """Columns unit, year, stock, before, gdp and available, for every year with a GDP.

    The database lists only sovereigns that have ever defaulted, so absence from it is zero.
    """
    amounts = stack(inputs.series(f"boc-boe.{creditor}") for creditor in creditors)
    needed(amounts, "amounts of debt in default", "boc-boe")
    stocks = amounts.group_by(UNIT_YEAR).agg(stock=pl.sum("value"))
    stocks = with_earlier(stocks, "stock", "before")
    releases = amounts.group_by("year").agg(pl.max("available"))
    return (
        inputs.gdp()
        .join(releases.filter(pl.col("year") > pl.min("year")), on="year")
        .join(stocks, on=UNIT_YEAR, how="left")
        .with_columns(
            pl.col("stock", "before").fill_null(0),
            available=pl.max_horizontal("available", "gdp_known"),
        )
    )


def debt_rule(inputs: Inputs, options: DebtOptions) -> Chronology:
    years = in_default(inputs, "fc_bonds", "fc_bank_loans")
    stock, before, large = pl.col("stock"), pl.col("before"), pl.col("gdp") * options.rise / 100
    hits = years.filter(stock > 0, stock >= options.multiple * before, stock - before >= large)
    onsets = hits.select(
        "unit",
        "available",
        start_year="year",
        trigger=pl.lit("credit event"),
        note=pl.format("{}% of GDP in default", (100 * stock / pl.col("gdp")).round(1)),
    )
    # A stock that shows in one year only is an exchange that was over when it was published.
    lingering = years.filter(before > 0, stock >= large, before >= large)
    return assemble(
        "debt-rule",
        "debt",
        [after_calm(onsets, options.calm_years)],
        [years],
        [until_next_release(lingering)],
    )


def default_debt(inputs: Inputs, options: DebtOptions) -> Chronology:
    listed, rule = inputs.required(LAEVEN_VALENCIA, "debt"), debt_rule(inputs, options)
    table = later_defaults(inputs.workspace.root)
    notes = [
        f"Laeven and Valencia's dates ({span(listed.coverage)}), a rule on BoC-BoE amounts for "
        f"later years and other economies ({span(rule.coverage)}), and a table of later defaults."
    ]
    signs = [
        rule.events.select("unit", seen=year_end("start_year"), month="start_month"),
        _announced(table),
    ]
    spells = [table]
    if monthly := inputs.listed(MONTHLY_LIST, "debt"):
        signs.append(_announced(monthly.events))
        spells.append(monthly.distress)
    else:
        notes.append(
            "Asonuma and Trebesch's file has not been added, so some defaults up to 2000 are dated "
            "later than they were announced."
        )
    published = retimed(listed.events, stack(signs), trigger="the first record of the default")
    known = stack([published, unlisted(table, listed, "start_year")])
    derived = spaced(unlisted(rule.events, listed, "start_year"), options.calm_years + 1, known)
    return assemble(
        DEFAULT,
        "debt",
        [known, derived],
        [listed.coverage, unlisted(stack([rule.coverage, _table_years(table, rule)]), listed)],
        [*spells, _arrears(rule, known, table)],
        notes,
    )


def debt_wide(inputs: Inputs, options: WideOptions) -> Chronology:
    """A default, or a large loan from the IMF on market terms."""
    defaults = default_debt(inputs, options)
    loans = official_financing(inputs, options, concessional=False)
    window = options.calm_years + 1
    rescues = spaced(after_calm(loans.hits, 1), window, defaults.events)
    # A default soon after a rescue is the same crisis.
    rescued = defaults.events.join(rescues, on="unit", suffix="_rescue").filter(
        (pl.col("start_year") - pl.col("start_year_rescue")).is_between(1, window - 1)
    )
    fresh = defaults.events.join(rescued, on=["unit", "start_year"], how="anti")
    years = defaults.coverage.join(loans.years, on="year", suffix="_loans")
    return assemble(
        "debt-wide",
        "debt",
        [fresh, rescues],
        [years.with_columns(available=pl.max_horizontal("available", "available_loans"))],
        [defaults.distress, loans.spells],
        [*defaults.notes, loans.note],
    )


def _announced(events: pl.DataFrame) -> pl.DataFrame:
    return events.select("unit", seen="available", month="start_month")


def _arrears(rule: Chronology, known: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """The rule's spells, read in the light of the settlements that are on record.

    Amounts for the year of a settlement are old news when published, not a new spell. Arrears at
    the end of the data run on, unless the table says when they were settled.
    """
    last_release, last_year = rule.coverage.select(pl.max("available", "year")).row(0)
    start, end = pl.col("start"), pl.col("end")
    deals = known.select("unit", published=pl.col("end_year") + 1, old_news=True).unique()
    settled = table.filter(end.dt.year() >= last_year).group_by("unit").agg(settled=end.max())
    return (
        rule.distress.with_columns(published=start.dt.year())
        .join(deals, on=["unit", "published"], how="left")
        .join(settled, on="unit", how="left")
        .select(
            "unit",
            start=pl.when("old_news").then(start.dt.offset_by("1y")).otherwise(start),
            end=pl.when(end >= last_release)
            .then(pl.col("settled").fill_null(STILL_RUNNING))
            .otherwise(end),
        )
    )


def _table_years(table: pl.DataFrame, rule: Chronology) -> pl.DataFrame:
    """The table speaks for every economy, up to the last year that it mentions."""
    last = table.select(pl.max_horizontal("start_year", "end_year").max().fill_null(0)).item()
    latest = rule.coverage.filter(pl.col("year") == pl.max("year"))
    return (
        latest.select("unit", year=pl.int_ranges(pl.col("year") + 1, last + 1))
        .explode("year")
        .drop_nulls()
    )

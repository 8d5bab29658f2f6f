"""Currency crises: a rule on depreciation, and the published list carried on by it."""

from typing import Literal

import polars as pl

from foreshock.crises import exchange
from foreshock.crises.chronology import DEFAULT, Chronology
from foreshock.crises.inputs import LAEVEN_VALENCIA, UNIT_YEAR, Inputs, needed
from foreshock.crises.rules import Options, Size, Years, assemble, retimed, spaced, stack, unlisted


class CurrencyOptions(Options):
    depreciation: Size = 30
    acceleration: Size = 10
    window: Years = 5

    def hit(self) -> pl.Expr:
        faster = pl.col("rise") - pl.col("before") >= self.acceleration
        return (pl.col("rise") >= self.depreciation) & faster


class CurrencyRuleOptions(CurrencyOptions):
    rate: Literal["average", "year-end"] = "average"


def currency_rule(inputs: Inputs, options: CurrencyRuleOptions) -> Chronology:
    monthly, annual = _monthly(inputs), exchange.depreciation(inputs, exchange.ANNUAL_AVERAGE)
    if options.rate == "average":
        years = needed(annual, "annual exchange rates", "wdi").drop_nulls("before")
    else:
        years = _year_ends(needed(monthly, "monthly exchange rates", "imf-fx"), annual)
    notes = ["Without monthly rates (imf-fx), a collapse shows only when its year ends."]
    return assemble(
        "currency-rule",
        "currency",
        [spaced(_hits(years, monthly, options), options.window)],
        [_covered(years)],
        [_falling(monthly, annual, options)],
        notes if monthly.is_empty() else (),
    )


def default_currency(inputs: Inputs, options: CurrencyOptions) -> Chronology:
    listed = inputs.required(LAEVEN_VALENCIA, "currency")
    monthly = needed(_monthly(inputs), "monthly exchange rates", "imf-fx")
    annual = exchange.depreciation(inputs, exchange.ANNUAL_AVERAGE)
    signs = _signs(monthly, listed, options)
    published = retimed(listed.events, signs, trigger="the month in which the rule was first met")
    years = unlisted(_year_ends(monthly, annual), listed)
    derived = spaced(_hits(years, monthly, options), options.window, published)
    notes = [
        "Laeven and Valencia's dates, moved back to the month in which the collapse was plain; "
        "for later years and other economies, their rule on year-end rates."
    ]
    if annual.is_empty():
        notes.append("Without annual rates (wdi), economies with no monthly rate are left out.")
    return assemble(
        DEFAULT,
        "currency",
        [published, derived.with_columns(source=pl.lit("currency-rule"))],
        [listed.coverage, _covered(years)],
        [_falling(monthly, annual, options)],
        notes,
    )


def _monthly(inputs: Inputs) -> pl.DataFrame:
    """Month-end rates where there are any, since an average hides a fall late in the month."""
    both = stack(
        exchange.depreciation(inputs, indicator)
        for indicator in (exchange.END_OF_MONTH, exchange.MONTHLY_AVERAGE)
    )
    return both.group_by(*UNIT_YEAR, "month", "period").agg(
        pl.col("rise", "before").drop_nulls().first()
    )


def _signs(monthly: pl.DataFrame, listed: Chronology, options: CurrencyOptions) -> pl.DataFrame:
    """Months that meet the rule. A fall that had passed by December is not next year's crisis."""
    lasting = monthly.filter(pl.col("rise") >= options.depreciation, month=12)
    years = stack([lasting.select(UNIT_YEAR), listed.events.select("unit", year="start_year")])
    hits = monthly.filter(options.hit()).join(years, on=UNIT_YEAR, how="semi")
    return hits.select("unit", "month", seen="period")


def _year_ends(monthly: pl.DataFrame, annual: pl.DataFrame) -> pl.DataFrame:
    years = stack([monthly.filter(month=12), annual]).drop_nulls("before")
    return years.unique(UNIT_YEAR, keep="first", maintain_order=True)


def _hits(years: pl.DataFrame, monthly: pl.DataFrame, options: CurrencyOptions) -> pl.DataFrame:
    """A year's verdict is in when it ends; `distress` tells of the months before."""
    months = monthly.filter(options.hit()).group_by(UNIT_YEAR).agg(start_month=pl.min("month"))
    return (
        years.filter(options.hit())
        .join(months, on=UNIT_YEAR, how="left")
        .select(
            "unit",
            "start_month",
            start_year="year",
            available="period",
            trigger=pl.lit("depreciation"),
            note=pl.format(
                "The dollar rose {}%", pl.col("rise").round().cast(pl.Int64, strict=False)
            ),
        )
    )


def _covered(years: pl.DataFrame) -> pl.DataFrame:
    last_year = years.select(pl.max("year").fill_null(0)).item()
    return stack([years.select(UNIT_YEAR), exchange.without_own_currency(last_year)])


def _falling(monthly: pl.DataFrame, annual: pl.DataFrame, options: CurrencyOptions) -> pl.DataFrame:
    """From each month end with a large twelve-month fall, faster or not, until the next reading."""
    yearly_only = annual.join(monthly.filter(month=12), on=UNIT_YEAR, how="anti")
    next_reading = pl.col("period").dt.offset_by(pl.col("step")).dt.month_end()
    return (
        stack(
            [monthly.with_columns(step=pl.lit("1mo")), yearly_only.with_columns(step=pl.lit("1y"))]
        )
        .filter(pl.col("rise") >= options.depreciation)
        .select("unit", start="period", end=next_reading.dt.offset_by("-1d"))
    )

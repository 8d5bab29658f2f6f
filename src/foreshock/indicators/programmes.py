"""IMF programmes as a monthly series, so that formulas treat them like any other."""

import polars as pl

from foreshock.crises.financing import FIRST_FULL_MONA_YEAR, WITHOUT_MONEY_OR_NEED

IN_FORCE = "mona.in_force"
FIRST_YEAR = FIRST_FULL_MONA_YEAR + 3
"""Until then, three-year arrangements from before the list begins were still running."""


def in_force(reviews: pl.DataFrame, units: pl.DataFrame) -> pl.DataFrame:
    """Observations: 1 if a loan arrangement ran at the month's end by its latest review, else 0.

    A month counts as covered if the list has a decision in it or in the two before.
    """
    month = pl.col("available").dt.month_end()
    recent = pl.concat_list(month.dt.offset_by(f"{n}mo").dt.month_end() for n in range(3))
    months = (
        reviews.select(period=recent.explode().unique())
        .filter(pl.col("period").dt.year() >= FIRST_YEAR)
        .sort("period")
    )
    superseded = pl.col("available").shift(-1).over("arrangement")
    running = (
        reviews.filter(~pl.col("facility").is_in(WITHOUT_MONEY_OR_NEED))
        .sort("available", "expires")
        .with_columns(superseded=superseded)
        .join(months, how="cross")
        .filter(
            pl.col("period").is_between("available", "expires"),
            (pl.col("period") < pl.col("superseded")).fill_null(True),
        )
        .select("unit", "period", value=pl.lit(1.0))
        .unique()
    )
    return (
        units.select("unit")
        .join(months, how="cross")
        .join(running, on=["unit", "period"], how="left")
        .with_columns(
            pl.col("value").fill_null(0),
            indicator=pl.lit(IN_FORCE),
            frequency=pl.lit("monthly"),
            available="period",
        )
    )

"""The model-labelled table of defaults that came after the published list."""

from datetime import date
from importlib.resources import as_file, files
from pathlib import Path

import polars as pl

from foreshock.countries import resolve, with_units
from foreshock.dating import STILL_RUNNING
from foreshock.errors import InputError
from foreshock.periods import read_period

FILE = "later_defaults.csv"
COLUMNS = ("unit", "start", "end", "checked", "note")


def later_defaults(workspace_root: Path) -> pl.DataFrame:
    """Events, with their spells as `start` and `end`. A copy in the workspace takes precedence."""
    own = workspace_root / FILE
    if own.exists():
        return _read(own, "user")
    with as_file(files("foreshock.crises") / FILE) as shipped:
        return _read(shipped, "model-labelled")


def _read(file: Path, basis: str) -> pl.DataFrame:
    try:
        text = pl.read_csv(file.read_bytes(), infer_schema=False, columns=list(COLUMNS))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(
            f"{file} must be a comma-separated UTF-8 file with the columns {', '.join(COLUMNS)}."
        ) from error
    text = text.select(pl.all().str.strip_chars().replace("", None))
    text = text.filter(pl.any_horizontal(pl.all().is_not_null()))
    rows, _ = with_units(text, "unit")
    if rows.height < text.height:
        unknown = next(name for name in text["unit"] if not name or not resolve(name))
        raise InputError(f"{file}: {unknown!r} is not an economy. Use its ISO alpha-3 code.")
    start, end = pl.col("start"), pl.col("end")
    spells = rows.with_columns(
        start=pl.Series([_month(file, cell) for cell in rows["start"]], dtype=pl.Date),
        end=pl.Series([cell and _month(file, cell) for cell in rows["end"]], dtype=pl.Date),
    )
    if (backwards := spells.filter(end < start)).height:
        raise InputError(f"{file}: the default of {backwards['unit'][0]} ends before it starts.")
    return spells.select(
        "unit",
        "start",
        end=end.fill_null(STILL_RUNNING),
        start_year=start.dt.year(),
        start_month=start.dt.month(),
        end_year=end.dt.year(),
        end_month=end.dt.month(),
        available=start,
        source=pl.lit("later-defaults"),
        basis=pl.lit(basis),
        note=pl.format(
            "{} ({})", pl.col("note").fill_null(""), pl.col("checked").fill_null("unchecked")
        ),
    )


def _month(file: Path, text: str | None) -> date:
    reading = read_period(text or "")
    if reading is None or reading[1] != "monthly":
        raise InputError(f"{file}: {text or ''!r} is not a month. Write it like 2022-04.")
    return reading[0]

"""Numbers as people write them. Each function maps a column of text."""

import polars as pl

MISSING = (
    *("", ".", "..", "...", "…", "-", "--", "\u2013", "\u2014"),
    *("na", "n/a", "n.a.", "n.a", "nan", "null", "none", "no data", "<na>"),
    *(":", "n.d.", "n.d", "nd", "n/d", "n/e", "not available"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
VOTERS = 5_000
"""So many cells, from all over a longer column, show its decimal mark."""


def tidy(text: pl.Series) -> pl.Series:
    """Null for the marks of a missing value; one minus sign, and no spaces, $ or %."""
    cell = pl.first().str.strip_chars()
    plain = (
        cell.str.replace(r"^[\u2010-\u2014\u2212]", "-")
        .str.replace(r"^([-(]?)(?:US)?[$€£¥]\s?|\s?[$€£¥]$", "${1}")
        .str.replace("\u2212", "-", literal=True)
        .str.replace(r"^\(([\d.,\s]+)\)$|^([\d.,\s]+)-$", "-${1}${2}")
        .str.replace_all(r"[\s'\u2019](\d{3})", "${1}")
        .str.replace(r"(\d)\s?%$", "${1}")
    )
    present = ~cell.str.to_lowercase().is_in(MISSING)
    # Nearly all cells of a large file are bare digits and marks, and are spared these slow steps.
    dressed = (~text.str.contains(r"^-?[0-9][0-9.,]*$")).arg_true()
    tidied = text[dressed].to_frame().select(pl.when(present).then(plain)).to_series()
    return text.clone().scatter(dressed, tidied)


def parse(tidied: pl.Series, decimal: str) -> pl.Series:
    """Null where the text is not a number under this decimal mark."""
    group = "," if decimal == "." else "."
    grouped = rf"^[+-]?[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}(?:[{decimal}]\d*)?$"
    cell = pl.first()
    well_formed = ~cell.str.contains(group, literal=True) | cell.str.contains(grouped)
    digits = cell.str.replace_all(group, "", literal=True).str.replace(",", ".", literal=True)
    number = pl.when(well_formed).then(digits).cast(pl.Float64, strict=False)
    return tidied.to_frame().select(number).to_series()


def with_decimal_points(text: pl.Series) -> pl.Series:
    """Numbers written plainly, if the column shows its decimal mark. Other text stays."""
    if not text.str.contains(",", literal=True).any():
        return text
    sample = text.gather_every(1 + len(text) // VOTERS)
    if not (lead := votes(tidy(sample)) or votes(tidy(text))):
        return text
    plain = text.cast(pl.Float64, strict=False).is_not_null() & (lead > 0) | text.is_in(MISSING)
    others = text.filter(~plain)
    rewritten = parse(tidy(others), "." if lead > 0 else ",").cast(pl.String).fill_null(others)
    return text.clone().scatter((~plain).arg_true(), rewritten)


def votes(tidied: pl.Series) -> int:
    """How many more cells can only have a decimal point than can only have a decimal comma."""
    return parse(tidied, ".").count() - parse(tidied, ",").count()

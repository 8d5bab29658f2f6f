"""Turning the names and codes that publishers use into ISO 3166 alpha-3 codes.

A match is exact once case, accents, punctuation and footnote marks are set aside. A bare number
is never matched by default, because the IMF's numbers and ISO's overlap.
"""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import polars as pl

Usage = Mapping[str, str]
"""What one publisher means by a name that is ambiguous elsewhere: ``{"Congo": "COG"}``."""

_FOOTNOTES = re.compile(r"(?:\d{1,2}/|/\d{1,2}|[(\[]\d{1,2}[)\]]|\[\w\]|[¹²³⁴⁵⁶⁷⁸⁹⁰])")
_SPELLINGS = {"saint": "st", "rep": "republic", "dem": "democratic", "the": "", "former": ""}
_IMF_GROUP_CODE = re.compile(r"(?:gx?|u)\d{3,5}")


def resolve(text: str, usage: Usage | None = None) -> str | None:
    """The economy that a name or code stands for; None if it is unknown or ambiguous."""
    if usage and text.strip() in usage:
        return usage[text.strip()]
    return _units_by_key().get(_key(text))


def is_aggregate(text: str) -> bool:
    """Whether this is a known group of economies or an international body."""
    key = _key(text)
    return key in _aggregate_keys() or _IMF_GROUP_CODE.fullmatch(key) is not None


def with_units(
    frame: pl.DataFrame, column: str, usage: Usage | None = None
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The rows that are economies, with a `unit` column, and the names that matched nothing."""
    names = frame[column].cast(pl.String)
    units = {name: resolve(name, usage) for name in names.drop_nulls().unique()}
    unmatched = {
        name.strip() for name, unit in units.items() if unit is None and not is_aggregate(name)
    }
    matched = frame.with_columns(
        unit=names.replace_strict(units, default=None, return_dtype=pl.String)
    )
    return matched.drop_nulls("unit"), tuple(sorted(unmatched - {""}))


def economies() -> pl.DataFrame:
    """Columns unit, alpha2, imf_code, name, region, `ended` (a former state's last year) and
    `territory` (not a state, and not covered by the World Economic Outlook)."""
    return _table().drop("aliases")


def existing() -> pl.DataFrame:
    """The `unit` of each economy that has not ceased to exist."""
    return _table().filter(pl.col("ended").is_null()).select("unit")


def imf_numbers() -> dict[str, str]:
    """The usage of a publisher who identifies economies by the IMF's numeric codes."""
    numbered = _table().drop_nulls("imf_code")
    return {str(number): unit for number, unit in numbered.select("imf_code", "unit").rows()}


def suggest(text: str) -> list[str]:
    """Names of up to three economies that may have been meant, for an error message."""
    key, units = _key(text[:100]), _units_by_key()
    containing = [known for known in units if f" {key} " in f" {known} "]
    similar = difflib.get_close_matches(key, units, n=6, cutoff=0.75)
    names = dict(_table().select("unit", "name").rows())
    return list(dict.fromkeys(names[units[known]] for known in containing or similar))[:3]


def _key(text: str) -> str:
    # Punctuation becomes a space, so that "n.a." is not Namibia's "NA".
    plain = unicodedata.normalize("NFKD", _FOOTNOTES.sub(" ", text).replace("&", " and "))
    letters = "".join(char for char in plain.casefold() if not unicodedata.combining(char))
    words = re.findall(r"[^\W_]+", letters)
    if len(words) > 1:
        words = [_SPELLINGS.get(word, word) for word in words]
    return " ".join(filter(None, words))


@cache
def _table() -> pl.DataFrame:
    content = files("foreshock").joinpath("countries.csv").read_bytes()
    return pl.read_csv(content, schema_overrides={"imf_code": pl.Int32, "ended": pl.Int32})


@cache
def _units_by_key() -> dict[str, str]:
    rows = _table().select("unit", "alpha2", "name", "aliases").rows()
    return {
        _key(spelling): unit
        for unit, alpha2, name, aliases in rows
        for spelling in (unit, alpha2, name, *(aliases or "").split("|"))
        if spelling
    }


@cache
def _aggregate_keys() -> frozenset[str]:
    lines = files("foreshock").joinpath("aggregates.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(_key(spelling) for line in lines for spelling in line.split("|"))

import re
import tomllib
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pytest
from indicator_support import series, values

from foreshock.errors import StudyError
from foreshock.indicators.catalogue import catalogue
from foreshock.indicators.formula import FUNCTIONS, Needs, parse, usage
from foreshock.tables import FAMILIES


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("change(x, 1", "Cannot read the formula"),
        ("chnage(x, 1)", "Did you mean `change`"),
        ("change(x)", "write change(x, years)"),
        ("average()", "write average(parts)"),
        ("change(x, years=1)", "arguments in order"),
        ("change(x, 0)", "must be above 0"),
        ("change(x, x)", "must be a number"),
        ("at(x, USA)", "must be text in quotes"),
        ("x ** 2", "is not allowed"),
        ("x.real", "is not allowed"),
        ("1" + "0" * 400, "Cannot read the formula"),
        ("x + " * 600 + "1", "at most 2,000 characters"),
        ("xx", "There is no indicator `xx`"),
        ("loop", "in terms of itself"),
        ("change(world(x), 1)", "Apply change first"),
        ("spillover_total(x, 5, 1.5, 'A')", "whole number"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_formula_says_what_is_wrong(formula, message):
    formulas = {"x": "'s.x'", "loop": "1 + loop"}
    with pytest.raises(StudyError, match=re.escape(message)):
        Needs(formulas).add(parse(formula))
        values(formula, series("s.x", [1]), "2000-12-31", formulas=formulas)


def test_arithmetic_follows_the_usual_order():
    assert values("-'s.x' + 2 * (7 - 's.x') / 4", series("s.x", [3]), "2000-12-31") == -1


def test_each_indicator_is_defined_once_and_each_family_has_some():
    folder = files("foreshock.indicators") / "definitions"
    texts = (file.read_text(encoding="utf-8") for file in folder.iterdir())
    counts = Counter(name for text in texts for name in tomllib.loads(text))
    assert [name for name, count in counts.items() if count > 1] == []
    assert {each.family for each in catalogue().values()} >= set(FAMILIES)


def test_the_manual_lists_every_function():
    page = (Path(__file__).parents[2] / "docs" / "indicators.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if f"`{usage(name)}`" not in page] == []

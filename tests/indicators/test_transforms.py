import numpy as np
import pandas as pd
import pytest
from indicator_support import series, values
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal


def _window(x, needed=22):
    return x.rolling(36, min_periods=needed)


REFERENCES = {
    "lag({}, 2)": lambda x: x.shift(24),
    "change({}, 0.25)": lambda x: x.diff(3),
    "growth({}, 1)": lambda x: 100 * (x / x.shift(12) - 1),
    "mean({}, 3)": lambda x: _window(x).mean(),
    "volatility({}, 3)": lambda x: _window(x).std(),
    "drawdown({}, 3)": lambda x: 100 * (1 - x / _window(x).max()),
    "deviation({}, 3)": lambda x: (x - _window(x).mean()) / _window(x).std(),
    "standard_score({}, 20)": lambda x: (x - x.expanding(36).mean()) / x.expanding(36).std(),
    "mean(change(log({}), 1), 3)": lambda x: (
        _window(np.log(x).diff(12)).mean().where(x.shift(12).notna())
    ),
    "clip(absolute({} - 50), 1, 5)": lambda x: (x - 50).abs().clip(1, 5),
}


@pytest.mark.parametrize("template", REFERENCES)
def test_transforms_agree_with_pandas_at_every_origin(template):
    random = np.random.default_rng(0)
    months = pd.date_range("2000-01-31", periods=120, freq="ME")
    x = pd.Series(50 + random.normal(size=120).cumsum(), months).mask(random.random(120) < 0.15)
    rows = series("s.x", list(x), frequency="monthly")
    found = values(template.format("'s.x'"), rows, *months.date)
    expected = REFERENCES[template](x).where(x.notna()).ffill(limit=6)
    assert expected.notna().sum() > 60
    assert_allclose(found, expected, rtol=1e-9)


def test_growth_from_a_negative_start_is_missing():
    assert np.isnan(values("growth('s.x', 1)", series("s.x", [-2, 4]), "2001-12-31"))


def test_a_constant_series_does_not_deviate():
    assert values("deviation('s.x', 10)", series("s.x", [0.1] * 10), "2009-12-31") == 0


def test_high_frequency_leaves_out_annual_sources():
    rows = [series("s.a", [1]), series("s.m", [2], "2000-12-01", "monthly")]
    assert values("high_frequency(first('s.a', 's.m'))", rows, "2000-12-31") == 2


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("world('s.x')", [6, 5.75, 5.5, 4, 3.75, 5]),
        ("region('s.x')", [14 / 3, 13 / 3, 4, 2, nan, nan]),
        ("partners('s.x')", [14 / 3, 13 / 3, 4, 2, nan, nan]),
        ("versus_peers('s.x')", [-1.5, -0.5, 0.5, 6.5, nan, nan]),
        ("percentile('s.x')", [10, 30, 50, 70, 90, nan]),
        ("at('s.x', 'D')", [9] * 6),
        ("average('s.x', at('s.x', 'A'), 's.absent')", [1, 1.5, 2, 5, 5.5, 1]),
    ],
)
def test_comparisons_across_units(formula, expected):
    regions = dict(zip("ABCDEF", "NNNNSS", strict=True))
    rows = series("s.x", dict(zip(regions, [[1], [2], [3], [9], [10], [nan]], strict=True)))
    assert_allclose(values(formula, rows, "2000-12-31", units=regions), expected)


def test_residual_is_the_distance_from_the_fitted_line():
    x, y = np.random.default_rng(1).normal(size=(2, 12))
    rows = [
        series(f"s.{k}", dict(zip("ABCDEFGHIJKL", v[:, None], strict=True)))
        for k, v in (("x", x), ("y", y))
    ]
    expected = y - np.polyval(np.polyfit(x, y, 1), x)
    assert_allclose(values("residual('s.y', 's.x')", rows, "2000-12-31"), expected)


def test_division_by_zero_is_missing():
    assert_array_equal(
        values("1 / 's.x'", series("s.x", {"A": [0], "B": [2]}), "2000-12-31"), [nan, 0.5]
    )

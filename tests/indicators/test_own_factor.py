"""Each unit's own factor, against statsmodels and against a simulated truth."""

import numpy as np
import pytest
from indicator_support import evaluator, series, values
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.tsa.statespace.dynamic_factor import DynamicFactor

from foreshock.indicators.own_factor import estimate, filtered

FORMULA, ORIGIN = "own_factor('s.m', 's.q', 's.a')", "2009-12-31"
STEPS = {"monthly": 1, "quarterly": 3, "annual": 12}
LOADINGS, PERSISTENCE = np.array([0.8, 0.9, 0.85]), 0.95


def simulated(units=200):
    """The states of 2000 to 2009, and [series, unit, month] views of them at three frequencies."""
    random = np.random.default_rng(0)
    state = random.normal(size=(units, 120))
    for t in range(1, 120):
        state[:, t] = PERSISTENCE * state[:, t - 1] + (1 - PERSISTENCE**2) ** 0.5 * state[:, t]
    data = np.full((3, units, 120), nan)
    for table, loading, step in zip(data, LOADINGS, STEPS.values(), strict=True):
        noisy = loading * state + (1 - loading**2) ** 0.5 * random.normal(size=state.shape)
        table[:, step - 1 :: step] = noisy[:, step - 1 :: step]
    return state, data


def published(data):
    """Each series comes out 20 days after its period, so the origin's edge is ragged."""
    return [
        series(
            f"s.{frequency[0]}",
            {f"U{unit:03}": row[step - 1 :: step] for unit, row in enumerate(table)},
            frequency=frequency,
            lag_days=20,
        )
        for table, (frequency, step) in zip(data, STEPS.items(), strict=True)
    ]


def test_the_filter_equals_statsmodels_on_mixed_frequencies_with_a_ragged_edge():
    data = simulated(3)[1]
    data[0, 0, -4:] = data[0, 1] = data[1:, :, -1] = nan
    parameters = [*LOADINGS * (1 - PERSISTENCE**2) ** 0.5, *(1 - LOADINGS**2), PERSISTENCE]
    # The shock of statsmodels' state has a variance of one; here the state itself has.
    expected = [
        DynamicFactor(own.T, k_factors=1, factor_order=1).filter(parameters).filtered_state[0, -1]
        * (1 - PERSISTENCE**2) ** 0.5
        for own in data.swapaxes(0, 1)
    ]
    assert_allclose(filtered(data, LOADINGS, PERSISTENCE), expected, atol=1e-8)


def test_a_simulated_factor_is_recovered_better_than_by_its_monthly_series():
    state, data = simulated()
    factor = values(FORMULA, published(data), ORIGIN)
    ours, monthly = np.corrcoef([state[:, -1], factor, data[0, :, -2]])[0, 1:]
    assert ours > 0.85 > monthly
    loadings, persistence = estimate(data)
    assert_allclose(loadings, LOADINGS, atol=0.1)
    assert persistence == pytest.approx(PERSISTENCE, abs=0.02)


def test_each_value_is_seen_in_the_last_month_of_its_period():
    data = simulated()[1].clip(-2, 2)
    factor = values(FORMULA, published(data), ORIGIN)
    data[..., -1] = nan
    data -= np.nanmean(data, axis=(1, 2), keepdims=True)
    data /= np.nanstd(data, axis=(1, 2), keepdims=True)
    assert_allclose(factor, filtered(data, *estimate(data)), atol=1e-9)


def test_a_hyperinflation_is_the_highest_and_hardly_moves_the_others():
    data = simulated()[1]
    before = values(FORMULA, published(data), ORIGIN)
    data[:, 0, -24:] += 1e12
    after = values(FORMULA, published(data), ORIGIN)
    assert after.argmax() == 0
    assert_allclose(after[1:], before[1:], atol=0.05)


def test_the_factor_turns_over_with_its_parts_and_never_falls_as_one_rises():
    data = simulated()[1]
    factor = values(FORMULA, published(data), ORIGIN)
    assert_allclose(values(FORMULA, published(-data), ORIGIN), -factor, atol=1e-9)
    data[2] *= -1
    assert_allclose(estimate(data)[0], [0.93, 0.93, 0], atol=0.05)


def test_a_unit_needs_one_recent_series_and_is_dated_by_its_newest():
    data = simulated(50)[1]
    data[:2, 0] = data[:, 1, 60:] = nan
    reading = evaluator(published(data), [ORIGIN]).read(FORMULA)
    assert np.flatnonzero(np.isnan(reading.values[0])).tolist() == [1]
    assert_array_equal(reading.period[0, :3].astype(str), ["2008-12-31", "NaT", "2009-11-30"])
    assert [reading.labels[i] for i in reading.source[0, [0, 2]]] == ["s.a", "s.m, s.q, s.a"]

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose

from foreshock.explain.regression import shapley_regression


def simulate(seed=0, rows=600):
    """The first input raises risk, the second lowers it, and the third is noise."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(rows, 3))
    outcome = (inputs[:, 0] - inputs[:, 1] + rng.logistic(size=rows) > 2).astype(float)
    return inputs * [0.05, -0.03, 0.01], outcome, inputs, np.arange(rows) % 60


def regress(values, outcome, inputs, clusters):
    names = [f"x{j}" for j in range(values.shape[1])]
    return shapley_regression(values, outcome, inputs, names, clusters)


def test_equals_statsmodels_clustered_fit():
    values, outcome, inputs, clusters = simulate()
    table = regress(values, outcome, inputs, clusters.astype(str))
    fit = sm.Logit(outcome, sm.add_constant(values)).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}
    )
    assert_allclose(table["coefficient"], fit.params[1:], rtol=1e-7)
    assert_allclose(table["error"], fit.bse[1:], rtol=1e-7)
    assert_allclose(table["standardised"], fit.params[1:] * values.std(axis=0, ddof=1), rtol=1e-7)
    half = fit.pvalues[1:] / 2
    assert_allclose(table["p"], np.where(fit.params[1:] > 0, half, 1 - half), rtol=1e-5)
    assert table["direction"][:2].to_list() == [1, -1]


def test_a_negative_coefficient_is_no_evidence():
    values, *rest = simulate()
    assert regress(-values, *rest)["p"][0] > 0.999


def test_shares_are_means_of_row_shares():
    values = np.array([[1.0, -1], [9, 0], [0, 0]])
    assert regress(values, [0, 1, 0], values, [0, 1, 2])["share"].to_list() == [0.75, 0.25]


def test_noise_is_rejected_at_its_nominal_rate_even_in_stacked_rows():
    p = np.array(
        [regress(*(np.repeat(a, 3, axis=0) for a in simulate(s, 300)))["p"] for s in range(200)]
    )
    assert (p[:, :2] < 0.05).mean() > 0.99
    assert 0.02 < (p[:, 2] < 0.05).mean() < 0.1


def test_useless_columns_and_gaps_leave_the_rest_alone():
    values, outcome, inputs, clusters = simulate()
    outcome[:50] = np.nan
    clean = regress(values[50:], outcome[50:], inputs[50:], clusters[50:])
    inputs[::7, 0] = np.nan
    wide = np.c_[values, np.full(600, 0.1), values[:, 0] - values[:, 1]]
    table = regress(wide, outcome, np.c_[inputs, np.full((600, 2), np.nan)], clusters)
    assert_allclose(table["z"][:3], clean["z"])
    assert table["z"][3:].to_list() == [None, None]
    assert table["note"].str.contains("constant").to_list() == [None, None, None, True, True]
    assert table["direction"].gather([0, 3]).to_list() == [1, None]


def test_a_separating_column_gets_no_p_value():
    values, outcome, _, clusters = simulate()
    marked = (outcome == 1) & (np.arange(600) < 60)
    wide = np.c_[values, marked]
    table = regress(wide, outcome, wide, clusters)
    rest = regress(values[~marked], outcome[~marked], values[~marked], clusters[~marked])
    assert table.select("p", "note").row(3) == (None, "separates the outcomes")
    assert_allclose(table["z"][:3], rest["z"], rtol=1e-2)
    assert regress(values, values[:, 0] > 0, values, clusters)["p"].null_count() == 3


def test_too_little_data_gives_a_reason():
    values, outcome, inputs, clusters = simulate()
    assert regress(values, outcome * 0, inputs, clusters)["note"][0] == "the outcome does not vary"
    assert regress(values, outcome * np.nan, inputs, clusters)["p"].null_count() == 3
    assert regress(values, outcome, inputs, clusters * 0)["note"][0] == "only one cluster"


def test_a_trace_in_one_crisis_row_does_not_make_a_separating_column_estimable():
    values, outcome, _, clusters = simulate()
    rare = np.zeros(600)
    calm, crises = np.flatnonzero(outcome == 0), np.flatnonzero(outcome == 1)
    rare[calm[:20]], rare[crises[0]] = np.geomspace(1e-4, 1, 20), 1e-5
    wide = np.c_[values, rare]
    table = regress(wide, outcome, wide, clusters)
    assert table.select("coefficient", "note").row(3) == (None, "separates the outcomes")
    assert table["coefficient"].null_count() == 1

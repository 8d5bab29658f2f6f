import numpy as np
import pytest
from model_support import training_set
from numpy.testing import assert_allclose
from scipy.stats import rankdata, zscore

from foreshock.models.preparation import prepare

X = training_set().X
USABLE = [0, 1, 2, 5, 6, 7]


def learn_preparation(X, **settings):
    learned, Z = prepare(lambda columns: X[:, columns].copy(), X.shape, **settings)
    assert_allclose(Z, learned.apply(X), rtol=0)
    return learned


@pytest.mark.parametrize(("impute", "average"), [("median", np.nanmedian), ("mean", np.nanmean)])
def test_capping_scaling_and_imputation_equal_the_obvious_way(impute, average):
    learned = learn_preparation(X, cap=0.05, scale="standard", impute=impute)
    capped = np.clip(X[:, USABLE], *np.nanquantile(X[:, USABLE], [0.05, 0.95], axis=0))
    expected = zscore(capped, nan_policy="omit")
    expected = np.where(np.isnan(expected), average(expected, axis=0), expected)
    assert learned.columns.tolist() == USABLE
    assert_allclose(learned.apply(X), expected, atol=1e-10)


def test_ranks_tame_heavy_tails_and_keep_gaps():
    ranked = learn_preparation(X, cap=0, scale="rank", impute="none").apply(X)
    expected = zscore(rankdata(X[:, USABLE], axis=0, nan_policy="omit"), nan_policy="omit")
    assert_allclose(ranked, expected, atol=0.05)


@pytest.mark.parametrize("scale", ["standard", "rank", "none"])
def test_a_rare_dummy_survives(scale):
    dummy = np.zeros((1000, 1))
    dummy[0] = 1
    Z = learn_preparation(dummy, cap=0.01, scale=scale, impute="median").apply(dummy)
    assert Z[0] > Z[1]


def test_an_infinity_is_a_gap():
    learned = learn_preparation(np.c_[[1, 2, 3, np.inf]], cap=0, scale="none", impute="median")
    assert learned.apply(np.c_[[-np.inf, np.nan]]).tolist() == [[2], [2]]

from itertools import combinations
from math import comb

import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foreshock.errors import InputError
from foreshock.explain import tree_shapley
from foreshock.explain.trees import explain_trees
from foreshock.models.tree_readers import read_trees


def sample(rows, width, seed=0, gaps=0.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width)).round(1)
    y = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=rows) > 1).astype(int)
    X[rng.random(X.shape) < gaps] = np.nan
    return X, y


def enumerate_coalitions(tree, row):
    """Shapley values by their definition, from scikit-learn's own arrays."""

    def worth(known, node=0):
        left, right, j = tree.children_left[node], tree.children_right[node], tree.feature[node]
        if left < 0:
            return tree.value[node, 0, 1]
        if j not in known:
            cover = tree.weighted_n_node_samples
            return sum(cover[child] * worth(known, child) for child in (left, right)) / cover[node]
        if np.isnan(row[j]):
            return worth(known, left if tree.missing_go_to_left[node] else right)
        return worth(known, left if float(np.float32(row[j])) <= tree.threshold[node] else right)

    n = len(row)
    return [
        sum(
            (worth({*others, j}) - worth(others)) / (n * comb(n - 1, size))
            for size in range(n)
            for others in combinations(set(range(n)) - {j}, size)
        )
        for j in range(n)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_small_trees_equal_enumeration(seed):
    X, y = sample(120, 3 + seed % 3, seed)
    model = DecisionTreeClassifier(max_depth=2 + 2 * seed, random_state=seed)
    model.fit(X, y, sample_weight=np.linspace(1, 3, len(y)))
    expected = [enumerate_coalitions(model.tree_, row) for row in X[:8]]
    assert_allclose(tree_shapley(model, X[:8]), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    ("model", "gaps"),
    [
        (ensemble.RandomForestClassifier(15, class_weight="balanced", random_state=0), 0.1),
        (ensemble.ExtraTreesClassifier(10, random_state=0), 0.1),
        (ensemble.RandomForestRegressor(10, random_state=0), 0),
        (ensemble.GradientBoostingClassifier(n_estimators=20, subsample=0.7, random_state=0), 0),
    ],
)
def test_scikit_learn_models_equal_shap(model, gaps):
    model.fit(*sample(600, 12, gaps=gaps))
    X = sample(70, 12, seed=1, gaps=gaps)[0]
    expected = shap.TreeExplainer(model).shap_values(X)
    expected = expected[:, :, 1] if expected.ndim == 3 else expected
    assert_allclose(tree_shapley(model, X), expected, rtol=0, atol=1e-9)


def test_large_trees_equal_shap():
    model = ensemble.ExtraTreesClassifier(3, max_depth=30, random_state=0).fit(*sample(20_000, 40))
    assert min(tree.tree_.node_count for tree in model.estimators_) > 5000
    X = sample(10, 40, seed=1)[0]
    expected = shap.TreeExplainer(model).shap_values(X)[:, :, 1]
    assert_allclose(tree_shapley(model, X), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("params", [{}, {"min_child_samples": 999}, {"boosting_type": "dart"}])
def test_lightgbm_equals_its_own_routine(gaps, params):
    model = lightgbm.LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1, **params)
    model.fit(*sample(600, 12, gaps=gaps))
    X = sample(70, 12, seed=1)[0]
    expected = model.booster_.predict(X, pred_contrib=True)[:, :-1]
    assert_allclose(tree_shapley(model, X), expected, rtol=0, atol=1e-9)
    assert_array_equal(tree_shapley(model.booster_, X), tree_shapley(model, X))


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 10},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"tree_method": "exact", "gamma": 2},
        {"booster": "dart", "rate_drop": 0.3},
        {"early_stopping_rounds": 2, "learning_rate": 1},
    ],
)
def test_xgboost_equals_its_own_routine(params):
    X, y = sample(70, 12, seed=1)
    model = xgboost.XGBClassifier(n_estimators=20, n_jobs=1, **params)
    model.fit(*sample(600, 12), eval_set=[(X, y)], verbose=False)
    rounds = (0, getattr(model, "best_iteration", -1) + 1)
    booster = model.get_booster()
    expected = booster.predict(xgboost.DMatrix(X), pred_contribs=True, iteration_range=rounds)
    assert_allclose(tree_shapley(model, X), expected[:, :-1], rtol=0, atol=1e-5)
    assert_allclose(read_trees(model).predict(X), model.predict_proba(X)[:, 1], atol=1e-6)


@pytest.mark.parametrize("depth", [60, 300])
def test_values_add_up_in_very_deep_trees(depth):
    # Each split peels off one row, on a feature of its own.
    X, y = np.eye(2 * depth + 1, depth), np.arange(2 * depth + 1) < depth
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    assert model.get_depth() == depth
    rows = np.vstack([X[:60], X[-1], np.ones(depth)])
    assert_allclose(y.mean() + tree_shapley(model, rows).sum(1), model.predict(rows), atol=1e-11)


def test_threads_and_batches_change_no_bit():
    X, y = sample(300, 6)
    model = ensemble.ExtraTreesClassifier(10, random_state=0).fit(X, y)
    base, values = explain_trees(read_trees(model), X)
    assert_allclose(base + values.sum(axis=1), model.predict_proba(X)[:, 1], atol=1e-13)
    assert_array_equal(tree_shapley(model, X, threads=3), values)
    assert_array_equal(tree_shapley(model, X[77:78]), values[77:78])
    assert tree_shapley(model, X[:0]).shape == (0, 6)


def test_what_cannot_be_explained_is_refused():
    X, y = sample(200, 3, gaps=0)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    tree = DecisionTreeClassifier().fit(frame, y)
    grouped = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1, min_data_per_group=5)
    for model, rows, message in [
        (tree, X[:, :2], "rows of 3 predictors"),
        (tree, frame[["b", "a", "c"]], "order of fitting"),
        (tree, [["a", "b", "c"]], "must be numbers"),
        (DecisionTreeClassifier(), X, "not fitted"),
        (xgboost.XGBClassifier(), X, "not fitted"),
        (lightgbm.LGBMClassifier(), X, "not fitted"),
        (LogisticRegression().fit(X, y), X, "not a supported tree model"),
        (DecisionTreeClassifier().fit(X, np.arange(200) % 3), X, "two classes"),
        (grouped.fit(np.c_[y, X], y, categorical_feature=[0]), np.c_[y, X], "categorical"),
    ]:
        with pytest.raises(InputError, match=message):
            tree_shapley(model, rows)

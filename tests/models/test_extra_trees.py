from dataclasses import fields

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier

from foreshock.models.extra_trees import grow_forest
from foreshock.models.learners import plain_extra_trees
from foreshock.models.tree_readers import read_trees
from foreshock.studies.model_spec import ModelSpec


@pytest.mark.parametrize("seed", range(80))
def test_a_seed_gives_the_trees_of_scikit_learn(seed, monkeypatch):
    monkeypatch.setattr("foreshock.models.extra_trees._NODES_AT_ONCE", 300)
    random = np.random.default_rng(seed)
    rows, width = int(random.integers(2, 400)), int(random.integers(1, 30))
    if not seed:
        rows = 70_000  # more than a 16-bit count holds
    X = random.normal(size=(rows, width)) * 10.0 ** random.integers(-8, 8, width)
    X[:, ::3] **= 3  # heavy tails, which crowd most rows into a few grades
    X[:, ::4] += 100  # few distinct values are left in single precision
    X = np.where(random.random(X.shape) < random.random(width) - 0.3, np.median(X, axis=0), X)
    flags = random.random(width) < 0.4  # these become constant in small nodes
    X[:, flags] = random.random((rows, flags.sum())) < 0.1
    y = np.r_[0, 1, random.random(rows - 2) < 0.2].astype(int)
    leaf, tries = int(random.integers(1, 8)), int(random.integers(1, width + 3))

    ours = grow_forest(X, y, 5, leaf, tries, seed)
    theirs = ExtraTreesClassifier(5, min_samples_leaf=leaf, max_features=tries, random_state=seed)
    expected = read_trees(theirs.fit(X, y))
    for field in fields(expected):
        assert_array_equal(getattr(ours.trees, field.name), getattr(expected, field.name))
    assert_allclose(ours.fitted, theirs.predict_proba(X)[:, 1], atol=1e-12)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)


def test_other_settings_and_gaps_are_left_to_scikit_learn():
    def settings(**given):
        return plain_extra_trees(ModelSpec(kind="extra-trees", **given), 17)

    assert settings(params={"min_samples_leaf": 2}) == (200, 2, 4)
    assert settings(signed=True) is None
    assert settings(impute="none") is None
    assert settings(balance="weights") is None
    for params in ({"max_depth": 3}, {"max_features": 0.5}, {"n_estimators": 0}):
        assert settings(params=params) is None

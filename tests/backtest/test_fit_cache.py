"""A key changes with all that a fit depends on, and with no other row."""

from dataclasses import replace

import numpy as np
import pytest
from model_support import training_set

from foreshock.backtest.fit_cache import Keys
from foreshock.backtest.members import Candidate
from foreshock.studies.model_spec import ModelSpec

TRAINING = replace(training_set(60).rows(np.arange(50)), post_crisis=np.array([50]))
CANDIDATES = [
    Candidate(kind, ModelSpec(kind=kind), [0, 1, 3], [0, 0, 0]) for kind in ("logit", "multinomial")
]
BOTH = {"logit", "multinomial"}


def changed_by(training):
    before, after = (Keys(CANDIDATES, each.X, 0).of(each) for each in (TRAINING, training))
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize(
    ("cells", "values", "changed"),
    [
        (np.s_[:, [0, 1]], TRAINING.X[:, [1, 0]], BOTH),
        (np.s_[[0, 1]], TRAINING.X[[1, 0]], BOTH),
        (np.s_[7, 3], 0.0, BOTH),
        (np.s_[:, 0], np.nextafter(TRAINING.X[:, 0], 9), BOTH),
        (np.s_[50, 0], 9.0, {"multinomial"}),
        (np.s_[51:], 9.0, set()),
        (np.s_[:, 2], 9.0, set()),
    ],
    ids=["columns", "rows", "gap", "last bit", "post-crisis", "later rows", "unused column"],
)
def test_changed_values(cells, values, changed):
    X = TRAINING.X.copy()
    X[cells] = values
    assert changed_by(replace(TRAINING, X=X)) == changed


def test_a_column_left_out_counts_only_if_the_model_reads_it():
    assert changed_by(replace(TRAINING, left_out=frozenset([1]))) == BOTH
    assert changed_by(replace(TRAINING, left_out=frozenset([2]))) == set()

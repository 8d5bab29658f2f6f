from dataclasses import replace

import numpy as np
import pytest
from model_support import fitted, training_set
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("order", "CF")
def test_a_view_of_the_panel_reads_and_fits_as_a_copy_does(order):
    whole, rows, columns = training_set(), np.arange(5, 500, 2), [6, 0, 1, 5]
    panel = replace(whole, X=np.asarray(whole.X, order=order), left_out=frozenset([1]))
    view = replace(panel.rows(rows), post_crisis=np.arange(520, 560)).columns(columns, [0] * 4)
    expected = whole.X[np.ix_(rows, columns)]
    expected[:, 2] = np.nan
    assert_array_equal(view.values(), expected)
    assert_array_equal(view.detached().values(), expected)
    shared, sent = (fitted("multinomial", each) for each in (view, view.detached()))
    assert shared.to_bytes() == sent.to_bytes()


@pytest.mark.parametrize("scale", ["standard", "rank", "none"])
def test_preparing_a_few_columns_at_a_time_changes_nothing(scale, monkeypatch):
    expected = training_set().prepared(0.01, scale, "median")[1]
    monkeypatch.setattr(
        "foreshock.models.preparation.slices",
        lambda count, _: [slice(start, start + 1) for start in range(count)],
    )
    training = training_set()
    preparation, Z = training.prepared(0.01, scale, "median")
    assert_array_equal(Z, expected)
    assert_array_equal(preparation.apply(training.X), expected)

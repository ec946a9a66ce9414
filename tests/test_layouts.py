"""Results do not depend on how the test points are cut into stretches."""

import numpy as np
import pytest
from sklearn.ensemble import BaggingRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

import bvd_helpers as bvd
from bvd_helpers import labels
from bvd_helpers.layouts import Layout

X, Y = bvd.problems.linear(2).sample(90)
TREE = DecisionTreeRegressor(max_depth=2)


@pytest.mark.parametrize(
    "options",
    [
        {"n_repeats": 7},
        {"n_repeats": 60, "groups": np.arange(90) % 20},
        {"n_repeats": 30, "resampling": "bootstrap"},
    ],
)
@pytest.mark.parametrize(
    ("call", "model", "y", "loss"),
    [
        (bvd.decompose, TREE, Y, "squared"),
        (bvd.decompose, TREE, Y, "absolute"),
        (bvd.decompose, TREE, abs(Y), "poisson"),
        (bvd.decompose, GaussianNB(), Y > 0, "zero_one"),
        (bvd.decompose, GaussianNB(var_smoothing=1), Y > 0, "log"),
        (bvd.diversity, BaggingRegressor(TREE, 2), Y, "squared"),
    ],
)
def test_narrow_stretches_give_the_same_result(call, model, y, loss, options, monkeypatch):
    whole, stretches = call(model, X, y, loss=loss, **options), Layout.stretches
    # So narrow that most fits have no point in a given stretch, and the last is cut short.
    monkeypatch.setattr(Layout, "stretches", lambda layout, _: stretches(layout, 4))
    cut = call(model, X, y, loss=loss, **options)
    np.testing.assert_allclose(cut.pointwise, whole.pointwise, atol=1e-12)
    assert cut.stderr == pytest.approx(whole.stderr)


@pytest.mark.parametrize("classes", [[0, 1, 2], [-1, 0, 1], [2, 0, 1], [0, 1, 5]])
def test_whole_number_labels_are_encoded_by_position(classes):
    classes, codes = np.array(classes), [2, 0, 1, 1]
    assert labels.encode("y", classes[codes], classes).tolist() == codes
    for stranger in (-2, 3):
        with pytest.raises(ValueError, match="not among the classes"):
            labels.encode("y", np.array([0, stranger]), classes)

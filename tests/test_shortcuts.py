"""The checks and copies that scikit-learn's own estimators are spared change no result."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import ElasticNet, Lasso, Ridge, SGDRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import bvd_helpers as bvd
from bvd_helpers import shortcuts

X, Y = bvd.problems.linear(3).sample(120)
FRAME = pd.DataFrame({"a": X[:, 0], "b": (3 * X[:, 1]).astype(int), "c": X[:, 2] > 0})
FEW = {"n_repeats": 6}
PLAIN = [
    DecisionTreeClassifier(max_features=1),
    DecisionTreeRegressor(max_features=1),
    DummyClassifier(strategy="uniform"),
    DummyClassifier(strategy="stratified"),
    ElasticNet(0.01, selection="random", tol=0.1),
    ExtraTreeClassifier(),
    ExtraTreeRegressor(),
    Lasso(0.01, selection="random", tol=0.1),
    SVC(),
    SVR(),
    SGDRegressor(tol=0.1),
    RandomForestClassifier(3),
    make_pipeline(StandardScaler(), Ridge()),
    make_pipeline(StandardScaler(), ExtraTreeRegressor()),
    VotingRegressor([("one", ExtraTreeRegressor()), ("two", ExtraTreeRegressor())]),
]


class Mine(Ridge):
    def fit(self, X, y):
        assert list(X.columns) == ["a", "b", "c"]
        assert not sklearn.get_config()["skip_parameter_validation"]
        return super().fit(X, y)


@pytest.mark.parametrize("table", [X, FRAME, pd.DataFrame(X), pd.DataFrame(X, copy=False)])
@pytest.mark.parametrize("model", PLAIN, ids=lambda model: type(model).__name__)
def test_predictions_are_those_made_without_shortcuts(model, table, monkeypatch):
    y = Y > 0 if sklearn.base.is_classifier(model) else Y
    assert shortcuts.is_plain(model)
    quick = bvd.simulate(model, table, y, **FEW)
    monkeypatch.setattr(shortcuts, "is_plain", lambda _: False)
    slow = bvd.simulate(model, table, y, **FEW)
    np.testing.assert_equal(quick.y_pred.compressed(), slow.y_pred.compressed())
    np.testing.assert_equal(quick.y_proba, slow.y_proba)
    assert type(quick.X_test) is type(table)


def test_every_class_that_takes_a_generator_is_checked_above():
    assert set(shortcuts.SEEDED_ONCE) <= {type(model).__name__ for model in PLAIN}


def test_threads_do_not_share_a_generator():
    model, table = ExtraTreeRegressor(), bvd.problems.linear(3).sample(2000)
    with joblib.parallel_config(backend="threading"):
        threaded = bvd.simulate(model, *table, n_jobs=4)
    assert np.ma.allequal(threaded.y_pred, bvd.simulate(model, *table).y_pred)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        Mine(),
        make_pipeline(make_column_transformer((StandardScaler(), ["a"])), Ridge()),
        make_pipeline(FunctionTransformer(lambda frame: frame[["a"]]), Ridge()),
        HistGradientBoostingRegressor(max_iter=2, monotonic_cst={"a": 1}),
        HistGradientBoostingRegressor(max_iter=2, categorical_features=["c"]),
        FrozenEstimator(Ridge().fit(FRAME, Y)),
    ],
)
def test_an_estimator_that_could_use_column_names_gets_them(model):
    table = bvd.compare({"plain": Ridge(), "named": model}, FRAME, Y, **FEW)
    assert np.isfinite(table["value"]).all()


def test_a_test_frame_with_its_columns_in_another_order_is_refused():
    with pytest.raises(bvd.FitError, match="same order"):
        bvd.decompose(Ridge(), FRAME, Y, X_test=FRAME[["c", "b", "a"]], y_test=Y, **FEW)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_bad_setting_is_named(n_jobs):
    with pytest.raises(bvd.FitError, match="'max_depth' parameter"):
        grid = {"param_name": "max_depth", "param_range": [1, -1]}
        bvd.sweep(DecisionTreeRegressor(), X, Y, n_jobs=n_jobs, **grid, **FEW)


def test_a_malformed_pipeline_is_named():
    with pytest.raises(bvd.FitError, match="Pipeline"):
        bvd.decompose(Pipeline([StandardScaler(), ("ridge", Ridge())]), X, Y, **FEW)


@pytest.mark.filterwarnings("ignore")
def test_a_search_rejects_a_bad_candidate_in_every_fit():
    both, good = (GridSearchCV(Ridge(), {"alpha": grid}) for grid in ([-1e-3, 1e3], [1e3]))
    assert dict(bvd.decompose(both, X, Y, **FEW)) == dict(bvd.decompose(good, X, Y, **FEW))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("in_test_set", [False, True])
@pytest.mark.parametrize(
    ("model", "value"),
    [
        (KNeighborsClassifier(), np.nan),
        (KNeighborsClassifier(), -np.inf),
        (DecisionTreeClassifier(), 1e39),
        (make_pipeline(PolynomialFeatures(3), DecisionTreeClassifier()), 1e20),
    ],
)
def test_a_value_that_the_estimator_cannot_take_is_still_refused(model, value, in_test_set):
    spoilt = X.copy()
    spoilt[::4, 1] = value
    train, test = (X, spoilt) if in_test_set else (spoilt, X)
    with pytest.raises(bvd.FitError, match="contains (NaN|infinity)"):
        bvd.decompose(model, train, Y > 0, X_test=test, y_test=Y > 0, **FEW)


def test_the_users_settings_are_left_as_they_were():
    before = sklearn.get_config()
    bvd.decompose(Ridge(), X, Y, **FEW)
    assert sklearn.get_config() == before

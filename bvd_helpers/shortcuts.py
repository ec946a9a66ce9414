"""What scikit-learn repeats in every fit, and where leaving it out changes no result.

Each saving is a tenth of a millisecond or so, which is much of a small model's fit.
"""

import threading
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

# These make one generator from their seed in each fit, so handing it to them changes nothing.
SEEDED_ONCE = (
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "DummyClassifier",
    "ElasticNet",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "Lasso",
    "SVC",
    "SVR",
)
# Settings of forests and pipelines that list the names of arguments, and not of columns.
_ARGUMENTS = ("estimator_params", "transform_input")


def is_plain(value: Any) -> bool:
    """Return whether this is made of scikit-learn's unfitted estimators, numbers and words alone.

    Such an estimator runs none of the user's code, searches no grid and picks no column by name.
    """
    match value:
        case BaseEstimator() if type(value).__module__.startswith("sklearn."):
            return all(is_plain(v) for name, v in vars(value).items() if name not in _ARGUMENTS)
        case (str(), BaseEstimator() as step):
            return is_plain(step)
        case [*items]:  # words in a list could be column names
            return all(is_plain(item) and not isinstance(item, str) for item in items)
    return value is None or isinstance(value, str | Real)


def takes_generator(estimator: Any) -> bool:
    """Return whether a plain estimator does the same with ``seeded_generator`` as with its seed."""
    draws_again_to_predict = getattr(estimator, "strategy", None) == "stratified"
    return type(estimator).__name__ in SEEDED_ONCE and not draws_again_to_predict


def are_alike_numbers(tables: list[Any]) -> bool:
    """Return whether all are frames of numbers with the same columns, so that arrays will do."""
    return all(_holds_numbers(X) and X.columns.equals(tables[0].columns) for X in tables)


def without_names(X: pd.DataFrame) -> np.ndarray:
    """Return the array that scikit-learn would make of the frame."""
    values = X.to_numpy(np.result_type(*X.dtypes))
    return values if values.flags.c_contiguous else np.asfortranarray(values)


def _holds_numbers(X: Any) -> bool:
    return (
        type(X) is pd.DataFrame
        and not X.empty
        and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes)
    )


def is_finite(X: Any) -> bool:
    """Return whether an array's numbers are all finite, even in the single precision of trees."""
    if type(X) is not np.ndarray or X.dtype.kind not in "biuf" or not X.size:
        return False
    return all(abs(float(end)) < np.finfo(np.float32).max.item() for end in (X.min(), X.max()))


class _Generators(threading.local):
    def __init__(self) -> None:
        self.generator = np.random.RandomState()


_OF_THREAD = _Generators()


def seeded_generator(seed: int) -> np.random.RandomState:
    """Return ``RandomState(seed)`` at a fiftieth of the cost. It lasts until the next call."""
    _OF_THREAD.generator.seed(seed)
    return _OF_THREAD.generator

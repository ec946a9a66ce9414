"""Class labels of any type, and the column that each one has in an array of probabilities."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def infer_classes(arrays: Iterable[np.ndarray | None], n_columns: int | None = None) -> np.ndarray:
    """Return 0, 1, 2, ... if the labels fit that many columns, else the sorted labels."""
    seen = {label for a in arrays if a is not None for label in pd.unique(a.ravel()).tolist()}
    if n_columns is not None and seen <= set(range(n_columns)):
        return np.arange(n_columns)
    if len({isinstance(label, str) for label in seen}) > 1:
        raise ValueError("The class labels mix text and numbers; use one kind throughout.")
    if any(isinstance(label, float) and not label.is_integer() for label in seen):
        raise ValueError(
            "Classification needs class labels, but these values are continuous. "
            "For a numeric target, use a regressor with loss='squared' or 'absolute'. "
            "For probabilities, give one column per class."
        )
    # As objects, long names take no more room in an array of predictions than numbers do.
    return np.array(sorted(seen), dtype=object if isinstance(min(seen), str) else None)


def encode(name: str, labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return each label's position in ``classes``."""
    names = classes.tolist()
    are_numbered = labels.dtype.kind in "iu" and names == list(range(len(names)))
    if are_numbered and labels.min() >= 0 and labels.max() < len(names):
        return labels.astype(int, copy=False)
    found, distinct = pd.factorize(labels.ravel())
    position = {label: k for k, label in enumerate(names)}
    if strangers := [label for label in distinct.tolist() if label not in position]:
        raise ValueError(
            f"{name} contains {strangers[0]!r}, which is not among the classes "
            f"{names[:10]}. Classification needs class labels."
        )
    return np.array([position[label] for label in distinct.tolist()])[found].reshape(labels.shape)


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    rows = np.zeros((len(codes), n_classes))
    rows[np.arange(len(codes)), codes] = 1
    return rows

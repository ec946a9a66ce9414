"""Turn users' input into clean arrays, or say what is wrong with it."""

from collections.abc import Collection
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy.sparse import issparse


def count(name: str, value: Any, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def choice(name: str, value: Any, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"Unknown {name} {value!r}; choose from {', '.join(map(repr, options))}.")


def as_array(values: Any) -> np.ndarray:
    """Convert without turning a NaN among text into "nan"."""
    array = np.asarray(values)
    if array.dtype.kind == "T" or (array.dtype.kind == "U" and not isinstance(values, np.ndarray)):
        return np.asarray(values, dtype=object)
    return array


def column(name: str, values: Any, length: int | None = None) -> np.ndarray:
    """Return one value per row, with none missing."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} contains masked values; remove those rows.")
    array = as_array(values)
    if array.ndim == 0:
        raise ValueError(f"{name} must be a dense array with one value per row; got {values!r}.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(
            f"{name} has shape {array.shape}, but one value per row is needed. "
            "Multi-output targets are not supported; decompose each output on its own."
        )
    if length is not None and len(array) != length:
        raise ValueError(
            f"{name} has length {len(array)} but there are {length} rows; give one value per row."
        )
    complete(name, array)
    if array.dtype == object:
        # scikit-learn cannot tell the type of numbers that are held as objects.
        array = pd.Series(array, dtype=object).infer_objects().to_numpy()
        complete(name, array)
    return array


def complete(name: str, array: np.ndarray) -> None:
    bad = ~np.isfinite(array) if array.dtype.kind == "f" else pd.isna(array)
    if bad.any():
        raise ValueError(
            f"{name} contains NaN, missing or infinite values ({bad.sum()} of {bad.size}); "
            "remove those rows or fix their source."
        )


def numbers(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "cmM":
        raise ValueError(f"{name} holds {array.dtype}; convert it to real numbers in your units.")
    try:
        converted = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be numeric ({error}). Class labels need task='classification'."
        ) from error
    if converted is not array:
        complete(name, converted)  # the text "nan" was not missing until now
    return converted


def weights(values: Any, length: int) -> np.ndarray:
    array = numbers("sample_weight", column("sample_weight", values, length))
    if (array < 0).any() or not array.any():
        raise ValueError("sample_weight must be non-negative and not all zero.")
    return array


def probabilities(name: str, array: np.ndarray) -> None:
    """Check that the last axis holds class probabilities."""
    totals = np.einsum("...k->...", array)
    complete(name, totals)
    if array.min() < 0 or np.abs(totals - 1).max() > 1e-4:
        raise ValueError(
            f"{name} must hold probabilities: one non-negative column per class, summing to 1. "
            f"Its least value is {array.min():.5g}, and its sums run from {totals.min():.5g} to "
            f"{totals.max():.5g}."
        )


def memory(n_values: float, what: str) -> None:
    """Refuse at once a request that needs more 8-byte values than memory holds."""
    needed, available = 8 * n_values, psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available. Ask for fewer repeats or rows."
        )


def row_size(X: Any) -> float:
    """Return about how many values one row holds."""
    return X.nnz / X.shape[0] if issparse(X) else prod(getattr(X, "shape", ())[1:])


def n_rows(X: Any) -> int:
    """Sparse matrices have no len, and lists have no shape."""
    return X.shape[0] if hasattr(X, "shape") else len(X)

"""A plan says what each fit trains on and predicts. This module plans for known truth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import checks
from .jackknife import N_BLOCKS
from .layouts import Layout
from .predictions import Predictions, pack
from .problems.base import Problem, as_rows
from .records import Record

N_TEST = 1000
# Separate streams, so that changing one size leaves the other draws as they were.
TEST, TRAINING, LEARNER = range(3)


class Split(NamedTuple):
    """One fit's data. It is the fit's own copy, so an estimator may overwrite it."""

    X: Any
    y: Any
    X_test: Any
    sample_weight: np.ndarray | None = None
    groups: np.ndarray | None = None
    is_finite: bool = False


@dataclass(frozen=True)
class Plan:
    """``split(repeat)`` gives a fit's data, with its test rows in the order of ``layout``."""

    split: Callable[[int], Split]
    layout: Layout
    record: Record
    entropy: int


def stream(entropy: int, purpose: int, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([entropy, purpose, index])


def check_memory(n_repeats: int, n_test: int, n_columns: int = 1) -> None:
    # Every fit at every point, as simulate returns them, and up to 9 terms without each block.
    n_values = n_test * (n_repeats * (n_columns + 1) + min(n_repeats, N_BLOCKS) * 9)
    checks.memory(n_values, f"{n_repeats:,} repeats at {n_test:,} test points")


def for_problem(
    problem: Problem,
    n_train: int | None,
    n_test: int | None,
    n_repeats: int,
    entropy: int,
    X_test: Any,
) -> Plan:
    """Plan a fresh training set for every fit, and one test set for all."""
    size = problem.n_train if n_train is None else n_train
    if X_test is not None:
        X_test = as_rows(X_test)
        n_test = checks.count("The length of X_test", len(X_test))
    n_test = n_test or N_TEST
    check_memory(n_repeats, n_test)
    checks.memory(4 * size, f"A training set of {size:,} rows")

    def rng(index: int) -> Any:
        if problem.streams is not None:
            return problem.streams(index)
        return stream(entropy, TRAINING if index else TEST, index)

    X, y = problem.draw(rng(0), n_test) if X_test is None else (X_test, None)
    truth = problem.truth(X)

    def split(repeat: int) -> Split:
        return Split(*problem.draw(rng(repeat + 1), size), X.copy())

    # Two blank fits have the problem's truth checked before any real one is made.
    blank = Predictions(
        np.zeros((2, n_test), dtype=int),
        y,
        task=problem.task,
        truth=truth,
        noise_sd=problem.noise_sd and problem.noise_sd(X),
        counts=problem.counts,
        classes=np.arange(truth.shape[1]) if problem.task == "classification" else None,
        fixed_points=X_test is not None,
        X_test=X,
        scheme="simulation",
        n_train=size,
    )
    return Plan(split, Layout.full(n_repeats, n_test), pack(blank).record, entropy)

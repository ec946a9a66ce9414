"""Training sets and test rows from one finite table.

Everything here deals in units: rows, or whole groups of rows. ``strata`` holds each unit's class,
or zeros for regression.
"""

from math import ceil

import numpy as np

SCHEMES = ("disjoint", "bootstrap", "subsample")
HELD_OUT = 0.2


def shuffled(units: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle so that every stretch of the result has the classes in about their usual shares."""
    units = rng.permutation(units)
    if not strata.any():
        return units
    classes = strata[units]
    sizes = np.bincount(classes)
    by_class = np.argsort(classes, kind="stable")
    rank = np.empty(len(units))
    rank[by_class] = np.arange(len(units)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return units[np.argsort((rank + rng.random(len(units))) / sizes[classes])]


def round_numbers(scheme: str, n_repeats: int) -> np.ndarray:
    """Return the round in which each fit's training set is drawn."""
    return np.arange(n_repeats) // (2 if scheme == "disjoint" else 1)


def held_out(
    scheme: str, strata: np.ndarray, n_test: int, n_repeats: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return each turn's held-out units, sorted. Rounds take a turn each, then keep the last.

    Disjoint pairs work through the table so that every unit has its turn; a last fit without a
    partner gets none of its own, since alone it would show no variance. The other schemes keep
    one test set.
    """
    units = np.arange(len(strata))
    n_turns = n_repeats // 2 if scheme == "disjoint" and n_test else 1
    per_pass = min(ceil(len(units) / max(n_test, 1)), n_turns)
    turns = np.empty((ceil(n_turns / per_pass), per_pass * n_test), dtype=int)
    for one_pass in turns:
        # A pass that overruns the table goes on from its start.
        one_pass[:] = np.resize(shuffled(units, strata, rng), len(one_pass))
    turns = turns.reshape(len(turns) * per_pass, n_test)[:n_turns]
    turns.sort()
    return list(turns)


def training_sets(
    scheme: str, held: np.ndarray, strata: np.ndarray, n: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return one round's sets of ``n`` units that are not held out: a disjoint pair, or one set."""
    free = np.ones(len(strata), dtype=bool)
    free[held] = False
    (pool,) = free.nonzero()
    if scheme == "bootstrap":
        return [pool[rng.integers(len(pool), size=n)]]
    order = shuffled(pool, strata, rng)
    return [order[:n], order[::-1][:n]] if scheme == "disjoint" else [order[:n]]


def training_sizes(scheme: str, n_pool: int) -> tuple[int, float]:
    """Return the default and the largest number of units in a training set."""
    if scheme == "bootstrap":
        return n_pool, np.inf
    return n_pool // 2, n_pool // 2 if scheme == "disjoint" else n_pool

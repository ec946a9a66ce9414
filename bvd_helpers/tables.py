"""Plan an experiment on a user's own table, whose truth is unknown."""

from dataclasses import replace
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, indexable

from . import checks, labels, plans, resampling, shortcuts
from .layouts import Layout
from .records import Record

if TYPE_CHECKING:
    from .setups import Setup


class Units:
    """What is dealt out: single rows, or whole groups of rows."""

    def __init__(self, n_rows: int, groups: np.ndarray | None) -> None:
        self.name = "rows" if groups is None else "groups"
        self.of_row = np.arange(n_rows) if groups is None else pd.factorize(groups)[0]
        self.sizes = np.bincount(self.of_row)
        self.mean_size = n_rows / len(self.sizes)
        self._rows, self._ends = np.argsort(self.of_row, kind="stable"), self.sizes.cumsum()

    def __len__(self) -> int:
        return len(self.sizes)

    def rows(self, units: np.ndarray) -> np.ndarray:
        """Return the rows of each unit in turn. A repeated unit repeats its rows."""
        if self.name == "rows":
            return units
        sizes = self.sizes[units]
        shifts = np.repeat(self._ends[units] - sizes.cumsum(), sizes)
        return self._rows[np.arange(sizes.sum()) + shifts]

    def sorted_rows(self, units: np.ndarray) -> np.ndarray:
        """Return the rows of units that are in order."""
        return units if self.name == "rows" else np.sort(self.rows(units))

    def rarest_class(self, y: np.ndarray) -> np.ndarray:
        """Return a code for the rarest class in each unit, which most needs to be shared out."""
        codes = pd.factorize(y)[0]
        rarity = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        strata = np.zeros(len(self), dtype=int)
        np.maximum.at(strata, self.of_row, rarity[codes])
        return strata.astype(np.min_scalar_type(len(rarity)))  # small integers sort fastest


def for_table(setup: "Setup", task: str, n_train: int | None, is_plain: bool) -> plans.Plan:
    """Plan training sets cut from the table, each tested on rows that it does not contain."""
    scheme, n_repeats, fixed = setup.scheme, setup.n_repeats, setup.X_test is not None
    X, y = _labelled(setup.data, setup.y, "y", task)
    X_test, y_test = _labelled(setup.X_test, setup.y_test, "y_test", task) if fixed else (X, y)
    classes = labels.infer_classes([y, y_test]) if task == "classification" else None
    weights = None if setup.sample_weight is None else checks.weights(setup.sample_weight, len(y))
    groups = None if setup.groups is None else checks.column("groups", setup.groups, len(y))

    units = Units(len(y), groups)
    n_held, n_drawn = _sizes(scheme, units, n_train, 0 if fixed else setup.n_test)
    size = round(n_drawn * units.mean_size)
    n_turns = n_repeats // 2 if scheme == "disjoint" else 1
    n_scored = len(y_test) if fixed else min(ceil(n_turns * n_held * units.mean_size), len(y))
    _check_memory(X, size, n_repeats, n_scored, classes)

    stratified = classes is not None and setup.stratify
    strata = units.rarest_class(y) if stratified else np.zeros(len(units), dtype=np.uint8)
    rng = plans.stream(setup.entropy, plans.TEST)
    held = resampling.held_out(scheme, strata, n_held, n_repeats, rng)
    numbers = resampling.round_numbers(scheme, n_repeats)
    turn_of = np.minimum(numbers, len(held) - 1).tolist()
    tested = [np.arange(len(y_test))] if fixed else [units.sorted_rows(h) for h in held]
    scored, columns, n_times = _lay_out(tested, len(y_test))
    rounds = numbers if scheme == "disjoint" else None
    layout = Layout([columns[turn] for turn in turn_of], len(scored), rounds)

    # The last is the test table, which is the training table unless one was given.
    inputs = _for_fitting([X, X_test] if fixed else [X], is_plain)
    numeric = (*inputs, weights, y if classes is None else None)
    is_finite = is_plain and all(shortcuts.is_finite(a) for a in numeric if a is not None)

    @lru_cache(maxsize=1)
    def training_sets(number: int, turn: int) -> list[np.ndarray]:
        rng = plans.stream(setup.entropy, plans.TRAINING, number)
        return resampling.training_sets(scheme, held[turn], strata, n_drawn, rng)

    def split(repeat: int) -> plans.Split:
        turn = turn_of[repeat]
        sets = training_sets(int(numbers[repeat]), turn)
        rows = units.rows(sets[repeat % len(sets)])
        return plans.Split(
            _take(inputs[0], rows),
            _take(y, rows),
            _take(inputs[-1], tested[turn]),
            _take(weights, rows),
            _take(groups, rows),
            is_finite,
        )

    is_thin = scheme == "disjoint" and not fixed and n_times.min() < 2
    notes = _notes(scheme, stratified, units, n_drawn, is_thin)
    record = Record(
        task=task,
        y_test=y_test[scored],
        classes=classes,
        X_test=_take(X_test, scored),
        scheme=scheme,
        n_train=size,
        notes=notes,
    )
    if not fixed:
        kept = None if weights is None else checks.weights(weights[scored], len(scored))
        record = replace(record, test_rows=scored, sample_weight=kept, groups=_take(groups, scored))
    return plans.Plan(split, layout, record, setup.entropy)


def _labelled(X: Any, y: Any, name: str, task: str) -> tuple[Any, np.ndarray]:
    (X,) = indexable(X)
    y = checks.column(name, y, checks.n_rows(X))
    if not len(y):
        raise ValueError(f"{name} is empty.")
    return X, _contiguous(checks.numbers(name, y) if task == "regression" else y)


def _for_fitting(tables: list[Any], is_plain: bool) -> list[Any]:
    """Return the tables in the form from which the fits' rows are cut most quickly."""
    unnamed = is_plain and shortcuts.are_alike_numbers(tables)
    return list(map(shortcuts.without_names if unnamed else _contiguous, tables))


def _contiguous(values: Any) -> Any:
    """Copy a strided array once, or NumPy would do so each time it took some rows."""
    return np.ascontiguousarray(values) if type(values) is np.ndarray else values


def _take(values: Any, rows: np.ndarray) -> Any:
    if type(values) is not np.ndarray:
        return None if values is None else _safe_indexing(values, rows)
    # A frame's values stay column by column, since the order decides how sums are rounded.
    return values.T.take(rows, -1).T if values.flags.fnc else values.take(rows, 0)


def _sizes(scheme: str, units: Units, n_train: int | None, n_test: int | None) -> tuple[int, int]:
    """Return how many units each fit holds out and trains on."""
    n_held = ceil(len(units) * resampling.HELD_OUT if n_test is None else n_test / units.mean_size)
    share = f"{n_held} of {len(units)} {units.name}"
    if len(units) - n_held < 2:
        raise ValueError(
            f"Holding out {share} leaves too few to train on; "
            f"give more {units.name} or a smaller n_test."
        )
    default, largest = resampling.training_sizes(scheme, len(units) - n_held)
    n_drawn = default if n_train is None else max(round(n_train / units.mean_size), 1)
    if n_drawn > largest:
        raise ValueError(
            f"n_train={n_train} is too large: with {share} held out, resampling={scheme!r} allows "
            f"at most {int(largest * units.mean_size)} rows. Lower n_train or n_test, or use "
            "resampling='bootstrap', which can understate variance."
        )
    return n_held, n_drawn


def _check_memory(
    X: Any, n_train: int, n_repeats: int, n_scored: int, classes: np.ndarray | None
) -> None:
    plans.check_memory(n_repeats, n_scored)
    checks.memory(n_train * (checks.row_size(X) + 3), f"A training set of {n_train:,} rows")
    if classes is not None:
        n_votes = 2 * n_scored * len(classes)
        checks.memory(n_votes, f"Votes for {len(classes):,} classes at {n_scored:,} test points")


def _lay_out(tested: list[np.ndarray], n_rows: int) -> tuple[np.ndarray, list, np.ndarray]:
    """Return the rows that some turn holds out, each turn's places among them, and their counts."""
    n_times = np.zeros(n_rows, dtype=int)
    for rows in tested:
        np.add.at(n_times, rows, 1)
    scored, place = np.flatnonzero(n_times), (n_times > 0).cumsum() - 1
    columns = tested if len(scored) == n_rows else [place[rows] for rows in tested]
    return scored, columns, n_times[scored]


def _notes(
    scheme: str, stratified: bool, units: Units, n_drawn: int, is_thin: bool
) -> tuple[str, ...]:
    notes = []
    if stratified and scheme != "bootstrap":
        notes.append("Training sets are stratified: each keeps the table's class shares.")
    if units.sizes.max() > 2 * units.mean_size:
        notes.append(
            f"Groups have {units.sizes.min():,} to {units.sizes.max():,} rows. Each training set "
            f"holds {n_drawn:,} whole groups, so its size varies around the one stated."
        )
    if is_thin:
        notes.append(
            "Some rows were held out in one round only, too few for a majority vote or a full "
            "standard error. Raise n_repeats or n_test."
        )
    return tuple(notes)

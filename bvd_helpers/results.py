"""A finished decomposition: its terms, their standard errors, and its displays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import plot
from .definitions import Terms
from .jackknife import Averaging

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SCHEMES = {
    "simulation": "independent training sets",
    "disjoint": "training sets, in disjoint pairs,",
    "bootstrap": "bootstrap samples",
    "subsample": "overlapping subsamples",
}


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Mapping[str, float]):
    """The terms of a decomposition: ``result["variance"]`` is a float.

    Attributes
    ----------
    pointwise : DataFrame
        One row per test point and one column per term.
    additive : tuple of str
        The terms that sum to ``error``.
    loss, definition : str
    scheme : str or None
        How the training sets were made: "simulation", "disjoint", "bootstrap" or "subsample".
    n_train : int or None
        The training size that the terms describe.
    n_repeats : int
    notes : tuple of str
        What a reader of these numbers should know, such as clipped probabilities.
    """

    pointwise: pd.DataFrame
    additive: tuple[str, ...]
    loss: str
    definition: str
    scheme: str | None
    n_train: int | None
    n_repeats: int
    notes: tuple[str, ...]
    _shifts: dict[str, np.ndarray]
    _averaging: Averaging

    @classmethod
    def from_replicates(
        cls, replicates: Iterable[Terms], averaging: Averaging, index: Any, **about: Any
    ) -> "Decomposition":
        """Take the terms of each stretch of points: of all fits, then without each block."""
        n_test, start = len(averaging.weights), 0
        for stretch in replicates:
            terms, (n_replicates, width) = stretch.all(), stretch.error.shape
            if not start:
                whole = np.empty((len(terms), n_test))
                shifts = np.empty((len(terms), n_replicates - 1, n_test))
                additive = tuple(stretch.parts)
            points = slice(start, start + width)
            start += width
            for number, values in enumerate(np.broadcast_arrays(*terms.values())):
                whole[number, points] = values[0]
                np.subtract(values[1:], values[0], out=shifts[number, :, points])
        return cls(
            pd.DataFrame(whole.T, index, list(terms), copy=False),
            additive,
            _shifts=dict(zip(terms, shifts, strict=True)),
            _averaging=averaging,
            **about,
        )

    def __getitem__(self, term: str) -> float:
        if term not in self._shifts:
            raise KeyError(f"No term {term!r} here; this result has {', '.join(self)}.")
        return self._averaging.mean(self.pointwise[term].to_numpy())

    def __iter__(self) -> Iterator[str]:
        return iter(self._shifts)

    def __len__(self) -> int:
        return len(self._shifts)

    @cached_property
    def stderr(self) -> dict[str, float]:
        """Each term's standard error, covering the training sets and the test points.

        Two fits cannot show how much a variance varies, so with two the errors are NaN.
        """
        if self.n_repeats < 3:
            return dict.fromkeys(self, np.nan)
        return {
            term: self._averaging.stderr(self.pointwise[term].to_numpy(), shifts)
            for term, shifts in self._shifts.items()
        }

    def minus(self, other: "Decomposition") -> "Decomposition":
        """Return the differences from another model, with paired standard errors.

        Both must come from the same data, sizes and ``random_state``.
        """
        shapes = [{name: s.shape for name, s in r._shifts.items()} for r in (self, other)]
        same_points = self.pointwise.index.equals(other.pointwise.index)
        if shapes[0] != shapes[1] or self.loss != other.loss or not same_points:
            raise ValueError("Paired results need the same loss, terms, repeats and test points.")
        return replace(
            self,
            pointwise=self.pointwise - other.pointwise,
            notes=("These are differences between two models.",),
            _shifts={term: shifts - other._shifts[term] for term, shifts in self._shifts.items()},
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a table with the columns term, value, stderr and additive."""
        rows = [(term, self[term], self.stderr[term], term in self.additive) for term in self]
        return pd.DataFrame(rows, columns=["term", "value", "stderr", "additive"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the terms as bars with 95% intervals."""
        return plot.bars(self, ax=ax)

    @property
    def description(self) -> str:
        """The loss, the scheme and the sizes, in one line."""
        size = f" of {self.n_train:,} rows" if self.n_train else ""
        # "james" is also the default for losses whose decomposition is not his.
        named = self.loss in ("zero_one", "absolute") or self.definition != "james"
        return (
            f"{self.loss} loss{f' ({self.definition})' if named else ''}; "
            f"{self.n_repeats:,} {SCHEMES.get(self.scheme or '', 'training sets')}{size}; "
            f"{len(self.pointwise):,} test points"
        )

    def _rows(self) -> list[tuple[str, str, str, str]]:
        signs = dict.fromkeys(self.additive, "+") | {self.additive[0]: "="}
        style = f"z,.{_decimals(self.values(), self.stderr.values())}f"
        return [
            (signs.get(term, ""), term, format(self[term], style), format(self.stderr[term], style))
            for term in self
        ]

    def _footnotes(self) -> list[str]:
        beside = [term for term in self if term != "error" and term not in self.additive]
        return [f"Not part of the sum: {', '.join(beside)}."] * bool(beside) + list(self.notes)

    def __repr__(self) -> str:
        width = max(map(len, self))
        lines = [f"{a:1} {term:{width}} {v:>10} ± {se}" for a, term, v, se in self._rows()]
        return "\n".join([self.description, *lines, *self._footnotes()])

    def _repr_html_(self) -> str:
        table = pd.DataFrame(self._rows(), columns=["sum", "term", "value", "standard error"])
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self._footnotes())
        html = table.to_html(index=False, border=0)
        return f"<div><p>{escape(self.description)}</p>{html}{notes}</div>"


def _decimals(values: Iterable[float], stderrs: Iterable[float]) -> int:
    """Give the largest value four digits, or up to seven if a standard error would show as 0."""
    largest = max((abs(value) for value in values if 0 < abs(value) < np.inf), default=1)
    # Anything smaller is rounding error.
    smallest = min((stderr for stderr in stderrs if stderr > 1e-6 * largest), default=largest)
    return int(max(0, 3 - np.floor(np.log10(largest)), -np.floor(np.log10(smallest))))

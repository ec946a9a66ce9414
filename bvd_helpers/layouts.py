"""Which fit predicted which test point, and how to read their predictions a stretch at a time.

On a table each fit predicts a fifth of the rows, so only those predictions are kept: one row of
values per fit, in the order of its points.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from .jackknife import N_BLOCKS

# One array per fit, whose first axis runs over the points that the fit predicted.
Rows = Sequence[np.ndarray]


class Slab(NamedTuple):
    """Teams of ``size`` fits side by side, with one column for each point that a team predicted.

    A team is fits of one block that predicted the same points. A column's cell is its place in a
    flattened table of the stretch's ``shape``. ``pieces`` are the fits, and their rows' parts.
    """

    size: int
    points: np.ndarray
    cells: np.ndarray
    pieces: list[tuple[int, slice]]

    def take(self, rows: Rows) -> np.ndarray:
        """Return a copy of the slab's values, shape (size, len(points), ...)."""
        values = np.concatenate([rows[fit][span] for fit, span in self.pieces])
        return values.reshape(self.size, len(self.points), *values.shape[1:])


class Stretch(NamedTuple):
    """Consecutive test points.

    ``shape`` has a column for each, and a row for each block of fits. An empty block comes first,
    because leaving it out gives the estimate from all fits.
    """

    points: slice
    shape: tuple[int, int]
    slabs: list[Slab]


@dataclass(frozen=True)
class Layout:
    """``points[fit]`` lists a fit's test points in increasing order.

    Fits with the same number in ``rounds``, which count from 0, had disjoint training sets and
    predicted the same points.
    """

    points: Sequence[np.ndarray]
    n_test: int
    rounds: np.ndarray | None = None

    @classmethod
    def full(cls, n_repeats: int, n_test: int, rounds: np.ndarray | None = None) -> "Layout":
        return cls([np.arange(n_test)] * n_repeats, n_test, rounds)

    @property
    def n_repeats(self) -> int:
        return len(self.points)

    @cached_property
    def is_full(self) -> bool:
        return all(len(points) == self.n_test for points in self.points)

    @cached_property
    def blocks(self) -> np.ndarray:
        """Each fit's block. Fits of one round share their test rows, and so a block."""
        return (np.arange(self.n_repeats) if self.rounds is None else self.rounds) % N_BLOCKS

    def zeros(self, dtype: Any, *columns: int) -> Rows:
        """Return rows to fill. One allocation is much quicker than one for each fit."""
        ends = list(accumulate(map(len, self.points), initial=0))
        values = np.zeros((ends[-1], *columns), dtype)
        return [values[start:stop] for start, stop in pairwise(ends)]

    def spread(self, rows: Rows, fill: Any) -> np.ndarray:
        """Return shape (n_repeats, n_test, ...), with ``fill`` where a fit predicted nothing."""
        if self.is_full:
            return np.array(rows)
        table = np.full((self.n_repeats, self.n_test, *rows[0].shape[1:]), fill, rows[0].dtype)
        for line, points, values in zip(table, self.points, rows, strict=True):
            line[points] = values
        return table

    def pack(self, table: np.ndarray) -> Rows:
        """Undo ``spread``."""
        if self.is_full:
            return list(table)
        return [line.take(points, 0) for line, points in zip(table, self.points, strict=True)]

    def stretches(self, width: int) -> Iterator[Stretch]:
        """Cut the test points into stretches, whose arithmetic stays in the processor's cache."""
        edges = np.array([*range(0, self.n_test, width), self.n_test])
        cuts = {
            team[0]: self.points[team[0]].searchsorted(edges).tolist()
            for teams in self._teams
            for team in teams
        }
        for number, (start, stop) in enumerate(pairwise(edges.tolist())):
            spans = {fit: slice(*at[number : number + 2]) for fit, at in cuts.items()}
            slabs = [self._slab(teams, spans, start, stop) for teams in self._teams]
            yield Stretch(slice(start, stop), (self.blocks.max() + 2, stop - start), slabs)

    @cached_property
    def _teams(self) -> list[list[list[int]]]:
        """The teams, listed by size. Summing each first leaves less to scatter."""
        names = self.rounds
        if names is None:
            names = self.blocks if self.is_full else np.arange(self.n_repeats)
        teams, by_size = defaultdict(list), defaultdict(list)
        for fit, name in enumerate(names.tolist()):
            teams[name].append(fit)
        for team in teams.values():
            by_size[len(team)].append(team)
        return list(by_size.values())

    def _slab(self, teams: list[list[int]], spans: dict[int, slice], start: int, stop: int) -> Slab:
        leaders = [team[0] for team in teams]
        each = [self.points[fit][spans[fit]] for fit in leaders]
        points = np.concatenate(each)
        cells = np.repeat((self.blocks[leaders] + 1) * (stop - start) - start, list(map(len, each)))
        cells += points
        size = len(teams[0])
        pieces = [(team[place], spans[team[0]]) for place in range(size) for team in teams]
        return Slab(size, points, cells, pieces)

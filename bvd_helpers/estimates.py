"""Average a definition's statistics over the fits, and correct for few or overlapping fits.

Everything here works on one stretch of test points. Its arrays have a row of *replicates* for all
fits, and then one without each block of them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from . import jackknife
from .definitions.terms import Terms, dot
from .layouts import Rows, Slab, Stretch

# Gives each statistic of a slab's predictions in turn, with shape (slab.size, len(slab.points)).
Statistics = Callable[[Slab], Iterable[np.ndarray]]


@dataclass(frozen=True)
class Recipe:
    """A definition as a function of averages over fits.

    ``terms(mean, points)`` takes the means of the k statistics, shape (replicates, points, k).
    The first ``n_position`` are the prediction itself, on the scale on which fits are averaged.
    D independent fits understate a ``quadratic`` variance by exactly (D - 1) / D.
    """

    statistics: Statistics
    terms: Callable[[np.ndarray, slice], Terms]
    n_position: int
    quadratic: bool = False
    notes: tuple[str, ...] = ()


def means(stretch: Stretch, statistics: Statistics) -> np.ndarray:
    """Return the mean of each statistic, shape (replicates, points, k)."""
    return _means_and_counts(stretch, statistics)[0]


def samples(stretch: Stretch, rows: Rows) -> Iterator[np.ndarray]:
    """Yield each replicate's predictions, with one row per point and NaN in the gaps."""
    values = np.concatenate([slab.take(rows).ravel() for slab in stretch.slabs])
    cells = np.concatenate([np.tile(slab.cells, slab.size) for slab in stretch.slabs])
    blocks, points = np.divmod(cells, stretch.shape[1])
    counts = np.bincount(points)
    filled = np.arange(counts.max()) < counts[:, None]
    table, block_of = (
        np.full(filled.shape, np.nan),
        np.zeros(filled.shape, np.min_scalar_type(stretch.shape[0])),
    )
    # Small integers sort fastest.
    order = np.argsort(points.astype(np.min_scalar_type(len(counts))), kind="stable")
    table[filled], block_of[filled] = values[order], blocks[order]
    # As in the means, a point that only one block predicted keeps its estimate.
    alone = ((block_of == block_of[:, :1]) | ~filled).all(axis=1)
    block_of[alone] = 0
    yield table
    for block in range(1, stretch.shape[0]):
        yield np.where(block_of == block, np.nan, table)


def from_independent_fits(stretch: Stretch, recipe: Recipe, ddof: int) -> Terms:
    mean, count = _means_and_counts(stretch, recipe.statistics)
    terms = recipe.terms(mean, stretch.points)
    if ddof and recipe.quadratic:
        return terms.with_variance(terms.parts["variance"] * count / np.maximum(count - 1, 1))
    return terms


def from_rounds(stretch: Stretch, recipe: Recipe) -> Terms:
    """Scale the variance by the ratio of that within rounds to that of all fits.

    Only the fits of one round are independent. For D fits in one round the ratio is the usual
    D / (D - 1).
    """

    def sums(slab: Slab) -> Iterator[np.ndarray | float]:
        squares, gaps = np.zeros((2, len(slab.points)))
        for number, values in enumerate(recipe.statistics(slab)):
            yield (total := values.sum(axis=0, dtype=float))
            if number < recipe.n_position:
                squares += np.square(values).sum(axis=0)
                gap = values - total / slab.size
                gaps += np.square(gap, out=gap).sum(axis=0)
        yield from (squares, gaps / max(slab.size - 1, 1), float(slab.size > 1))

    totals, count = _totals(stretch, sums)
    summed, (squares, variances, n_pairs) = np.split(totals, [-3])
    summed /= count
    mean = np.moveaxis(summed, 0, -1)
    position = mean[..., : recipe.n_position]
    pooled = squares / count - dot(position, position)
    pooled[count == 1] = 0  # exactly, whatever the rounding
    # A point left with only lone fits keeps the variance found from all its rounds.
    within = _divide(variances, n_pairs, otherwise=variances[0] / n_pairs[0])
    return _rescaled(recipe.terms(mean, stretch.points), _divide(within, pooled, otherwise=1))


def _divide(top: np.ndarray, bottom: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """Divide in place by what is positive."""
    undefined = bottom <= 0
    with np.errstate(divide="ignore", invalid="ignore"):
        top /= bottom
    np.copyto(top, otherwise, where=undefined)
    return top


def _rescaled(terms: Terms, ratio: np.ndarray) -> Terms:
    """Multiply every kind of variance by the ratio, and take the difference out of the bias."""
    parts, beside = dict(terms.parts), dict(terms.beside)
    for named in (parts, beside):
        for name in named:
            if "variance" in name or name in ("spread", "aggregation_effect"):
                named[name] = named[name] * ratio
    scaled = [name for name in parts if parts[name] is not terms.parts[name]]
    for name in parts.keys() & {"bias", "bias_squared", "bias_plus_noise", "systematic_effect"}:
        parts[name] = sum((terms.parts[other] - parts[other] for other in scaled), parts[name])
    if "threshold_bias" in beside:
        beside["threshold_bias"] = terms.error - beside["threshold_variance"]
    return Terms(terms.error, parts, beside)


def _means_and_counts(stretch: Stretch, statistics: Statistics) -> tuple[np.ndarray, np.ndarray]:
    totals, count = _totals(
        stretch, lambda slab: (values.sum(axis=0, dtype=float) for values in statistics(slab))
    )
    totals /= count
    return np.moveaxis(totals, 0, -1), count


def _totals(
    stretch: Stretch, sums: Callable[[Slab], Iterable[np.ndarray | float]]
) -> tuple[np.ndarray, np.ndarray]:
    """Add up the teams' sums, shape (k, replicates, points), and count the fits in them."""
    n_cells = stretch.shape[0] * stretch.shape[1]
    count = np.zeros(n_cells)
    columns: list[np.ndarray] = []
    for slab in stretch.slabs:
        np.add.at(count, slab.cells, float(slab.size))
        for number, values in enumerate(sums(slab)):
            if number == len(columns):
                columns.append(np.zeros(n_cells))
            np.add.at(columns[number], slab.cells, values)
    totals = np.reshape(columns, (-1, *stretch.shape))
    return jackknife.leave_out(totals, count.reshape(stretch.shape))

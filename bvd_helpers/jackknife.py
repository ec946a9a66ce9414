"""Standard errors that cover both the training sets and the test points.

The fits are dealt into blocks, and every term is recomputed without each block in turn.
"""

from dataclasses import dataclass

import numpy as np

# More blocks would steady the standard errors a little, at a cost in time and memory.
N_BLOCKS = 25
# A 95% interval reaches this many standard errors to each side.
Z_95 = 1.96


def leave_out(totals: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn each block's totals and counts, in place, into those of all the other blocks.

    Both end in shape (blocks, points). An empty block thus comes to stand for all the fits.
    """
    total, count = totals.sum(axis=-2, keepdims=True), counts.sum(axis=0)
    # A point that only one block predicted keeps its estimate.
    if (alone := counts == count).any():
        totals[..., alone], counts[alone] = 0, 0
    return np.subtract(total, totals, out=totals), np.subtract(count, counts, out=counts)


@dataclass(frozen=True)
class Averaging:
    """How pointwise terms become one number.

    ``weights`` sum to 1. Points with the same code in ``clusters`` are not independent.
    ``fixed`` points were chosen rather than sampled, and so add no uncertainty.
    """

    weights: np.ndarray
    clusters: np.ndarray | None = None
    fixed: bool = False

    def mean(self, pointwise: np.ndarray) -> float:
        return float(np.einsum("i,i->", self.weights, pointwise))

    def stderr(self, pointwise: np.ndarray, shifts: np.ndarray) -> float:
        """``shifts[b]`` is the change in ``pointwise`` when block b is left out."""
        n_blocks = len(shifts)
        spread = self._by_cluster((shifts - shifts.mean(axis=0)) * self.weights)
        from_fits = (n_blocks - 1) / n_blocks * (spread.sum(axis=1) ** 2).sum()
        n_points = spread.shape[1]
        if self.fixed or n_points == 1:
            return float(np.sqrt(from_fits))
        offsets = pointwise - pointwise[0]  # exactly zero for a constant term
        residuals = self._by_cluster((offsets - self.mean(offsets))[None] * self.weights)
        from_points = n_points / (n_points - 1) * (residuals**2).sum()
        # Each point's own Monte Carlo error is in both sums, and should count once.
        in_both = (n_blocks - 1) / n_blocks * np.einsum("bi,bi->", spread, spread)
        return float(np.sqrt(from_points + max(from_fits - in_both, 0)))

    def _by_cluster(self, rows: np.ndarray) -> np.ndarray:
        clusters = self.clusters
        return rows if clusters is None else np.array([np.bincount(clusters, r) for r in rows])

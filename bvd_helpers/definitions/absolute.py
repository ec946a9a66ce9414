"""James's (2003) decomposition of absolute loss, whose centre is the median."""

from collections.abc import Callable

import numpy as np
from scipy.special import erf

from .terms import Terms


def median_and_spread(y_pred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's median, and its mean distance from it. NaN stands for no prediction.

    An even count's median is the midpoint.
    """
    ordered = np.sort(y_pred, axis=1)
    absent = np.isnan(ordered)
    rows, count = np.arange(len(ordered)), y_pred.shape[1] - np.count_nonzero(absent, axis=1)
    median = (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
    ordered -= median[:, None]
    ordered[absent] = 0
    return median, np.einsum("ij->i", np.abs(ordered, out=ordered)) / count


def absolute(
    median: np.ndarray,
    spread: np.ndarray,
    median_label: np.ndarray,
    risk: Callable[[np.ndarray], np.ndarray],
    error: np.ndarray,
) -> Terms:
    """Split absolute error into noise, systematic effect and variance effect.

    ``median`` and ``spread`` describe the fits' predictions at each point. ``risk(c)`` is the
    expected distance from the label to ``c``, and ``error`` is the average risk of the fits.
    """
    noise, median_risk = risk(median_label), risk(median)
    parts = {
        "noise": noise,
        "systematic_effect": median_risk - noise,
        "variance_effect": error - median_risk,
    }
    return Terms(error, parts, {"bias": np.abs(median - median_label), "variance": spread})


def gaussian_distance(gap: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return the expected absolute value of ``gap`` plus Gaussian noise of deviation ``sd``."""
    z = gap / np.where(sd > 0, sd, 1) / np.sqrt(2)
    return np.where(sd > 0, sd * np.sqrt(2 / np.pi) * np.exp(-(z**2)) + gap * erf(z), np.abs(gap))

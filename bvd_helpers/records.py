"""What is known about the test points, and about how the fits were made."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from . import labels
from .jackknife import Averaging


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Checked values of the arguments of :class:`bvd_helpers.Predictions` that have these names."""

    task: str
    y_test: Any
    classes: Any
    X_test: Any
    scheme: str | None
    n_train: int | None
    truth: Any = None
    noise_sd: Any = None
    counts: bool = False
    sample_weight: Any = None
    groups: Any = None
    fixed_points: bool = False
    test_rows: Any = None
    notes: tuple[str, ...] = ()

    @property
    def target(self) -> np.ndarray:
        """The truth if it is known, and otherwise the observed labels in the same form."""
        if self.truth is not None:
            return self.truth
        if self.task == "regression":
            return self.y_test
        return labels.one_hot(labels.encode("y_test", self.y_test, self.classes), len(self.classes))

    @property
    def averaging(self) -> Averaging:
        n_test = len(self.truth if self.y_test is None else self.y_test)
        weights = np.ones(n_test) if self.sample_weight is None else self.sample_weight
        clusters = None if self.groups is None else pd.factorize(self.groups)[0]
        return Averaging(weights / weights.sum(), clusters, self.fixed_points)

"""The checked predictions of many fits, in the form on which the definitions work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from . import losses
from .definitions import Terms
from .layouts import Layout, Rows, Stretch
from .records import Record
from .results import Decomposition

# Test points times classes to decompose at a time. Fewer cost calls, and more miss the cache.
STRETCH = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """``y_pred`` holds numbers, or each predicted class as its position in ``record.classes``."""

    record: Record
    layout: Layout
    y_pred: Rows
    y_proba: Rows | None = None

    def decompose(self, loss: str | None, definition: str, ddof: int) -> Decomposition:
        truth_known = self.record.truth is not None
        loss = losses.resolve(self.record.task, loss, definition, ddof, truth_known)
        replicates, notes = losses.replicates(self, loss, definition, ddof)
        return self.result(replicates, loss, definition, (*self.record.notes, *notes))

    def stretches(self) -> Iterator[Stretch]:
        return self.layout.stretches(max(STRETCH // np.size(self.record.classes), 256))

    def result(
        self, replicates: Iterable[Terms], loss: str, definition: str, notes: tuple[str, ...]
    ) -> Decomposition:
        return Decomposition.from_replicates(
            replicates,
            self.record.averaging,
            self.record.test_rows,
            loss=loss,
            definition=definition,
            scheme=self.record.scheme,
            n_train=self.record.n_train,
            n_repeats=self.layout.n_repeats,
            notes=notes,
        )

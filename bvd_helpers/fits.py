"""The checked predictions of many fits, in the form on which the definitions work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import losses
from .definitions import Terms
from .layouts import Layout, Rows, Stretch
from .records import Record
from .results import Decomposition

# How many predictions or votes to decompose at a time. Fewer cost calls, and more miss the cache.
STRETCH = 400_000
MIN_POINTS = 256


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
        n_columns = 1 if self.record.classes is None else len(self.record.classes)
        # Under 100 fits, the jackknife's blocks take more room than the predictions.
        per_point = n_columns * max(self.layout.n_repeats, 100)
        return self.layout.stretches(max(STRETCH // per_point, MIN_POINTS))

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

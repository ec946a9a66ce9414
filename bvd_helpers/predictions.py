"""The predictions of many fits at the same test points, checked and ready to decompose."""

from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from . import checks, labels, losses
from .definitions import zero_one
from .fits import Fits
from .layouts import Layout
from .records import Record
from .results import Decomposition


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """The predictions of many fits, from any framework, at the same test points.

    Parameters
    ----------
    y_pred : array of shape (n_repeats, n_test)
        One row per training set. A masked entry is a point that a fit did not predict.
        For classification, probabilities of shape (n_repeats, n_test, n_classes) serve too.
    y_test : array of shape (n_test,), optional
        Observed labels. Needed unless ``truth`` is given.
    task : {"regression", "classification"}
    truth : array, optional
        f(x), shape (n_test,), or class probabilities, shape (n_test, n_classes). A DataFrame
        whose columns are named after the classes may have them in any order.
    noise_sd : float or array of shape (n_test,), optional
        The deviation of Gaussian noise around ``truth``. Without it, noise is estimated from
        ``y_test``; without either, labels are taken to be free of noise.
    counts : bool
        Whether labels are Poisson counts with mean ``truth``.
    y_proba : array of shape (n_repeats, n_test, n_classes), optional
        Predicted probabilities, for log loss and the Brier score.
    classes : array of shape (n_classes,), optional
        The label of each probability column; ties go to the first. By default 0, 1, 2, ...
        if the labels allow, and otherwise the labels in sorted order.
    sample_weight : array of shape (n_test,), optional
        Each test point's weight in the averages.
    groups : array of shape (n_test,), optional
        Test points of one group count as one observation in standard errors.
    fixed_points : bool
        Whether the test points were chosen, not sampled, and so add no uncertainty.
    rounds : array of shape (n_repeats,), optional
        For fits from one table: only those with the same number had disjoint training sets.
    X_test, test_rows, scheme, n_train, notes
        What :func:`simulate` records: the test inputs, their positions in the table, and
        how the fits were made.

    Examples
    --------
    >>> result = Predictions([[1], [3]], task="regression", truth=[1], noise_sd=2).decompose(ddof=0)
    >>> dict(result)
    {'error': 6.0, 'noise': 4.0, 'bias_squared': 1.0, 'variance': 1.0}
    """

    y_pred: Any
    y_test: Any = None
    _: KW_ONLY
    task: str
    truth: Any = None
    noise_sd: Any = None
    counts: bool = False
    y_proba: Any = None
    classes: Any = None
    sample_weight: Any = None
    groups: Any = None
    fixed_points: bool = False
    rounds: Any = None
    X_test: Any = None
    test_rows: Any = None
    scheme: str | None = None
    n_train: int | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checks.choice("task", self.task, losses.LOSSES)
        if self.y_test is None and self.truth is None:
            raise ValueError("Give y_test, the observed labels, or truth, or both.")
        from_probabilities = self._clean_predictions()
        n_repeats, n_test = self.y_pred.shape
        self._check_layout()
        for name in ("y_test", "groups"):
            if getattr(self, name) is not None:
                self._set(name, checks.column(name, getattr(self, name), n_test))
        if self.sample_weight is not None:
            self._set("sample_weight", checks.weights(self.sample_weight, n_test))
        if self.rounds is not None:
            self._set("rounds", pd.factorize(checks.column("rounds", self.rounds, n_repeats))[0])
            self._check_rounds()
        if self.task == "regression":
            self._clean_regression()
        else:
            self._clean_classification(from_probabilities)

    def decompose(
        self, loss: str | None = None, definition: str = "james", ddof: int = 1
    ) -> Decomposition:
        """Split the error into terms. :func:`bvd_helpers.decompose` describes the arguments."""
        return pack(self).decompose(loss, definition, ddof)

    def all_definitions(self, ddof: int = 1) -> pd.DataFrame:
        """Tabulate every definition of 0-1 loss: definition, term, value, stderr, additive.

        Friedman's needs the truth, and is left out without it.
        """
        names = [name for name in zero_one.BY_NAME if self.truth is not None or name != "friedman"]
        fits = pack(self)
        tables = {name: fits.decompose("zero_one", name, ddof).to_frame() for name in names}
        return pd.concat(tables, names=["definition"]).reset_index(level=0).reset_index(drop=True)

    @cached_property
    def tested(self) -> np.ndarray | None:
        """Which fit predicted which point, or None if every fit predicted every point."""
        return ~self.y_pred.mask if np.ma.is_masked(self.y_pred) else None

    @cached_property
    def codes(self) -> np.ndarray:
        """Each predicted class as its position in ``classes``."""
        filled = np.ma.filled(self.y_pred, np.ma.compressed(self.y_pred[:, 0])[0])
        return labels.encode("y_pred", filled, self.classes)

    @property
    def votes(self) -> np.ndarray:
        """The share of fits that predict each class, shape (n_test, n_classes)."""
        if self.task != "classification":
            raise ValueError("Only classification has votes; use y_pred.mean(axis=0).")
        where = True if self.tested is None else self.tested
        shares = [(self.codes == k).mean(axis=0, where=where) for k in range(len(self.classes))]
        return np.column_stack(shares)

    def __repr__(self) -> str:
        n_repeats, n_test = self.y_pred.shape
        truth = "unknown" if self.truth is None else "known"
        return f"Predictions({self.task}: {n_repeats} fits at {n_test} test points, truth {truth})"

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _clean_predictions(self) -> bool:
        """Make y_pred 2-D, and return whether it was given as probabilities."""
        try:
            y_pred = self.y_pred if np.ma.isMA(self.y_pred) else checks.as_array(self.y_pred)
        except ValueError as error:
            raise ValueError(
                "The rows of y_pred differ in shape; each needs n_test values."
            ) from error
        if y_pred.ndim == 3 and y_pred.shape[2] == 1:
            y_pred = y_pred[:, :, 0]
        if y_pred.ndim == 3 and self.task == "classification":
            self._set("y_proba", y_pred)
        elif y_pred.ndim != 2 or not y_pred.shape[1]:
            raise ValueError(
                f"y_pred has shape {y_pred.shape}; it must be (n_repeats, n_test), with one row "
                "per training set. Decompose each output of a multi-output model on its own."
            )
        if len(y_pred) < 2:
            raise ValueError("Variance needs at least 2 repeats (training sets); y_pred has fewer.")
        if np.ma.is_masked(y_pred) and np.ma.count(y_pred, axis=0).min() < 2:
            raise ValueError("Every test point needs at least 2 predictions that are not masked.")
        if y_pred.ndim == 2:
            checks.complete("y_pred", np.ma.compressed(y_pred))
            self._set("y_pred", y_pred)
        else:
            self._set("y_pred", y_pred.argmax(axis=2))
        return y_pred.ndim == 3

    def _check_layout(self) -> None:
        n_repeats, n_test = self.y_pred.shape
        labelled = self.truth if self.y_test is None else self.y_test
        if n_repeats != n_test and np.shape(labelled)[:1] == (n_repeats,):
            raise ValueError(
                f"y_pred has shape {self.y_pred.shape}, but the labels have length {n_repeats}. "
                "It must be (n_repeats, n_test), with one row per training set; transpose it."
            )
        foreign = ("y_proba", "classes") if self.task == "regression" else ("noise_sd",)
        if given := [name for name in foreign if getattr(self, name) is not None]:
            raise ValueError(f"{given[0]} has no meaning for {self.task}; leave it out.")

    def _check_rounds(self) -> None:
        _, first, sizes = np.unique(self.rounds, return_index=True, return_counts=True)
        tested = np.ones((len(self.rounds), 1), dtype=bool) if self.tested is None else self.tested
        paired = tested[first[sizes > 1]].any(axis=0)
        if not paired.all() or (tested != tested[first[self.rounds]]).any():
            raise ValueError(
                "Fits with the same number in rounds must predict the same points, and every "
                "point needs a round of at least two fits."
            )

    def _clean_regression(self) -> None:
        n_test = self.y_pred.shape[1]
        if self.truth is None and (self.noise_sd is not None or self.counts):
            raise ValueError("noise_sd and counts describe noise around truth; give truth too.")
        if self.noise_sd is not None and np.ndim(self.noise_sd) == 0:
            self._set("noise_sd", np.full(n_test, self.noise_sd))
        for name in ("truth", "noise_sd", "y_test"):
            if (values := getattr(self, name)) is not None:
                self._set(name, checks.numbers(name, checks.column(name, values, n_test)))
        if self.noise_sd is not None and self.noise_sd.min() < 0:
            raise ValueError("noise_sd must be zero or positive.")
        self._set("y_pred", checks.numbers("y_pred", self.y_pred))

    def _clean_classification(self, from_probabilities: bool) -> None:
        n_repeats, n_test = self.y_pred.shape
        widths, named = set(), list(getattr(self.truth, "columns", []))
        for name, rows in [("truth", (n_test,)), ("y_proba", (n_repeats, n_test))]:
            if (values := getattr(self, name)) is not None:
                shares = checks.numbers(name, np.asarray(values))
                if shares.shape[:-1] != rows:
                    sizes = ", ".join(map(str, rows))
                    raise ValueError(
                        f"{name} has shape {shares.shape}; it must be ({sizes}, n_classes), with "
                        "one probability per class. Observed labels go in y_test."
                    )
                checks.probabilities(name, shares)
                self._set(name, shares)
                widths.add(shares.shape[-1])
        if self.classes is None:
            seen = [self.y_test, None if from_probabilities else np.ma.compressed(self.y_pred)]
            self._set("classes", labels.infer_classes(seen, max(widths, default=None)))
        self._set("classes", checks.column("classes", self.classes))
        if len(set(self.classes)) < len(self.classes):
            raise ValueError(f"classes must name each class once; got {self.classes.tolist()}.")
        if widths - {len(self.classes)}:
            raise ValueError(
                f"There are {len(self.classes)} classes but {sorted(widths)} columns of "
                "probabilities; give one column per class, and name them with classes=."
            )
        if set(named) == set(self.classes):
            self._set("truth", self.truth[:, [named.index(label) for label in self.classes]])
        if from_probabilities:
            self._set("codes", self.y_pred)
            self._set("y_pred", self.classes[self.y_pred])


def pack(p: Predictions) -> Fits:
    """Return the predictions that were made, without the gaps."""
    n_repeats, n_test = p.y_pred.shape
    if p.tested is None:
        layout = Layout.full(n_repeats, n_test, p.rounds)
    else:
        layout = Layout([np.flatnonzero(line) for line in p.tested], n_test, p.rounds)
    return Fits(
        Record(**{field.name: getattr(p, field.name) for field in fields(Record)}),
        layout,
        layout.pack(np.ma.getdata(p.y_pred if p.task == "regression" else p.codes)),
        None if p.y_proba is None else layout.pack(p.y_proba),
    )


def unpack(fits: Fits) -> Predictions:
    """Return the predictions as one array, masked where a fit did not predict a point."""
    layout, classes = fits.layout, fits.record.classes
    y_pred = layout.spread(fits.y_pred, fill=0)
    if classes is not None:
        y_pred = classes[y_pred]
    if not layout.is_full:
        y_pred = np.ma.masked_array(y_pred, layout.spread(layout.zeros(bool), fill=True))
    y_proba = None if fits.y_proba is None else layout.spread(fits.y_proba, 1 / len(classes))
    return Predictions(y_pred, y_proba=y_proba, rounds=layout.rounds, **vars(fits.record))

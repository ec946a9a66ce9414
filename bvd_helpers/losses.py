"""Apply the right definition to checked predictions, for each loss."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import entr, kl_div

from . import checks, estimates
from .definitions import Terms, bregman, zero_one
from .definitions.absolute import absolute, gaussian_distance, median_and_spread
from .definitions.terms import dot
from .estimates import Recipe
from .layouts import Rows, Slab, Stretch
from .records import Record

if TYPE_CHECKING:
    from .fits import Fits

# The first loss of each task is its default.
LOSSES = {
    "regression": ("squared", "absolute", "poisson"),
    "classification": ("zero_one", "log", "brier"),
}
DEFINITIONS = {
    "squared": ("james", "domingos"),
    "absolute": ("james",),
    "poisson": ("james",),
    "zero_one": tuple(zero_one.BY_NAME),
    "log": ("james", "heskes"),
    "brier": ("james",),
}
# A predicted probability or rate of 0 would make the loss infinite.
FLOOR = 1e-15


def resolve(task: str, loss: str | None, definition: str, ddof: int, truth_known: bool) -> str:
    """Return the loss to use, having checked that it suits the task and the definition."""
    loss = LOSSES[task][0] if loss is None else loss
    checks.choice("loss", loss, DEFINITIONS)
    checks.choice("definition", definition, zero_one.BY_NAME)
    if loss not in LOSSES[task]:
        raise ValueError(
            f"loss={loss!r} does not fit a {task} task; use one of {LOSSES[task]}, or use a "
            f"{'classifier' if task == 'regression' else 'regressor'}."
        )
    if definition not in DEFINITIONS[loss]:
        raise ValueError(
            f"definition={definition!r} does not cover {loss} loss; use one of {DEFINITIONS[loss]}."
        )
    if ddof not in (0, 1):
        raise ValueError(f"ddof must be 0 or 1; got {ddof!r}.")
    if definition == "friedman" and not truth_known:
        raise ValueError("definition='friedman' needs the true class probabilities, as truth.")
    return loss


def check_labels(loss: str, counts: bool, y_test: np.ndarray | None) -> None:
    if loss == "absolute" and counts:
        raise ValueError("Absolute loss needs the median label, but counts give only the mean.")
    if loss == "poisson" and y_test is not None and y_test.min() < 0:
        raise ValueError("loss='poisson' needs non-negative labels.")


def replicates(
    fits: "Fits", loss: str, definition: str, ddof: int
) -> tuple[Iterator[Terms], tuple[str, ...]]:
    """Return the terms of each stretch of points, as ``estimates`` gives them, and notes."""
    record, has_rounds = fits.record, fits.layout.rounds is not None
    check_labels(loss, record.counts, record.y_test)
    notes: tuple[str, ...] = ()
    if loss == "absolute":
        stream = (_absolute(fits, stretch) for stretch in fits.stretches())
    else:
        recipe = _zero_one(fits, definition) if loss == "zero_one" else RECIPES[loss](fits)
        stream = (
            estimates.from_rounds(stretch, recipe)
            if ddof and has_rounds
            else estimates.from_independent_fits(stretch, recipe, ddof)
            for stretch in fits.stretches()
        )
        notes = recipe.notes
    uncorrected = has_rounds and (not ddof or loss == "absolute")
    if uncorrected or record.scheme in ("bootstrap", "subsample"):
        notes += ("These fits share training rows, which tends to move variance into bias.",)
    elif has_rounds and loss == "zero_one" and not recipe.quadratic:
        notes += ("Majority votes from one table tend to understate what variance costs.",)
    return (stream if record.truth is not None else map(Terms.without_truth, stream)), notes


def _observed(record: Record) -> np.ndarray:
    return record.target if record.y_test is None else record.y_test


def _probabilities(fits: "Fits", loss: str) -> Rows:
    if fits.y_proba is None:
        raise ValueError(
            f"loss={loss!r} needs predicted probabilities: an estimator with predict_proba, "
            "or y_proba of shape (n_repeats, n_test, n_classes)."
        )
    return fits.y_proba


def _squared(fits: "Fits") -> Recipe:
    f, sd = fits.record.target, fits.record.noise_sd
    noise = f if fits.record.counts else (_observed(fits.record) - f) ** 2 if sd is None else sd**2

    def statistics(slab: Slab) -> Iterator[np.ndarray]:
        gap = slab.take(fits.y_pred)
        gap -= f.take(slab.points)
        yield gap
        yield gap**2

    def terms(mean: np.ndarray, points: slice) -> Terms:
        return bregman.squared(mean[..., 0], mean[..., 1], noise[points])

    return Recipe(statistics, terms, n_position=1, quadratic=True)


def _poisson(fits: "Fits") -> Recipe:
    f = fits.record.target
    if min(values.min(initial=0) for values in (f, *fits.y_pred)) < 0:
        raise ValueError("loss='poisson' needs non-negative truth and predictions.")
    noise = bregman.poisson_noise(f) if fits.record.counts else kl_div(_observed(fits.record), f)

    def statistics(slab: Slab) -> Iterable[np.ndarray]:
        rate = np.maximum(slab.take(fits.y_pred), FLOOR)
        return np.log(rate), rate

    def terms(mean: np.ndarray, points: slice) -> Terms:
        return bregman.poisson(mean[..., 1], mean[..., 0], f[points], noise[points])

    return Recipe(statistics, terms, n_position=1, notes=clipping_note(fits.y_pred, "rates"))


def _log(fits: "Fits") -> Recipe:
    y_proba, proba = _probabilities(fits, "log"), fits.record.target
    entropy = entr(proba).sum(axis=1)
    return Recipe(
        lambda slab: np.moveaxis(log_probabilities(slab.take(y_proba)), -1, 0),
        lambda mean, points: bregman.log(mean, proba[points], entropy[points]),
        n_position=proba.shape[1],
        notes=clipping_note(y_proba, "probabilities"),
    )


def _brier(fits: "Fits") -> Recipe:
    y_proba, proba = _probabilities(fits, "brier"), fits.record.target

    def statistics(slab: Slab) -> Iterable[np.ndarray]:
        q = slab.take(y_proba)
        return *np.moveaxis(q, -1, 0), dot(q, q)

    def terms(mean: np.ndarray, points: slice) -> Terms:
        return bregman.brier(mean[..., :-1], mean[..., -1], proba[points])

    return Recipe(statistics, terms, n_position=proba.shape[1], quadratic=True)


def _zero_one(fits: "Fits", definition: str) -> Recipe:
    proba, split = fits.record.target, zero_one.BY_NAME[definition]
    n_classes = proba.shape[1]
    y_proba = fits.y_proba if definition == "friedman" and n_classes == 2 else None

    def statistics(slab: Slab) -> Iterator[np.ndarray]:
        codes = slab.take(fits.y_pred)
        yield from (codes == code for code in range(n_classes))
        if y_proba is not None:
            q = slab.take(y_proba)[..., 1]
            yield from (q, q**2)

    def terms(mean: np.ndarray, points: slice) -> Terms:
        exact = split(mean[..., :n_classes], proba[points])
        if y_proba is None:
            return exact
        q, sd = mean[..., 2], np.maximum(mean[..., 3] - mean[..., 2] ** 2, 0) ** 0.5
        return replace(exact, beside=exact.beside | zero_one.boundary(q, sd, proba[points, 1]))

    return Recipe(statistics, terms, n_classes, quadratic=definition == "kohavi_wolpert")


def _absolute(fits: "Fits", stretch: Stretch) -> Terms:
    f, y, sd = fits.record.target, _observed(fits.record), fits.record.noise_sd

    def risk(c: np.ndarray, points: Any = stretch.points) -> np.ndarray:
        return np.abs(c - y[points]) if sd is None else gaussian_distance(c - f[points], sd[points])

    error = estimates.means(stretch, lambda slab: [risk(slab.take(fits.y_pred), slab.points)])
    centres = map(median_and_spread, estimates.samples(stretch, fits.y_pred))
    median, spread = map(np.array, zip(*centres, strict=True))
    return absolute(median, spread, f[stretch.points], risk, error[..., 0])


def log_probabilities(q: np.ndarray) -> np.ndarray:
    """Return ln q after raising zeros to the floor and rescaling the last axis to sum to 1."""
    q = np.maximum(q, FLOOR)
    q /= np.einsum("...k->...", q)[..., None]
    return np.log(q, out=q)


def clipping_note(rows: Rows, what: str) -> tuple[str, ...]:
    """Warn of values below the floor, and return the warning as a note."""
    n_clipped = sum(np.count_nonzero(values < FLOOR) for values in rows)
    if not n_clipped:
        return ()
    note = (
        f"{n_clipped:,} predicted {what} were clipped up to {FLOOR:g}; the terms depend on that "
        "floor. Smooth the predictions, or use a loss without logarithms."
    )
    warnings.warn(note, stacklevel=2)
    return (note,)


RECIPES = {"squared": _squared, "poisson": _poisson, "log": _log, "brier": _brier}

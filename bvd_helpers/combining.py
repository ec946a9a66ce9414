"""Combine an ensemble's members as the loss needs, and split the error of the result."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import checks, estimates, losses
from .definitions import Terms, ensemble, zero_one
from .fits import Fits
from .layouts import Rows, Slab
from .results import Decomposition

# The way of combining members for which each loss's identity holds.
CENTRES = {
    "squared": "mean",
    "poisson": "geometric mean",
    "zero_one": "plurality vote",
    "log": "normalised geometric mean",
    "brier": "mean",
}
FORMS = {"diversity": "wood", "covariance": "ueda_nakano"}


def decompose(
    members: Sequence[Fits], exchangeable: bool, loss: str | None, form: str, ddof: int
) -> Decomposition:
    """:func:`bvd_helpers.diversity` describes the arguments and the terms."""
    loss = resolve(members[0].record.task, loss, form, ddof)
    scored = [_scored(member, loss) for member in members]
    clipped = _check_values(scored, loss)
    whole, spread = _combined(members[0], scored, loss)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* were clipped")  # reported once, above
        stream, notes = losses.replicates(whole, loss, "james", ddof)
        wholes = list(stream)
        diversities = [
            estimates.means(stretch, lambda slab: [slab.take(spread)])[..., 0]
            for stretch in whole.stretches()
        ]
        averages: Iterable[Terms]
        if not exchangeable:
            averages = _average(losses.replicates(one, loss, "james", ddof)[0] for one in members)
        elif loss == "zero_one":
            averages = _pooled_votes(members)
        else:
            averages = map(ensemble.exchangeable_member, wholes, diversities)
    split = ensemble.wood_effects if loss == "zero_one" else ensemble.wood
    replicates = (
        split(terms, member, diversity)
        if form == "diversity"
        else ensemble.ueda_nakano(terms, member, len(members))
        for terms, member, diversity in zip(wholes, averages, diversities, strict=True)
    )
    combined = f"The ensemble is the {CENTRES[loss]} of {len(members)} members."
    inherited = dict.fromkeys(note for member in members for note in member.record.notes)
    return whole.result(replicates, loss, FORMS[form], (combined, *inherited, *clipped, *notes))


def resolve(task: str, loss: str | None, form: str, ddof: int) -> str:
    """Return the loss to use, having checked that it has a decomposition of this form."""
    loss = losses.resolve(task, loss, "james", ddof, truth_known=True)
    checks.choice("form", form, FORMS)
    if loss not in CENTRES:
        raise ValueError(f"There is no diversity decomposition of {loss} loss; use 'squared'.")
    if form == "covariance" and CENTRES[loss] != "mean":
        raise ValueError(
            f"form='covariance' holds for squared loss and the Brier score, not for {loss} loss; "
            "use form='diversity'."
        )
    return loss


def combine(loss: str, members: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre of one fit's members under the loss, and their diversity."""
    if loss == "zero_one":
        return ensemble.vote(members, len(classes))
    if loss == "log":
        centre, spread = ensemble.log(losses.log_probabilities(members))
    elif loss == "poisson":
        centre, spread = ensemble.poisson(np.maximum(members, losses.FLOOR))
    else:
        return ensemble.brier(members) if loss == "brier" else ensemble.squared(members)
    # Rounding can leave a centre just under the floor, where it would be reported again.
    return np.maximum(centre, losses.FLOOR), spread


def _scored(member: Fits, loss: str) -> Rows:
    if loss not in ("log", "brier"):
        return member.y_pred
    if member.y_proba is None:
        raise ValueError(
            f"loss={loss!r} needs every member's probabilities, in an array of shape "
            "(n_repeats, n_members, n_test, n_classes)."
        )
    return member.y_proba


def _check_values(scored: list[Rows], loss: str) -> tuple[str, ...]:
    """Report values too small for a logarithm."""
    if loss not in ("log", "poisson"):
        return ()
    small = np.concatenate([values[values < losses.FLOOR] for rows in scored for values in rows])
    if (small < 0).any():
        raise ValueError("loss='poisson' needs non-negative predictions from every member.")
    return losses.clipping_note([small], "probabilities" if loss == "log" else "rates")


def _combined(first: Fits, scored: list[Rows], loss: str) -> tuple[Fits, Rows]:
    """Return the ensemble's predictions, and its diversity."""
    each = (combine(loss, np.array(fit), first.record.classes) for fit in zip(*scored, strict=True))
    centre, spread = zip(*each, strict=True)
    if loss in ("log", "brier"):
        return replace(first, y_pred=[q.argmax(axis=1) for q in centre], y_proba=centre), spread
    return replace(first, y_pred=centre, y_proba=None), spread


def _pooled_votes(members: Sequence[Fits]) -> Iterator[Terms]:
    first, proba = members[0], members[0].record.target

    # Whole numbers add up exactly, so rounding breaks no tie.
    def counts(slab: Slab) -> Iterator[np.ndarray]:
        codes = np.array([slab.take(member.y_pred) for member in members])
        return ((codes == code).sum(axis=0) for code in range(proba.shape[1]))

    for stretch in first.stretches():
        votes = estimates.means(stretch, counts) / len(members)
        terms = zero_one.james(votes, proba[stretch.points])
        yield terms if first.record.truth is not None else terms.without_truth()


def _average(streams: Iterator[Iterator[Terms]]) -> list[Terms]:
    """Average streams of terms position by position, holding only one stream at a time."""
    averages = list(next(streams))
    for count, stream in enumerate(streams, start=2):
        averages = [_move(old, new, 1 / count) for old, new in zip(averages, stream, strict=True)]
    return averages


def _move(start: Terms, towards: Terms, step: float) -> Terms:
    target = towards.all()
    moved = {name: value + step * (target[name] - value) for name, value in start.all().items()}
    parts, beside = ({name: moved[name] for name in names} for names in (start.parts, start.beside))
    return Terms(moved["error"], parts, beside)

"""Fit fresh copies of estimators to a plan's training sets, on one worker or many."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, starmap
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from . import checks, labels, plans
from .fits import Fits
from .setups import Setup
from .templates import Template, describe, fit_params

# Predicted values or labels, and probabilities if they were asked for with the classes they name.
Output = tuple[np.ndarray, tuple[np.ndarray, np.ndarray | None] | None]
# Takes a fitted model and test inputs, and returns the output of the model or of each of its parts.
Reader = Callable[[Any, Any], list[Output]]


class FitError(RuntimeError):
    """An estimator failed on one training set. The original error is the cause."""


class Job(NamedTuple):
    template: Template
    plan: plans.Plan
    read: Reader
    repeats: range


def simulations(
    shared: Setup, templates: Sequence[Template], plan_of: Callable[[int], plans.Plan], proba: bool
) -> Iterator[Fits]:
    """Yield each template's predictions, while the workers go on to the next template.

    The first fit of every template comes before the rest, so one that cannot work fails at once.
    Those first outputs wait on disk, which keeps memory flat in the number of templates.
    """
    read, waiting = partial(_predict, proba=proba), deque[plans.Plan]()

    def jobs() -> Iterator[Job]:
        for number, template in enumerate(templates):
            yield Job(template, plan_of(number), read, range(1))
        for number, template in enumerate(templates):
            waiting.append(plan := plan_of(number))
            yield Job(template, plan, read, range(1, shared.n_repeats))

    outputs = chain.from_iterable(run(shared, jobs(), len(templates) * shared.n_repeats))
    with TemporaryFile() as firsts:
        for first in islice(outputs, len(templates)):
            pickle.dump(first, firsts)
        firsts.seek(0)
        for second in outputs:
            yield gather(waiting.popleft(), chain([pickle.load(firsts), second], outputs))


def run(shared: Setup, jobs: Iterable[Job], n_fits: int) -> Iterator[list[Output]]:
    """Yield what the reader takes from each fit, job by job and repeat by repeat."""
    tasks = (
        (template, plan.split(repeat), plan.record.task, plan.entropy, repeat, read)
        for template, plan, read, repeats in jobs
        for repeat in repeats
    )
    # Each array is used once, so mapping it to a file would only fill the disk.
    workers = Parallel(shared.n_jobs, return_as="generator", max_nbytes=None)
    # Handing a task even to a lone worker takes a third as long as a small fit.
    is_serial = effective_n_jobs(workers.n_jobs) == 1
    outputs = starmap(_fit, tasks) if is_serial else workers(starmap(delayed(_fit), tasks))
    hidden = not shared.progress
    return iter(tqdm(outputs, total=n_fits, unit="fit", delay=3, leave=False, disable=hidden))


def _fit(
    template: Template, split: plans.Split, task: str, entropy: int, repeat: int, read: Reader
) -> list[Output]:
    model, y, classes = template.fresh(entropy, repeat), split.y, None
    # Of objects, scikit-learn takes only text as labels, and not the intervals of pandas.cut.
    if task == "classification" and (
        template.needs_codes or (y.dtype == object and not isinstance(y[0], str))
    ):
        classes = labels.infer_classes([y])
        y = labels.encode("y", y, classes)
    try:
        with template.settings(split):
            model.fit(split.X, y, **fit_params(model, split))
            outputs = [_checked(output, split.X_test) for output in read(model, split.X_test)]
        template.has_worked = True
        return outputs if classes is None else [_decoded(output, classes) for output in outputs]
    except Exception as error:
        name = "" if template.name is None else f"{template.name!r}: "
        raise FitError(
            f"{name}{describe(template.estimator)} failed on repeat {repeat}. "
            f"{type(error).__name__}: {error}"
        ) from error


def _checked(output: Output, X: Any) -> Output:
    y_pred, probabilities = output
    y_pred = checks.column("The prediction", y_pred, checks.n_rows(X))
    if probabilities is not None:
        checks.probabilities("predict_proba", probabilities[0])
    return y_pred, probabilities


def _decoded(output: Output, classes: np.ndarray) -> Output:
    codes, probabilities = output
    return classes[codes], probabilities and (probabilities[0], classes)


def _predict(model: Any, X: Any, proba: bool) -> list[Output]:
    y_pred = model.predict(X)
    if not proba:
        return [(y_pred, None)]
    return [(y_pred, (np.asarray(model.predict_proba(X)), getattr(model, "classes_", None)))]


def past_pipeline(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the last step, if the model is a fitted pipeline, and the inputs that reach it."""
    while isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            # imbalanced-learn's samplers act only in fitting.
            if step not in (None, "passthrough") and not hasattr(step, "fit_resample"):
                X = step.transform(X)
        model = model[-1]
    return model, X


def gather(plan: plans.Plan, outputs: Iterator[Output]) -> Fits:
    """Take one output per repeat from the stream, and store it as numbers or class codes."""
    record, layout, classes = plan.record, plan.layout, plan.record.classes
    y_pred = layout.zeros(float if classes is None else np.min_scalar_type(len(classes)))
    y_proba, n_incomplete = None, 0
    for repeat, row in enumerate(y_pred):
        predicted, probabilities = next(outputs)
        if classes is None:
            row[:] = checks.numbers("The prediction", predicted)
        else:
            row[:] = labels.encode("The prediction", predicted, classes)
        if probabilities is not None:
            shares, named = probabilities
            known = classes if named is None else np.asarray(named)
            if shares.shape != (len(row), len(known)):
                raise ValueError(
                    f"On repeat {repeat}, predict_proba gave shape {shares.shape} for {len(known)} "
                    "classes. The fitted estimator must name each column in classes_."
                )
            y_proba = y_proba or layout.zeros(float, len(classes))
            y_proba[repeat][:, labels.encode("classes_", known, classes)] = shares
            n_incomplete += len(known) < len(classes)
    if n_incomplete:
        note = f"A class was missing from {n_incomplete} training sets; its probability there is 0."
        record = replace(record, notes=(*record.notes, note))
    return Fits(record, layout, y_pred, y_proba)

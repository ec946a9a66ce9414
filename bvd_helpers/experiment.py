"""The four experiments: simulate, decompose, compare and sweep."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from . import checks, fitting, losses, plans, stages
from .jackknife import Z_95
from .predictions import Predictions, unpack
from .results import Decomposition
from .setups import Setup
from .templates import SEEDS, Template, describe


def simulate(
    estimator: Any,
    data: Any,
    y: Any = None,
    *,
    n_train: int | None = None,
    n_test: int | None = None,
    n_repeats: int = 100,
    random_state: Any = 0,
    n_jobs: int | None = None,
    proba: bool | None = None,
    **setup: Any,
) -> Predictions:
    """Fit a fresh, freshly seeded copy of the estimator to many training sets.

    Parameters
    ----------
    estimator : object with ``fit`` and ``predict``
        It is left unfitted. Its seeds, and those of anything inside it, are replaced in each fit.
    data : Problem, or array, DataFrame or sparse matrix of shape (n_rows, n_features)
    y : array of shape (n_rows,), optional
        The labels of a table.
    n_train : int, optional
        Rows in each training set. By default the problem's own size, or for a table half of the
        rows that are not held out (all of them, for the bootstrap).
    n_test : int, optional
        Test points for each fit. By default 1,000, or a fifth of a table.
    n_repeats : int, default 100
        The number of fits.
    random_state : int, Generator or None, default 0
    n_jobs : int, optional
        The number of joblib workers; -1 is one per core. Results do not depend on it.
    X_test, y_test : arrays, optional
        A fixed test set. With a Problem give ``X_test`` alone; standard errors then treat the
        points as chosen, not sampled.
    resampling : {"disjoint", "bootstrap", "subsample"}, default "disjoint"
        For a table. "disjoint" works in rounds: it holds out the next fifth of the rows and cuts
        the rest into two training sets, stratified by class. The others hold out one test set and
        draw with or without replacement; their training sets overlap, which hides variance.
    stratify : bool, default True
        Whether sets cut from a table keep its class shares. False lets the shares vary as they
        do between fresh samples, which adds variance for smooth classifiers.
    sample_weight : array of shape (n_rows,), optional
        Passed to ``fit`` with their rows. They also weight held-out rows in the averages.
    groups : array of shape (n_rows,), optional
        Rows of one group stay together, in one training set or held out.
    task : {"regression", "classification"}, optional
        For an estimator that does not say which it is.
    proba : bool, optional
        Whether to keep predicted probabilities. By default, if the estimator has them.
    progress : bool, default True
        Show a progress bar once a run has taken three seconds.

    Returns
    -------
    Predictions
    """
    template = Template(estimator)
    shared = Setup.of(data, y, n_train, n_test, n_repeats, random_state, n_jobs, **setup)
    plan = shared.plan([template])
    if proba is None:
        proba = plan.record.task == "classification" and hasattr(estimator, "predict_proba")
    _check_proba([template], plan, proba)
    (fits,) = fitting.simulations(shared, [template], lambda _: plan, proba)
    return unpack(fits)


def decompose(
    estimator: Any,
    data: Any,
    y: Any = None,
    *,
    loss: str | None = None,
    definition: str = "james",
    ddof: int = 1,
    **setup: Any,
) -> Decomposition:
    """Split an estimator's error into noise, bias and variance.

    Takes the arguments of :func:`simulate`, and these.

    Parameters
    ----------
    loss : {"squared", "absolute", "poisson", "zero_one", "log", "brier"}, optional
        By default "squared" for regression and "zero_one" for classification. "poisson" is half
        the deviance, and "brier" sums over all classes.
    definition : str, default "james"
        For 0-1 loss, also "domingos", "kohavi_wolpert", "breiman_1996", "breiman_2000",
        "tibshirani", "kong_dietterich", "heskes", "webb" or "friedman".
    ddof : {1, 0}, default 1
        Under squared loss, the Brier score and Kohavi and Wolpert's definition, 1 removes the
        variance that finitely many fits leak into squared bias, which can then come out slightly
        negative. On a table it measures variance between disjoint training sets only, for log and
        Poisson loss too. 0 gives the plain averages over all fits.

    Returns
    -------
    Decomposition
    """
    templates = [Template(estimator)]
    (result,) = _decompositions(Setup.of(data, y, **setup), templates, loss, definition, ddof)
    return result


def compare(
    estimators: Mapping[Any, Any],
    data: Any,
    y: Any = None,
    *,
    baseline: Any = None,
    loss: str | None = None,
    definition: str = "james",
    ddof: int = 1,
    **setup: Any,
) -> pd.DataFrame:
    """Decompose several estimators on the same training sets and test points.

    Takes the arguments of :func:`decompose`, and these.

    Parameters
    ----------
    estimators : dict of name to estimator
    baseline : optional
        The name of the model that differences are taken from. By default the first.

    Returns
    -------
    DataFrame
        Columns model, term, value and stderr; then ``difference`` from the baseline, and its paired
        95% interval from ``difference_low`` to ``difference_high``. On a table the interval covers
        the test rows and the resampling, but not the luck of having this table to train on.
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise TypeError("estimators must be a dict of names and estimators, with at least one.")
    baseline = next(iter(estimators)) if baseline is None else baseline
    if baseline not in estimators:
        raise ValueError(f"baseline={baseline!r} is not among the models {list(estimators)}.")
    templates = [Template(estimator, name) for name, estimator in estimators.items()]
    stream = _decompositions(Setup.of(data, y, **setup), templates, loss, definition, ddof)
    results = dict(zip(estimators, stream, strict=True))
    table = _tabulate("model", results.items())
    paired = pd.concat([result.minus(results[baseline]).to_frame() for result in results.values()])
    difference, margin = paired["value"].to_numpy(), Z_95 * paired["stderr"].to_numpy()
    return table.assign(
        difference=difference,
        difference_low=difference - margin,
        difference_high=difference + margin,
    )


def sweep(
    estimator: Any,
    data: Any,
    y: Any = None,
    *,
    param_name: str,
    param_range: Iterable[Any],
    loss: str | None = None,
    definition: str = "james",
    ddof: int = 1,
    **setup: Any,
) -> pd.DataFrame:
    """Decompose an estimator at each value of one parameter, on the same training sets.

    Takes the arguments of :func:`decompose`, and these. Over the number of trees, boosting and
    forests are fitted once and the smaller ensembles read off, where that equals refitting.

    Parameters
    ----------
    param_name : str
        A name that ``set_params`` accepts, or "n_train" for the training size.
    param_range : iterable

    Returns
    -------
    DataFrame
        Columns ``param_name``, term, value and stderr.
    """
    base, shared = Template(estimator), Setup.of(data, y, **setup)
    is_collection = isinstance(param_range, Iterable) and not isinstance(param_range, str)
    if not (is_collection and (values := list(param_range))):
        raise ValueError(f"param_range must list at least one value; got {param_range!r}.")
    if param_name == "n_train":
        plan = shared.plan([base], max(checks.count("n_train", size) for size in values))
        templates = [Template(estimator, f"n_train={size}") for size in values]
    else:
        templates = [_with_param(base.estimator, param_name, value) for value in values]
        plan = shared.plan(templates)

    def plan_of(number: int) -> plans.Plan:
        return shared.plan([base], values[number]) if param_name == "n_train" else plan

    loss, proba = _check_loss(shared, templates, plan, loss, definition, ddof)
    are_sizes = all(isinstance(value, Integral) for value in values) and min(values) > 0
    if are_sizes and stages.can_read_off(base.estimator, param_name):
        largest = templates[values.index(max(values))]
        stream = stages.simulations(shared, largest, plan, values, proba)
    else:
        stream = fitting.simulations(shared, templates, plan_of, proba)
    results = (fits.decompose(loss, definition, ddof) for fits in stream)
    return _tabulate(param_name, zip(values, results, strict=True))


def _with_param(estimator: Any, name: str, value: Any) -> Template:
    known = sorted(estimator.get_params()) if hasattr(estimator, "get_params") else []
    # XGBoost accepts any name, so a misspelt one would give a flat curve without a word.
    if name not in known:
        likely = [full for full in known if full.endswith(f"__{name}")]
        raise ValueError(
            f"{type(estimator).__name__} has no parameter {name!r}; choose from "
            f"{likely or ['n_train', *known]}."
        )
    if name.split("__")[-1] in SEEDS:
        raise ValueError(f"Sweeping {name} would change nothing: every fit gets a fresh seed.")
    changed = Template(estimator).estimator
    changed.set_params(**{name: value})
    return Template(changed, f"{name}={value}")


def _check_proba(templates: list[Template], plan: plans.Plan, proba: bool) -> None:
    if not proba:
        return
    for template in templates:
        if not hasattr(template.estimator, "predict_proba"):
            raise ValueError(
                f"{describe(template.estimator)} has no predict_proba, which log loss and the "
                "Brier score need. Use loss='zero_one', or wrap it in CalibratedClassifierCV."
            )
    plans.check_memory(plan.layout.n_repeats, plan.layout.n_test, len(plan.record.classes))


def _check_loss(
    shared: Setup,
    templates: list[Template],
    plan: plans.Plan,
    loss: str | None,
    definition: str,
    ddof: int,
) -> tuple[str, bool]:
    """Return the loss and whether it needs probabilities, before anything is fitted."""
    loss = losses.resolve(plan.record.task, loss, definition, ddof, shared.truth_known)
    losses.check_labels(loss, plan.record.counts, plan.record.y_test)
    proba = loss in ("log", "brier") or (
        definition == "friedman" and all(hasattr(t.estimator, "predict_proba") for t in templates)
    )
    _check_proba(templates, plan, proba)
    return loss, proba


def _decompositions(
    shared: Setup, templates: list[Template], loss: str | None, definition: str, ddof: int
) -> Iterator[Decomposition]:
    plan = shared.plan(templates)
    loss, proba = _check_loss(shared, templates, plan, loss, definition, ddof)
    for fits in fitting.simulations(shared, templates, lambda _: plan, proba):
        yield fits.decompose(loss, definition, ddof)


def _tabulate(key: str, results: Iterable[tuple[Any, Decomposition]]) -> pd.DataFrame:
    labels, rows = [], []
    notes: dict[str, None] = {}
    for label, result in results:
        labels += [label] * len(result)
        rows += [(term, result[term], result.stderr[term]) for term in result]
        notes |= dict.fromkeys(result.notes)
    table = pd.DataFrame(rows, columns=["term", "value", "stderr"])
    has_none = any(label is None for label in labels)
    # Left to itself, pandas turns the depths 1, 3 and None into 1.0, 3.0 and NaN.
    table.insert(0, key, pd.Series(labels, dtype=object if has_none else None))
    table.attrs = {"additive": result.additive, "scheme": result.scheme, "notes": tuple(notes)}
    if key != "n_train":
        table.attrs |= {"n_train": result.n_train, "description": result.description}
    return table

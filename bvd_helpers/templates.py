"""What a user's estimator needs for a fit: a clean copy, seeds, labels, weights and groups."""

import pickle
from collections.abc import Iterator
from contextlib import AbstractContextManager
from copy import deepcopy
from textwrap import shorten
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from . import plans, shortcuts

SEEDS = ("random_state", "seed")


class Template:
    """An unfitted copy of an estimator, from which every fit starts."""

    def __init__(self, estimator: Any, name: Any = None) -> None:
        if isinstance(estimator, type):
            raise TypeError(f"Pass an estimator, not its class: {estimator.__name__}().")
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise TypeError(
                f"{describe(estimator)} is not an estimator: it needs fit and predict methods."
            )
        self.name = name
        self.estimator = clone(estimator, safe=False)
        parts = list(_parts(self.estimator))
        self._seeded = [(part, name) for part, params in parts for name in SEEDS if name in params]
        # XGBoost takes only the labels 0, 1, 2, ..., with none missing.
        self.needs_codes = any(is_a(part, "XGBClassifier") for part, _ in parts)
        self.is_plain = shortcuts.is_plain(self.estimator)
        self._is_single = self.is_plain and not any(hasattr(part, "fit") for part, _ in parts[1:])
        self._takes_generator = self.is_plain and shortcuts.takes_generator(self.estimator)
        # Copied together, the parts stay attached to the estimator. Unpickling is the quicker copy.
        self._pickled = pickle.dumps((self.estimator, self._seeded)) if self.is_plain else None
        self.has_worked = False  # in this process; other workers get a copy for each batch

    def fresh(self, entropy: int, repeat: int) -> Any:
        """Return a copy in which every random part has a seed of its own."""
        estimator, parts = (
            pickle.loads(self._pickled)
            if self._pickled
            else deepcopy((self.estimator, self._seeded))
        )
        if not parts:
            return estimator
        rng = plans.stream(entropy, plans.LEARNER, repeat)
        for part, name in parts:
            seed: Any = int(rng.integers(2**31))
            if self._takes_generator:
                seed = shortcuts.seeded_generator(seed)
            if name in vars(part):
                setattr(part, name, seed)
            else:
                part.set_params(**{name: seed})
        return estimator

    def settings(self, split: plans.Split) -> AbstractContextManager:
        """Spare a plain estimator the checks that an earlier fit or the whole table has passed."""
        return config_context(
            skip_parameter_validation=(self.is_plain and self.has_worked) or None,
            # A step inside another estimator could be handed values that are not the table's.
            assume_finite=(self._is_single and split.is_finite) or None,
        )


def is_a(model: Any, *names: str) -> bool:
    """Like isinstance, for classes whose import would be slow."""
    return any(kind.__name__ in names for kind in type(model).__mro__)


def describe(estimator: Any) -> str:
    """Name an estimator in an error message. Some take twenty lines to print."""
    return shorten(repr(estimator), 100, placeholder=" ...)")


def _parts(value: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield nested estimators, splitters and candidates in grids, each with its parameters."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)
    elif not isinstance(value, type):
        is_estimator = hasattr(value, "get_params")
        params = value.get_params(deep=False) if is_estimator else getattr(value, "__dict__", {})
        yield value, params
        if is_estimator:
            yield from _parts(params)


def fit_params(model: Any, split: plans.Split) -> dict[str, Any]:
    """Return weights and groups under the names that carry them to where they are used."""
    params, routed = {}, get_config()["enable_metadata_routing"]
    if split.sample_weight is not None:
        *_, (prefix, _) = _final_steps(model)
        params["sample_weight" if routed else f"{prefix}sample_weight"] = split.sample_weight
    if split.groups is not None and routed and _asks_for_groups(model, "fit"):
        params["groups"] = split.groups
    elif split.groups is not None:
        for prefix, step in _final_steps(model):
            splits_by_group = _asks_for_groups(getattr(step, "cv", None), "split")
            if splits_by_group or has_fit_parameter(step, "groups"):
                params[f"{prefix}groups"] = split.groups
    return params


def _asks_for_groups(part: Any, method: str) -> bool:
    return bool(get_routing_for_object(part).consumes(method, ["groups"]))


def _final_steps(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the model and each one that it hands its fit parameters to, with their prefixes."""
    yield prefix, model
    if hasattr(model, "steps"):
        name, last = model.steps[-1]
        yield from _final_steps(last, f"{prefix}{name}__")
    elif hasattr(model, "regressor") and hasattr(model, "inverse_func"):  # a transformed target
        yield from _final_steps(model.regressor, prefix)
    elif hasattr(model, "refit") and hasattr(model, "estimator"):  # a search
        yield from _final_steps(model.estimator, prefix)

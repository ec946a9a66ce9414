"""Time each public call beside its baseline: `python -m benchmarks.calls`. Use an idle machine."""

import argparse
import subprocess
import sys
import time
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from mlxtend.evaluate import bias_variance_decomp
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bvd_helpers as bvd
from bvd_helpers.problems.base import Sample

from .timing import Work, header, peak_megabytes, row, side_by_side

cpu = partial(side_by_side, time.process_time)
wall = partial(side_by_side, time.perf_counter)
QUIET: dict[str, Any] = {"progress": False}
SURFACE = bvd.problems.rosenbrock(n_features=5)


def bare_loop(models: list, X: np.ndarray, y: np.ndarray, n_repeats: int) -> Work:
    """Return the fit and predict calls alone, on rows cut beforehand to the default sizes."""
    splits = [
        train_test_split(X, y, train_size=0.4, test_size=0.2, random_state=seed)
        for seed in range(n_repeats)
    ]

    def work() -> None:
        for model in map(clone, models):
            for X_train, X_test, y_train, _ in splits:
                model.fit(X_train, y_train).predict(X_test)

    return work


def against_bare_loops() -> None:
    digits, large = load_digits(return_X_y=True), SURFACE.sample(20_000)
    tree, forest = DecisionTreeRegressor(), RandomForestClassifier(10)
    trees = {depth: DecisionTreeRegressor(max_depth=depth) for depth in (6, 12)}
    sweep = partial(bvd.sweep, tree, param_name="max_depth", param_range=list(trees))
    bagging = BaggingRegressor(n_estimators=10)
    cases: list[tuple[str, Any, list, Sample]] = [
        ("`decompose`, a forest on digits", partial(bvd.decompose, forest), [forest], digits),
        ("`decompose`, a tree on 20,000 rows", partial(bvd.decompose, tree), [tree], large),
        ("`simulate`, the same", partial(bvd.simulate, tree), [tree], large),
        ("`compare`, two trees", partial(bvd.compare, trees), [*trees.values()], large),
        ("`sweep`, two depths", sweep, [*trees.values()], large),
        ("`diversity`, bagging", partial(bvd.diversity, bagging), [bagging], SURFACE.sample(2000)),
    ]
    for name, call, models, data in cases:
        times = cpu(9, partial(call, *data, **QUIET), bare_loop(models, *data, n_repeats=100))
        row(f"{name}, against bare fits", "CPU s", "at most 1.05", *times)


def rivals(model: Any, X: Any, y: Any, n_repeats: int, **options: Any) -> tuple[Work, Work, Work]:
    """Return mlxtend, our run of its scheme, and our default, all with the same sizes."""
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, train_size=0.4, test_size=0.2, random_state=0
    )
    loss = "0-1_loss" if is_classifier(model) else "mse"
    ours = partial(bvd.decompose, model, n_repeats=n_repeats, **options, **QUIET)
    return (
        partial(bias_variance_decomp, model, X_train, y_train, X_test, y_test, loss, n_repeats),
        partial(ours, X_train, y_train, X_test=X_test, y_test=y_test, resampling="bootstrap"),
        partial(ours, X, y),
    )


class OwnRidge(Ridge):
    """A user's own class, which gets no shortcuts."""


def against_mlxtend() -> None:
    diabetes, iris = load_diabetes(return_X_y=True), load_iris(return_X_y=True)
    frame = load_diabetes(return_X_y=True, as_frame=True)
    cases: list[tuple[str, Any, Sample]] = [
        ("the commonest class of iris", DummyClassifier(), iris),
        ("the mean of diabetes", DummyRegressor(), diabetes),
        ("least squares on diabetes", LinearRegression(), diabetes),
        ("ridge on it as a DataFrame", Ridge(), frame),
        ("a subclass of ridge on diabetes", OwnRidge(), diabetes),
        ("that subclass on the DataFrame", OwnRidge(), frame),
        ("a seeded tree on iris", DecisionTreeClassifier(random_state=0), iris),
        ("an unseeded tree on diabetes", DecisionTreeRegressor(), diabetes),
        ("naive Bayes on breast cancer", GaussianNB(), load_breast_cancer(return_X_y=True)),
        ("neighbours on 5,000 rows", KNeighborsRegressor(), SURFACE.sample(5000)),
        ("the mean of 20,000 rows", DummyRegressor(), SURFACE.sample(20_000)),
        ("least squares on 100,000 rows", LinearRegression(), SURFACE.sample(100_000)),
    ]
    for name, model, data in cases:
        theirs, same, default = cpu(9, *rivals(model, *data, n_repeats=200))
        row(f"`decompose` against mlxtend, {name}: its scheme", "CPU s", "at most 1", same, theirs)
        row("The same with our default scheme", "CPU s", "at most 1", default, theirs)


def two_workers() -> None:
    model, data = GradientBoostingRegressor(), SURFACE.sample(6000)
    for n_repeats in (100, 300):
        theirs, _, ours = rivals(model, *data, n_repeats=n_repeats, n_jobs=2)
        times = wall(3, theirs, ours, ours, lambda: get_reusable_executor(reuse=True).shutdown())
        for when, ours_took in (("which must start", times[1]), ("on a later call", times[2])):
            name = f"mlxtend against two workers, {n_repeats} fits, {when}"
            row(name, "s", "at least 1.8", times[0], ours_took)


def standard_errors() -> None:
    """The baseline is NumPy's plain estimate from the same fits."""

    def plain(model: Any) -> tuple[float, float]:
        fits = bvd.simulate(model, SURFACE, **QUIET)
        return ((fits.y_pred.mean(axis=0) - fits.truth) ** 2).mean(), fits.y_pred.var(axis=0).mean()

    def full(model: Any) -> dict[str, float]:
        return bvd.decompose(model, SURFACE, **QUIET).stderr

    for name, model in (("a tree", DecisionTreeRegressor()), ("least squares", LinearRegression())):
        times = cpu(9, partial(full, model), partial(plain, model))
        row(f"With standard errors against without, {name}", "CPU s", "under 1.1", *times)


def growth() -> None:
    def job(n_rows: int = 0, **sizes: Any) -> Work:
        data, y = SURFACE.sample(n_rows) if n_rows else (SURFACE, None)
        return lambda: bvd.decompose(LinearRegression(), data, y, **sizes, **QUIET).stderr

    for name, works in {
        "1,000 repeats against 100": (job(n_repeats=1000), job(n_repeats=100)),
        "100,000 test points against 10,000": (job(n_test=100_000), job(n_test=10_000)),
        "200,000 rows against 20,000": (job(200_000), job(20_000)),
    }.items():
        row(name, "CPU s", "at most about 10", *cpu(3, *works))
        row(name, "MB", "at most about 10", *map(peak_megabytes, works))


def definitions() -> None:
    def works(n_test: int) -> list[Work]:
        rng = np.random.default_rng(0)
        y_pred, truth = rng.integers(10, size=(100, n_test)), rng.dirichlet([1] * 10, n_test)

        def work(name: str) -> dict:
            fits = bvd.Predictions(y_pred, task="classification", truth=truth)
            return fits.decompose(definition=name).stderr

        return [partial(work, name) for name in bvd.definitions.zero_one.BY_NAME]

    sizes = works(100_000), works(10_000)
    name = "The costliest definition, 100 fits and 10 classes: 100,000 points against 10,000"
    row(name, "CPU s", "under 2 s", *(max(cpu(3, *each)) for each in sizes))
    row(name, "MB", "at most about 10", *(max(map(peak_megabytes, each)) for each in sizes))


def importing() -> None:
    code = """
import time
started = time.process_time()
import sklearn, pandas
theirs = time.process_time()
import bvd_helpers
print(time.process_time() - theirs, theirs - started)
"""
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(5)]
    times = [median(map(float, column)) for column in zip(*runs, strict=True)]
    row("Importing the package against scikit-learn and pandas", "CPU s", "under 0.2 s", *times)


PARTS = {
    part.__name__: part
    for part in (
        against_bare_loops,
        against_mlxtend,
        two_workers,
        standard_errors,
        growth,
        definitions,
        importing,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    names = parser.parse_args().only
    header()
    for name in names:
        PARTS[name]()


if __name__ == "__main__":
    main()

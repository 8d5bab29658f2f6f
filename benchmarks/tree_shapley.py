"""Time exact tree Shapley values against shap, shapiq and XGBoost's own routine.

    python benchmarks/tree_shapley.py [--rows 1000] [--seconds 3]

Everything runs on one thread and is timed in CPU seconds. Foreshock's time includes reading the
model; the others' set-up is left out. A slow rival explains only as many of the rows as fit in
about `--seconds`, and all are compared per row. It needs shapiq, and so Python 3.12.
"""

import argparse
from collections.abc import Callable, Iterator
from importlib.metadata import version
from time import process_time
from typing import Any

import numpy as np
import shap
import shapiq
import xgboost
from pages import ROOT, fill, fill_timings, table
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

from foreshock.explain import tree_shapley

Explainer = Callable[[np.ndarray], np.ndarray]


def simulate(rows: int, width: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """About one row in ten is positive."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width)).astype(np.float32).astype(float)
    risk = X[:, 0] - X[:, 1] + X[:, 2] * X[:, 3] + rng.logistic(size=rows)
    return X, (risk > 3.2).astype(int)


def cases() -> Iterator[tuple[str, Any, int, int]]:
    """A title, an unfitted model, and the rows and columns to fit it on."""
    yield "1,000 extra trees, 12 predictors", ExtraTreesClassifier(1000, random_state=0), 1250, 12
    wide = RandomForestClassifier(500, random_state=0)
    yield "500-tree random forest, 1,500 predictors", wide, 1500, 1500
    deep = xgboost.XGBClassifier(
        n_estimators=1,
        num_parallel_tree=200,
        learning_rate=1,
        subsample=0.8,
        colsample_bynode=0.3,
        max_depth=16,
        min_child_weight=0.1,
        reg_lambda=1e-5,
        n_jobs=1,
    )
    yield "200-tree XGBoost forest of depth 16, 30 predictors", deep, 4000, 30


def rivals(model: Any) -> Iterator[tuple[str, Explainer]]:
    if isinstance(model, xgboost.XGBModel):  # shap only calls this routine
        booster = model.get_booster()
        yield (
            f"xgboost {xgboost.__version__}",
            lambda X: booster.predict(xgboost.DMatrix(X, nthread=1), pred_contribs=True)[:, :-1],
        )
    else:
        explainer = shap.TreeExplainer(model)
        yield (
            f"shap {shap.__version__}",
            lambda X: explainer.shap_values(X, check_additivity=False)[:, :, 1],
        )
    other = shapiq.TreeExplainer(model, index="SV", max_order=1, class_index=1)
    yield (
        f"shapiq {version('shapiq')}",
        lambda X: np.array([row.get_n_order_values(1) for row in other.explain_X(X)]),
    )


def timed(explain: Explainer, X: np.ndarray) -> tuple[float, np.ndarray]:
    """CPU seconds for each row, and the values."""
    start = process_time()
    values = explain(X)
    return (process_time() - start) / len(X), values


def compare(model: Any, X: np.ndarray, seconds: float) -> Iterator[tuple[str, float, float]]:
    """Each rival, how many times as long it takes for a row, and its largest difference."""
    tree_shapley(model, X[:1])  # compile, or load from the cache
    ours, values = timed(lambda rows: tree_shapley(model, rows, threads=1), X)
    for name, explain in rivals(model):
        explain(X[:1])
        count = int(np.clip(seconds / timed(explain, X[:4])[0], 4, len(X)))
        theirs, reference = timed(explain, X[:count])
        yield name, theirs / ours, np.abs(values[:count] - reference).max()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time exact tree Shapley values.")
    parser.add_argument("--rows", type=int, default=1000, help="rows to explain")
    parser.add_argument("--seconds", type=float, default=3, help="time allowed to each rival")
    options, rows, leads = parser.parse_args(), [], []
    with threadpool_limits(1):
        for title, model, count, width in cases():
            model.fit(*simulate(count, width, seed=0))
            X = simulate(options.rows, width, seed=1)[0]
            found = list(compare(model, X, options.seconds))
            rows += [(title, name, f"**{ratio:.1f}**", f"{gap:.0e}") for name, ratio, gap in found]
            leads.append(min(ratio for _, ratio, _ in found))
    fill_timings("shapley", table(("Model", "Library", "Ratio", "Largest difference"), rows))
    span = (
        f"[{min(leads):.1f} to {max(leads):.0f} times as fast](docs/speed.md#tree-shapley-values)"
    )
    rival = "the fastest of shap, shapiq and XGBoost"
    fill(ROOT / "README.md", "shapley", f"Exact tree Shapley values are {span} as {rival}.")


if __name__ == "__main__":
    main()

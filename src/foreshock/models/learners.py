"""The estimator behind each kind of model, and the way from a fitted one to its core.

Crises are few and come in waves, so the defaults shrink hard: shallow boosters, large leaves.
"""

import math
import pkgutil
from typing import Any

import numpy as np

from foreshock.errors import StudyError
from foreshock.models.arrays import Array
from foreshock.models.cores import Core, Live, Network
from foreshock.models.estimator import Learner
from foreshock.models.tree_readers import read_trees
from foreshock.studies.model_spec import ModelSpec

_LINEAR = "foreshock.models.linear.SignedLinear"
_FOREST = {"n_estimators": 200, "min_samples_leaf": 10, "max_features": "sqrt"}
_BOOSTER = {
    "n_estimators": 150,
    "learning_rate": 0.03,
    "max_depth": 2,
    "subsample": 0.7,
    "colsample_bytree": 0.5,
    "reg_lambda": 10.0,
    "min_child_weight": 1.0,
    "max_bin": 63,
    "monotone_constraints": None,
    "importance_type": "gain",
}
_LIGHTGBM = {
    "min_child_samples": 30,
    "subsample_freq": 1,
    "extra_trees": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_NETWORK = {"hidden_layer_sizes": (8,), "alpha": 20.0, "solver": "lbfgs", "max_iter": 100}

# Classes go by import path, so that a study loads only the libraries that it uses.
_LEARNERS: dict[str, tuple[str, dict[str, Any]]] = {
    "signal": ("foreshock.models.signal.SignalApproach", {}),
    "logit": (_LINEAR, {}),
    "probit": (_LINEAR, {"probit": True, "C": 0.005}),
    "elastic-net": (_LINEAR, {"C": 0.05, "l1_ratio": 0.5}),
    "multinomial": (_LINEAR, {}),
    "factor-logit": ("foreshock.models.factors.FactorLogit", {}),
    "random-forest": ("sklearn.ensemble.RandomForestClassifier", _FOREST | {"max_samples": 0.5}),
    "extra-trees": ("sklearn.ensemble.ExtraTreesClassifier", _FOREST),
    "xgboost": ("xgboost.XGBClassifier", _BOOSTER | {"importance_type": "total_gain"}),
    "lightgbm": ("lightgbm.LGBMClassifier", _BOOSTER | _LIGHTGBM),
    "svm": ("foreshock.models.svm.RadialSvm", {}),
    "neural-net": ("sklearn.neural_network.MLPClassifier", _NETWORK),
}
_SIGN_PARAMETERS = ("signs", "monotonic_cst", "monotone_constraints")


def make_learner(spec: ModelSpec, signs: Array, seed: int) -> Any:
    """An unfitted, seeded, single-threaded estimator."""
    path, defaults = _LEARNERS.get(spec.kind, (spec.kind, {}))
    cls = pkgutil.resolve_name(path) if spec.kind in _LEARNERS else _classifier_class(path)
    try:
        learner = cls(**defaults | spec.params)
    except TypeError as error:
        raise StudyError(f"The params of {spec.kind} are wrong: {error}") from error
    # The boosters accept any keyword, and would ignore a misspelt one.
    known = cls(**defaults).get_params() if defaults else learner.get_params()
    if unknown := sorted(spec.params.keys() - known.keys()):
        raise StudyError(
            f"{spec.kind} has no parameter {unknown[0]!r}. It has: {', '.join(sorted(known))}."
        )
    settings: dict[str, Any] = {"random_state": spec.params.get("random_state", seed)}
    # scikit-learn defaults to one thread, and some of its classifiers warn if told so.
    if not path.startswith("sklearn.") or "n_jobs" in spec.params:
        settings["n_jobs"] = 1
    if spec.signed or spec.kind == "signal":
        settings |= dict.fromkeys(_SIGN_PARAMETERS, tuple(signs.tolist()))
    return learner.set_params(**{key: settings[key] for key in settings if key in known})


def is_weighted(spec: ModelSpec) -> bool:
    return spec.balance == "weights" or spec.half_life_years is not None


def plain_extra_trees(spec: ModelSpec, width: int) -> tuple[int, int, int] | None:
    """Trees, leaf size and trial cuts, where `grow_forest` can stand in for scikit-learn."""
    if spec.kind != "extra-trees" or spec.signed or spec.params.keys() - _FOREST.keys():
        return None
    if is_weighted(spec) or spec.imputation == "none":
        return None
    count, leaf, tries = (_FOREST | spec.params).values()
    settings: Any = count, leaf, math.isqrt(width) if tries == "sqrt" else tries
    whole = all(type(each) is int and 0 < each < 2**31 for each in settings)
    return settings if whole else None


def core_of(kind: str, learner: Any) -> Core:
    """What is kept of a fitted estimator."""
    if kind not in _LEARNERS:
        if not (hasattr(learner, "predict_proba") or hasattr(learner, "decision_function")):
            raise StudyError(f"{kind} gives no probabilities or scores. Choose one that does.")
        return Live(learner)
    if isinstance(learner, Learner):
        return learner.core_
    if kind == "neural-net":
        layers = [np.vstack(pair) for pair in zip(learner.coefs_, learner.intercepts_, strict=True)]
        sizes = np.array([*(len(layer) - 1 for layer in layers), 1])
        return Network(sizes, np.concatenate(layers, axis=None), learner.activation)
    trees = read_trees(learner)
    if kind in ("xgboost", "lightgbm") and not trees.log_odds:
        raise StudyError(f"{kind} must keep its logistic objective. Remove `objective`.")
    return trees


def _classifier_class(path: str) -> Any:
    from sklearn.base import ClassifierMixin  # slow to import

    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise StudyError(
            f"Cannot import {path}: {error}. Check the path, or install it."
        ) from error
    # Checked before the call, so that a study file cannot call just any function.
    if not (isinstance(found, type) and issubclass(found, ClassifierMixin)):
        raise StudyError(f"{path} is not a scikit-learn classifier. Name a class that is.")
    return found

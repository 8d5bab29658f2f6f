"""The scikit-learn face of Foreshock's own learners."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foreshock.models.arrays import Array
from foreshock.models.cores import Core


class CoreClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of calm (0) against pre-crisis (1) rows, whose fitted state is a `Core`."""

    reads_gaps: ClassVar[bool] = False

    @abstractmethod
    def _learn(self, X: Array, y: Array, weight: Array) -> Core: ...

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, outcome = self._validated(X, y=y)
        weight = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
        self.classes_ = np.array([0, 1])
        self.core_ = self._learn(rows, outcome.astype(int), weight)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        risk = self.core_.predict(self._validated(X, reset=False))
        return np.column_stack([1 - risk, risk])

    def predict(self, X: ArrayLike) -> Array:
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def _validated(self, X: ArrayLike, **options: Any) -> Any:
        finite = "allow-nan" if self.reads_gaps else True
        return validate_data(self, X, dtype=float, ensure_all_finite=finite, **options)

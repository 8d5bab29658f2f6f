"""What Foreshock's own learners share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from foreshock.models.arrays import Array
from foreshock.models.cores import Core


@dataclass
class Learner(ABC):
    """A classifier of calm (0) against pre-crisis (1) rows, whose fitted state is a `Core`.

    It is set up and fitted as scikit-learn's are, but spares a study that library's import.
    """

    @abstractmethod
    def _learn(self, X: Array, y: Array, weight: Array) -> Core: ...

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.core_ = self._learn(X, y, np.ones(len(y)) if sample_weight is None else sample_weight)
        return self

    def get_params(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(params)
        return self

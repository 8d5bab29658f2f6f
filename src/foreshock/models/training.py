"""What a model may learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foreshock.models.arrays import Array


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows at risk whose outcome is known."""

    X: Array  # rows by predictors; NaN is missing
    y: Array  # 1 before a crisis, else 0
    names: Sequence[str]
    signs: Sequence[int] | Array  # +1: high values are risky; -1: low ones; 0: theory is silent
    families: Sequence[str]
    origin: Array  # datetime64[D]: when each row's forecast is made
    settled: Array  # datetime64[D]: when its outcome is known
    unit: Array
    # Predictors of units in crisis or recovering: the multinomial logit's third state.
    post_crisis: Array = field(default_factory=lambda: np.empty((0, 0)))

    def rows(self, chosen: Array) -> "TrainingSet":
        """Some of the rows. Post-crisis rows carry no dates, so no subset may have them."""
        return replace(
            self,
            X=self.X[chosen],
            y=self.y[chosen],
            origin=self.origin[chosen],
            settled=self.settled[chosen],
            unit=self.unit[chosen],
            post_crisis=self.X[:0],
        )

"""What a model may learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foreshock.models.arrays import Array
from foreshock.models.preparation import Preparation, learn_preparation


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
    _prepared: dict[tuple[float, str, str], tuple[Preparation, Array]] = field(
        default_factory=dict, init=False, repr=False
    )

    def prepared(self, cap: float, scale: str, impute: str) -> tuple[Preparation, Array]:
        """With the rows that it gives. The latest is kept, for the next model may ask the same."""
        if (cap, scale, impute) not in self._prepared:
            self._prepared.clear()
            # Rows of one class teach nothing.
            X = self.X if len(np.unique(self.y)) == 2 else self.X[:0]
            learned = learn_preparation(X, cap=cap, scale=scale, impute=impute)
            self._prepared[cap, scale, impute] = learned, learned.apply(self.X)
        return self._prepared[cap, scale, impute]

    def columns(self, chosen: list[int], signs: list[int]) -> "TrainingSet":
        # The predictors lead a panel's columns, and a slice of them is no copy.
        part = slice(len(chosen)) if chosen == list(range(len(chosen))) else chosen
        return replace(
            self,
            X=self.X[:, part],
            names=[self.names[index] for index in chosen],
            signs=signs,
            families=[self.families[index] for index in chosen],
            post_crisis=self.post_crisis[:, part],
        )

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

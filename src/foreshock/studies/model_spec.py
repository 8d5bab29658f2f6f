"""The `[models.NAME]` table of a study file."""

import math
import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Scale = Literal["standard", "rank", "none"]
Imputation = Literal["median", "mean", "none"]

KINDS = (
    "signal",
    "logit",
    "probit",
    "elastic-net",
    "multinomial",
    "factor-logit",
    "random-forest",
    "extra-trees",
    "xgboost",
    "lightgbm",
    "svm",
    "neural-net",
)
MAX_GRID_POINTS = 500

_CANNOT_OBEY_SIGNS = {"factor-logit", "svm", "neural-net"}
_READS_GAPS = {"signal", "factor-logit", "xgboost", "lightgbm"}
# Extra trees are not here: they cut at random between the extremes, so one outlier wastes them.
_IGNORES_SCALE = {"signal", "random-forest", "xgboost", "lightgbm"}
_NEEDS_COMPLETE_ROWS = {"logit", "probit", "elastic-net", "multinomial", "svm", "neural-net"}


class Selection(BaseModel):
    """How predictors are thinned inside each training set."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["recursive", "importance"]
    keep: int = Field(default=20, ge=1, description="The most predictors that survive.")
    step: float = Field(default=0.3, gt=0, lt=1, description="Share dropped in each round.")
    threshold: float = Field(default=1.0, ge=0, description="Multiple of the mean importance.")


class ModelSpec(BaseModel):
    """A learner, and all that is done to its inputs."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: str
    params: dict[str, Any] = {}
    signed: bool = False
    predictors: list[str] | None = Field(default=None, min_length=1)
    cap: float | None = Field(default=None, ge=0, lt=0.5)
    scale: Scale | None = None
    impute: Imputation | None = None
    balance: Literal["none", "weights", "smote"] = "none"
    select: Selection | None = None
    grid: dict[str, list[Any]] = {}
    half_life_years: float | None = Field(default=None, gt=0)

    @property
    def scaling(self) -> Scale:
        """`scale`, or the default of the kind. SMOTE measures distances, so it needs a scale."""
        raw = self.kind in _IGNORES_SCALE and self.balance != "smote"
        return self.scale or ("none" if raw else "rank")

    @property
    def imputation(self) -> Imputation:
        """`impute`, or the default of the kind."""
        keep_gaps = self.kind in _READS_GAPS and self.balance != "smote"
        return self.impute or ("none" if keep_gaps else "median")

    @property
    def capping(self) -> float:
        """`cap`, or its default: only standard scores need protection from outliers."""
        if self.cap is not None:
            return self.cap
        return 0.01 if self.scaling == "standard" else 0.0

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS and not re.fullmatch(r"\w+(\.\w+)+", kind):
            raise ValueError(
                f"unknown kind {kind!r}; use one of {', '.join(KINDS)}, or the import path of a "
                "classifier, such as sklearn.naive_bayes.GaussianNB"
            )
        return kind

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.signed and (self.kind in _CANNOT_OBEY_SIGNS or self.kind not in KINDS):
            raise ValueError(f"{self.kind} cannot obey signs; remove `signed`")
        if self.impute == "none" and self.kind in _NEEDS_COMPLETE_ROWS:
            raise ValueError(f"{self.kind} cannot read gaps; set `impute` to median or mean")
        if self.impute == "none" and self.balance == "smote":
            raise ValueError("SMOTE cannot read gaps; set `impute` to median or mean")
        if both := sorted(self.params.keys() & self.grid.keys()):
            raise ValueError(f"{both[0]} is in both `params` and `grid`; keep one")
        points = math.prod(len(values) for values in self.grid.values())
        if not 1 <= points <= MAX_GRID_POINTS:
            raise ValueError(f"`grid` has {points} combinations; give it 1 to {MAX_GRID_POINTS}")
        return self

"""What a study file may say."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from foreshock.errors import did_you_mean
from foreshock.studies.model_spec import KINDS, ModelSpec
from foreshock.studies.vocabulary import BASE, HEADLINE
from foreshock.tables import MONTHS_IN, Frequency

Year = Annotated[int, Field(ge=1500, le=2200)]
Month = Annotated[int, Field(ge=1, le=12)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Events(Section):
    crisis: str
    chronology: str = "default"
    options: dict[str, bool | float | str] = {}
    outcome: Literal["onset", "state"] = "onset"
    """With `state`, every period of a crisis counts, and no row is set aside as in crisis."""
    crisis_years: int = Field(2, ge=1, le=20)
    """The exit rule: calendar years in crisis, the onset's included, where no end is listed."""
    recovery_years: int = Field(2, ge=0, le=20)
    crisis_months: int | None = Field(None, ge=1, le=240)
    """The exit rule in months, the onset's included. It replaces `crisis_years`."""
    recovery_months: int | None = Field(None, ge=0, le=240)
    """Replaces `recovery_years`."""


class Protocol(Section):
    horizon_years: int = Field(2, ge=0, le=5)
    """Zero is same-period detection, which is not a forecast."""
    horizon_months: int | None = Field(None, ge=0, le=120)
    """Replaces `horizon_years`."""
    origins: Literal["annual", "quarterly", "monthly"] | list[Month] = Field("annual", min_length=1)
    """The month ends that are trained on and scored. Models are refitted at one a year."""
    refit_at: Literal["first", "last"] = "last"
    train_from: Year = 1972
    first_origin: Year = 2000
    last_origin: Year | None = None
    outcomes_through: Year | None = None
    """Train on no window that ends after this year."""
    warm_up_years: int = Field(10, ge=0, le=100)
    """Origins before the first, forecast only to give the headline a record to start from."""
    designed_through: Year = 2011
    mid_year_months: list[Month] = [6]
    """Further origins, which are forecast and scored apart but never trained on."""
    forecast_between: bool = True
    """Whether the current forecast may be at any month end, or only at one of the above."""
    real_time: bool = False
    stale_after_months: dict[Frequency, Annotated[int, Field(ge=0, le=240)]] = {}
    least_data_share: float = Field(0.5, ge=0, le=1)
    drop_without_data: bool = False
    """For units that come and go, such as banks: no row at all below `least_data_share`."""
    most_calm_rows: int | None = Field(None, ge=1000)
    """A refit learns from every row before a crisis, and from a random draw of this many others."""
    explained: Literal["all", "yearly", "latest", "last"] = "all"
    """The origins whose inputs and contributions are stored; the latest always is.

    `last` is the latest two, and the last forecast of each unit that has gone.
    """
    metric: Literal["auc", "average_precision"] = "auc"
    """The one that the model's standing is judged by."""
    top_per_cent: list[Annotated[int, Field(ge=1, le=50)]] = []
    """Further metrics: the share of crises caught in each origin's riskiest so many per cent."""
    groups: list[Literal["year", "decade", "region", "income"]] = ["decade", "region", "income"]
    """The samples that are also scored apart."""
    draws: int = Field(1000, ge=100, le=20_000)
    seed: int = Field(0, ge=0, lt=2**31)

    @property
    def scored_months(self) -> list[int]:
        if isinstance(self.origins, str):
            return list(range(MONTHS_IN[self.origins], 13, MONTHS_IN[self.origins]))
        return sorted(set(self.origins))

    @property
    def refit_month(self) -> int:
        return self.scored_months[0 if self.refit_at == "first" else -1]

    @property
    def window_months(self) -> int:
        return 12 * self.horizon_years if self.horizon_months is None else self.horizon_months

    @property
    def period_months(self) -> int:
        """From one scored origin to the next."""
        return 12 // len(self.scored_months)

    @property
    def later_sample(self) -> str:
        return f"after {self.designed_through}"

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.train_from >= self.first_origin:
            raise ValueError("`train_from` must be before `first_origin`")
        if self.last_origin and self.last_origin < self.first_origin:
            raise ValueError("`last_origin` must not be before `first_origin`")
        return self


class Predictor(Section):
    sign: Literal[-1, 0, 1] = 0
    """Whether theory expects high values to raise the risk (1), lower it (-1), or is silent."""
    formula: str | None = None
    """By default, the catalogue's indicator of the same name."""
    name: str | None = None
    family: str | None = None


class Rival(Section):
    formula: str = ""
    sign: Literal[-1, 1] = 1
    name: str | None = None
    best_column: bool = False
    """In place of a formula: the predictor and sign with the best AUC in each training set."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.formula) == self.best_column:
            raise ValueError("a rival needs either a `formula` or `best_column = true`")
        return self


class Wide(Section):
    """Every series of some sources, each under every transform, as undirected predictors."""

    sources: list[str]
    transforms: dict[str, str] = {
        "level": "{}",
        "change": "change({}, 1)",
        "deviation": "deviation({}, 10)",
    }


class Headline(Section):
    members: dict[str, Annotated[float, Field(ge=0)]] | None = None
    """Starting weights. By default every model and rival has the same."""
    firmness: float = Field(50.0, gt=0)
    """How hard weights are held to their start; the past record moves them."""
    half_life_years: float = Field(10.0, gt=0)
    """Of the record that sets the level of probabilities."""


class Alerts(Section):
    miss_cost: float = Field(10.0, gt=0, le=10_000)
    """The cost of a missed crisis, in false alarms."""
    buffer: float = Field(0.2, ge=0, lt=1)


class Audit(Section):
    keep: list[str] = []
    """Predictors to use whatever the audit finds. Every output then says so."""
    shuffled_folds: bool = False
    """Also score the models on shuffled folds, to show what that shortcut is worth."""


def _sign_alone(value: Any) -> Any:
    return {"sign": value} if isinstance(value, int) else value


class Study(Section):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,99}$")
    title: str
    variant_of: str | None = None
    """The study whose count of scored variants this one adds to."""
    units: Literal["economies", "covered"] | list[str] = "economies"
    events: Events
    protocol: Protocol = Protocol()
    predictors: dict[str, Annotated[Predictor, BeforeValidator(_sign_alone)]] = {}
    wide: Wide | None = None
    rivals: dict[str, Rival] = Field(min_length=1)
    models: dict[str, ModelSpec] = Field(min_length=1)
    headline: Headline = Headline()
    alerts: Alerts = Alerts()
    audit: Audit = Audit()
    caveats: list[str] = []
    """Said wherever one of the study's figures is."""
    published: dict[str, dict[str, dict[str, float]]] = {}
    """The figures that a replication aims at, by section, item and metric."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if not self.predictors and not self.wide:
            raise ValueError("a study needs a [predictors] or a [wide] table")
        if BASE in self.predictors:
            raise ValueError(f"a predictor may not be called `{BASE}`")
        for name, rival in self.rivals.items():
            taken = not rival.formula.isidentifier() and name in (BASE, *self.predictors)
            if taken or name in self.models:
                raise ValueError(f"the rival `{name}` needs a name of its own")
        candidates = [*self.models, *self.rivals]
        if HEADLINE in candidates:
            raise ValueError(f"`{HEADLINE}` is the name of the combined model")
        for name in self.headline.members or ():
            if name not in candidates:
                hint = did_you_mean(name, candidates)
                raise ValueError(f"headline.members names `{name}`, no model or rival.{hint}")
        if self.headline.members is not None and not any(self.headline.members.values()):
            raise ValueError("headline.members needs a weight above zero")
        for name in self.audit.keep:
            if name not in self.predictors and not self.wide:
                hint = did_you_mean(name, self.predictors)
                raise ValueError(f"audit.keep names `{name}`, no predictor.{hint}")
        return self

    def column_of(self, rival: str) -> str:
        """A rival that is a named indicator shares that indicator's column of the panel."""
        formula = self.rivals[rival].formula
        return formula if formula.isidentifier() else rival

    @property
    def has_imported_model(self) -> bool:
        """Whether a classifier is named by import path, so that nothing is known of its code."""
        return any(spec.kind not in KINDS for spec in self.models.values())

    @property
    def original(self) -> str:
        """The study under which this one's variants are counted."""
        return self.variant_of or self.name

    @property
    def fingerprint(self) -> str:
        """The same for two studies that would be scored alike on the same data."""
        unscored = dict.fromkeys(("name", "title", "variant_of", "alerts", "caveats"), True)
        design = self.model_dump_json(exclude={**unscored, "audit": {"shuffled_folds"}})
        return hashlib.sha256(design.encode()).hexdigest()[:16]

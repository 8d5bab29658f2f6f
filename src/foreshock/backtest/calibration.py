"""Weights and levels, learned only from earlier forecasts whose outcomes had been published."""

from dataclasses import dataclass

import numpy as np

from foreshock.models.arrays import Array, logistic
from foreshock.models.headline import Combination, Estimate, log_odds
from foreshock.studies.schema import Headline

STARTING_SLOPE = 0.8
"""Fitted models are overconfident out of sample, so weights start at a sum below one."""
LEVEL_PENALTY = 2.0
RELAPSE_PENALTY = 4.0
FADES = np.arange(1, 6.5, 0.5)
"""A faster fade would be a cliff: at the last, 40% of the addition goes in the first month."""
MOST_STEPS, TOLERANCE = 100, 1e-6


@dataclass(frozen=True)
class Record:
    """Out-of-sample forecasts with their outcomes."""

    evidence: dict[str, Array]
    outcome: Array
    age: Array
    """Whole years before the refit."""
    unit: Array
    weight: Array | float = 1.0
    """How many rows each stands for."""
    recovery: Array | float = 0.0


def combine(
    start: dict[str, float], at_risk: Record, recovering: Record, base_rate: float, rules: Headline
) -> Combination:
    """A logit of the outcome on members' evidence, held towards the starting weights.

    Weights use the whole record. The level is then refitted with recent years counting more,
    because crises are more common in some decades than in others.
    """
    members = list(start)
    prior = np.array(list(start.values())) * STARTING_SLOPE / sum(start.values())
    evidence = _columns(at_risk, members)
    level = float(log_odds(np.array(base_rate)))
    fitted, covariance = penalised_logit(
        at_risk,
        design=np.column_stack([np.ones(len(evidence)), evidence]),
        prior=np.r_[level, prior],
        penalty=np.r_[LEVEL_PENALTY, np.full(len(prior), rules.ridge_penalty)],
    )
    weights = fitted[1:]
    recent = 0.5 ** (at_risk.age / rules.half_life_years)
    refitted = _shift(at_risk, evidence @ weights, fitted[0], LEVEL_PENALTY, recent)
    relapsing = _columns(recovering, members) @ weights + refitted.value
    relapse = _shift(recovering, relapsing, 0.0, RELAPSE_PENALTY, 1.0)
    return Combination(
        members=members,
        weights=weights.tolist(),
        covariance=covariance[1:, 1:].tolist(),
        typical=_typical(at_risk, evidence, logistic(evidence @ weights + refitted.value)).tolist(),
        level=refitted,
        relapse=relapse,
        fade=_fade(at_risk, evidence @ weights + refitted.value, relapse.value),
    )


def _fade(at_risk: Record, calm_odds: Array, relapse: float) -> float:
    """The likeliest of `FADES` on units just out of recovery; a straight line if there are none.

    The addition counts renewed distress as a relapse, and for these only a new onset counts.
    """
    recovery = np.broadcast_to(at_risk.recovery, calm_odds.shape)
    own = recovery > 0
    odds = calm_odds[own] + relapse * recovery[own] ** FADES[:, None]
    weight = np.broadcast_to(at_risk.weight, own.shape)[own]
    misfit = (np.logaddexp(0, odds) - at_risk.outcome[own] * odds) @ weight
    return float(FADES[np.argmin(misfit + 0.5 * np.log(FADES) ** 2)])


def _columns(record: Record, members: list[str]) -> Array:
    return np.column_stack([record.evidence[name] for name in members])


def _typical(record: Record, evidence: Array, probability: Array) -> Array:
    information = record.weight * probability * (1 - probability)
    return information @ evidence / max(information.sum(), 1e-12)


def _shift(
    record: Record, offset: Array, prior: float, penalty: float, weight: Array | float
) -> Estimate:
    ones = np.ones((len(offset), 1))
    value, variance = penalised_logit(
        record, ones, np.array([prior]), np.array([penalty]), offset, weight
    )
    return Estimate(float(value[0]), float(variance[0, 0]))


def penalised_logit(
    record: Record,
    design: Array,
    prior: Array,
    penalty: Array,
    offset: Array | float = 0.0,
    weight: Array | float = 1.0,
) -> tuple[Array, Array]:
    """Coefficients, all but the first kept non-negative, and their sandwich covariance.

    Errors are clustered by year and by unit: crises come in waves, and windows overlap.
    """
    weight, by_column = weight * record.weight, np.ascontiguousarray(design.T)
    weighted_outcome, ridge = weight * record.outcome, np.diag(penalty)

    def tried(beta: Array) -> tuple[float, Array]:
        """The loss, and each row's probability."""
        odds = offset + beta.dot(by_column)
        # As `np.logaddexp`, which takes five times as long.
        softplus = np.maximum(odds, 0) + np.log(1 + np.exp(-np.abs(odds)))
        misfit = (weight * softplus).sum() - weighted_outcome @ odds
        return misfit + 0.5 * penalty @ (beta - prior) ** 2, np.exp(odds - softplus)

    # Newton's method, on the coefficients that are not held at their bound.
    lowest = np.array([-np.inf] + [0.0] * (len(prior) - 1))
    beta, (current, p) = prior, tried(prior)
    for _ in range(MOST_STEPS):
        expected = weight * p
        residual = expected - weighted_outcome
        slope = by_column @ residual + penalty * (beta - prior)
        curvature = (by_column * (expected * (1 - p))) @ by_column.T + ridge
        free, step = (beta > lowest) | (slope < 0), np.zeros(len(beta))
        step[free] = np.linalg.solve(curvature[free][:, free], slope[free])
        while np.abs(step).max() > TOLERANCE:
            if (trial := tried(moved := np.maximum(beta - step, lowest)))[0] < current:
                break
            step /= 2
        else:
            break
        beta, (current, p) = moved, trial
    bread = np.linalg.inv(curvature)
    scores, meat = by_column * residual, ridge
    for cluster in (record.age, record.unit):
        sums = np.array([np.bincount(cluster, score) for score in scores])
        meat = meat + sums @ sums.T
    return beta, bread @ meat @ bread

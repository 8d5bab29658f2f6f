"""Logit, probit, elastic net and multinomial logit, with coefficients that can obey signs."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_ndtr

from foreshock.models.arrays import Array, slices
from foreshock.models.learner import Learner, check_signs
from foreshock.models.scorers import Linear

POST_CRISIS = 2


@dataclass(eq=False)
class SignedLinear(Learner):
    """A penalised binary regression. scikit-learn has neither a probit nor bounds.

    `SignedLogit` describes the parameters. Rows labelled `POST_CRISIS` make the logit multinomial;
    the probability is still that of pre-crisis against calm.
    """

    C: float = 0.02
    l1_ratio: float = 0.0
    probit: bool = False
    signs: Array | None = None
    prior: float = 0.0

    def _learn(self, X: Array, y: Array, weight: Array) -> Linear:
        if not (self.C > 0 and 0 <= self.l1_ratio <= 1):
            raise ValueError("C must be above 0, and l1_ratio between 0 and 1")
        check_signs(self.signs, X)
        # The search runs on standard scores, where it converges; the penalty is rescaled to match.
        Z, mean, spread = _standard_scores(X)
        penalty = 1 / (self.C * weight.sum())
        intercept, slopes = self._minimise(
            Z,
            y,
            weight / weight.sum(),
            lasso=penalty * self.l1_ratio / spread,
            ridge=penalty * (1 - self.l1_ratio) / spread**2,
            target=self._target(Z),
        )
        coefficients = slopes / spread
        self.coef_, self.intercept_ = (
            coefficients[None],
            np.array([intercept - mean @ coefficients]),
        )
        self.feature_importances_ = np.abs(slopes)
        return Linear(intercept, coefficients, mean, self.probit)

    def _target(self, Z: Array) -> Array:
        if not self.prior:
            return np.zeros(Z.shape[1])
        if self.signs is None:
            raise ValueError("`prior` needs signs; in a study, set `signed = true`")
        signs = np.asarray(self.signs, dtype=float)
        return self.prior * signs / ((Z @ signs).std() or 1.0)

    def _minimise(
        self, Z: Array, y: Array, weight: Array, lasso: Array, ridge: Array, target: Array
    ) -> tuple[float, Array]:
        """Under a lasso each slope is a rise less a fall, both non-negative, which makes the
        penalty smooth. Either way a sign is only a bound."""
        states, width = max(y.max(), 1), Z.shape[1]
        member = (y == np.arange(1, states + 1)[:, None]).astype(float)
        loss_of = _probit_loss if self.probit else _logit_loss
        ways = np.array([1.0, -1.0] if self.l1_ratio else [1.0])
        scores_of, gradient_of = _RunningProduct(Z.T), _RunningProduct(Z)

        def parts(point: Array) -> tuple[Array, Array]:
            by_state = point.reshape(states, -1)
            return by_state[:, :1], by_state[:, 1:].reshape(states, len(ways), width)

        def objective(point: Array) -> tuple[float, Array]:
            intercept, moves = parts(point)
            slopes = ways @ moves
            loss, pull = loss_of(intercept + scores_of(slopes), member)
            pull *= weight
            away = slopes - target
            gradient = gradient_of(pull) + ridge * away
            total = loss @ weight + (lasso * moves.sum(axis=1) + ridge * away**2 / 2).sum()
            steps = [pull.sum(axis=1, keepdims=True), *(lasso + way * gradient for way in ways)]
            return total, np.hstack(steps).ravel()

        upper = np.full((states, 1 + len(ways) * width), np.inf)
        lower = -upper
        signs = np.zeros(width) if self.signs is None else np.asarray(self.signs)
        if self.l1_ratio:
            lower[:, 1:] = 0.0
            upper[0, 1:][np.concatenate([signs < 0, signs > 0])] = 0.0
        else:
            lower[0, 1:][signs > 0] = upper[0, 1:][signs < 0] = 0.0
        found = minimize(
            objective,
            np.zeros(lower.size),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lower.ravel(), upper.ravel()) if signs.any() or self.l1_ratio else None,
            # A wide search gains digits slowly. It still stops well after scikit-learn's would.
            options={"maxiter": 1000, "maxcor": 50, "ftol": 1e-13, "gtol": min(4e-9 * width, 1e-5)},
        )
        intercept, moves = parts(found.x)
        return float(intercept[0, 0]), ways @ moves[0]


def _standard_scores(X: Array) -> tuple[Array, Array, Array]:
    """In single precision, as a wide search spends its time reading them; then mean and spread."""
    Z, (mean, spread) = np.empty(X.shape, np.float32, "F"), np.empty((2, X.shape[1]))
    for some in slices(X.shape[1], len(X)):
        mean[some] = X[:, some].mean(axis=0)
        centred = X[:, some] - mean[some]
        found = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
        spread[some] = np.where(found > 0, found, 1.0)
        np.divide(centred, spread[some], out=Z[:, some], casting="same_kind")
    return Z, mean, spread


class _RunningProduct:
    """`vectors @ matrix`, kept up by the change in `vectors` since the last call.

    Single-precision rounding then shrinks with the search's steps, and does not stall it.
    """

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix
        self._vectors, self._product = (np.zeros(size) for size in matrix.shape)

    def __call__(self, vectors: Array) -> Array:
        change = (vectors - self._vectors).astype(self._matrix.dtype)
        self._vectors, self._product = vectors, self._product + change @ self._matrix
        return self._product


def _logit_loss(score: Array, member: Array) -> tuple[Array, Array]:
    """Each row's loss, and its derivative by each state's score. Calm has the score zero."""
    top = reduce(np.maximum, score, 0.0)
    odds = np.exp(score - top)
    total = sum(odds, np.exp(-top))
    return reduce(np.subtract, score * member, top + np.log(total)), odds / total - member


def _probit_loss(score: Array, member: Array) -> tuple[Array, Array]:
    side = np.where(member, 1.0, -1.0)
    log_likelihood = log_ndtr(side * score)
    hazard = np.exp(-(score**2) / 2 - log_likelihood) / np.sqrt(2 * np.pi)
    return -log_likelihood[0], -side * hazard

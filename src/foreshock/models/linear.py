"""Logit, probit, elastic net and multinomial logit, with coefficients that can obey signs."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_ndtr

from foreshock.models.arrays import Array
from foreshock.models.cores import Linear
from foreshock.models.estimator import CoreClassifier

POST_CRISIS = 2


class SignedLinear(CoreClassifier):
    """A penalised binary regression. scikit-learn has neither a probit nor bounds.

    `C` and `l1_ratio` mean what they do in `LogisticRegression`. `signs` holds +1, -1 or 0 (free)
    for each column. Rows labelled `POST_CRISIS` make the logit multinomial; the probability is
    still that of pre-crisis against calm.

    With `prior`, the ridge pulls the slopes towards an equally weighted index of the signed
    columns, worth that many log-odds for each of its standard deviations, instead of towards zero.
    """

    def __init__(
        self,
        C: float = 0.02,
        l1_ratio: float = 0.0,
        probit: bool = False,
        signs: Array | None = None,
        prior: float = 0.0,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.probit = probit
        self.signs = signs
        self.prior = prior

    def _learn(self, X: Array, y: Array, weight: Array) -> Linear:
        if not (self.C > 0 and 0 <= self.l1_ratio <= 1):
            raise ValueError("C must be above 0, and l1_ratio between 0 and 1")
        mean, spread = X.mean(axis=0), X.std(axis=0)
        spread[spread == 0] = 1.0
        # The search runs on standard scores, where it converges; the penalty is rescaled to match.
        penalty = 1 / (self.C * weight.sum())
        Z = (X - mean) / spread
        intercept, slopes = self._minimise(
            Z,
            y,
            weight / weight.sum(),
            lasso=penalty * self.l1_ratio / spread,
            ridge=penalty * (1 - self.l1_ratio) / spread**2,
            target=self._target(Z),
        )
        self.coef_ = slopes / spread
        self.feature_importances_ = np.abs(slopes)
        return Linear(intercept, self.coef_, mean, self.probit)

    def _target(self, Z: Array) -> Array:
        if not self.prior:
            return np.zeros(Z.shape[1])
        if self.signs is None:
            raise ValueError("`prior` needs `signed = true`")
        signs = np.asarray(self.signs, dtype=float)
        return self.prior * signs / ((Z @ signs).std() or 1.0)

    def _minimise(
        self, Z: Array, y: Array, weight: Array, lasso: Array, ridge: Array, target: Array
    ) -> tuple[float, Array]:
        """Each slope is a rise less a fall, both non-negative: then the lasso is smooth, and a
        sign is only a bound."""
        states, width = max(y.max(), 1), Z.shape[1]
        member = y == np.arange(1, states + 1)[:, None]
        loss_of = _probit_loss if self.probit else _logit_loss

        def parts(point: Array) -> list[Array]:
            return np.split(point.reshape(states, -1), [1, 1 + width], axis=1)

        def objective(point: Array) -> tuple[float, Array]:
            intercept, rise, fall = parts(point)
            slopes = rise - fall
            loss, pull = loss_of(intercept + slopes @ Z.T, member)
            pull *= weight
            away = slopes - target
            gradient = pull @ Z + ridge * away
            total = loss @ weight + (lasso * (rise + fall) + ridge * away**2 / 2).sum()
            steps = [pull.sum(axis=1, keepdims=True), lasso + gradient, lasso - gradient]
            return total, np.hstack(steps).ravel()

        lower = np.zeros((states, 1 + 2 * width))
        upper = np.full_like(lower, np.inf)
        lower[:, 0] = -np.inf
        if self.signs is not None:
            signs = np.asarray(self.signs)
            upper[0, 1:][np.concatenate([signs < 0, signs > 0])] = 0.0
        found = minimize(
            objective,
            np.zeros(lower.size),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lower.ravel(), upper.ravel()),
            options={"maxiter": 1000, "ftol": 1e-13, "gtol": 1e-8},
        )
        intercept, rise, fall = parts(found.x)
        return float(intercept[0, 0]), (rise - fall)[0]


def _logit_loss(score: Array, member: Array) -> tuple[Array, Array]:
    """Each row's loss, and its derivative by each state's score. Calm has the score zero."""
    top = np.maximum(score.max(axis=0), 0.0)
    odds = np.exp(score - top)
    total = np.exp(-top) + odds.sum(axis=0)
    return top + np.log(total) - (score * member).sum(axis=0), odds / total - member


def _probit_loss(score: Array, member: Array) -> tuple[Array, Array]:
    side = np.where(member, 1.0, -1.0)
    log_likelihood = log_ndtr(side * score)
    hazard = np.exp(-(score**2) / 2 - log_likelihood) / np.sqrt(2 * np.pi)
    return -log_likelihood[0], -side * hazard

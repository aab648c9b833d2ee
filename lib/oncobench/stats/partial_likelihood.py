"""Cox's partial likelihood, with Breslow's rule for ties."""

import numpy as np


class PartialLikelihood:
    """The log partial likelihood of the records ``y``, as a function of log relative hazards."""

    def __init__(self, y: np.ndarray) -> None:
        # In order of decreasing time, each risk set is a prefix.
        self.order = np.argsort(-y["time"], kind="stable")
        self.event = y["event"][self.order]
        negated_times = -y["time"][self.order]
        self.last_tied = np.searchsorted(negated_times, negated_times, side="right") - 1
        self.first_tied = np.searchsorted(negated_times, negated_times, side="left")

    def __call__(self, risk: np.ndarray) -> float:
        risk = risk[self.order] - risk.max()
        at_risk = np.exp(risk).cumsum()[self.last_tied] + 1e-300
        return float((risk - np.log(at_risk))[self.event].sum())

    def compute_derivatives(self, X: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient in the coefficients of ``X``, and the information matrix."""
        X = X[self.order]
        hazard = np.exp(risk[self.order] - risk.max())
        at_risk = hazard.cumsum()[self.last_tied] + 1e-300
        expected = hazard * (self.event / at_risk)[::-1].cumsum()[::-1][self.first_tied]
        risk_set_sums = (X * hazard[:, None]).cumsum(axis=0)[self.last_tied[self.event]]
        means = risk_set_sums / at_risk[self.event, None]
        return (self.event - expected) @ X, (X.T * expected) @ X - means.T @ means

    def compute_score_residuals(self, X: np.ndarray, risk: np.ndarray) -> np.ndarray:
        """Return each row's contribution to the gradient (Lin and Wei, 1989), shaped like ``X``."""
        X = X[self.order]
        hazard = np.exp(risk[self.order] - risk.max())[:, None]
        at_risk = hazard.cumsum(axis=0)[self.last_tied] + 1e-300
        means = (X * hazard).cumsum(axis=0)[self.last_tied] / at_risk
        increments = self.event[:, None] / at_risk
        baseline = increments[::-1].cumsum(axis=0)[::-1][self.first_tied]
        weighted_means = (increments * means)[::-1].cumsum(axis=0)[::-1][self.first_tied]
        residuals = self.event[:, None] * (X - means) - hazard * (X * baseline - weighted_means)
        return residuals[np.argsort(self.order)]

"""Non-linear proportional hazards models: boosted trees, and a network."""

import numpy as np

from oncobench.models.survival.cox import HazardModel
from oncobench.stats.partial_likelihood import PartialLikelihood
from oncobench.stats.survival import compute_martingale_residuals, to_signed_times

_PATIENCE = 15


class BoostedCox(HazardModel):
    """XGBoost's Cox objective, with shallow trees and a low learning rate for small cohorts.

    Attributes
    ----------
    booster_
        The bytes of XGBoost's own format, which its later releases still read.
    """

    deferred_imports = ("xgboost",)

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int = 2,
        learning_rate: float = 0.04,
        min_child_weight: float = 3,
        subsample: float = 0.7,
        colsample_bytree: float = 0.5,
        max_bin: int = 32,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_child_weight = min_child_weight
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.max_bin = max_bin
        self.random_state = random_state

    def _fit_risk(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, is_clinical: np.ndarray
    ) -> None:
        import xgboost

        settings = self.get_params() | {"objective": "survival:cox", "nthread": 1}
        rounds = settings.pop("n_estimators")
        data = xgboost.DMatrix(X, to_signed_times(y), nthread=1)
        trees = xgboost.train(settings, data, rounds)
        self.booster_ = np.frombuffer(trees.save_raw("ubj"), np.uint8)

    def _predict_risk(self, X: np.ndarray) -> np.ndarray:
        import xgboost

        trees = xgboost.Booster(model_file=bytearray(self.booster_))
        return trees.inplace_predict(X, predict_type="margin")


class CoxNetwork(HazardModel):
    """A ReLU network trained on Cox's likelihood, which stops early on a fifth of the patients.

    References
    ----------
    Katzman et al. (2018). DeepSurv: personalized treatment recommender system using a Cox
    proportional hazards deep neural network.
    """

    deferred_imports = ("oncobench.models.deep.feedforward", "oncobench.models.deep.optimizers")

    def __init__(self, hidden: int = 32, epochs: int = 200, random_state: int | None = 0) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.random_state = random_state

    def get_device_type(self) -> str:
        """Return ``"cpu"``: this network never uses a GPU."""
        return "cpu"

    def _fit_risk(
        self, X: np.ndarray, y: np.ndarray, folds: np.ndarray, is_clinical: np.ndarray
    ) -> None:
        import torch

        from oncobench.models.deep.feedforward import build_dense_network
        from oncobench.models.deep.fitting import use_torch_seed
        from oncobench.models.deep.optimizers import flatten_parameters, make_adam_update

        train = folds > 0
        inputs, mask = torch.tensor(X, dtype=torch.float32), torch.tensor(train)
        X_train, X_validation = inputs[mask], inputs[~mask]
        validation_likelihood = PartialLikelihood(y[~train])
        with use_torch_seed(self.random_state or 0, torch.device("cpu")):
            network = build_dense_network([self.hidden], [0.3], X.shape[1], 2)
            weights, gradient = flatten_parameters(network)
            network[-1].get_parameter("weight").data.zero_()  # Start from equal risks.
            update = make_adam_update(weights, gradient)
            best_likelihood, best_epoch, best_weights = -np.inf, 0, weights.clone()
            for epoch in range(self.epochs):
                gradient.zero_()
                risk = network.train()(X_train)[:, 0]
                residuals = compute_martingale_residuals(y[train], risk.detach().double().numpy())
                risk.backward(torch.tensor(-residuals / len(residuals), dtype=torch.float32))
                update(min(0.02, 0.1 / X.shape[1] ** 0.5))
                validation_risk = network.eval()(X_validation)[:, 0].detach().double().numpy()
                likelihood = validation_likelihood(validation_risk)
                if likelihood > best_likelihood:
                    best_likelihood, best_epoch, best_weights = likelihood, epoch, weights.clone()
                elif epoch - best_epoch > _PATIENCE:
                    break
        weights.copy_(best_weights)
        self.weights_ = [part.detach().numpy().copy() for part in network.parameters()]

    def _predict_risk(self, X: np.ndarray) -> np.ndarray:
        hidden_weight, hidden_bias, output_weight, _ = self.weights_
        return np.maximum(X @ hidden_weight.T + hidden_bias, 0) @ output_weight[0]

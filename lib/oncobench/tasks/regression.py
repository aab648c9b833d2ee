"""An outcome that is a number."""

import pandas as pd

from oncobench.stats.regression_predictions import RegressionPredictions
from oncobench.tasks import Task

_TERTILES = {0: "low third", 1: "middle third", 2: "top third"}


class Regression(Task):
    """Labels and targets are the numbers themselves."""

    name = "continuous"
    predictions_class = RegressionPredictions
    model_group = "continuous"
    default_models = ("auto", "lr", "svm", "rf", "xgb", "knn")
    baselines = ("mean", "shuffled")
    estimator_type = "regressor"
    report_sections = ("metrics", "predicted_against_observed")

    @staticmethod
    def get_strata(y: pd.Series) -> pd.Series:
        return (y.rank(pct=True) * 2.999).astype(int).map(_TERTILES)

"""Compare ``auto`` with reference models on survival and tumour purity, in the open cancers.

Every model gets the same five folds. scikit-survival's models see the clinical variables and each
matrix's 300 most variable features. By default ``auto``'s development cohorts are excluded.

    python benchmarks/outcomes.py survival|purity|speed [--all]
"""

import argparse
import time
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import yaml
from sklearn.base import BaseEstimator
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import StratifiedKFold
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from threadpoolctl import threadpool_limits

from oncobench import Estimate, Grid, KFold, Model, evaluate
from oncobench.data.outcomes import load_tcga_cohorts
from oncobench.models.auto.numeric import AutoCox
from oncobench.models.survival.cox import compute_held_out_likelihood
from oncobench.own.ablations import select_blocks
from oncobench.stats.cross_validation import Criterion
from oncobench.stats.survival import make_survival_target

SETTINGS_PATH = Path(__file__).with_name("cohorts.yaml")


def fit_tuned_coxnet(X: np.ndarray, y: np.ndarray, penalty_factors: np.ndarray) -> np.ndarray:
    """Return the coefficients at the best of 20 penalties, by five inner folds."""
    options = {"penalty_factor": penalty_factors, "l1_ratio": 0.5}
    uniform_penalty_model = CoxnetSurvivalAnalysis(n_alphas=2, alpha_min_ratio=0.9, l1_ratio=0.5)
    max_alpha = uniform_penalty_model.fit(X[:, penalty_factors == 1], y).alphas_[0]
    alphas = max_alpha * np.geomspace(1.5, 0.1, 20)

    def fit_path(rows: np.ndarray) -> np.ndarray:
        coefs = CoxnetSurvivalAnalysis(alphas=alphas, **options).fit(X[rows], y[rows]).coef_
        return coefs[:, np.minimum(range(len(alphas)), coefs.shape[1] - 1)].T

    likelihoods = np.zeros(len(alphas))
    for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"]):
        likelihoods += [compute_held_out_likelihood(y, train, X @ coef) for coef in fit_path(train)]
    return fit_path(np.arange(len(y)))[likelihoods.argmax()]


class ReferenceModel(BaseEstimator):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def fit(self, X: np.ndarray, y: np.ndarray, blocks: dict[str, int]) -> ReferenceModel:
        edges = np.cumsum([0, *blocks.values()])
        deviations = X.std(axis=0)
        ranked = [a + np.argsort(-deviations[a:b]) for a, b in pairwise(edges)]
        features_per_block = 2000 if self.kind == "enet" else 300
        selected = np.concatenate([indices[:features_per_block] for indices in ranked])
        self.selected_ = selected[deviations[selected] > 0]
        self.centre_ = X[:, self.selected_].mean(axis=0)
        self.scale_ = deviations[self.selected_]
        Z = self._standardise_columns(X)
        is_clinical = self.selected_ < blocks.get("clinical", 0)
        if self.kind == "enet":
            search = ElasticNetCV(l1_ratio=[0.1, 0.5], alphas=15, eps=0.01, tol=0.001, cv=5)
            self.model_ = search.fit(Z.astype(np.float32), y)
        elif self.kind == "forest":
            forest = RandomSurvivalForest(min_samples_leaf=10, low_memory=True, random_state=0)
            self.model_ = forest.fit(Z, y)
        else:
            penalty_factors = np.where(is_clinical & (self.kind == "favoured"), 0.01, 1)
            self.coef_ = fit_tuned_coxnet(Z, y, penalty_factors)
        return self

    def _standardise_columns(self, X: np.ndarray) -> np.ndarray:
        return ((X[:, self.selected_] - self.centre_) / self.scale_).astype(float)

    def predict(self, X: np.ndarray) -> np.ndarray:
        Z = self._standardise_columns(X)
        return Z @ self.coef_ if hasattr(self, "coef_") else self.model_.predict(Z)


def compare_accuracy(
    outcome: Literal["survival", "purity"], include_development_cohorts: bool
) -> None:
    settings = yaml.safe_load(SETTINGS_PATH.read_text())
    is_survival = outcome == "survival"
    cohorts = load_tcga_cohorts(settings["cohorts"], outcome)
    if not include_development_cohorts:
        cohorts = [cohort for cohort in cohorts if cohort.name not in settings["developed_on"]]
    task = cohorts[0].task.name
    folds = KFold(5).split(cohorts)
    kinds = ["forest", "coxnet", "favoured"] if is_survival else ["enet"]
    references = [Model(kind, ReferenceModel(kind), task=task) for kind in kinds]
    results = evaluate(cohorts, Grid(["auto", *references], task=task, baselines=False), folds)
    if is_survival:
        clinical = [select_blocks(cohort, ["clinical"]) for cohort in cohorts]
        results += evaluate(clinical, Grid(["clinical"], task=task, baselines=False), folds)
    print(results.statuses().to_string())
    predictions = pd.Series(
        {(r.cohort.name, r.model.name): r.test for r in results if not r.failure}
    )
    predictions = predictions.unstack()
    criterion = Criterion("c_index" if is_survival else "r2")
    scores = predictions.map(criterion.get_signed_score, na_action="ignore").astype(float)
    print(pd.concat([scores, scores.mean().to_frame("mean").T]).round(3).to_string())
    for reference in predictions.columns.drop("auto"):
        differences = [
            criterion.compute_paired_difference(*pair)[0]
            for pair in predictions[["auto", reference]].dropna().to_numpy()
        ]
        better_count = sum(difference.low > 0 for difference in differences)
        worse_count = sum(difference.high < 0 for difference in differences)
        print(
            f"auto leads {reference} by {Estimate.from_cancers(differences):+.3f} "
            f"in {len(differences)} cancers; "
            f"clearly better in {better_count}, worse in {worse_count}"
        )


def measure_fit_times() -> None:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 20_000), np.float32)
    times = rng.exponential(np.exp(X[:, :10].sum(axis=1) / 3))
    y = make_survival_target(rng.choice([False, True], 500), times)
    fits = {
        "auto": lambda: AutoCox().fit(X, y),
        "tuned Coxnet": lambda: fit_tuned_coxnet(X.astype(float), y, np.ones(X.shape[1])),
    }
    for name, fit in fits.items():
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            start = time.process_time()
            fit()
        print(f"{name}: {time.process_time() - start:.2f} s on one core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["survival", "purity", "speed"])
    parser.add_argument("--all", action="store_true", help="include auto's development cohorts")
    options = parser.parse_args()
    if options.study == "speed":
        measure_fit_times()
    else:
        compare_accuracy(options.study, options.all)

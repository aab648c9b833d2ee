from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from oncobench import Estimate, Grid, KFold, Model, evaluate
from oncobench.errors import UserError
from oncobench.evaluation.before_split import SYNTHETIC
from oncobench.fast.pca import PrincipalComponents
from oncobench.models.resamplers import RESAMPLERS, Resampler
from oncobench.papers.yang.inflation import compute_inflation
from oncobench.stats.comparisons import estimate_paired_lead

STEPS = [StandardScaler(), PrincipalComponents()]
NEAREST_NEIGHBOUR = Model("nearest", KNeighborsClassifier(1))
UNGROUPED = KFold(grouped=False)


@pytest.fixture
def imbalanced(simulate):
    return lambda **options: simulate(classes=6, **options).one_against_rest("class0")


def evaluate_both_protocols(cohort, grid):
    published = evaluate(cohort, grid, UNGROUPED, prepare="before_split")
    return published, evaluate(cohort, grid, KFold())


def test_before_split_protocol_alone_beats_chance_on_noise(imbalanced):
    noise = imbalanced(n=360, p=20, signal=0)
    published, leak_free = evaluate_both_protocols(
        noise, Grid([NEAREST_NEIGHBOUR], ["smote"], STEPS, baselines=False)
    )
    leak_free_score = leak_free.one().estimate()
    assert leak_free_score.low < 0.5 < leak_free_score.high
    assert published.one().estimate().low > 0.65
    # The leak is not only in the synthetic test rows: real samples gain too.
    assert (
        compute_inflation(published.one(), leak_free.one(), "balanced_accuracy")["same samples"].low
        > 0
    )


def test_both_protocols_match_imblearn_pipeline(imbalanced):
    cohort = imbalanced(n=120, p=30)
    cohort = replace(cohort, X=cohort.X.astype(float))
    X, y = cohort.X.to_numpy(), (cohort.y == "class0").to_numpy(int)
    (published,), (leak_free,) = evaluate_both_protocols(
        cohort, Grid(["gnb"], ["smote"], STEPS, baselines=False)
    )
    pca = PCA(0.95, svd_solver="full")
    smote = SMOTE(sampling_strategy=lambda y: {1: 2 * y.sum()}, random_state=0)
    for run, model, rows in [
        (leak_free, make_pipeline(StandardScaler(), pca, smote, GaussianNB()), (X, y)),
        (published, GaussianNB(), make_pipeline(StandardScaler(), pca, smote).fit_resample(X, y)),
    ]:
        folds = [(fold.train, fold.test) for fold in run.folds]
        expected = cross_val_predict(model, *rows, cv=folds, method="predict_proba")
        np.testing.assert_allclose(run.test.proba, expected, atol=1e-8)


def test_protocols_test_expected_samples(imbalanced):
    cohort = imbalanced(n=120, per_patient=2)
    published, leak_free = evaluate_both_protocols(
        cohort, Grid(["gnb"], list(RESAMPLERS), baselines=False)
    )
    for run in leak_free:
        assert run.test.sample.tolist() == cohort.y.index.tolist()
    for name, counts in {"smote": [100, 40], "under": [20, 20], "cost": [100, 20]}.items():
        test = published.one(resampler=name)
        assert np.bincount(test.label).tolist() == counts
        real = test.select_samples(~np.char.startswith(test.sample.astype(str), SYNTHETIC))
        assert real.group.tolist() == cohort.groups[real.sample].tolist()
        assert real.to_frame()["label"].tolist() == cohort.y[real.sample].tolist()
    for results in (published, leak_free):
        weighted, unweighted = (
            results.one(resampler=name).proba[:, 1] for name in ("cost", "none")
        )
        assert (weighted > unweighted).all()
    (run,) = leak_free.where(resampler="smote")
    np.testing.assert_allclose(run.prevalence, [[5 / 6, 1 / 6]] * 5)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("prepare", "expected_count"), [("in_fold", 3), ("before_split", 1)])
def test_evaluate_shares_steps_and_resamplers_across_classifiers(
    imbalanced, tmp_path, jobs, prepare, expected_count
):
    log = str(tmp_path / "log")

    class Logged(BaseEstimator):
        def __init__(self, name, inner):
            self.name, self.inner = name, inner

        def log_call(self):
            with Path(log).open("a") as file:
                print(self.name, file=file)
            return self.inner

    class Step(Logged):
        def fit_transform(self, X, y):
            return self.log_call().fit_transform(X)

        def transform(self, X):
            return self.inner.transform(X)

    class Sampler(Logged):
        def fit_resample(self, X, y):
            return self.log_call().fit_resample(X, y)

    steps = [Step("scale", StandardScaler()), Step("pca", PrincipalComponents())]
    samplers = [Resampler(n, n, Sampler(n, RESAMPLERS[n].estimator)) for n in ("smote", "tomek")]
    grid = Grid(["gnb", "dt", "knn", "lr"], ["none", *samplers], steps)
    results = evaluate(imbalanced(), grid, KFold(3), prepare=prepare, jobs=jobs)
    assert results.cells["status"].value_counts().to_dict() == {"ok": 6 * 3 * 3}
    counts = Counter(Path(log).read_text().split())
    assert counts == dict.fromkeys(["scale", "pca", "smote", "tomek"], expected_count)


def test_evaluate_records_resampler_failure_and_continues(imbalanced):
    full_cohort = imbalanced(signal=0)
    cohort = full_cohort.select_subset(
        full_cohort.y.index.drop(full_cohort.y.index[full_cohort.y == "class0"][1:])
    )
    grid = Grid(["gnb"], ["none", "under", "smote"], baselines=False)
    scores = evaluate(cohort, grid, UNGROUPED, prepare="before_split").scores()
    reasons = scores.set_index("resampler")["reason"]
    assert "too few samples" in reasons["under"]
    assert "two real ones" in reasons["smote"]
    assert scores["balanced_accuracy"].isna().all()
    with pytest.raises(UserError, match="Use fewer folds"):
        evaluate(cohort, grid, KFold(200), prepare="before_split")


@pytest.mark.parametrize("resampler", ["none", "smote", "nearmiss"])
def test_compute_inflation_separates_shared_samples_from_changed_test_set(imbalanced, resampler):
    grid = Grid([NEAREST_NEIGHBOUR], [resampler], STEPS, baselines=False)
    leaky, leak_free = (
        results.one() for results in evaluate_both_protocols(imbalanced(n=180, signal=0), grid)
    )
    tables = [
        predictions.to_frame().set_index("sample")[["label", "predicted"]]
        for predictions in (leaky, leak_free)
    ]
    shared = tables[0].index.intersection(tables[1].index)
    overall = [accuracy_score(*table.to_numpy().T) for table in tables]
    on_shared = [accuracy_score(*table.loc[shared].to_numpy().T) for table in tables]
    components = compute_inflation(leaky, leak_free, "accuracy")
    assert components["total"].value == pytest.approx(overall[0] - overall[1])
    assert components["same samples"].value == pytest.approx(on_shared[0] - on_shared[1])
    remainder = components["changed test set"]
    assert remainder.value == pytest.approx(overall[0] - on_shared[0] + on_shared[1] - overall[1])
    assert (remainder.low == remainder.high == 0) == (resampler == "none")


def test_paired_margin_uses_best_comparator_and_tolerates_one_error():
    rng = np.random.default_rng(0)

    def make_error_estimate(count):
        return Estimate.from_draws(-count, -rng.poisson(count, 1000).astype(float))

    assert (
        estimate_paired_lead(
            make_error_estimate(5), [make_error_estimate(40), make_error_estimate(60)]
        ).low
        > 0
    )
    assert (
        estimate_paired_lead(
            make_error_estimate(40), [make_error_estimate(5), make_error_estimate(60)]
        ).high
        < 0
    )
    margin = estimate_paired_lead(
        make_error_estimate(1), [make_error_estimate(0), make_error_estimate(60)]
    )
    assert margin.value == -1
    assert margin.low < 0 < margin.high

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.svm import SVC

from oncobench import Grid, Holdout, KFold, evaluate
from oncobench.data import Cohorts
from oncobench.models.deep import NetworkClassifier
from oncobench.models.deep.architectures import ARCHITECTURES
from oncobench.models.qda import ShrunkQDA
from oncobench.models.steps import TopFeatures
from oncobench.papers.abbasi.benchmark import (
    Benchmark,
    truncate_to_shared_folds,
)
from oncobench.papers.abbasi.feature_filter import DiverseFeatures
from oncobench.papers.abbasi.model_variants import (
    LINEAR_SVM,
    make_other_forms,
    resolve_paper_models,
)
from oncobench.papers.abbasi.size_effects import make_subsampler, merge_classes
from oncobench.papers.abbasi.textbook_networks import TextbookNetwork
from oncobench.papers.abbasi.unregularised_qda import UnregularisedQDA


@pytest.mark.parametrize(
    ("estimator", "oracle"),
    [
        (UnregularisedQDA(), QuadraticDiscriminantAnalysis()),
        (LINEAR_SVM.create_estimator(), SVC(kernel="linear")),
    ],
)
def test_model_variants_match_scikit_learn_predictions(estimator, oracle, simulate):
    data = simulate(n=400, signal=0.4)
    X, y = data.X.to_numpy(float), data.y.to_numpy(str)
    predictions = [model.fit(X[:200], y[:200]).predict(X[200:]) for model in (estimator, oracle)]
    assert (predictions[0] == predictions[1]).all()


@pytest.mark.parametrize("name", sorted(set(ARCHITECTURES) - {"nn", "mlp"}))
def test_textbook_network_shares_weights_across_positions(name):
    network = TextbookNetwork(name, width=0.0625)
    network.classes_, network.n_features_in_ = np.arange(3), 96
    module = network._build_network().eval()
    windows = torch.randn(2, 32, 3)
    output = module[0](windows.flatten(1))
    assert torch.allclose(module[0](windows.flip(1).flatten(1)), output.flip(2), atol=1e-6)
    assert module[:-2](windows.flatten(1)).shape[1] == module[-1].in_features


@pytest.mark.parametrize("name", ["cnn", "resnet18", "gru"])
def test_textbook_network_learns_global_mean_shift(name):
    y = np.arange(160) % 2
    X = np.random.default_rng(0).normal(size=(160, 64)) + y[:, None] - 0.5
    assert TextbookNetwork(name, epochs=6).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9


def test_diverse_features_covers_every_correlated_segment():
    rng = np.random.default_rng(0)
    segments = rng.normal(size=(80, 30)) * np.linspace(3, 1, 30)
    X = segments.repeat(40, axis=1) + rng.normal(0, 0.05, (80, 1200))
    segment_counts = [
        len(set(step.fit(X).get_support(indices=True) // 40))
        for step in (TopFeatures(30), DiverseFeatures(30), DiverseFeatures(100))
    ]
    assert segment_counts == [1, 30, 30]
    assert DiverseFeatures(100).fit_transform(X).shape == (80, 100)


@pytest.mark.parametrize("k", [1, 7, 20, 50, None])
def test_diverse_features_ranks_uncorrelated_features_by_variance(k):
    X = np.random.default_rng(k).normal(size=(60, 20)) * np.arange(20)
    assert (DiverseFeatures(k).fit(X).get_support() == TopFeatures(k).fit(X).get_support()).all()


def test_benchmark_first_fold_equals_holdout_and_all_folds_limits_models(simulate):
    data = Cohorts(simulate(name=name, seed=seed) for seed, name in enumerate("ab"))
    grid = Grid(["lr", "knn"], baselines=False)
    results = Benchmark("custom", data).evaluate(grid, 5, {"knn": ["a"]})
    assert [len(run.folds) for run in results] == [5, 5, 5, 1]
    for actual, split in (
        (truncate_to_shared_folds(results), Holdout()),
        (results, KFold(5, validation=0.2)),
    ):
        expected = evaluate(data, grid, split).one(cohort="a", model="knn").to_frame()
        assert actual.one(cohort="a", model="knn").to_frame().equals(expected)


def test_paper_models_are_textbook_forms_and_variants_inherit_settings():
    options = {"settings": {"dl": {"epochs": 4}, "cnn": {"width": 0.5}}, "baselines": False}
    grid = Grid(resolve_paper_models(["cnn", "qda", "lr"]), **options)
    variant_grid = Benchmark("custom", Cohorts([])).replace_models(
        grid, make_other_forms(grid.get_models())
    )
    network, qda, _ = map(grid.build_estimator, grid.get_models())
    adapted, shrunk = map(variant_grid.build_estimator, variant_grid.get_models())
    expected_types = [TextbookNetwork, UnregularisedQDA, NetworkClassifier, ShrunkQDA]
    assert list(map(type, (network, qda, adapted, shrunk))) == expected_types
    assert (network.epochs, network.width) == (adapted.epochs, adapted.width) == (4, 0.5)
    assert [model.title for model in grid.get_models()][:2] == ["CNN", "QDA"]


def test_size_transforms_change_only_training_rows_or_labels(simulate):
    cohort = simulate(n=120, classes=4)
    benchmark = Benchmark("custom", Cohorts([cohort]))
    grid = Grid(["gnb"], baselines=False)
    full, subsampled, merged = (
        benchmark.evaluate(grid, transform=transform).runs[0]
        for transform in (None, make_subsampler(0.25, 0), merge_classes)
    )
    assert len(subsampled.folds[0].train) == pytest.approx(len(full.folds[0].train) / 4, abs=3)
    assert list(subsampled.test.sample) == list(merged.test.sample) == list(full.test.sample)
    assert merged.cohort.y.value_counts().tolist() == [60, 60]
    assert merged.cohort.y.groupby(cohort.y).nunique().eq(1).all()


def test_majority_baseline_predicts_majority_class_after_resampling(simulate):
    data = simulate(n=120, classes=6).one_against_rest("class0")
    for cohort in (data, replace(data, y=data.y.replace("class0", "A"))):
        results = evaluate(cohort, Grid(["majority"], ["under", "adasyn"], baselines=False))
        assert [run.test.score("accuracy") for run in results] == pytest.approx([5 / 6] * 2)

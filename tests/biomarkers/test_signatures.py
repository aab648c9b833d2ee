"""Signature scores match independent formulas, and the random-set test holds its level."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from oncobench.biomarkers.signatures import SignatureScorer, regress_out
from oncobench.errors import NotApplicableError
from oncobench.fast.leading_components import compute_leading_components
from oncobench.io.signatures import Signature
from oncobench.stats.survival import make_survival_target
from oncobench.tasks.classification import Classification
from oncobench.tasks.regression import Regression
from oncobench.tasks.survival import Survival

SAMPLE_COUNT = 120
RNG = np.random.default_rng(0)
# Every gene follows a confounder. The first ten also follow a second cause of the outcome.
CONFOUNDER, CAUSE = RNG.normal(size=(2, SAMPLE_COUNT))
X = pd.DataFrame(
    RNG.normal(size=(SAMPLE_COUNT, 300))
    + np.outer(CONFOUNDER, RNG.normal(0, 0.5, 300))
    + np.outer(CAUSE, 2.0 * (np.arange(300) < 10))
).add_prefix("f_")
X = X * RNG.uniform(1, 3, 300) + 8
LATENT = CONFOUNDER + 2 * CAUSE + RNG.normal(size=SAMPLE_COUNT)
MODELS = {
    "survival": Survival(np.empty(0)).build_outcome_model(
        make_survival_target(LATENT > -1, np.exp(-np.maximum(LATENT, -1)))
    ),
    "binary": Classification(["a", "b"]).build_outcome_model(np.digitize(LATENT, [0])),
    "multiclass": Classification(["a", "b", "c"]).build_outcome_model(np.digitize(LATENT, [-1, 1])),
    "continuous": Regression().build_outcome_model(LATENT),
}
COVARIATES = pd.DataFrame({"confounder": CONFOUNDER})
SCORER = SignatureScorer(X)


def match_genes(genes, weights=None, scorer=SCORER):
    weights = None if weights is None else tuple(weights)
    return scorer.match_signature(Signature("test", tuple(genes), weights))


@pytest.mark.parametrize("standardize", [True, False])
def test_weighted_score_is_the_weighted_sum_with_means_for_missing_values(standardize):
    incomplete = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    scorer = SignatureScorer(incomplete, standardize)
    signature = match_genes(["f_7", "absent", "f_2"], [2, 5, -1], scorer)
    values = (incomplete - incomplete.mean()) / (incomplete.std() if standardize else 1)
    expected = 2 * values["f_7"].fillna(0) - values["f_2"].fillna(0)
    assert scorer.compute_scores(signature).tolist() == pytest.approx(expected.tolist(), abs=1e-4)
    expected_shares = incomplete[["f_7", "f_2"]].isna().mean(axis=1)
    assert scorer.compute_missing_shares(signature).equals(expected_shares)


@pytest.mark.parametrize("size", [1, 2, 10, 200])
def test_list_score_is_the_first_component_and_increases_with_the_mean(size):
    values = stats.zscore(X.to_numpy()[:, :size], ddof=1)
    expected = PCA(1, svd_solver="full").fit_transform(values)[:, 0]
    expected *= np.sign(expected @ values.mean(axis=1))
    scores = SCORER.compute_scores(match_genes(X.columns[:size]))
    assert scores.to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("feature_count", "sample_count", "rank"),
    [(1, 50, 1), (20, 50, 20), (40, 90, 40), (200, 60, 60), (40, 50, 1), (40, 50, 3), (40, 4, 3)],
)
def test_leading_components_match_the_singular_vectors(feature_count, sample_count, rank):
    rng = np.random.default_rng(0)
    blocks = rng.normal(size=(20, feature_count, rank)) @ rng.normal(size=(20, rank, sample_count))
    expected = np.linalg.svd(blocks, full_matrices=False)[2][:, 0]
    components = compute_leading_components(blocks.astype(np.float32))
    assert abs(np.vecdot(components, expected)) == pytest.approx(1, abs=1e-4)


def test_unusable_features_are_neither_matched_nor_drawn():
    scorer = SignatureScorer(X.assign(f_0=0.1, f_1=X["f_1"].head(50), f_2=np.nan))
    signature = match_genes(X.columns[:5], scorer=scorer)
    assert signature.missed == dict.fromkeys(X.columns[:3], "constant or mostly missing")
    assert scorer.run_random_set_test(signature, MODELS["binary"], set_count=9).pool_size == 297


@pytest.mark.parametrize("weights", [None, np.linspace(-1, 2, 30)])
def test_statistics_are_the_partial_correlations_of_a_plain_loop(weights):
    signature = match_genes(X.columns[:30], weights)
    result = SCORER.run_random_set_test(signature, MODELS["continuous"], COVARIATES, 20, seed=3)
    rng = np.random.default_rng(3)
    expected = []
    for indices in [np.arange(30), *(rng.choice(300, 30, replace=False) for _ in range(20))]:
        values = stats.zscore(X.to_numpy()[:, indices])
        score = PCA(1).fit_transform(values)[:, 0] if weights is None else values @ weights
        precision = np.linalg.inv(np.cov([score, LATENT, CONFOUNDER]))
        expected.append(-precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]))
    expected = np.abs(expected) if weights is None else np.array(expected)
    assert [result.statistic, *result.random_statistics] == pytest.approx(expected, abs=1e-3)
    assert result.p_value == (expected >= expected[0]).mean()


@pytest.mark.parametrize("outcome", MODELS)
def test_true_signature_passes_and_its_reverse_fails(outcome):
    def compute_p_value(weights):
        signature = match_genes(X.columns[:10], weights)
        return SCORER.run_random_set_test(signature, MODELS[outcome], COVARIATES, 199).p_value

    assert compute_p_value(None) < 0.05
    assert compute_p_value(np.ones(10)) < 0.05
    if outcome == "multiclass":
        assert compute_p_value(-np.ones(10)) == compute_p_value(np.ones(10))
    else:
        assert compute_p_value(-np.ones(10)) > 0.95


@pytest.mark.parametrize("outcome", MODELS)
@pytest.mark.parametrize(("is_weighted", "covariates"), [(True, None), (False, COVARIATES)])
def test_random_signature_passes_at_the_nominal_rate(outcome, is_weighted, covariates):
    rng = np.random.default_rng(0)
    pass_count = 0
    for seed in range(1, 151):
        weights = rng.normal(size=8) if is_weighted else None
        signature = match_genes(rng.choice(X.columns, 8, replace=False), weights)
        result = SCORER.run_random_set_test(signature, MODELS[outcome], covariates, 9, seed)
        pass_count += result.p_value <= 0.2
    low, high = stats.binom.interval(0.999, 150, 0.2)
    assert low <= pass_count <= high


def test_signature_of_all_features_ties_with_every_set():
    result = SCORER.run_random_set_test(match_genes(X.columns), MODELS["binary"], set_count=19)
    assert result.p_value == 1
    assert "little power" in result.notes[0]


def test_random_set_test_refuses_covariates_that_determine_the_outcome():
    with pytest.raises(NotApplicableError, match="perfectly"):
        covariates = pd.DataFrame({"outcome": LATENT})
        SCORER.run_random_set_test(match_genes(["f_0"]), MODELS["continuous"], covariates)


def test_regress_out_matches_least_squares_on_the_observed_rows():
    incomplete = X[["f_0"]].mask(X["f_1"] > 9).assign(copy=3 * CONFOUNDER)
    adjusted = regress_out(incomplete, CONFOUNDER)
    observed = incomplete["f_0"].dropna()
    predictor = CONFOUNDER[observed.index]
    expected = (
        observed - np.polyval(np.polyfit(predictor, observed, 1), predictor) + observed.mean()
    )
    pd.testing.assert_series_equal(adjusted["f_0"].dropna(), expected)
    assert adjusted["copy"].nunique() == 1

"""Score a published signature without refitting it, and compare it with random gene sets.

Venet, Dumont and Detours (2011). Most random gene expression signatures are significantly
associated with breast cancer outcome. PLoS Computational Biology 7(10), e1002240.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from oncobench.diagnostics import NoteLog, NotesMixin
from oncobench.errors import NotApplicableError, UserError
from oncobench.fast.leading_components import compute_leading_components
from oncobench.io.signatures import MatchedSignature, Signature, match_signature
from oncobench.stats.association import COLLINEARITY_TOLERANCE, build_adjustment, check_estimable
from oncobench.stats.outcome_models import OutcomeModel

MAX_MISSING_SHARE = 0.5
# Above this share of the features, the random sets largely consist of the signature's own genes.
_MAX_POOL_SHARE = 0.25
# The gene sets of one batch fit in the processor's cache.
_BATCH_VALUES = 1_000_000
_TIE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class RandomSetTest(NotesMixin):
    """The rank of a signature among random gene sets of its size.

    Attributes
    ----------
    statistic : float
        The partial correlation of the signature's score with the outcome's residuals, given the
        covariates. It is absolute if the test is two-sided, and multiple for three or more classes.
    random_statistics : ndarray of shape (set_count,)
        The same statistic for each random set.
    is_two_sided : bool
        False for a weighted signature and an outcome with a direction.
    pool_size : int
        The number of features from which the sets were drawn.
    sample_count : int
        The number of samples with every covariate.
    note_log : NoteLog
        What was left out, and limits of the test. ``notes`` has the sentences.
    """

    statistic: float
    random_statistics: np.ndarray = field(repr=False)
    is_two_sided: bool
    pool_size: int
    sample_count: int
    note_log: NoteLog = field(default_factory=NoteLog, repr=False, compare=False)

    @property
    def exceeding_count(self) -> int:
        """The number of random sets that do at least as well as the signature."""
        return int((self.random_statistics >= self.statistic - _TIE_TOLERANCE).sum())

    @property
    def p_value(self) -> float:
        """The share of the sets, counting the signature itself, that do at least as well as it."""
        return (self.exceeding_count + 1) / (len(self.random_statistics) + 1)


class SignatureScorer:
    """A cohort's matrix, prepared once for scoring any number of signatures.

    Each feature is centred within the cohort, and a missing value becomes the feature's mean. A
    feature that is constant, or missing in over half of the samples, is neither matched nor drawn.

    Parameters
    ----------
    X : DataFrame
        Samples by features, on a log scale. It should hold all the assay's features, since the
        random sets are drawn from them.
    standardize : bool, default=True
        Whether each feature is also scaled to unit variance. Pass False if the signature's weights
        were published for the scale that ``X`` has.

    Examples
    --------
    >>> X = pd.DataFrame({"MKI67": [1.0, 2, 3], "ESR1": [30.0, 20, 10]})
    >>> scorer = SignatureScorer(X)
    >>> matched = scorer.match_signature(Signature("risk", ("MKI67", "ESR1"), (2.0, -1.0)))
    >>> scorer.compute_scores(matched).tolist()
    [-3.0, 0.0, 3.0]
    """

    def __init__(self, X: pd.DataFrame, standardize: bool = True) -> None:
        if not X.columns.is_unique:
            raise ValueError("X has repeated feature names.")
        # With features in rows, a gene set is a few contiguous reads.
        values = np.array(X.to_numpy(np.float32).T, order="C")
        is_missing = ~np.isfinite(values)
        values[is_missing] = np.nan
        is_usable = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        is_usable &= is_missing.mean(axis=1) <= MAX_MISSING_SHARE
        values = values[is_usable]
        self._is_missing = is_missing[is_usable]
        counts = len(X) - self._is_missing.sum(axis=1)
        values[self._is_missing] = 0
        values -= (values.sum(axis=1, dtype=float) / counts)[:, None]
        values[self._is_missing] = 0
        if standardize:
            squares = np.einsum("ij,ij->i", values, values, dtype=float)
            values /= np.sqrt(squares / (counts - 1))[:, None]
        self._values = values
        self._samples = X.index
        self._all_features = X.columns.astype(str)
        self._features = self._all_features[is_usable]

    def match_signature(self, signature: Signature) -> MatchedSignature:
        """Match the genes of ``signature`` to the usable features.

        Parameters
        ----------
        signature : Signature
            As published.

        Returns
        -------
        MatchedSignature

        Raises
        ------
        UserError
            If no gene matches.
        """
        unusable = set(self._all_features.difference(self._features))
        return match_signature(signature, self._all_features.tolist(), unusable)

    def compute_scores(self, signature: MatchedSignature) -> pd.Series:
        """Return each sample's score. The outcome plays no part.

        A weighted signature's score is the weighted sum of its features. A list's is their first
        principal component, with the sign that makes it increase with their mean.

        Parameters
        ----------
        signature : MatchedSignature
            From ``match_signature``.

        Returns
        -------
        Series
            On the index of ``X``.
        """
        values = self._values[self._get_indices(signature)].astype(float)
        if signature.weights is None:
            weights = np.linalg.svd(values, full_matrices=False)[0][:, 0]
            # The loadings of two opposed genes sum to 0, and the first gene then decides.
            weights *= np.sign(weights.sum() if abs(weights.sum()) > 1e-5 else weights[0]) or 1
        else:
            weights = np.array(signature.weights)
        return pd.Series(weights @ values, self._samples, name=signature.name)

    def compute_missing_shares(self, signature: MatchedSignature) -> pd.Series:
        """Return the share of the matched features that each sample lacks, and had imputed.

        Parameters
        ----------
        signature : MatchedSignature
            From ``match_signature``.

        Returns
        -------
        Series
            On the index of ``X``.
        """
        return pd.Series(self._is_missing[self._get_indices(signature)].mean(axis=0), self._samples)

    def run_random_set_test(
        self,
        signature: MatchedSignature,
        model: OutcomeModel,
        covariates: pd.DataFrame | None = None,
        set_count: int = 1000,
        seed: int = 0,
    ) -> RandomSetTest:
        """Test whether ``signature`` follows the outcome more closely than random gene sets do.

        Each set has as many features as were matched, drawn without replacement from all usable
        features, and is scored like the signature: with its weights, or by the first principal
        component. A random signature is exchangeable with these sets, so the p-value is valid for
        any outcome, and if patients repeat. It is not a test of association: a list of correlated
        genes can beat random sets on an outcome that is pure noise, so require both tests.

        Parameters
        ----------
        signature : MatchedSignature
            From ``match_signature``. A high weighted score must predict a high hazard, the
            positive class or a high value.
        model : OutcomeModel
            The outcome of the rows of ``X``, from ``Task.build_outcome_model``.
        covariates : DataFrame, optional
            Aligned with ``X`` by position. Samples that lack a covariate are left out.
        set_count : int, default=1000
            The number of random sets. The smallest p-value is ``1 / (set_count + 1)``.
        seed : int, default=0
            The seed of the draws.

        Returns
        -------
        RandomSetTest

        Raises
        ------
        NotApplicableError
            If the outcome does not vary, or the covariates leave nothing to test.
        """
        if set_count < 1:
            raise UserError(f"set_count is {set_count}, and must be at least 1.")
        pool_size, sample_count = self._values.shape
        if len(model.y) != sample_count:
            raise ValueError(f"model has {len(model.y)} targets for {sample_count} samples.")
        adjustment = build_adjustment(covariates, np.ones(sample_count, bool))
        model = model.select_rows(adjustment.is_complete)
        check_estimable(model, adjustment)
        fit = model.fit(adjustment.basis)
        if model.is_explained_by(fit):
            raise NotApplicableError("the covariates alone predict the outcome perfectly")

        indices = self._get_indices(signature)
        rng = np.random.default_rng(seed)
        draws = [rng.choice(pool_size, len(indices), replace=False) for _ in range(set_count)]
        scores = self._score_sets(np.array([indices, *draws]), signature.weights)
        scores = scores[:, adjustment.is_complete].T.astype(float)
        residuals = adjustment.compute_residuals(scores)
        norms = np.linalg.norm(residuals, axis=0)
        # A score that the covariates determine has a partial correlation of 0.
        norms[residuals.std(axis=0) <= COLLINEARITY_TOLERANCE * scores.std(axis=0)] = np.inf
        responses = fit.residuals / np.linalg.norm(fit.residuals, axis=0)
        if model.effect_name is None:
            responses = np.linalg.qr(responses)[0]
        correlations = responses.T @ residuals / norms
        is_two_sided = signature.weights is None or model.effect_name is None
        statistics = np.linalg.norm(correlations, axis=0) if is_two_sided else correlations[0]

        notes = NoteLog(adjustment.notes)
        if len(indices) > _MAX_POOL_SHARE * pool_size:
            notes.add(
                "random_sets.small_pool",
                t"The signature has {len(indices):,} of the {pool_size:,} usable features, so the "
                t"random sets overlap it and the random-set test has little power.",
            )
        return RandomSetTest(
            float(statistics[0]), statistics[1:], is_two_sided, pool_size, len(scores), notes
        )

    def _get_indices(self, signature: MatchedSignature) -> np.ndarray:
        indices = self._features.get_indexer(pd.Index(signature.features))
        if (indices < 0).any():
            raise ValueError(f"'{signature.name}' was not matched by this scorer.")
        return indices

    def _score_sets(self, sets: np.ndarray, weights: tuple[float, ...] | None) -> np.ndarray:
        """Return the scores of each row of feature indices in ``sets``, up to a factor."""
        set_count, set_size = sets.shape
        if weights is not None:
            entries = np.tile(np.divide(weights, np.abs(weights).max()), set_count)
            offsets = np.arange(set_count + 1) * set_size
            shape = (set_count, len(self._values))
            matrix = sparse.csr_array((entries, sets.ravel(), offsets), shape, np.float32)
            return matrix @ self._values
        batch_size = max(1, _BATCH_VALUES // (set_size * self._values.shape[1]))
        batches = np.split(np.sort(sets, axis=1), range(batch_size, set_count, batch_size))
        return np.vstack([compute_leading_components(self._values[batch]) for batch in batches])


def regress_out(X: pd.DataFrame, variable: ArrayLike) -> pd.DataFrame:
    """Remove from each feature its linear dependence on ``variable``, and keep its mean.

    With a proliferation index as ``variable``, this is the adjustment of Venet et al. (2011).

    Parameters
    ----------
    X : DataFrame
        Samples by features. Each feature is fitted on the samples that have it.
    variable : array-like of shape (n_samples,)
        Aligned with ``X`` by position, without missing values.

    Returns
    -------
    DataFrame
        Shaped like ``X``. A feature that ``variable`` determines becomes constant.
    """
    predictor = np.asarray(variable, float)
    if predictor.shape != (len(X),) or not np.isfinite(predictor).all():
        raise ValueError(f"variable needs one finite value for each of the {len(X)} rows of X.")
    values = X.astype(float)
    predictors = values * 0 + predictor[:, None]
    predictors -= predictors.mean()
    means = values.mean()
    slopes = ((values - means) * predictors).sum() / (predictors**2).sum()
    residuals = values - means - predictors * slopes.fillna(0)
    # Standardising would turn the rounding error of an exact fit into a feature.
    return residuals * (residuals.std() > COLLINEARITY_TOLERANCE * values.std()) + means

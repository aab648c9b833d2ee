"""The recommended classifier: one linear expert for each modality, fused with learned weights."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError
from oncobench.models.auto.expert import fit_expert
from oncobench.models.auto.modalities import VALIDATION_OPTIONS, MultimodalEstimator
from oncobench.models.auto.stacking import fit_stacking_weights
from oncobench.models.inner_folds import assign_folds
from oncobench.models.sample_weight import validate_sample_weight

_INNER_FOLD_COUNT = 5


class Auto(ClassifierMixin, MultimodalEstimator):
    """A self-tuning linear classifier for one or several omics matrices.

    Each modality has an expert, a stacked ensemble of ridge discriminants. The experts are fused
    with weights that are fitted to their out-of-fold scores. Missing values are allowed.

    ``predict_proba`` is calibrated for the class priors of the training data. ``predict`` returns
    the class whose probability is highest *relative to its prior*, which maximises balanced
    accuracy. To maximise accuracy, take the largest probability instead.

    Parameters
    ----------
    random_state : int or None, default=0
        Seeds the assignment of samples to inner folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_classes, n_features)
        The coefficients of the standardised features in their modality's expert, before they are
        multiplied by the modality's weight.
    prior_ : ndarray of shape (n_classes,)
        The class priors.
    report_ : dict
        ``modality_weights``: each modality's weight for a sample that has all modalities.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 8))
    >>> X[:, 0] += 6 * y
    >>> model = Auto().fit(X, y, blocks={"rna": 5, "protein": 3})
    >>> model.score(X, y)
    1.0
    >>> weights = model.report_["modality_weights"]
    >>> max(weights, key=weights.get)
    'rna'
    """

    report_: dict[str, Any]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        blocks: Mapping[str, int] | None = None,
    ) -> Self:
        """Fit the experts and their weights.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features. A sample that lacks a modality is NaN in all of its columns.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. A sample of weight 0 is excluded.
        groups : array-like of shape (n_samples,), default=None
            Group ids. The samples of a group are in the same inner fold.
        blocks : mapping of str to int, default=None
            Each modality's number of columns, in order. By default there is one modality.

        Returns
        -------
        self
        """
        data, labels = validate_data(self, X, y, **VALIDATION_OPTIONS)
        check_classification_targets(labels)
        weight = validate_sample_weight(sample_weight, len(data))
        if not weight.all():
            included = weight > 0
            data, labels, weight = data[included], labels[included], weight[included]
            if groups is not None:
                groups = np.asarray(groups)[included]
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise NotApplicableError("the training rows hold only one class")
        self.prior_ = np.bincount(codes, weight) / weight.sum()
        Z = self._fit_standardise(data, blocks)
        fold = assign_folds(codes, groups, _INNER_FOLD_COUNT, self.random_state)
        is_present = self._compute_presence_mask(data)
        self.coef_ = np.zeros((len(self.classes_), data.shape[1]))
        self.intercepts_ = np.zeros((len(self.modalities_), len(self.classes_)))
        oof_scores = np.zeros((len(self.modalities_), len(data), len(self.classes_)))
        for modality, block in enumerate(self._get_block_slices()):
            rows = is_present[:, modality]
            observed_classes, block_codes = np.unique(codes[rows], return_inverse=True)
            if len(observed_classes) > 1:
                expert = fit_expert(Z[rows, block], block_codes, weight[rows], fold[rows])
                self.coef_[observed_classes, block] = expert.coef
                self.intercepts_[modality, observed_classes] = expert.intercept
                oof_scores[modality][np.ix_(rows, observed_classes)] = expert.oof_scores
        self._fit_fusion(oof_scores, is_present, codes, weight)
        return self

    def _fit_fusion(
        self, oof_scores: np.ndarray, is_present: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> None:
        prior_weights = np.full(len(oof_scores), len(oof_scores) ** -0.5)
        self.weights_, self.offsets_ = fit_stacking_weights(
            oof_scores, y, weight, prior_weights, prior_strength=4
        )
        names = self.modalities_.tolist()
        self.report_ = {"modality_weights": dict(zip(names, self.weights_.tolist(), strict=True))}

    def _compute_expert_scores(self, data: np.ndarray) -> np.ndarray:
        """Return (n_modalities, n_samples, n_classes) scores, 0 for an absent modality."""
        Z = self._standardise_features(data)
        coef = self.coef_.astype(np.float32)
        scores = np.array([Z[:, block] @ coef[:, block].T for block in self._get_block_slices()])
        return (scores + self.intercepts_[:, None]) * self._compute_presence_mask(data).T[
            :, :, None
        ]

    def _compute_fused_scores(self, data: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights_, self._compute_expert_scores(data), 1) + self.offsets_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest probability relative to its prior."""
        class_indices = self._compute_fused_scores(self._validate_prediction_input(X)).argmax(
            axis=1
        )
        return self.classes_[class_indices]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return probabilities for a population with the class priors ``prior_``."""
        return special.softmax(
            self._compute_fused_scores(self._validate_prediction_input(X)) + np.log(self.prior_),
            axis=1,
        )

    def compute_effects(self) -> np.ndarray:
        """Return the coefficients of the fused model, for a sample with every modality.

        Returns
        -------
        ndarray of shape (n_classes, n_features)
            The change in each class's logit per unit of each standardised feature, centred over
            the classes.
        """
        check_is_fitted(self)
        centred = self.coef_ - self.coef_.mean(axis=0)
        return centred * np.repeat(self.weights_, np.diff(self.edges_))

    def compute_contributions(self, X: ArrayLike, classes: ArrayLike | None = None) -> np.ndarray:
        """Return each feature's contribution to a class's logit, relative to the mean sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to explain.
        classes : label or array-like of shape (n_samples,), default=None
            The class to explain, for all samples or for each. By default, the predicted class.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The contributions, centred over the classes. A missing value contributes 0.
        """
        Z = self._standardise_features(self._validate_prediction_input(X))
        explained_classes = self.predict(X) if classes is None else np.broadcast_to(classes, len(Z))
        return Z * self.compute_effects()[np.searchsorted(self.classes_, explained_classes)]

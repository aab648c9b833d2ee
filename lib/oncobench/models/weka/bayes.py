"""WEKA's two Bayesian classifiers."""

import numpy as np
from scipy.special import ndtr, softmax

from oncobench.models.weka.discretize import assign_bins, compute_mdl_edges
from oncobench.models.weka.estimator import WekaClassifier, build_class_weights, normalise_counts


class NaiveBayes(WekaClassifier):
    """Naive Bayes with a normal distribution for each feature and class.

    Unlike ``GaussianNB``, it rounds each feature to the mean spacing of its distinct values, and
    scores the probability of that interval rather than a density.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    precision_ : ndarray of shape (n_features,)
        The step to which each feature is rounded.
    mean_, deviation_ : ndarray of shape (n_classes, n_features)
        The mean and standard deviation, in units of ``precision_``.

    References
    ----------
    John and Langley (1995), Estimating continuous distributions in Bayesian classifiers. UAI.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        n_intervals = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
        self.precision_ = np.where(
            n_intervals > 0, np.ptp(X, axis=0) / np.maximum(n_intervals, 1), 0.01
        )
        quantised = np.rint(X / self.precision_)
        row_weights = normalise_counts(build_class_weights(y, w, n_classes).T)
        # ``mean_`` and ``deviation_`` are in units of ``precision_``.
        self.mean_ = row_weights @ quantised
        self.deviation_ = np.maximum(np.sqrt(row_weights @ (quantised - self.mean_[y]) ** 2), 1 / 6)
        self.log_prior_ = np.log(np.bincount(y, w) + 1)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        quantised = np.rint(X / self.precision_)
        scores = np.tile(self.log_prior_, (len(X), 1))
        for label, (mean, deviation) in enumerate(zip(self.mean_, self.deviation_, strict=True)):
            probability = ndtr((quantised - mean + 0.5) / deviation) - ndtr(
                (quantised - mean - 0.5) / deviation
            )
            scores[:, label] += np.log(np.maximum(probability, 1e-75)).sum(axis=1)
        return softmax(scores, axis=1)


class BayesNet(WekaClassifier):
    """A Bayesian network on features discretised by minimum description length.

    WEKA's default search (K2, starting from naive Bayes, one parent at most) can add no arc, so
    the class is each feature's only parent. The pseudocount is 0.5.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    features_ : ndarray of shape (n_selected,)
        The indices of the features that have more than one bin.
    edges_ : ndarray of shape (n_selected, max_edges)
        Their ascending bin edges, padded with infinity.

    References
    ----------
    Bouckaert (2004), Bayesian network classifiers in Weka. University of Waikato.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        edges = compute_mdl_edges(X, y, w, n_classes, count_ties=True)
        n_bins = np.isfinite(edges).sum(axis=1) + 1
        self.features_ = np.flatnonzero(n_bins > 1)
        self.edges_ = edges[self.features_]
        bins = assign_bins(X[:, self.features_], self.edges_)
        weights = build_class_weights(y, w, n_classes)
        totals = weights.sum(axis=0)
        counts = np.stack([(bins == b).T @ weights for b in range(n_bins.max())])
        self.log_likelihood_ = np.log((counts + 0.5) / (totals + n_bins[self.features_, None] / 2))
        self.log_prior_ = np.log(totals + 0.5)

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        bins = assign_bins(X[:, self.features_], self.edges_)
        log_likelihood = sum((bins == b) @ table for b, table in enumerate(self.log_likelihood_))
        return softmax(self.log_prior_ + log_likelihood, axis=1)

"""imbalanced-learn's samplers, with a rule for each case in which they would raise an error.

A minority is any class smaller than the largest. The library is imported where it is used, since
it is slow to load and most grids resample nothing.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets

from oncobench.errors import NotApplicableError

# ADASYN's two error messages for a class that needs no synthetic samples.
_NO_SAMPLES_MESSAGES = ("Not any neigbours belong", "No samples will be generated")


def _count_classes(y: np.ndarray) -> dict[Any, int]:
    labels, counts = np.unique(y, return_counts=True)
    if len(labels) < 2:
        raise NotApplicableError("the training rows hold only one class")
    return dict(zip(labels.tolist(), counts.tolist(), strict=True))


def _apply_undersampler(
    sampler: Any, X: ArrayLike, y: np.ndarray, name: str
) -> tuple[np.ndarray, np.ndarray]:
    X_resampled, y_resampled = sampler.fit_resample(X, y)
    if len(np.unique(y_resampled)) < len(np.unique(y)):
        raise NotApplicableError(f"{name} would remove every sample of a class")
    return X_resampled, y_resampled


class _SamplerTagsMixin:
    """Declares imbalanced-learn's sampler tags, which its estimator checks require."""

    def __sklearn_tags__(self) -> Any:
        from imblearn.under_sampling import TomekLinks

        # imbalanced-learn's tag classes are private, so they are taken from one of its samplers.
        tags = get_tags(TomekLinks())
        tags.input_tags.sparse = False
        tags.input_tags.dataframe = False
        tags.sampler_tags.sample_indices = False
        return tags


class Oversampler(_SamplerTagsMixin, BaseEstimator):
    """Add synthetic samples to each minority, between its samples and their neighbours.

    A class of ``k`` samples or fewer uses all its other samples as neighbours. A class of one is
    left unchanged, as is one in which ADASYN or Borderline-SMOTE finds no borderline sample.

    Parameters
    ----------
    growth
        The factor by which a minority grows, though never past the largest class. ``None``
        balances the classes.
    clean
        Then remove every sample whose three nearest neighbours are not all of its own class.

    References
    ----------
    Chawla, Bowyer, Hall and Kegelmeyer (2002). SMOTE: synthetic minority over-sampling technique.
    He, Bai, Garcia and Li (2008). ADASYN: adaptive synthetic sampling approach for imbalanced
    learning.
    Han, Wang and Mao (2005). Borderline-SMOTE: a new over-sampling method in imbalanced data sets
    learning.
    Batista, Prati and Monard (2004). A study of the behavior of several methods for balancing
    machine learning training data.
    """

    def __init__(
        self,
        method: Literal["smote", "adasyn", "borderline"] = "smote",
        *,
        k: int = 5,
        growth: float | None = None,
        clean: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.growth = growth
        self.clean = clean
        self.random_state = random_state

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        from imblearn.under_sampling import EditedNearestNeighbours

        # The library would round synthetic samples of integer data down.
        X = np.asarray(X, dtype=np.result_type(np.asarray(X), np.float32))
        y = np.asarray(column_or_1d(y))
        check_classification_targets(y)
        class_counts = _count_classes(y)
        majority_count = max(class_counts.values())
        minorities = {
            label: count for label, count in class_counts.items() if count < majority_count
        }
        if minorities and max(minorities.values()) == 1:
            raise NotApplicableError("a synthetic sample needs two real ones of its class")
        batches = [(X, y)]
        # One class at a time, so that a tiny class does not lower k for the others.
        for label, count in minorities.items():
            target_count = majority_count
            if self.growth is not None:
                target_count = min(round(self.growth * count), majority_count)
            if count > 1:
                batches.append(
                    self._generate_samples(X, y, {label: target_count}, min(self.k, count - 1))
                )
        X, y = (np.concatenate(arrays) for arrays in zip(*batches, strict=True))
        if not self.clean:
            return X, y
        cleaner = EditedNearestNeighbours(sampling_strategy="all", n_neighbors=min(3, len(y) - 1))
        return _apply_undersampler(cleaner, X, y, "editing by nearest neighbours")

    def _generate_samples(
        self, X: np.ndarray, y: np.ndarray, sampling_strategy: dict[Any, int], k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE

        sampler = {
            "smote": SMOTE(k_neighbors=k),
            "adasyn": ADASYN(n_neighbors=k),
            "borderline": BorderlineSMOTE(k_neighbors=k, m_neighbors=min(10, len(y) - 1)),
        }[self.method].set_params(
            sampling_strategy=sampling_strategy, random_state=self.random_state
        )
        try:
            X_resampled, y_resampled = sampler.fit_resample(X, y)
        except (RuntimeError, ValueError) as error:
            if not str(error).startswith(_NO_SAMPLES_MESSAGES):
                raise
            X_resampled, y_resampled = X, y
        return X_resampled[len(y) :], y_resampled[len(y) :]


class Undersampler(_SamplerTagsMixin, BaseEstimator):
    """Remove samples from every class but the smallest.

    Parameters
    ----------
    method
        ``"random"`` and ``"nearmiss"`` cut each class to the size of the smallest. NearMiss-1
        keeps the samples whose mean distance to their ``k`` nearest in that class (or to all of
        it, if it has fewer) is least. ``"tomek"`` removes a sample if it and one of another class
        are each other's nearest neighbour.

    References
    ----------
    Mani and Zhang (2003). kNN approach to unbalanced data distributions: a case study involving
    information extraction.
    Tomek (1976). Two modifications of CNN.
    """

    def __init__(
        self,
        method: Literal["random", "nearmiss", "tomek"] = "random",
        *,
        k: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.random_state = random_state

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        from imblearn.under_sampling import NearMiss, RandomUnderSampler, TomekLinks

        y = np.asarray(y)
        sampler = {
            "random": RandomUnderSampler(random_state=self.random_state),
            "nearmiss": NearMiss(version=1, n_neighbors=min(self.k, *_count_classes(y).values())),
            "tomek": TomekLinks(),
        }[self.method]
        return _apply_undersampler(sampler, X, y, "under-sampling")


class MinorityCost(BaseEstimator):
    """Multiply the weight of each minority sample by ``cost``.

    A class's total weight is capped at the largest class's. The weights have mean 1, as in WEKA's
    CostSensitiveClassifier, so that a model's penalty and minimum leaf size keep their scale.

    References
    ----------
    Elkan (2001). The foundations of cost-sensitive learning.
    """

    def __init__(self, cost: float = 2.0) -> None:
        self.cost = cost

    def sample_weight(self, y: ArrayLike) -> np.ndarray:
        _, codes, class_counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
        weight = np.minimum(self.cost, class_counts.max() / class_counts)[codes]
        return weight / weight.mean()

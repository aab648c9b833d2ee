"""scikit-learn's and imbalanced-learn's common checks, on every estimator in ``oncobench``.

Estimator classes are discovered, so a new one is checked with its default parameters. Add it to
``TEST_INSTANCES`` if it has required parameters or slow defaults.
"""

import importlib
import inspect
import pickle
import pkgutil
from functools import partial, wraps

import numpy as np
import pytest
from imblearn.utils import estimator_checks as sampler_checks
from sklearn.base import BaseEstimator, clone
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import estimator_checks, get_tags

import oncobench
from oncobench.fast.boosting import AdaBoost, GradientBoosting
from oncobench.fast.forest import ForestClassifier, ForestRegressor
from oncobench.fast.histogram_boosting import HistogramBoosting
from oncobench.models import weka
from oncobench.models.auto import Auto, BestModality, Concatenation, Vote
from oncobench.models.auto.numeric import AutoCox
from oncobench.models.baselines import KaplanMeier, ShuffledLabels, ShuffledSurvival
from oncobench.models.catboost import CatBoost
from oncobench.models.deep import DenseClassifier, NetworkClassifier
from oncobench.models.floating import FloatingSelection
from oncobench.models.forecast import Forecast
from oncobench.models.forest_selection import ForestSelector, SelectingClassifier
from oncobench.models.imbalance import MinorityCost, Oversampler, Undersampler
from oncobench.models.named_columns import NamedColumns
from oncobench.models.survival.cox import ElasticNetCox, RidgeCox
from oncobench.models.survival.learners import BoostedCox, CoxNetwork
from oncobench.models.svm import SupportVectorMachine
from oncobench.models.tuning import TunedClassifier
from oncobench.papers.abbasi.textbook_networks import TextbookNetwork
from oncobench.papers.gupta.dead_units import ProbedDenseClassifier
from oncobench.persistence.type_registry import TYPES
from oncobench.stats.survival import make_survival_target

FOREST_SELECTOR = ForestSelector(search={}, trees=2, search_trees=1, folds=2, random_state=0)
TEST_INSTANCES = {
    type(estimator): estimator
    for estimator in [
        AdaBoost(n_estimators=10),
        BoostedCox(n_estimators=5),
        CatBoost(iterations=5),
        CoxNetwork(epochs=3),
        DenseClassifier((30,), learning_rate=0.03, epochs=3),
        FloatingSelection(max_features=2, cv=2),
        # With cv, fit_transform is out of fold, and so differs from fit followed by transform.
        Forecast(GaussianNB(), cv=None),
        ForestClassifier(5, random_state=0),
        ForestRegressor(5, random_state=0),
        FOREST_SELECTOR,
        GradientBoosting(n_estimators=10),
        HistogramBoosting(max_iter=5),
        NamedColumns(GaussianNB(), ("a", "b")),
        NetworkClassifier(epochs=4),
        Oversampler(random_state=0),
        ProbedDenseClassifier((30,), learning_rate=0.03, epochs=3),
        SelectingClassifier(FOREST_SELECTOR, GaussianNB()),
        TextbookNetwork(epochs=4),
        TunedClassifier(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2),
        Undersampler(random_state=0),
    ]
}

# These take scikit-survival's (event, time) records, to which the checks' numeric y is converted.
SURVIVAL_ESTIMATORS = {
    AutoCox,
    BoostedCox,
    CoxNetwork,
    ElasticNetCox,
    KaplanMeier,
    RidgeCox,
    ShuffledSurvival,
}
# Only CHECKS_WITHOUT_FIT run on these.
NOT_FITTED_BY_CHECKS = {
    MinorityCost: "It computes sample weights from y, and has no fit method.",
    NamedColumns: "Its columns fix the width of X, which the checks vary.",
}
CHECKS_WITHOUT_FIT = [
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_estimator_tags_renamed,
    estimator_checks.check_estimators_unfitted,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_mixin_order,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_parameters_default_constructible,
    estimator_checks.check_set_params,
    estimator_checks.check_valid_tag_types,
]

WEIGHT_EQUIVALENCE = "check_sample_weight_equivalence_on_dense_data"
AUTO_FAILURES = {WEIGHT_EQUIVALENCE: "Standardisation and inner folds use unweighted samples."}
NETWORK_FAILURES = {
    WEIGHT_EQUIVALENCE: "Repeating a sample changes the batches; a weight does not."
}
FOREST_FAILURES = dict.fromkeys(
    [WEIGHT_EQUIVALENCE, "check_sample_weight_equivalence_on_sparse_data"],
    "As in scikit-learn, repeating a sample changes the bootstrap's draws.",
)
WEKA_FAILURES = {WEIGHT_EQUIVALENCE: "As in WEKA, the fit also depends on the number of samples."}
COX_FAILURES = {"check_fit2d_1sample": "The error message counts events, and not samples."}
NUMERIC_TARGET = "It tests the validation of a numeric y, but y is (event, time) records."
NO_FEATURE_NAMES = "It has no get_feature_names_out, since a grid resamples unnamed arrays."
SAMPLER_FAILURES = {
    "check_samplers_fit": "It has no sampling_strategy parameter, and stores no fitted state.",
    "check_sampler_get_feature_names_out": NO_FEATURE_NAMES,
    "check_sampler_get_feature_names_out_pandas": NO_FEATURE_NAMES,
}
# Estimator class -> check name -> reason. A listed check that passes fails the suite.
EXPECTED_FAILURES = {
    Auto: AUTO_FAILURES,
    BestModality: AUTO_FAILURES,
    Concatenation: AUTO_FAILURES,
    Vote: AUTO_FAILURES,
    AutoCox: COX_FAILURES,
    BoostedCox: COX_FAILURES,
    CoxNetwork: COX_FAILURES,
    ElasticNetCox: COX_FAILURES,
    RidgeCox: COX_FAILURES,
    ShuffledSurvival: {
        "check_requires_y_none": NUMERIC_TARGET,
        "check_supervised_y_2d": NUMERIC_TARGET,
        "check_supervised_y_no_nan": NUMERIC_TARGET,
    },
    CatBoost: {WEIGHT_EQUIVALENCE: "CatBoost's quantisation and bootstrap ignore the weights."},
    ForestClassifier: FOREST_FAILURES,
    ForestRegressor: FOREST_FAILURES,
    GradientBoosting: {
        WEIGHT_EQUIVALENCE: "As in scikit-learn, repeated samples round differently and break ties."
    },
    ShuffledLabels: {WEIGHT_EQUIVALENCE: "The permutation depends on the number of samples."},
    SupportVectorMachine: {WEIGHT_EQUIVALENCE: "As in SVC, gamma uses the unweighted variance."},
    DenseClassifier: NETWORK_FAILURES,
    NetworkClassifier: NETWORK_FAILURES,
    ProbedDenseClassifier: NETWORK_FAILURES,
    TextbookNetwork: NETWORK_FAILURES,
    weka.BayesNet: WEKA_FAILURES,
    weka.DecisionTable: WEKA_FAILURES,
    weka.IBk: WEKA_FAILURES,
    weka.LMT: WEKA_FAILURES,
    weka.Logistic: WEKA_FAILURES,
    weka.OneR: WEKA_FAILURES,
    weka.RandomForest: WEKA_FAILURES,
    weka.REPTree: WEKA_FAILURES,
    weka.SGD: WEKA_FAILURES,
    weka.SimpleLogistic: WEKA_FAILURES,
    weka.VotedPerceptron: WEKA_FAILURES,
    Oversampler: SAMPLER_FAILURES
    | {
        "check_samplers_list": "It returns arrays for any input type.",
        "check_samplers_multiclass_ova": "y must be one-dimensional, and not one-hot encoded.",
    },
    Undersampler: SAMPLER_FAILURES
    | {"check_samplers_list": "It returns y as an array for any input type."},
}


def find_estimator_classes():
    """Return every concrete ``BaseEstimator`` subclass that an ``oncobench`` module defines."""
    classes = []
    for module_info in pkgutil.walk_packages(oncobench.__path__, prefix="oncobench."):
        if module_info.name.endswith(".__main__"):
            continue
        module = importlib.import_module(module_info.name)
        for _, cls in inspect.getmembers(module, inspect.isclass):
            is_defined_here = cls.__module__ == module.__name__
            if is_defined_here and issubclass(cls, BaseEstimator) and not inspect.isabstract(cls):
                classes.append(cls)
    return classes


def build_estimator(cls):
    return clone(TEST_INSTANCES[cls]) if cls in TEST_INSTANCES else cls()


def convert_to_survival_target(y):
    """Return records whose times are ranked like ``y``, with every fourth sample censored."""
    _, ranks = np.unique(np.asarray(y), return_inverse=True)
    return make_survival_target(np.arange(len(ranks)) % 4 != 3, ranks + 1)


def patch_fit_to_convert_target(cls, monkeypatch):
    """Patch ``cls`` itself, so that its clones and unpickled copies convert ``y`` too."""
    original_fit = cls.fit

    @wraps(original_fit)
    def fit(self, X, y, **fit_params):
        records = None if y is None else convert_to_survival_target(y)
        return original_fit(self, X, records, **fit_params)

    monkeypatch.setattr(cls, "fit", fit)


def iter_checks(estimator):
    """Yield the name and the function of each check that applies to ``estimator``."""
    is_sampler = hasattr(estimator, "fit_resample")
    # scikit-learn generates no checks for an estimator that does not take arrays.
    takes_arrays = get_tags(estimator).input_tags.two_d_array
    can_be_fitted = takes_arrays and type(estimator) not in NOT_FITTED_BY_CHECKS
    if can_be_fitted:
        library = sampler_checks if is_sampler else estimator_checks
        for _, check in library.estimator_checks_generator(estimator):
            yield check.func.__name__, check
    # imbalanced-learn's checks do not cover the parameter API.
    if is_sampler or not can_be_fitted:
        for check in CHECKS_WITHOUT_FIT:
            yield check.__name__, partial(check, type(estimator).__name__)


def generate_check_params():
    for cls in ESTIMATOR_CLASSES:
        for check_name, check in iter_checks(build_estimator(cls)):
            marks = []
            if reason := EXPECTED_FAILURES.get(cls, {}).get(check_name):
                # A crash must not pass for a numerical difference.
                raises = AssertionError if check_name == WEIGHT_EQUIVALENCE else None
                marks.append(pytest.mark.xfail(reason=reason, raises=raises, strict=True))
            yield pytest.param(cls, check, marks=marks, id=f"{cls.__name__}-{check_name}")


ESTIMATOR_CLASSES = find_estimator_classes()


@pytest.mark.parametrize(("cls", "check"), list(generate_check_params()))
def test_estimator_passes_common_check(cls, check, monkeypatch):
    if cls in SURVIVAL_ESTIMATORS:
        patch_fit_to_convert_target(cls, monkeypatch)
    check(build_estimator(cls))


@pytest.mark.parametrize("cls", ESTIMATOR_CLASSES)
def test_unfitted_estimator_keeps_parameters_through_clone_and_pickle(cls):
    estimator = build_estimator(cls)
    restored = pickle.loads(pickle.dumps(clone(estimator)))
    assert type(restored) is cls
    assert repr(restored.get_params()) == repr(estimator.get_params())


def test_discovery_finds_every_listed_and_saved_estimator():
    saved_classes = {pkgutil.resolve_name(path) for path in TYPES.values()}
    listed_classes = {
        *TEST_INSTANCES,
        *SURVIVAL_ESTIMATORS,
        *NOT_FITTED_BY_CHECKS,
        *EXPECTED_FAILURES,
    }
    assert saved_classes | listed_classes <= set(ESTIMATOR_CLASSES)


@pytest.mark.parametrize("cls", EXPECTED_FAILURES)
def test_expected_failures_name_only_checks_that_run(cls):
    check_names = {name for name, _ in iter_checks(build_estimator(cls))}
    assert EXPECTED_FAILURES[cls].keys() <= check_names

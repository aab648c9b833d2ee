import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from oncobench.errors import NotApplicableError
from oncobench.models.forest_selection import ForestSelector, SelectingClassifier
from oncobench.models.inner_folds import make_inner_folds

X, y = make_classification(180, 12, n_informative=4, weights=[0.75], flip_y=0.1, random_state=0)
GROUPS = np.arange(180) % 30


def test_selecting_classifier_matches_grouped_grid_search_with_oversampling():
    sampler, depths = SMOTE(random_state=0), [1, 3, None]
    selector = ForestSelector(4, sampler, {"max_depth": depths}, 8, 8, random_state=0)
    model = SelectingClassifier(selector, LogisticRegression()).fit(X, y, GROUPS)

    search = GridSearchCV(
        make_pipeline(sampler, RandomForestClassifier(8, random_state=0)),
        {"randomforestclassifier__max_depth": depths},
        scoring="roc_auc",
        cv=make_inner_folds(3, y, GROUPS, 0),
    ).fit(X, y, groups=GROUPS)
    forest = search.best_estimator_[-1]
    assert model.report_["tuning_auc"] == pytest.approx(search.best_score_)
    assert model.report_["importances"] == forest.feature_importances_.tolist()

    reference_selector = SelectFromModel(forest, threshold=-np.inf, max_features=4)
    reference = make_pipeline(
        sampler, reference_selector, StandardScaler(), LogisticRegression()
    ).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X))
    assert model.report_["rows"] == 2 * np.bincount(y).max()


def test_forest_selector_does_not_leak_gene_identity_with_groups():
    rng = np.random.default_rng(0)
    genes = np.repeat(np.arange(100), 4)
    features, labels = rng.normal(size=(100, 5))[genes], genes % 2
    selector = ForestSelector(2, search={}, trees=1, search_trees=10, random_state=0)
    assert selector.fit(features, labels).report_["tuning_auc"] > 0.9
    assert selector.fit(features, labels, genes).report_["tuning_auc"] < 0.65


def test_forest_selector_raises_not_applicable_for_class_with_one_group():
    with pytest.raises(NotApplicableError, match="need two patients"):
        ForestSelector().fit(X, y, np.where(y == 1, -1, GROUPS))

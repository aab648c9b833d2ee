import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from oncobench import Grid, KFold, Model, evaluate
from oncobench.errors import NotApplicableError, UserError
from oncobench.evaluation.votes import majority_vote
from oncobench.models.floating import FloatingSelection
from oncobench.models.forecast import Forecast
from oncobench.models.information import InformationFilter


def test_information_filter_matches_mutual_info_classif(simulate):
    cohort = simulate(n=200)
    X = cohort.X.assign(levels=cohort.X["f0"].round().clip(-2, 2), rare=np.arange(200) < 6)
    binned = X.apply(
        lambda column: pd.qcut(column, 10, labels=False) if column.nunique() > 10 else column
    )
    expected = mutual_info_classif(binned.astype(int), cohort.y, discrete_features=True)
    selector = InformationFilter(4).fit(X, cohort.y)
    np.testing.assert_allclose(selector.scores_, expected, atol=1e-12)
    assert selector.report_["ranked"] == np.argsort(-expected)[:4].tolist()


def test_information_filter_drops_duplicate_and_low_variance_features():
    y = np.arange(200) % 2
    X = pd.DataFrame({"rare": np.arange(200) == 0, "label": y, "copy": y, "row": np.arange(200)})
    selector = InformationFilter(None).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["label", "row"]
    assert (selector.report_["repeated"], selector.report_["low_variance"]) == (1, 1)
    with pytest.raises(NotApplicableError, match="lower min_variance"):
        InformationFilter().fit(X[["rare"]], y)
    with pytest.raises(UserError, match="k is 0"):
        InformationFilter(0).fit(X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("passthrough", [False, True])
def test_forecast_pipeline_matches_stacking_classifier(simulate, classes, passthrough):
    cohort, folds, final_estimator = (
        simulate(classes=classes),
        StratifiedKFold(3),
        LogisticRegression(),
    )
    X, y = cohort.X.astype(float), cohort.y
    stack = StackingClassifier(
        [("nb", GaussianNB())], final_estimator, cv=folds, passthrough=passthrough
    )
    pipeline = make_pipeline(Forecast(GaussianNB(), folds, passthrough), final_estimator)
    expected = stack.fit(X[:60], y[:60]).predict_proba(X[60:])
    np.testing.assert_allclose(pipeline.fit(X[:60], y[:60]).predict_proba(X[60:]), expected)


def test_forecast_leaks_labels_unless_folds_are_grouped():
    rng = np.random.default_rng(0)
    patient = np.arange(400) // 4
    X, y = rng.normal(size=(100, 5))[patient], rng.integers(2, size=100)[patient]

    def compute_accuracy(cv, groups=None):
        forecast = Forecast(KNeighborsClassifier(1), cv).fit_transform(X, y, groups)
        return (forecast[:, 0] == y).mean()

    assert compute_accuracy(None) == 1
    assert compute_accuracy(5) > 0.95
    assert compute_accuracy(5, patient) < 0.65


def test_forecast_passes_training_groups_to_classifier():
    groups_match = []

    class GroupAwareClassifier(GaussianNB):
        def fit(self, X, y, groups):
            groups_match.append(np.array_equal(groups, X[:, 0]))
            return super().fit(X, y)

    patient = np.arange(40) // 2
    Forecast(GroupAwareClassifier(), cv=4).fit_transform(patient[:, None], patient % 2, patient)
    assert groups_match == [True] * 5


def test_hybrid_steps_preserve_feature_names_in_pipeline(simulate):
    cohort = simulate(classes=2, per_patient=3)
    steps = [InformationFilter(8), FloatingSelection(), StandardScaler(), PCA(0.75)]
    pipeline = make_pipeline(*steps, Forecast(GaussianNB(), passthrough=True))
    groups = {f"{step}__groups": cohort.groups for step in ("floatingselection", "forecast")}
    output = pipeline.set_output(transform="pandas").fit_transform(cohort.X, cohort.y, **groups)
    assert list(output.columns[:2]) == ["forecast_class1", "pca0"]
    assert output.index.equals(cohort.X.index)
    with pytest.raises(UserError, match="CalibratedClassifierCV"):
        Forecast(SVC()).fit(cohort.X, cohort.y)


def test_grid_shares_forecast_and_majority_vote_matches_voting_classifier(simulate):
    cohort = simulate(signal=0.5)
    voters = {
        "nb": GaussianNB(),
        "near": KNeighborsClassifier(1),
        "tree": DecisionTreeClassifier(random_state=0),
    }
    models = [Model(*pair) for pair in voters.items()]
    models.append(Model("oracle", VotingClassifier(list(voters.items()))))
    grid = Grid(models, steps=[Forecast(GaussianNB(), cv=3)], baselines=False)
    results = evaluate(cohort, grid, KFold(3))
    seconds = results.cells["report"].str["forecast_seconds"]
    assert seconds.groupby(results.cells["fold"]).nunique().eq(1).all()

    vote = majority_vote(results, list(voters)).one()
    np.testing.assert_array_equal(vote.predicted, results.one(model="oracle").predicted)
    assert (vote.proba.max(axis=1) < 1).any()
    with pytest.raises(UserError, match="svm has no results on simulated, so it cannot vote"):
        majority_vote(results, ["nb", "svm"])
    other = evaluate(cohort, Grid(["gnb", "cnb"], baselines=False), KFold(3, seed=1))
    with pytest.raises(UserError, match="different folds"):
        majority_vote(results + other, ["nb", "gnb"])
    assert majority_vote(other, ["gnb", "cnb"]).runs[0].failure.status == "not_applicable"

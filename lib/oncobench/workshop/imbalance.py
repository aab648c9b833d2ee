"""Checks for lesson 3. ``y`` is 1 for the rare class, and 0 for the rest."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring, f1_score, precision_score, recall_score
from sklearn.model_selection import TunedThresholdClassifierCV, check_cv
from sklearn.pipeline import Pipeline

from oncobench.workshop.feedback import make_check, require_true
from oncobench.workshop.probes import make_probe_data, require_same_predictions
from oncobench.workshop.values import convert_to_array, require_close


def _clone_with_class_weight(reference: Pipeline, class_weight: Any) -> Pipeline:
    model = clone(reference)
    model[-1].set_params(class_weight=class_weight)
    return model


@make_check(
    "Both have the true positives as their numerator. Their denominators differ.",
    "Recall divides by all that are HER2-enriched; precision by all that were predicted to be.",
)
def precision_and_recall(
    precision: Any, recall: Any, y: np.ndarray, predictions: np.ndarray
) -> str:
    scores = {"precision": precision_score(y, predictions), "recall": recall_score(y, predictions)}
    common_mistakes = {
        "That is accuracy.": np.mean(y == predictions),
        "That is specificity, the recall of the other tumours.": np.mean(predictions[y == 0] == 0),
        "That is the precision for the other tumours.": np.mean(y[predictions == 0] == 0),
        "That is the true positives as a fraction of all tumours.": np.mean(y * predictions),
    }
    swapped = {"That is recall. Precision divides by the predicted positives.": scores["recall"]}
    require_close("precision", precision, scores["precision"], swapped | common_mistakes)
    swapped = {"That is precision. Recall divides by the actual positives.": scores["precision"]}
    require_close("recall", recall, scores["recall"], swapped | common_mistakes)
    return f"The precision is {scores['precision']:.0%}, and the recall is {scores['recall']:.0%}."


@make_check(
    "imbalanced-learn's pipeline, imported as `make_sampling_pipeline`, accepts a resampler.",
    "Three steps: the scaler, `SMOTE(random_state=0)`, and `LogisticRegression(C=C)`.",
)
def smote_inside(with_smote: Any, reference: Pipeline) -> str:
    # scikit-learn's own error for this mistake does not mention imbalanced-learn.
    require_true(
        type(with_smote) is not Pipeline
        or not any(hasattr(step, "fit_resample") for _, step in with_smote.steps),
        "scikit-learn's pipeline cannot hold a step that adds rows. Use `make_sampling_pipeline`.",
    )
    scaler, classifier = reference[0], reference[-1]
    smote = SMOTE(random_state=0)
    mistakes = {
        "`plain`, without resampling. Add a `SMOTE` step.": reference,
        "a pipeline that resamples before scaling. Scale first, since SMOTE finds neighbours by "
        "distance.": make_sampling_pipeline(smote, scaler, classifier),
        "a pipeline with the default `C`. Pass `C=C`.": make_sampling_pipeline(
            scaler, smote, clone(classifier).set_params(C=1)
        ),
    }
    require_same_predictions(
        "with_smote",
        with_smote,
        [make_sampling_pipeline(scaler, smote, classifier)],
        "`StandardScaler()`, followed by `SMOTE(random_state=0)` and `LogisticRegression(C=C)`.",
        mistakes,
    )
    return "SMOTE runs only in `fit`, so every test tumour is real and unseen."


@make_check(
    "With weight 1 for each other tumour, the weights of the two classes should have equal sums.",
    "`y.sum()` counts the rare class. `class_weight` takes a dict from each label to its weight.",
)
def weights(weight: Any, with_weights: Any, y: np.ndarray, reference: Pipeline) -> str:
    rare_count, other_count = y.sum(), (y == 0).sum()
    mistakes = {
        "That is the inverse: the rare class needs the larger weight.": rare_count / other_count,
        "That is the ratio of all tumours to rare ones. Count only the other tumours.": len(y)
        / rare_count,
        'That is the weight that `"balanced"` gives, but it also lowers the other one.': (
            len(y) / (2 * rare_count)
        ),
    }
    ratio = other_count / rare_count
    require_close("weight", weight, ratio, mistakes)
    mistaken_weights = {
        "`plain`, without weights. Pass `class_weight`.": None,
        "a model with the large weight on the common class. The rare class is 1.": {0: ratio},
        'a model with `"balanced"` weights, which also lower the weight of class 0. Pass a dict '
        "that keeps it at 1.": "balanced",
        "a model with the right ratio but smaller weights. Give class 0 the weight 1.": {
            0: 1 / ratio
        },
    }
    correct_weights = [ratio, float(convert_to_array("weight", weight))]
    require_same_predictions(
        "with_weights",
        with_weights,
        [_clone_with_class_weight(reference, {1: value}) for value in correct_weights],
        "`plain` with the weight 1 for class 0 and `weight` for class 1, and no other change.",
        {
            message: _clone_with_class_weight(reference, class_weight)
            for message, class_weight in mistaken_weights.items()
        },
    )
    return f"One HER2-enriched tumour counts as much as {ratio:.1f} others."


@make_check(
    "On average, a negative prediction costs p × `miss_cost`, and a positive one (1 − p) × 1.",
    "Set the two costs equal and solve for p. Then compare `plain_proba` with it.",
)
def cost_threshold(threshold: Any, predictions: Any, proba: np.ndarray, miss_cost: float) -> str:
    expected = 1 / (1 + miss_cost)
    mistakes = {
        "That is the break-even odds, p / (1 − p). Turn it into a probability.": 1 / miss_cost,
        "That is 1 minus the threshold. Costly false negatives need a low threshold.": 1 - expected,
        "0.5 is right only if both errors cost the same.": 0.5,
    }
    require_close("threshold", threshold, expected, mistakes)
    threshold = convert_to_array("threshold", threshold)
    prediction_mistakes = {
        "Those are the predictions for the other class. Reverse the comparison.": proba < threshold,
        "Those are the predictions at a threshold of 0.5.": proba >= 0.5,
    }
    require_close(
        "predictions",
        predictions,
        proba >= threshold,
        prediction_mistakes,
        alternatives=[proba >= expected],
        exact=True,
    )
    return "The threshold came from the costs, and no label was used to choose it."


def _require_rare_class_f1(scoring: Any, X: np.ndarray, y: np.ndarray) -> None:
    """Raise ``NotYetError`` unless ``scoring`` computes the F1 of class 1 on random predictions."""
    model = DummyClassifier(strategy="uniform", random_state=0).fit(X, y)
    actual = check_scoring(model, scoring)(model, X, y)
    other_f1, rare_f1 = f1_score(y, model.predict(X), average=None)
    require_true(
        not np.isclose(actual, other_f1),
        "`scoring` computes the F1 of class 0. The HER2-enriched tumours are class 1.",
    )
    require_true(
        np.isclose(actual, rare_f1),
        '`scoring` does not compute the F1 of class 1. Pass `scoring="f1"`.',
    )


@make_check(
    "`TunedThresholdClassifierCV` wraps a whole model, and is itself a classifier.",
    "Its first argument is `plain`. Name the `scoring`, `cv` and `thresholds`; do not fit it.",
)
def tuned_threshold(tuned: Any, reference: Pipeline) -> str:
    require_true(
        isinstance(tuned, TunedThresholdClassifierCV),
        f"`tuned` should be a `TunedThresholdClassifierCV`, and it is a {type(tuned).__name__}.",
    )
    require_same_predictions(
        "tuned.estimator",
        tuned.estimator,
        [reference],
        "`plain`.",
        {"a model without a scaler. Wrap the whole `plain` pipeline.": reference[-1]},
    )
    X, y = make_probe_data()
    _require_rare_class_f1(tuned.scoring, X, y)
    require_true(
        tuned.cv != "prefit",
        'With `cv="prefit"` the threshold is chosen on the rows that the model was trained on.',
    )
    fold_count = 1 if isinstance(tuned.cv, float) else check_cv(tuned.cv).get_n_splits(X, y)
    require_true(fold_count == 3, f"The number of folds is {fold_count}. Pass `cv=3`.")
    fitted = clone(tuned).set_params(store_cv_results=True).fit(X, y)
    threshold_count = len(fitted.cv_results_["thresholds"])
    require_true(threshold_count == 25, f"It tries {threshold_count} thresholds. Ask for 25.")
    require_true(
        np.ptp(fitted.predict(X)) > 0,
        "On simulated data, the threshold that it selects predicts one class for every sample. "
        "Pass `thresholds=25`, which spans the predicted probabilities.",
    )
    return "Each outer fold will choose its own threshold, from its training tumours alone."

"""The items of TRIPOD+AI and DOME, answered from a comparison."""

import timeit
from statistics import median

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.messages import format_list
from oncobench.models.auto.modalities import MultimodalEstimator
from oncobench.own.result import ComparisonResult
from oncobench.stats.metrics import scale

_AUTHORS = "For the authors to write."
_SEE_METHODS = "See the methods."
_SEE_SAMPLE_TABLES = "See tables/flow.csv and tables/characteristics.csv."
_TIMING_REPEATS = 5


def checklist(comparison: ComparisonResult) -> pd.DataFrame:
    """Answer the items of TRIPOD+AI and DOME that a run can, and mark the rest as the authors'.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    DataFrame
        The columns ``guideline``, ``item`` and ``answer``.

    References
    ----------
    Collins et al. (2024). TRIPOD+AI statement. BMJ 385, e078378.
    Walsh et al. (2021). DOME: recommendations for supervised machine learning validation in
    biology. Nature Methods 18, 1122-1127.
    """
    guidelines = {"TRIPOD+AI": _fill_tripod_items(comparison), "DOME": _fill_dome_items(comparison)}
    rows = [
        (guideline, item, response)
        for guideline, responses in guidelines.items()
        for item, response in responses.items()
    ]
    return pd.DataFrame(rows, columns=["guideline", "item", "answer"])


def _fill_tripod_items(comparison: ComparisonResult) -> dict[str, str]:
    cohort = comparison.cohort
    size = f"{len(cohort.y):,} samples of {cohort.groups.nunique():,} patients."
    missing = f"{cohort.X.isna().to_numpy().mean():.1%} of the values. {_SEE_METHODS}"
    clusters = "See tables/sites.csv." if comparison.config.site else _AUTHORS
    all_samples = _describe_samples(cohort, np.arange(len(cohort.y)))
    analyses = f"The final model was fitted on {all_samples}. {_describe_folds(comparison)}"
    subgroups = "Performance in key subgroups is for the authors to report."
    return {
        "1 to 4: title, abstract, background and objectives": _AUTHORS,
        "5, 6: source and dates of the data, setting, eligibility and treatments": _AUTHORS,
        "7: preparation of the data": "See the report's sections on the inputs and the checks.",
        "8: how and when the outcome was assessed, and blinding": _AUTHORS,
        "9a: choice of predictors": _describe_features(comparison),
        "9b, 9c: how and when the predictors were measured": _AUTHORS,
        "10: sample size": f"{size}{_cite_learning_curve(comparison)} The authors must justify it.",
        "11: missing data": missing,
        "12a to 12c, 12e: splits, handling of predictors, model and measures": _SEE_METHODS,
        "12d, 23b: differences between clusters": clusters,
        "12f, 12g, 16, 24: updating, and evaluation on other data": "See oncobench validate.",
        "13: class imbalance and recalibration": _describe_imbalance(comparison),
        "14: fairness": _AUTHORS,
        "15: the model's output and thresholds": _describe_output(comparison),
        "17 to 19: ethics, open science and patient involvement": _AUTHORS,
        "20: flow and characteristics of the participants": f"{size} {_SEE_SAMPLE_TABLES}",
        "21: participants and events in each analysis": analyses,
        "22: the full model": _describe_files(comparison),
        "23a: performance, overall and in subgroups": f"{_describe_score(comparison)} {subgroups}",
        "25 to 27: interpretation, limitations and usability": _AUTHORS,
    }


def _fill_dome_items(comparison: ComparisonResult) -> dict[str, str]:
    splits = f"{comparison.fold_count} folds of whole patients."
    features = f"{_describe_features(comparison)} Any selection used training samples only."
    interpretability = "Linear."
    if comparison.model.coefficients.empty:
        interpretability = "No exact linear formula; see predict --explain."
    availability = f"{_describe_files(comparison)} The authors deposit it."
    evaluation = f"{_describe_score(comparison)} {_SEE_METHODS}"
    references = comparison.leaderboard.query(
        "status == 'ok' and family in ('baseline', 'clinical')"
    )
    baselines = f"The reference models were {format_list(references['title'].unique(), 8)}"
    return {
        "Data: provenance and availability": _AUTHORS,
        "Data: splits and redundancy": f"{splits} {_describe_folds(comparison)}",
        "Optimisation: algorithm, encoding, parameters and regularisation": _SEE_METHODS,
        "Optimisation: meta-predictor": _describe_meta_predictor(comparison),
        "Optimisation: features": features,
        "Optimisation: fitting": f"Scores are held out.{_cite_learning_curve(comparison)}",
        "Model: interpretability": interpretability,
        "Model: output": _describe_output(comparison),
        "Model: execution time": _describe_prediction_time(comparison),
        "Model and evaluation: availability": availability,
        "Evaluation: method, measures and confidence": evaluation,
        "Evaluation: comparison": f"{baselines}. The authors add published methods.",
    }


def _cite_learning_curve(comparison: ComparisonResult) -> str:
    return " See tables/learning_curve.csv." if len(comparison.learning_curve) > 1 else ""


def _describe_features(comparison: ComparisonResult) -> str:
    offered_count = comparison.cohort.X.shape[1]
    input_count = len(comparison.model.features)
    return f"{offered_count:,} features were candidates, and the model takes {input_count:,}."


def _describe_score(comparison: ComparisonResult) -> str:
    if not comparison.quotable:
        return "No score can be quoted."
    return f"{scale(comparison.model.metric).title}: {comparison.score}."


def _describe_files(comparison: ComparisonResult) -> str:
    if comparison.offers_coefficients and not comparison.model.coefficients.empty:
        return "The directory model/, and tables/coefficients.csv."
    return "The directory model/."


def _describe_samples(cohort: Cohort, rows: np.ndarray) -> str:
    """Give the number of samples and patients in ``rows``, and their outcome's distribution."""
    distribution = cohort.bound_task.describe_distribution(cohort.y.iloc[rows])
    patient_count = cohort.groups.iloc[rows].nunique()
    if patient_count == len(rows):
        return f"{len(rows):,} samples ({distribution})"
    return f"{len(rows):,} samples ({distribution}) of {patient_count:,} patients"


def _describe_folds(comparison: ComparisonResult) -> str:
    """Describe each fold's training and test samples, numbered as in predictions.csv."""
    sentences = []
    for index, fold in enumerate(comparison.winner.folds[: comparison.fold_count]):
        training = _describe_samples(comparison.cohort, fold.train)
        test = _describe_samples(comparison.cohort, fold.test)
        sentences.append(f"Fold {index} trained on {training} and tested {test}.")
    if comparison.repeat_count > 1:
        sentences.append(f"That is the first of {comparison.repeat_count} random partitions.")
    if comparison.winner.resampler != "none":
        sentences.append("Training counts are before resampling.")
    return " ".join(sentences)


def _describe_imbalance(comparison: ComparisonResult) -> str:
    model = comparison.model
    if not model.classes:
        return "Does not apply."
    counts = comparison.cohort.y.value_counts()
    sentences = [f"The largest class has {counts.max():,} samples, the smallest {counts.min():,}."]
    if model.resampler == "none":
        sentences.append("The final model used no resampler.")
    else:
        resamplers = comparison.grids[model.model].get_resamplers()
        title = next(item.title for item in resamplers if item.name == model.resampler)
        sentences.append(
            f"The final model's resampler was {title}, applied to training samples only. Its "
            "probabilities reflect the class frequencies after that step."
        )
    if len({run.resampler for run in comparison.candidates}) > 1:
        metric_title = scale(model.metric).title
        sentences.append(f"Resampling options were compared by cross-validated {metric_title}.")
    if isinstance(model.classifier, MultimodalEstimator):
        sentences.append(
            "Auto weights the classes equally when it combines its discriminants, and then "
            "restores the training frequencies in its probabilities."
        )
    sentences.append("The fitted model was not recalibrated. For its thresholds, see item 15.")
    sentences.append("The rationale is for the authors to write.")
    return " ".join(sentences)


def _describe_output(comparison: ComparisonResult) -> str:
    model = comparison.model
    return comparison.cohort.task.describe_output(model.fit_summary, model.rule())


def _describe_meta_predictor(comparison: ComparisonResult) -> str:
    inputs = "Whether any input feature is another model's prediction is for the authors to state."
    if isinstance(comparison.model.classifier, MultimodalEstimator):
        components = comparison.cohort.task.auto_components
        return (
            f"Yes: the model combines ridge {components}, with weights fitted to their held-out "
            "scores in inner folds of the training samples. No test sample was used to fit either "
            f"level. {inputs}"
        )
    if comparison.winner.model.family == "custom":
        return _AUTHORS
    return f"No: the model is one algorithm, fitted to the features. {inputs}"


def _describe_prediction_time(comparison: ComparisonResult) -> str:
    model = comparison.model
    sample = comparison.cohort.X.iloc[:1][model.features].to_numpy()
    target = comparison.cohort.bound_task
    seconds = timeit.repeat(
        lambda: model.predict_array(sample, target), number=1, repeat=_TIMING_REPEATS
    )
    milliseconds = float(f"{1000 * median(seconds):.2g}")
    return (
        f"{milliseconds:g} ms to predict one sample (median of {_TIMING_REPEATS} runs on the "
        "machine that wrote this report), without loading the model or reading and checking a file."
    )

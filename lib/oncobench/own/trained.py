"""A fitted model with its preprocessing and its input checks; loading it, and ``predict``."""

import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning

from oncobench.checks.context import CheckContext, ModelInput
from oncobench.checks.drift_reference import DriftReference
from oncobench.checks.overlap import TrainingSketch
from oncobench.checks.registry import Stage, run_checks
from oncobench.data.new_samples import read_new_samples
from oncobench.diagnostics import NoteLog, get_findings
from oncobench.errors import UserError
from oncobench.evaluation.fitting import FittedModel
from oncobench.io.column_roles import SavedRoles
from oncobench.io.covariates import COVARIATES
from oncobench.io.new_samples import NewSamples
from oncobench.io.options import SampleAxis, parse_list
from oncobench.io.preprocessing import PreprocessingSpec, describe_features
from oncobench.own import storage
from oncobench.own.coefficients import get_coefficients
from oncobench.own.explanations import explain_predictions
from oncobench.own.standardization import standardize_features
from oncobench.persistence.migrations import migrate_model
from oncobench.persistence.schema import FORMAT, decode_fields, encode_description
from oncobench.rendering import Option
from oncobench.report.directories import replace_directory
from oncobench.stats.metrics import scale
from oncobench.tasks import Task
from oncobench.tasks.registry import get_task

DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """The winner of a comparison, refitted on all samples.

    Attributes
    ----------
    model, resampler, task : str
        Their names.
    target : str
        The outcome's column.
    classes : list of str
        The classes, in the order of the probabilities. Empty for other outcomes.
    metric, positive : str
        The metric that selected the model, and the positive class if one was named.
    score : list of float
        The corrected cross-validated ``metric``, and the bounds of its 95% interval.
    beats_chance, quotable : bool
        Whether that score beat chance, and whether no artefact could explain it.
    class_priors : list of float or None
        The divisor of each class's probability; the largest quotient is the predicted class. If
        None, the classifier's own ``predict`` decides.
    fit_summary : dict
        For survival: the training samples' ``median_risk`` and ``last_time``. For two classes:
        the ``minority_index`` in ``classes``, before any resampling.
    holds_training_rows : bool
        Whether the model stores training samples, or may, if it is the user's own.
    versions : dict
        The versions of the libraries that fitted it.
    features : list of str
        The input features, in order.
    means, deviations, missing_fractions : list of float
        Each feature's mean, standard deviation and fraction of missing values in training.
    sensitivities : list of float
        The approximate effect of one unit of each feature on a prediction.
    sketch, sample_digests
        What identifies a training sample: a sketch, or in format 2 a digest of its exact values.
    roles, preprocessing
        The column roles of the training files, and the preprocessing of each matrix.
    outcome_range, time_unit
        The typical range of a numeric outcome in training, and a time's unit if it was named.
    references
        Summaries of each training matrix, for the drift checks.
    steps, classifier
        The fitted transformers and the final estimator.
    """

    model: str
    resampler: str
    task: str
    target: str
    classes: list[str]
    metric: str
    positive: str | None
    score: list[float]
    beats_chance: bool
    quotable: bool
    class_priors: list[float] | None
    fit_summary: dict[str, float]
    holds_training_rows: bool
    versions: dict[str, str]
    features: list[str] = field(repr=False)
    means: list[float] = field(repr=False)
    deviations: list[float] = field(repr=False)
    sensitivities: list[float] = field(repr=False)
    missing_fractions: list[float] = field(repr=False)
    sample_digests: list[str] = field(repr=False)
    sketch: TrainingSketch | None = field(repr=False)
    roles: SavedRoles = field(repr=False)
    outcome_range: list[float] = field(repr=False)
    time_unit: str = field(repr=False)
    preprocessing: list[PreprocessingSpec] = field(repr=False)
    references: list[DriftReference] = field(repr=False)
    steps: list[Any] = field(repr=False)
    classifier: Any = field(repr=False)

    def predict(
        self,
        matrices: Any,
        *,
        id_column: str | None = None,
        samples_in: SampleAxis | None = None,
        sheet: Sequence[str] = (),
        feature_column: str | None = None,
        filter: Mapping[str, Any] | None = None,
        times: Sequence[float] = (),
        explain: bool = False,
        standardise: bool = False,
        force: bool = False,
    ) -> pd.DataFrame:
        """Predict new samples. The keywords are the options of ``oncobench predict``.

        Features are matched by name. A sample that is unlike the training samples is left blank
        with a warning; if most are, ``UserError`` is raised.

        Parameters
        ----------
        matrices, id_column, samples_in, sheet, feature_column, filter
            The new samples and their layout, as in ``compare``.
        times : list of float, optional
            For a survival model, the times at which to predict survival.
        explain : bool, default=False
            Add the five features with the largest effect on each prediction.
        standardise : bool, default=False
            For another platform: give each feature its training mean and standard deviation.
        force : bool, default=False
            Also predict the samples that are unlike the training samples.

        Returns
        -------
        DataFrame
            A row for each sample. ``attrs["notes"]`` says what was read and what was missing.
        """
        task = self.build_task(times)
        read_samples = partial(
            read_new_samples,
            matrices,
            self.preprocessing,
            self.features,
            id_column,
            samples_in,
            standardise,
            sheet=sheet,
            feature_column=feature_column,
        )
        try:
            samples = read_samples(filter=filter)
        except UserError:
            if filter or not self.roles.filters:
                raise
            # A long table needs the filter that was used in training.
            samples = read_samples(filter=self.roles.filters)
        model_input = self.make_input(samples, standardise, force)
        is_rejected, notes = self._check_samples(model_input)
        predicted, proba = self.predict_array(model_input.X.to_numpy(), task)
        table = task.tabulate_predictions(predicted, proba, self.fit_summary)
        if self.classes and (count := (predicted != proba.argmax(axis=1))[~is_rejected].sum()):
            notes.add(
                "predictions.decision_rule",
                t"{count:,} predictions are not the most probable class. {self.rule()}",
            )
        if explain:
            table = table.join(self._explain_predictions(model_input.X, task))
        table.loc[is_rejected] = np.nan
        table.insert(0, "sample", model_input.X.index)
        table.attrs["notes"] = notes.render()
        return table

    def predict_proba(self, matrices: Any, **options: Any) -> pd.DataFrame:
        """Return the class probabilities of new samples, which ``predict`` reads and checks.

        Parameters
        ----------
        matrices
            The new samples, as in ``compare``.
        **options
            The keywords of ``predict``.

        Returns
        -------
        DataFrame
            A row for each sample, indexed by its id, and a column for each of ``classes``. The row
            of a sample that ``predict`` leaves blank is NaN.
        """
        if not self.classes:
            raise UserError(
                f"The model's task is {self.task}, so it has no class probabilities. Use predict."
            )
        if not hasattr(self.classifier, "predict_proba"):
            raise UserError(f"'{self.model}' has no predict_proba. Use CalibratedClassifierCV.")
        table = self.predict(matrices, **options).set_index("sample")
        table = table[[f"p_{name}" for name in self.classes]].set_axis(self.classes, axis=1)
        # The readers convert ids to text, which would not align with an index of integers.
        ids = matrices.index if isinstance(matrices, pd.DataFrame) else pd.RangeIndex(len(table))
        return table.set_axis(ids) if ids.astype(str).equals(table.index) else table

    def get_positive_class(self) -> str | None:
        """Return ``positive``, or else the minority of two classes, if the model records it."""
        if self.positive or len(self.classes) != 2:
            return self.positive
        if "minority_index" in self.fit_summary:
            return self.classes[int(self.fit_summary["minority_index"])]
        return self.classes[int(np.argmin(self.class_priors))] if self.class_priors else None

    def rule(self) -> str:
        """Return a sentence that states how the probabilities determine the predicted class."""
        if not hasattr(self.classifier, "predict_proba"):
            return (
                "The model gives no probabilities, so it predicts by its own decision rule, and "
                "its AUC and curves use the predicted classes."
            )
        if not self.class_priors:
            return "The model has a rule of its own, which allows for unequal classes or margins."
        origin = f"which was set on the training rows for {scale(self.metric).title}"
        if len(self.classes) == 2:
            index = self.classes.index(self.get_positive_class() or self.classes[1])
            condition = f"above a probability of {self.class_priors[index]:.3g}"
            return f"The model predicts {self.classes[index]} {condition}, {origin}."
        pairs = zip(self.classes, self.class_priors, strict=True)
        thresholds = ", ".join(f"{name} {threshold:.3g}" for name, threshold in pairs)
        condition = f"against its threshold ({thresholds})"
        return f"The model predicts the class whose probability is highest {condition}, {origin}."

    def make_input(self, samples: NewSamples, standardise: bool, force: bool) -> ModelInput:
        """Return ``samples`` as the model receives them, standardised if requested."""
        if not standardise:
            return ModelInput(self, samples, samples.X, force)
        features = describe_features(self.preprocessing, self.features)
        # The levels of a category, and the clinical variables, mean the same on every platform.
        is_measured = features["prefix"] + features["column"] == features.index
        if features["is_omics"].any():
            is_measured &= features["is_omics"]
        else:
            is_measured &= features["matrix"] != COVARIATES
        self._require_statistics()
        X, note = standardize_features(
            samples.X, is_measured.to_numpy(), np.array(self.means), np.array(self.deviations)
        )
        note_log = samples.note_log.copy_with("values.standardised", note)
        return ModelInput(self, replace(samples, note_log=note_log), X, force)

    def _check_samples(self, model_input: ModelInput) -> tuple[np.ndarray, NoteLog]:
        """Return a mask of the samples to leave blank, and the notes. Warn of each finding."""
        X = model_input.X
        features = describe_features(self.preprocessing, self.features)
        context = CheckContext(
            X, features, X.index.to_series(), get_task(self.task), model_input=model_input
        )
        context, diagnostics = run_checks(context, Stage.SAMPLES)
        diagnostics += run_checks(context, Stage.FEATURES)[1]
        for finding in get_findings(diagnostics):
            # A model without a sketch is of an earlier format, whose predictions must not change.
            if finding.withholds and self.sketch is not None:
                raise UserError(
                    t"{finding.message}\nNothing was predicted. {Option('force', True)} overrides "
                    t"this."
                )
            warnings.warn(finding.text, UserWarning, stacklevel=3)
        return ~X.index.isin(context.X.index), NoteLog(model_input.samples.note_log, diagnostics)

    @property
    def feature_weights(self) -> np.ndarray:
        """Each feature's fraction of the variance that all features contribute to a prediction."""
        variances = (np.array(self.sensitivities) * np.array(self.deviations)) ** 2
        if not variances.sum() > 0:
            return np.zeros(len(self.features))
        return variances / variances.sum()

    def predict_array(self, X: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions and the probabilities for rows of ``features``."""
        with warnings.catch_warnings(action="ignore"):
            X = np.ascontiguousarray(X)
            for step in self.steps:
                X = np.asarray(step.transform(X))
            priors = np.array(self.class_priors) if self.class_priors else None
            fitted = FittedModel(self.classifier, task, task.get_saved_training_summary(), priors)
            return fitted.predict(X)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A linear model's coefficients, largest first. Empty for any other model."""
        return get_coefficients(self)

    def _require_statistics(self) -> None:
        if not self.means:  # Format 1.
            raise UserError("This model was saved without its features' means. Run compare again.")

    def build_task(self, times: Sequence[float] = ()) -> Task:
        """Return the task that converts this model's output; for survival, at ``times``."""
        return get_task(self.task).from_saved_model(
            self.classes, self.fit_summary, parse_list(times)
        )

    def describe_predictions(self, table: pd.DataFrame) -> str:
        """Count the predicted samples in a ``table`` of ``predict``, by category if possible."""
        text = f"Predicted {table.iloc[:, 1].count():,} samples"
        column = get_task(self.task).category_column
        if column and table[column].count():
            counts = table[column].value_counts()
            text += ": " + ", ".join(f"{count:,} {name}" for name, count in counts.items())
        return f"{text}."

    def _explain_predictions(self, X: pd.DataFrame, task: Task) -> pd.DataFrame:
        def score_rows(rows: np.ndarray) -> np.ndarray:
            return task.compute_explained_scores(*self.predict_array(rows, task))

        self._require_statistics()
        return explain_predictions(
            X, np.array(self.means), np.array(self.sensitivities), score_rows
        )

    def _predict_synthetic_samples(self) -> np.ndarray:
        """Return the outputs for four synthetic samples, which verify a model after loading."""
        X = np.full((4, len(self.features)), np.nan, dtype=np.float32)
        for reference in self.references:
            profile = reference.profile
            z_scores = np.sin(np.outer([1, 2, 3, 5], np.arange(1, len(profile.mean) + 1)))
            X[:, reference.profile_indices] = profile.mean + z_scores * profile.deviation
        task = self.build_task()
        return task.get_check_values(*self.predict_array(X, task))

    def write_files(self, directory: Path) -> None:
        """Write the model's files to ``directory``, without the safeguards of ``save``."""
        files = storage.serialize_estimators(self.steps, self.classifier)
        checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        check_values = self._predict_synthetic_samples().round(6).tolist()
        files[DESCRIPTION_FILE] = encode_description(self, checksums, check_values)
        directory.mkdir(exist_ok=True)
        for name, content in files.items():
            (directory / name).write_bytes(content)

    def save(self, folder: str | Path) -> None:
        """Write the model to a directory, from which ``load_model`` reads it.

        Parameters
        ----------
        folder : str or Path
            The directory. An earlier model there is replaced, and no other file is.
        """
        with replace_directory(Path(folder), [DESCRIPTION_FILE]) as staging_directory:
            self.write_files(staging_directory)


def load_model(folder: str | Path) -> TrainedModel:
    """Load a saved model, without running any code from its files.

    Parameters
    ----------
    folder : str or Path
        The directory that ``TrainedModel.save`` wrote, or the output directory of ``compare``.

    Returns
    -------
    TrainedModel
    """
    root = Path(folder).expanduser()
    directory = root / "model" if (root / "model" / DESCRIPTION_FILE).is_file() else root
    if not (directory / DESCRIPTION_FILE).is_file():
        raise UserError(
            f"{root.absolute()} holds no saved model.\n"
            "Give the directory that `oncobench compare --out` wrote."
        )
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            return _read_model(directory)
    except UserError:
        raise
    except Exception as error:  # Each library raises its own errors for a file it cannot read.
        raise UserError(
            f"The model in {directory} is damaged or incomplete ({type(error).__name__}: {error})."
            "\nCopy the whole directory again, or run `oncobench compare` again."
        ) from error


def _read_model(directory: Path) -> TrainedModel:
    description = json.loads((directory / DESCRIPTION_FILE).read_bytes())
    if description["format"] not in range(1, FORMAT + 1):
        raise UserError(
            f"{directory / DESCRIPTION_FILE} is in format {description['format']}, and this "
            f"Oncobench reads formats up to {FORMAT}.\nUpgrade Oncobench."
        )
    names = description["files"].keys() & {storage.ESTIMATORS_FILE, *storage.BOOSTER_FILES.values()}
    files = {name: (directory / name).read_bytes() for name in names}
    steps, classifier = storage.deserialize_estimators(files, directory)
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != description["files"][name]:
            raise ValueError(f"{name} is not the file that {DESCRIPTION_FILE} describes")
    description = migrate_model(description, [*steps, classifier])
    model = TrainedModel(**decode_fields(description), steps=steps, classifier=classifier)
    if not np.allclose(
        model._predict_synthetic_samples(), description["check"], atol=0.01, rtol=0.001
    ):
        libraries = ", ".join(f"{name} {number}" for name, number in model.versions.items())
        raise UserError(
            f"The model in {directory} no longer gives the predictions that it gave when it was "
            f"saved, with {libraries}.\n"
            "Install those versions, or run `oncobench compare` again."
        )
    return model


def predict(
    model: str | Path | TrainedModel,
    matrices: Any,
    *,
    id_column: str | None = None,
    samples_in: SampleAxis | None = None,
    sheet: Sequence[str] = (),
    feature_column: str | None = None,
    filter: Mapping[str, Any] | None = None,
    times: Sequence[float] = (),
    explain: bool = False,
    standardise: bool = False,
    force: bool = False,
) -> pd.DataFrame:
    """Predict new samples with a saved model, as ``oncobench predict`` does.

    Parameters
    ----------
    model : str, Path or TrainedModel
        The model, or the directory that ``compare`` or ``TrainedModel.save`` wrote.
    matrices, id_column, samples_in, sheet, feature_column, filter
        The new samples and their layout, as in ``compare``.
    times, explain, standardise, force
        As in ``TrainedModel.predict``.

    Returns
    -------
    DataFrame
        A row for each sample. ``attrs["notes"]`` says what was read and what was missing.
    """
    options = locals()
    del options["model"]
    if isinstance(model, str | PathLike):
        model = load_model(model)
    if not isinstance(model, TrainedModel):
        raise UserError(
            f"model must be the .model of a comparison or a path, not {type(model).__name__}."
        )
    return model.predict(**options)

"""Every check fires for every task, in every command that has its inputs."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from oncobench.checks import registry
from oncobench.diagnostics import Severity
from oncobench.errors import UserError
from oncobench.tasks.registry import TASKS

COMMAND_INPUTS = {"compare": {"y"}, "validate": {"y", "model_input"}, "predict": {"model_input"}}


def add_repeated_patients(study, training):
    study.labels["patient_id"] = [f"P{index // 2}" for index in range(len(study.X))]


def copy_sample(study, training):
    study.X.iloc[1] = study.X.iloc[0]


def add_training_samples(study, training):
    study.X = pd.concat([study.X, training.X[:10].round(2)])
    study.labels = pd.concat([study.labels, training.labels[:10]])


def rescale_sample(study, training):
    study.X.iloc[0] *= 50


def scale_or_rename_outcome(study, training):
    name = study.labels.columns[0]
    if study.labels[name].dtype.kind == "f":
        study.labels[name] *= 30
    else:
        study.labels.iloc[:8, 0] = "c"


def drop_informative_genes(study, training):
    study.X = study.X.iloc[:, 3:]


def add_offset_to_indicator(study, training):
    study.labels["sex"] += 1


def copy_outcome(study, training):
    outcome = study.outcome
    study.X["G29"] = (outcome - outcome.mean()) / outcome.std()


def add_confounded_batch(study, training):
    """Make the plate all that the genes measure, and let it decide most outcomes."""
    strata = TASKS[study.read().cohort.task.name].get_strata(study.read().cohort.y)
    is_high = strata.isin(["b", "event", "top third"]) ^ (np.arange(len(strata)) % 20 == 0)
    study.labels["plate"] = np.where(is_high, "p1", "p2")
    noise = np.random.default_rng(5).normal(size=(len(strata), 5))
    study.X.iloc[:, :5] = noise + 2 * (is_high - is_high.mean()).to_numpy()[:, None]


def make_small_stratum(study, training):
    """Leave one stratum with the samples of four patients."""
    cohort = study.read().cohort
    is_small = cohort.strata.isin(["b", "censored", "top third"])
    patients = [f"P{index % 4}" if small else f"Q{index}" for index, small in enumerate(is_small)]
    study.labels["patient_id"] = patients


#: For each check: a fault to inject into the study or the model, and its diagnostic's code prefix.
FAULTS = {
    "patient_groups": (add_repeated_patients, "patients.grouped"),
    "duplicates": (copy_sample, "duplicates.joined"),
    "training_overlap": (add_training_samples, "overlap.training_samples"),
    "drift": (rescale_sample, "samples.unlike"),
    "outcome_coding": (scale_or_rename_outcome, "outcome."),
    "missing_features": (drop_informative_genes, "features.missing"),
    "clinical_coding": (add_offset_to_indicator, "features.recoded"),
    "training_result": ({"quotable": False}, "model.confounded"),
    "score_excess": ({"score": [0.2, 0.1, 0.3]}, "overlap.score_excess"),
    "target_leakage": (copy_outcome, "giveaway."),
    "confounding": (add_confounded_batch, "batch.confounded"),
    "negative_controls": (add_confounded_batch, "batch.control"),
    "class_sizes": (make_small_stratum, "small_classes."),
}


@pytest.fixture(scope="module")
def make_study(make_study):
    def make_with_covariate(task, **options):
        study = make_study(task, **options)
        study.labels["sex"] = np.arange(len(study.X)) % 2
        return study

    return make_with_covariate


@pytest.fixture(scope="module")
def get_model(make_study):
    return cache(lambda task: make_study(task, effect=1.5).compare(covariates=["sex"]).model)


@pytest.fixture
def run_command(monkeypatch):
    """Run a command, and return the names of the checks that ran, each with its diagnostics."""

    def run(command, study, model):
        diagnostics_by_check = {}

        def wrap_check(check):
            def run_check(context):
                diagnostics_by_check[check.name] = list(check.run(context))
                return diagnostics_by_check[check.name]

            return replace(check, run=run_check)

        with monkeypatch.context() as patch, warnings.catch_warnings(action="ignore"):
            patch.setattr(registry, "CHECKS", list(map(wrap_check, registry.CHECKS)))
            if command == "compare":
                study.compare()
            elif command == "validate":
                study.validate(model)
            else:
                try:
                    model.predict([study.X, study.labels[["sex"]]])
                except UserError:
                    if not any(
                        diagnostic.withholds
                        for diagnostics in diagnostics_by_check.values()
                        for diagnostic in diagnostics
                    ):
                        raise
        return diagnostics_by_check

    return run


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("check", "command"),
    [
        pytest.param(check, command, id=f"{check.name}-{command}")
        for check in registry.CHECKS
        for command, inputs in COMMAND_INPUTS.items()
        if inputs.issuperset(check.requires)
    ],
)
def test_check_detects_its_fault(check, command, task, make_study, get_model, run_command):
    inject_fault, code = FAULTS[check.name]
    study, model = make_study(task, seed=1, effect=1.5), get_model(task)
    if callable(inject_fault):
        inject_fault(study, make_study(task, effect=1.5))
    else:
        model = replace(model, **inject_fault)
    diagnostics = run_command(command, study, model)[check.name]
    assert any(
        diagnostic.code.startswith(code) and diagnostic.severity > Severity.PASS
        for diagnostic in diagnostics
    )
    assert all(diagnostic.text for diagnostic in diagnostics)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("command", COMMAND_INPUTS)
def test_clean_study_passes_every_applicable_check(
    command, task, make_study, get_model, run_command
):
    diagnostics_by_check = run_command(
        command, make_study(task, seed=1, effect=1.5), get_model(task)
    )
    expected = [c.name for c in registry.CHECKS if COMMAND_INPUTS[command].issuperset(c.requires)]
    assert list(diagnostics_by_check) == expected
    raised = [
        diagnostic.code
        for diagnostics in diagnostics_by_check.values()
        for diagnostic in diagnostics
        if diagnostic.severity > Severity.NOTE
    ]
    assert raised == []

"""The checks, in the order in which every command runs them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from oncobench.checks.batch_effects import check_confounding
from oncobench.checks.class_sizes import check_class_sizes
from oncobench.checks.context import CheckContext
from oncobench.checks.controls import check_negative_controls
from oncobench.checks.drift import check_drift
from oncobench.checks.duplicates import check_duplicates
from oncobench.checks.model_compatibility import (
    check_clinical_coding,
    check_missing_features,
    check_outcome_coding,
    check_score_excess,
    check_training_overlap,
    check_training_result,
)
from oncobench.checks.patient_groups import check_patient_groups
from oncobench.checks.target_leakage import check_target_leakage
from oncobench.diagnostics import Diagnostic


class Stage(Enum):
    """When a check runs: on the samples, on the features of those that stay, or on scores."""

    SAMPLES = auto()
    FEATURES = auto()
    SCORES = auto()


@dataclass(frozen=True)
class Check:
    """One test of a cohort or a result.

    It runs for every task, and in every command whose context has the fields in ``requires``.

    Parameters
    ----------
    name : str
        The check's name.
    stage : Stage
        When it runs.
    run : callable
        Returns the diagnostics of a ``CheckContext``.
    requires : tuple of str, default=("y",)
        The fields of the context that must not be None.
    """

    name: str
    stage: Stage
    run: Callable[[CheckContext], Iterable[Diagnostic]]
    requires: tuple[str, ...] = ("y",)


CHECKS = [
    Check("patient_groups", Stage.SAMPLES, check_patient_groups),
    Check("duplicates", Stage.SAMPLES, check_duplicates),
    Check("training_overlap", Stage.SAMPLES, check_training_overlap, ("model_input",)),
    Check("drift", Stage.SAMPLES, check_drift, ("model_input",)),
    Check("outcome_coding", Stage.SAMPLES, check_outcome_coding, ("y", "model_input")),
    Check("missing_features", Stage.FEATURES, check_missing_features, ("model_input",)),
    Check("clinical_coding", Stage.FEATURES, check_clinical_coding, ("model_input",)),
    Check("training_result", Stage.FEATURES, check_training_result, ("model_input",)),
    Check("target_leakage", Stage.FEATURES, check_target_leakage),
    Check("confounding", Stage.FEATURES, check_confounding),
    Check("negative_controls", Stage.SCORES, check_negative_controls),
    Check("score_excess", Stage.SCORES, check_score_excess, ("y", "model_input")),
    Check("class_sizes", Stage.SCORES, check_class_sizes),
]


def run_checks(context: CheckContext, stage: Stage) -> tuple[CheckContext, list[Diagnostic]]:
    """Run the checks of ``stage``. Each gets the context as modified by the earlier ones."""
    diagnostics = []
    for check in CHECKS:
        has_inputs = all(getattr(context, name) is not None for name in check.requires)
        if check.stage == stage and has_inputs:
            for diagnostic in list(check.run(context)):
                diagnostics.append(diagnostic)
                context = context.apply_diagnostic(diagnostic)
    return context, diagnostics

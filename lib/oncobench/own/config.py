"""The options of ``compare`` and ``validate``, validated once and frozen.

A new option is a field here, a keyword of the function, an option in ``cli.py`` and a parameter of
the notebook. ``tests/own/test_config.py`` fails until all four agree.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from oncobench.errors import UserError
from oncobench.evaluation.engine.workers import Limits
from oncobench.evaluation.external_splitters import ExternalSplitter, convert_splitter
from oncobench.evaluation.folds import Splitter
from oncobench.evaluation.grid import Grid, Models, takes_frame
from oncobench.io.formats.frames import make_names_unique
from oncobench.io.joining import list_label_tables
from oncobench.io.label_table import Labels
from oncobench.io.options import ReadOptions
from oncobench.io.sources import Matrices, list_matrix_inputs
from oncobench.models.column_selection import list_input_selectors
from oncobench.models.registry import get_task_models
from oncobench.models.resamplers import Resampler
from oncobench.rendering import Option
from oncobench.tasks import CLINICAL
from oncobench.tasks.registry import get_task

#: Options that do not change the results, and so are no parameters of a notebook.
EXECUTION_OPTIONS = frozenset(
    {"out", "no_report", "dry_run", "jobs", "time_limit", "memory_limit", "scheduler"}
)
#: Fields that are derived from the objects given for other options, and are no keywords.
DERIVED_FIELDS = frozenset({"sample_columns", "splitter"})
# A notebook spells an unset option as "", except for these.
_OPTIONAL_NUMBERS = ("prevalence", "panel", "repeats")
_MAX_SEED = 2**31 - 1
_MAX_RATE = 0.995
_MAX_REPEATS = 100


@dataclass(frozen=True, kw_only=True)
class WorkflowConfig(ReadOptions):
    """The options that ``compare`` and ``validate`` share, beside those about reading."""

    positive: str | None = None
    specificity: float = 0.9
    prevalence: float | None = None
    out: str | Path | None = None
    no_report: bool = False

    def __post_init__(self) -> None:
        self._convert_numbers(float, "specificity", "prevalence")
        for name, rate in (("specificity", self.specificity), ("prevalence", self.prevalence)):
            if rate is not None and not 0 < rate < _MAX_RATE:
                raise UserError(
                    t"{Option(name)} is a proportion between 0 and 0.99, such as 0.9, and not "
                    t"{rate:g}."
                )
        if self.positive is not None:
            object.__setattr__(self, "positive", str(self.positive))
        super().__post_init__()

    def _convert_numbers(self, number_type: type[int | float], *names: str) -> None:
        """Convert the fields ``names``, which may be None only if that is their default."""
        for name in names:
            value = getattr(self, name)
            is_number = isinstance(value, Integral if number_type is int else Real)
            if is_number:
                object.__setattr__(self, name, number_type(value))
            elif value is not None or getattr(type(self), name) is not None:
                expected = "an integer" if number_type is int else "a number"
                raise UserError(f"{name} must be {expected}, not {value!r:.60}.")

    def get_read_options(self) -> dict[str, Any]:
        """Return the fields of ``ReadOptions``, by name."""
        return {field.name: getattr(self, field.name) for field in fields(ReadOptions)}

    def _build_parameters(
        self, names: Iterable[str], matrices: Matrices, labels: Labels | None
    ) -> dict[str, Any]:
        label_tables = [(None, table) for table in list_label_tables(labels)]
        parameters = {
            "profile": "",
            "matrix_files": _list_input_paths(list_matrix_inputs(matrices), "matrix"),
            "labels_file": _list_input_paths(label_tables, "labels"),
        }
        for name in sorted(set(names) - EXECUTION_OPTIONS - DERIVED_FIELDS):
            value = getattr(self, name)
            parameters[name] = "" if value is None and name not in _OPTIONAL_NUMBERS else value
        return parameters


@dataclass(frozen=True, kw_only=True)
class ComparisonConfig(WorkflowConfig):
    """The keywords of ``compare``, which documents each.

    Attributes
    ----------
    splitter
        The splitter that was given as ``folds``, if any. ``folds`` then keeps its default, for the
        negative controls.
    """

    metric: str | None = None
    panel: int | None = None
    shared_with: Matrices | None = None
    models: Models | None = None
    resamplers: Sequence[str | Resampler] = ("none",)
    folds: int = 5
    repeats: int | None = None
    seed: int = 0
    jobs: int | None = None
    time_limit: float | None = None
    memory_limit: float | None = None
    scheduler: str | None = None
    dry_run: bool = False
    splitter: Splitter | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self._convert_numbers(int, "seed", "repeats", "panel", "jobs")
        self._convert_numbers(float, "time_limit", "memory_limit")
        if not isinstance(self.folds, Integral):
            object.__setattr__(self, "splitter", convert_splitter(self.folds, "folds", self.seed))
            object.__setattr__(self, "folds", ComparisonConfig.folds)
        if self.splitter and (self.site or self.repeats):
            name = "site" if self.site else "repeats"
            raise UserError(f"folds is a splitter, which fixes the folds. Omit {name}.")
        if not 0 <= self.seed <= _MAX_SEED:
            raise UserError(f"The seed must be from 0 to {_MAX_SEED:,}, not {self.seed}.")
        if self.repeats is not None and not 1 <= self.repeats <= _MAX_REPEATS:
            raise UserError(
                t"{Option('repeats')} must be from 1 to {_MAX_REPEATS}, not {self.repeats}."
            )
        if self.site and self.repeats not in (None, 1):
            raise UserError(
                t"{Option('site')} fixes the folds, so they cannot be repeated. Omit "
                t"{Option('repeats')}."
            )
        if self.panel is not None and self.panel < 2:
            raise UserError(f"A panel has two features or more, not {self.panel}.")
        super().__post_init__()
        for name in ("models", "resamplers"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, value.replace(",", " ").split())
        grid = self.build_grid()
        if not _list_candidate_names(grid) or not grid.get_resamplers():
            raise UserError("Name at least one model that is not a baseline, and one resampler.")
        for model in grid.get_models():
            if model.family == "custom" and model.name in ("auto", CLINICAL):
                raise UserError(f"In models, the name '{model.name}' is reserved. Use another.")
            if any(isinstance(item, int) for item in list_input_selectors(model.estimator)):
                raise UserError(
                    f"In models, '{model.name}' selects columns by position, but compare sorts the "
                    "features and drops some. Select them by name."
                )
            if self.panel and takes_frame(model):
                raise UserError(f"In models, '{model.name}' takes columns by name. Omit panel.")

    def describe_splitter(self) -> str:
        """Return ``splitter`` on one line, as the user would write it, or "" if there is none."""
        splitter = self.splitter
        source = splitter.splitter if isinstance(splitter, ExternalSplitter) else splitter
        return "" if source is None else " ".join(repr(source).split())

    def build_grid(self) -> Grid:
        """Return the grid of ``models``, or of the task's default models, and ``resamplers``."""
        models = get_task(self.outcome).default_models if self.models is None else self.models
        return Grid(models, self.resamplers, seed=self.seed, balanced=True, task=self.outcome)

    def build_limits(self) -> Limits:
        """Return the limits of one fit: those of the options, or else the defaults."""
        defaults = Limits.from_settings()
        return Limits(self.time_limit or defaults.seconds, self.memory_limit or defaults.memory_gib)

    def build_notebook_parameters(
        self, matrices: Matrices, labels: Labels | None
    ) -> dict[str, Any]:
        """Return the parameters with which the notebook ``your_cohort`` repeats a comparison."""
        parameters = self._build_parameters(
            (field.name for field in fields(self)), matrices, labels
        )
        grid = self.build_grid()
        # A user's model may have a built-in name, and a rerun must not use the built-in model.
        custom_names = {model.name for model in grid.get_models() if model.family == "custom"}
        shadowed = custom_names & get_task_models(self.outcome).keys()
        names = [] if self.models is None else _list_candidate_names(grid)
        parameters["models"] = [
            f"{name} (your own)" if name in shadowed else name for name in names
        ]
        parameters["resamplers"] = [resampler.name for resampler in grid.get_resamplers()]
        # A rerun then stops at this parameter, instead of using other folds.
        parameters["folds"] = self.describe_splitter() or self.folds
        shared_matrices = [] if self.shared_with is None else list_matrix_inputs(self.shared_with)
        parameters["shared_with"] = _list_input_paths(shared_matrices, "matrix")
        return parameters


@dataclass(frozen=True, kw_only=True)
class ValidationConfig(WorkflowConfig):
    """The keywords of ``validate``, which documents each."""

    #: The read options that ``validate`` does not take.
    UNUSED_OPTIONS = frozenset({"site"})

    standardise: bool = False
    force: bool = False

    def build_notebook_parameters(
        self, model_directory: str | Path, matrices: Matrices, labels: Labels | None
    ) -> dict[str, Any]:
        """Return the parameters with which ``your_validation`` repeats a validation."""
        names = {field.name for field in fields(self)} - self.UNUSED_OPTIONS
        return self._build_parameters(names, matrices, labels) | {"model_folder": model_directory}


def _list_candidate_names(grid: Grid) -> list[str]:
    models = grid.get_models()
    return [model.name for model in models if model.family not in ("baseline", "clinical")]


def _list_input_paths(
    inputs: Sequence[tuple[str | None, object]], default_name: str
) -> list[Path | str]:
    """Return each input's path; for a DataFrame, the file that a rerun expects it to be in."""
    names = make_names_unique(key or default_name for key, _ in inputs)
    return [
        Path(source).absolute() if isinstance(source, str | Path) else f"{name}.parquet"
        for name, (_, source) in zip(names, inputs, strict=True)
    ]

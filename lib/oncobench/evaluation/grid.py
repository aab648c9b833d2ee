"""The grid: which steps, resamplers and models to combine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from oncobench.errors import UserError
from oncobench.evaluation import fitting
from oncobench.evaluation.engine.fingerprints import compute_digest
from oncobench.evaluation.fitting import Stage
from oncobench.fast.columns import DistinctColumns
from oncobench.messages import find_closest_name, format_list, make_unknown_name_error
from oncobench.models import registry
from oncobench.models.column_selection import list_input_selectors, selects_by_name
from oncobench.models.named_columns import NamedColumns
from oncobench.models.registry import Model
from oncobench.models.resamplers import RESAMPLERS, Resampler
from oncobench.models.steps import MedianImputer
from oncobench.stats.metrics import scale
from oncobench.tasks.registry import get_task

DEFAULT_BINS = 32

type Models = Sequence[str | Model | BaseEstimator] | Mapping[str, BaseEstimator]


@dataclass(frozen=True)
class Grid:
    """The combinations to evaluate: every model after every resampler.

    In each fold, missing values are imputed, the ``steps`` are fitted, the training rows are
    resampled, and the inputs are standardised for the models that need it.

    Parameters
    ----------
    models : sequence of str, Model or estimator; or dict of estimators
        Names, the groups ``ml``, ``dl``, ``weka`` and ``all``, or your own models. An estimator is
        named by its key, or else by its class.
    resamplers : sequence of str, Resampler or sampler, default=("none",)
        Names, your own ``Resampler`` objects, or imbalanced-learn's samplers.
    steps : sequence of transformers, default=()
        scikit-learn transformers, which all models share.
    rounds : int, optional
        Boosting rounds for every booster. None keeps each library's default.
    settings : mapping, optional
        Parameters by model or group, such as ``{"dl": {"epochs": 30}, "lr": {"C": 0.1}}``.
    only : mapping, optional
        The cohorts that a costly model or group runs on, such as ``{"dl": ["open/*/rppa"]}``.
    seed : int, default=0
        The value of every ``random_state`` that is not set.
    baselines : bool, default=True
        Whether to add the task's baselines, such as the majority class and shuffled labels.
    fast : bool, default=True
        False runs the stock estimators in place of the fast paths, with their own bins.
    bins : int or None, default=32
        Histogram bins for XGBoost, LightGBM, CatBoost and histogram boosting. None keeps each
        library's default of about 255, and every column, at five times the cost.
    balanced : bool, default=False
        Whether all models predict the class with the highest ratio of its probability to its
        training prior. Otherwise each uses its own decision rule.
    metric : str, optional
        With ``balanced``, the metric for which that rule is tuned inside the training rows.
    positive : str, optional
        The class whose threshold is tuned.
    task : str, default="classes"
        The task whose models the names refer to: ``classes``, ``survival`` or ``continuous``.

    Examples
    --------
    >>> grid = Grid(["lr", "knn"], resamplers=["none", "smote"], settings={"lr": {"C": 0.1}})
    >>> grid.settings["lr"]
    {'C': 0.1}
    """

    models: Models
    resamplers: Sequence[str | Resampler | BaseEstimator] = ("none",)
    steps: Sequence[Any] = ()
    rounds: int | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    seed: int = 0
    baselines: bool = True
    fast: bool = True
    bins: int | None = DEFAULT_BINS
    balanced: bool = False
    metric: str | None = None
    positive: str | None = None
    task: str = "classes"

    def __post_init__(self) -> None:
        # Validate now, so that a mistyped name does not fail after an hour of fits.
        models = self.get_models()
        scopes = {*self.settings, *self.only} - {model.name for model in models}
        registry.resolve_models(scopes, self.task)
        task = get_task(self.task)
        has_resampler = any(resampler.estimator for resampler in self.get_resamplers())
        if has_resampler and not task.supports_resampling:
            raise UserError(f"Resamplers balance classes, and this outcome is {self.task}.")
        for model in models:
            expected_type = get_task(model.task).estimator_type
            if expected_type and isinstance(model.estimator, BaseEstimator):
                actual_type = get_tags(model.estimator).estimator_type
                if actual_type not in (expected_type, None):
                    raise UserError(
                        f"The model '{model.name}' is a {actual_type}. Give a {expected_type}."
                    )
        if any(map(selects_by_name, self.steps)):
            raise UserError(
                "steps get arrays, so they cannot select columns by name. Put that step in the "
                "model's pipeline."
            )
        if self.steps and (names := [model.name for model in models if takes_frame(model)]):
            raise UserError(
                f"The model '{names[0]}' takes columns by name, which steps would drop or change. "
                "Put the steps in its pipeline."
            )

    def get_models(self) -> list[Model]:
        """Return the models, followed by any baselines."""
        models = registry.resolve_models(self.models, self.task)
        baselines = get_task(self.task).baselines if self.baselines else ()
        return registry.resolve_models([*models, *baselines], self.task)

    def get_resamplers(self) -> list[Resampler]:
        """Return the resamplers, each once."""
        is_list = isinstance(self.resamplers, Iterable) and not isinstance(self.resamplers, str)
        resamplers: dict[str, Resampler] = {}
        for resampler in map(_resolve_resampler, self.resamplers if is_list else [self.resamplers]):
            if resamplers.setdefault(resampler.name, resampler) != resampler:
                raise UserError(
                    f"Two different resamplers are named '{resampler.name}'. Give each as a "
                    "Resampler with its own name."
                )
        return list(resamplers.values())

    def should_run(self, model: Model, cohort_name: str) -> bool:
        patterns = self.only.get(model.name, self.only.get(model.family, ["*"]))
        return any(fnmatchcase(cohort_name, pattern) for pattern in patterns)

    def build_estimator(self, model: Model) -> Any:
        """Return the estimator of ``model``, with this grid's rounds, settings and seed."""
        estimator = model.create_estimator(fast=self.fast)
        params: dict[str, Any] = {}
        if model.rounds and self.rounds:
            params[model.rounds] = self.rounds
        if self._uses_coarse_bins(model):
            params[model.bins] = self.bins
        if isinstance(model.estimator, str) and "random_state" in estimator.get_params():
            params["random_state"] = model.params.get("random_state", self.seed)
        if model.family != "baseline":
            for scope in ("all", model.family, model.name):
                params |= self.settings.get(scope, {})
        # XGBoost and LightGBM would ignore an unknown parameter silently.
        if invalid := sorted(params.keys() - estimator.get_params().keys()):
            raise make_unknown_name_error(
                f"setting of {model.name}", invalid[0], estimator.get_params()
            )
        return self._clone_with_seed(estimator.set_params(**params))

    def build_learner(self, model: Model, columns: Sequence[str] = ()) -> fitting.Learner:
        """Return the learner of ``model``. One that takes a DataFrame needs its ``columns``."""
        estimator = self.build_estimator(model)
        if takes_frame(model):
            _check_selected_names(model, columns)
            estimator = NamedColumns(estimator, tuple(columns))
        learner = fitting.Learner(estimator, model.nonnegative, model.recorded, self.balanced)
        if self.metric and scale(self.metric).tunes_threshold and model.family != "baseline":
            return replace(learner, metric=self.metric, positive=self.positive)
        return learner

    def _uses_coarse_bins(self, model: Model) -> bool:
        return bool(self.fast and self.bins and model.bins)

    def _clone_with_seed(self, estimator: Any) -> Any:
        if not hasattr(estimator, "get_params"):
            raise UserError(f"{estimator!r} is not a scikit-learn estimator.")
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return clone(estimator).set_params(**dict.fromkeys(unset, self.seed))

    def build_shared_stages(self, resampler: Resampler, *, impute: bool = True) -> list[Stage]:
        """Return the stages up to and including ``resampler``, which all models share."""
        steps = [self._clone_with_seed(step) for step in self.steps]
        if impute or steps or resampler.estimator is not None:
            steps = [MedianImputer(), *steps]
        stages = [Stage(compute_digest(fitting, steps), partial(fitting.apply_steps, steps=steps))]
        if resampler.estimator is not None:
            sampler = self._clone_with_seed(resampler.estimator)
            key = compute_digest(stages[-1].key, sampler)
            stages.append(Stage(key, partial(fitting.apply_resampler, resampler=sampler)))
        return stages

    def build_stages(self, model: Model, resampler: Resampler) -> list[Stage]:
        """Return all stages that precede ``model``."""
        if model.name == "majority":  # After balancing, the majority class would be a tie.
            resampler = RESAMPLERS["none"]
        stages = self.build_shared_stages(resampler, impute=not model.takes_missing)
        model_steps = []
        if self._uses_coarse_bins(model) and not takes_frame(model):
            model_steps.append(DistinctColumns())
        if model.scaled:
            model_steps.append(StandardScaler())
        for step in model_steps:
            key = compute_digest(stages[-1].key, step)
            stages.append(Stage(key, partial(fitting.apply_steps, steps=[step])))
        return stages


def takes_frame(model: Model) -> bool:
    """Return whether ``model`` gets a DataFrame, and so depends on the features' names."""
    return model.takes_frame or selects_by_name(model.estimator)


def _check_selected_names(model: Model, columns: Sequence[str]) -> None:
    names = [item for item in list_input_selectors(model.estimator) if isinstance(item, str)]
    if absent := sorted(set(names) - set(columns)):
        closest = find_closest_name(absent[0], columns, 0.6)
        raise UserError(
            f"In models, '{model.name}' selects columns that are not features: "
            f"{format_list(absent)}. The features are: {format_list(columns)}\n"
            + (f"Did you mean '{closest}'? " if closest else "")
            + "Constant columns are dropped, and with several matrices a name is matrix:column."
        )


def _resolve_resampler(entry: Any) -> Resampler:
    if isinstance(entry, Resampler):
        return entry
    if isinstance(entry, str):
        if (name := entry.strip().lower()) not in RESAMPLERS:
            raise make_unknown_name_error("resampler", entry, RESAMPLERS)
        return RESAMPLERS[name]
    if isinstance(entry, type) or not hasattr(entry, "fit_resample"):
        raise UserError(f"resamplers takes names and samplers, such as SMOTE(), not {entry!r:.60}.")
    return Resampler(type(entry).__name__, type(entry).__name__, entry)

"""The tasks, by the name that options and saved models use."""

from oncobench.messages import make_unknown_name_error
from oncobench.stats.held_out import HeldOut
from oncobench.tasks import Task
from oncobench.tasks.classification import Classification
from oncobench.tasks.regression import Regression
from oncobench.tasks.survival import Survival

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classification, Survival, Regression)}


def get_task(name: str) -> type[Task]:
    """Return the task with this ``name``."""
    if name not in TASKS:
        raise make_unknown_name_error("task", name, TASKS)
    return TASKS[name]


def list_task_names(has_event_column: bool) -> list[str]:
    """Return the tasks that are read with, or without, ``--event``. The first is the default."""
    return [name for name, task in TASKS.items() if task.needs_event_column == has_event_column]


def infer_task(test: HeldOut) -> type[Task]:
    """Return the first task whose predictions have the type of ``test``."""
    return next(task for task in TASKS.values() if isinstance(test, task.predictions_class))

"""The options for reading a user's files. Each overrides an inferred setting."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
import pandas as pd

from oncobench.column_names import find_column
from oncobench.errors import UserError
from oncobench.io.value_kinds import ValueKind
from oncobench.rendering import Option
from oncobench.tasks.registry import list_task_names

SampleAxis = Literal["rows", "columns"]
_LIST_TYPES = (list, tuple, set, range, np.ndarray, pd.Index)


def parse_list(names: object) -> list[str]:
    """Return the items of a list, or of text with commas between them."""
    if names is None:
        return []
    items = names if isinstance(names, _LIST_TYPES) else str(names).split(",")
    return [name for item in items if (name := str(item).strip())]


def _parse_filters(raw_filters: object) -> dict[str, list[str]]:
    """Return the accepted values by column, from a dictionary or a list of ``COLUMN=VALUE``."""
    if isinstance(raw_filters, Mapping):
        return {
            str(column): list(map(str, value if isinstance(value, _LIST_TYPES) else [value]))
            for column, value in raw_filters.items()
        }
    filters: dict[str, list[str]] = {}
    items = raw_filters if isinstance(raw_filters, list | tuple) else filter(None, [raw_filters])
    for item in items:
        # An equals sign in brackets, or in >=, belongs to the column's name.
        parts = re.fullmatch(r"((?:\([^)]*\)|[<>]=|[^=])+?)(?<![<>])=(.+)", str(item))
        if not parts:
            raise UserError(
                t"{Option('filter')} takes COLUMN=VALUE, such as PARAMCD=OS, and not '{item}'."
            )
        filters.setdefault(parts[1].strip(), []).append(parts[2].strip())
    return filters


@dataclass(frozen=True)
class ReadOptions:
    """The options of ``compare`` that concern reading.

    Attributes
    ----------
    target, id_column, batch
        The columns of labels, of sample ids and of technical batches. None becomes a feature.
    group
        The column of patients, or ``"none"`` if every sample is from another patient.
    samples_in
        ``"rows"`` or ``"columns"``, for matrices whose orientation cannot be inferred.
    sheet
        The sheets to read in workbooks.
    feature_column
        The column of the features' names, where they are in rows.
    task
        ``"classes"`` treats each value of the target as a class, and ``"continuous"`` as a number.
    time, event
        The columns of the time to an event, or of the dates of its start and end; and of
        whether it happened. ``"status=2"`` also says which value is the event.
    covariates
        The clinical variables, which become a block of features named ``clinical``.
    site
        The column of the sites that are tested one at a time.
    values
        ``auto``, ``counts``, ``intensities`` or ``as-is``: one for all matrices, or one for each.
    exclude_labels
        Labels whose samples are left out.
    filter
        The value, or the list of values, that a row must have in each of these columns.
    ignore, keep
        Columns to leave out of the features; and columns or labels to use although they would be
        left out.
    sample_columns
        By option, the Series that was given in place of a column's name. The option has its name.
    """

    target: str | None = None
    group: str | None = None
    batch: str | None = None
    id_column: str | None = None
    samples_in: SampleAxis | None = None
    sheet: Sequence[str] = ()
    feature_column: str | None = None
    task: str | None = None
    time: Sequence[str] = ()
    event: str | None = None
    covariates: Sequence[str] = ()
    site: str | None = None
    values: Sequence[str] = ()
    exclude_labels: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    filter: Mapping[str, list[str]] = field(default_factory=dict)
    sample_columns: Mapping[str, pd.Series] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("target", "event", "id_column", "feature_column"):
            if not pd.api.types.is_scalar(value := getattr(self, name)):
                raise UserError(f"{name} must be a column's name, not {type(value).__name__}.")
            object.__setattr__(self, name, None if value is None else str(value))
        for name in ("time", "covariates", "sheet", "values", "exclude_labels", "ignore", "keep"):
            if isinstance(value := getattr(self, name), pd.Series | pd.DataFrame | Mapping):
                raise UserError(f"{name} must be a list of names, not {type(value).__name__}.")
            object.__setattr__(self, name, parse_list(getattr(self, name)))
        object.__setattr__(self, "filter", _parse_filters(self.filter))
        task_names = list_task_names(bool(self.event))
        has_other_outcome = self.target or (self.task and self.task not in task_names)
        if bool(self.time) != bool(self.event) or (self.event and has_other_outcome):
            raise UserError(
                t"Give {Option('time')} and {Option('event')} together, and without "
                t"{Option('target')} or {Option('task')}."
            )
        for option, values, allowed in [
            ("values", self.values, ("auto", *get_args(ValueKind))),
            ("samples_in", parse_list(self.samples_in), get_args(SampleAxis)),
            ("task", parse_list(self.task), task_names),
        ]:
            if invalid := [value for value in values if value not in allowed]:
                raise UserError(
                    t"{Option(option)} is one of {', '.join(allowed)}, not '{invalid[0]}'."
                )

    @property
    def label_candidates(self) -> list[str]:
        """The names that the label column may have, longest first.

        ``event`` may end in ``=VALUE``, and a column's own name may hold ``=`` too.
        """
        if not self.event:
            return [self.target] if self.target else []
        prefixes = [self.event[: match.start()] for match in re.finditer("=", self.event)]
        return [self.event, *reversed(prefixes)]

    def find_label(self, columns: Collection[str]) -> tuple[str, str] | None:
        """Return the label column among ``columns``, and the event's value if it is stated."""
        for candidate in self.label_candidates:
            possible = [name for name in columns if "=" in name or "=" not in candidate]
            if (column := find_column(candidate.strip(), possible)) is not None:
                return column, (self.event or "")[len(candidate) + 1 :].strip()
        return None

    @property
    def outcome(self) -> str:
        return self.task or list_task_names(bool(self.event))[0]

    @property
    def is_ungrouped(self) -> bool:
        return str(self.group).lower() == "none" and self.group is not None

    def get_value_kinds(self, matrix_count: int) -> list[str]:
        """Return the entry of ``values`` for each of ``matrix_count`` matrices."""
        if len(self.values) not in (0, 1, matrix_count):
            raise UserError(
                t"{Option('values')} takes one value for all matrices, or one for each of the "
                t"{matrix_count} matrices."
            )
        if len(self.values) > 1:
            return list(self.values)
        return list(self.values or ["auto"]) * matrix_count

"""Parse class labels from a text column, merging spellings and masking placeholders."""

import re

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.levels import clean_cell, get_canonical_spellings, mask_placeholders, normalize_level
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.tasks.labels import OutcomeColumns, ParsedOutcome
from oncobench.value_parsing import is_number

_MISSING_CODE = r"-?(9+|9+[78]|88+|77+)|-[178]"
_MEASURED = re.compile(r"(?<![a-z])(months?|days?|years?|weeks?|time|age)(?![a-z])", re.IGNORECASE)


def parse_classes(columns: OutcomeColumns) -> ParsedOutcome:
    """Return the labels with one spelling for each class, and NaN for a sample that has none."""
    cells = columns.label
    table_name = columns.table_name
    description = f"'{cells.name}' of {table_name}"
    spellings = get_canonical_spellings(cells)
    kept = set(map(normalize_level, columns.keep))
    excluded = set(map(normalize_level, columns.exclude_labels))
    valid = mask_placeholders(pd.Series(spellings, dtype="str")).dropna()
    valid = valid[~valid.index.isin(excluded)]
    classes = set(valid.index) - _find_missing_codes(valid, kept, description)
    classes |= kept & spellings.keys()
    levels = {cell: normalize_level(cell) for cell in cells.unique()}
    canonical = {cell: spellings[level] for cell, level in levels.items() if level in classes}

    notes = NoteLog()
    if masked := sorted(levels.keys() - canonical.keys() - {""}):
        note = (
            t"{table_name}: Took {cells.isin(masked).sum():,} labels spelled "
            t"{format_list(masked, 6)} as missing."
        )
        if not excluded >= {levels[cell] for cell in masked}:
            note += t" If that is a class, name it with {Option('keep')}."
            if len(classes) == 1:
                raise UserError(t"The column {description} has fewer than two classes.\n{note}")
        notes.add("labels.missing_codes", note)
    if merged := [
        f"'{spelling}' as '{class_name}'"
        for spelling, class_name in canonical.items()
        if clean_cell(spelling) != class_name
    ]:
        notes.add(
            "labels.merged_spellings",
            t"{table_name}: Merged labels alike but for case or spaces: {format_list(merged, 6)}.",
        )
    labels = cells.map(canonical).astype("str")
    if not columns.is_task_stated:
        _check_not_continuous(labels, description)
    return ParsedOutcome(labels, notes)


def _find_missing_codes(labels: pd.Series, kept: set[str], description: str) -> set[str]:
    """Return the codes, such as 9 beside 0 and 1, that stand far apart from the other labels."""
    numbers = pd.to_numeric(labels, errors="coerce")
    is_code = labels.str.fullmatch(_MISSING_CODE) & ~labels.index.isin(kept)
    others = numbers[~is_code]
    if len(others) < 2:
        return set()
    if others.isna().all():
        return set(labels.index[is_code])
    if (numbers[is_code] == -1).any() and others.min() >= 0:
        raise UserError(
            t"The column {description} has -1 beside {format_list(labels[~is_code])}, which could "
            t"be a class or stand for a missing label.\nSay which with {Option('keep', '-1')} or "
            t"{Option('exclude_labels', '-1')}."
        )
    margin = max(np.ptp(others.dropna()), 2)
    is_distant = (numbers > others.max() + margin) | (numbers < others.min() - margin)
    return set(labels.index[is_code & is_distant])


def _check_not_continuous(labels: pd.Series, description: str) -> None:
    classes = labels.dropna().unique()
    numbers = [label for label in classes if is_number(label)]
    is_measurement = _MEASURED.search(str(labels.name)) or any(
        re.search(r"[.,]", number) for number in numbers
    )
    max_class_count = min(5 if is_measurement else 10, max(labels.count() / 3, 2))
    if len(numbers) > max(0.8 * len(classes), max_class_count):
        raise UserError(
            t"The column {description} is continuous: it has {len(numbers):,} different numbers "
            t"({format_list(numbers)}).\nTo predict the number, give "
            t"{Option('task', 'continuous')}; for a time to an event, {Option('time')} and "
            t"{Option('event')}. If each number is a class, say so with "
            t"{Option('task', 'classes')}."
        )

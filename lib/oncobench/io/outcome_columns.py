"""Find the outcome's columns in the sample tables."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from oncobench.column_names import is_duration_name
from oncobench.errors import UserError
from oncobench.io.alignment import NORMAL_TISSUE, UNLABELLED
from oncobench.io.barcodes import is_normal
from oncobench.io.filters import Filters
from oncobench.io.measurements import Measurements
from oncobench.io.options import ReadOptions
from oncobench.io.sample_tables import (
    SampleTable,
    get_column,
    make_column_error,
    require_column,
)
from oncobench.rendering import Option
from oncobench.tasks.event_coding import is_event_indicator
from oncobench.tasks.labels import OutcomeColumns, ParsedOutcome


def get_outcome_columns(
    tables: Sequence[SampleTable], has_label_table: bool, target: str | None, options: ReadOptions
) -> OutcomeColumns:
    """Return the outcome's cells. A label table takes precedence over a matrix's column."""
    sources = tables[:1] if has_label_table else tables
    match = options.find_label([name for table in sources for name in table.cells])
    if target is None and match is None:
        option = Option("event") if options.event else Option("target")
        raise make_column_error(options.label_candidates[-1].strip(), sources, option)
    name, event_value = match or (str(target), "")
    table_name, label = require_column(name, sources, Option("target"))
    times = [
        (get_column(time, sources) or require_column(time, tables, Option("time")))[1]
        for time in options.time
    ]
    return OutcomeColumns(
        table_name,
        label,
        times,
        event_value,
        units=_find_unit_column(times, sources),
        keep=options.keep,
        exclude_labels=options.exclude_labels,
        is_task_stated=bool(options.task),
    )


def _find_unit_column(
    times: Sequence[pd.Series], tables: Sequence[SampleTable]
) -> pd.Series | None:
    """Return the column that gives each time's unit, as CDISC's ``AVALU`` does for ``AVAL``."""
    names = (f"{column.name}{suffix}" for column in times for suffix in ("U", " unit", " units"))
    return next((column[1] for name in names if (column := get_column(name, tables))), None)


def exclude_filtered_samples(
    columns: OutcomeColumns,
    tables: Sequence[SampleTable],
    filters: Filters,
    matrices: dict[str, Measurements],
) -> OutcomeColumns:
    """Remove the labels of samples that one matrix's filter dropped, and another matrix still has.

    A MAF's filter selects calls, and not samples.
    """
    pairs = zip(tables, matrices.values(), strict=True)
    tables = [table for table, matrix in pairs if not matrix.is_mutation_data]
    label = columns.label
    for name in filters:
        if column := get_column(name, tables):
            label = label.mask(column[1] == "", "")
    return replace(columns, label=label)


def count_unlabelled(outcome: ParsedOutcome) -> dict[str, int]:
    """Return how many samples have no usable label, by reason."""
    unlabelled = outcome.values.index[outcome.values.isna()]
    for ids in outcome.excluded.values():
        unlabelled = unlabelled.difference(ids)
    normal_count = sum(map(is_normal, unlabelled))
    counts = {NORMAL_TISSUE: normal_count, UNLABELLED: len(unlabelled) - normal_count}
    counts |= {reason: len(ids) for reason, ids in outcome.excluded.items()}
    return {reason: count for reason, count in counts.items() if count}


def check_not_event_indicator(
    labels: pd.Series, annotations: pd.DataFrame, matrices: Sequence[Measurements]
) -> None:
    """Raise ``UserError`` if class ``labels`` are an event indicator with a follow-up column."""
    if not is_event_indicator(str(labels.name), labels.dropna().unique().tolist()):
        return
    durations = {name: cells for name, cells in annotations.items() if is_duration_name(str(name))}
    for matrix in matrices:
        for index, name in enumerate(matrix.features):
            if is_duration_name(name):
                durations[name] = pd.Series(
                    matrix.get_column_text(index), matrix.samples, dtype="str"
                )
    has_number = pd.DataFrame(
        {name: cells.str.contains(r"\d") for name, cells in durations.items()}, labels.index
    )
    has_number = has_number.eq(True).loc[:, lambda table: table.any()]
    if has_number.size and (has_number.any(axis=1).groupby(labels).mean() > 0.5).all():
        time, event = str(has_number.columns[0]), str(labels.name)
        raise UserError(
            t"'{event}' is an event, and '{time}' its follow-up time. Classification would ignore "
            t"censoring, and treat a patient who was followed for a month like one who survived "
            t"ten years.\n"
            t"Use {Option('time', time)} {Option('event', event)}, or, to classify anyway, "
            t"{Option('task', 'classes')}."
        )

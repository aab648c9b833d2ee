"""Check whether a batch or another sample annotation is associated with the outcome."""

from collections.abc import Iterator

import pandas as pd

from oncobench.checks.context import CheckContext
from oncobench.column_names import is_endpoint_name
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.stats.contingency import compute_cramers_v

MAX_LEVELS = 200


def get_batches(context: CheckContext) -> dict[str, pd.Series]:
    """Return the batch columns, with mostly unique dates and run orders binned into deciles."""
    batches = {}
    for name in context.batch_columns:
        column = context.annotations[name]
        if not _has_levels(column):
            order = pd.to_numeric(column, errors="coerce")
            if order.isna().all():
                order = pd.to_datetime(column, errors="coerce", format="mixed", utc=True)
            column = (order.rank(pct=True) * 9.99 // 1).map("period {:.0f}".format, "ignore")
        if _has_levels(column):
            batches[name] = column
    return batches


def check_confounding(context: CheckContext) -> Iterator[Diagnostic]:
    """Test each annotation against the outcome's strata, with each patient counted once."""
    batches = get_batches(context)
    strata = context.strata
    if unchecked := [name for name in context.batch_columns if name not in batches]:
        names = format_list(unchecked)
        message = (
            t"Not checked as batches, since their values do not divide the samples into groups: "
            t"{names}."
        )
        yield Diagnostic("batch.no_groups", Severity.NOTE, message)
    associated = {}
    for name in context.annotations:
        column = batches.get(name, context.annotations[name])
        if not _has_levels(column) or strata[column.notna()].nunique() < 2:
            continue
        rows = pd.DataFrame({"level": column, "label": strata, "patient": context.groups})
        rows = rows.drop_duplicates()
        table = pd.crosstab(rows["level"], rows["label"])
        cramers_v, p_value = compute_cramers_v(table.to_numpy())
        if name in batches and cramers_v >= 0.3 and p_value < 0.05:
            yield Diagnostic(
                "batch.confounded",
                Severity.WARNING,
                t"The batch '{name}' is confounded with the outcome (Cramér's V {cramers_v:.2f}, "
                t"on a scale from 0 to 1). A model may have learned the batch instead of biology. "
                t"Test it on a batch that contains every outcome.",
                table=table.rename_axis(index=f"{name}:"),
                caption="The number of patients with each outcome in each batch.",
            )
        elif cramers_v >= 0.5 and p_value < 0.01 and not _is_accounted_for(name, context):
            associated[name] = cramers_v
    if associated:
        ranked = pd.Series(associated).sort_values(ascending=False).rename_axis("column")
        names = format_list((f"'{name}'" for name in ranked.index), 6)
        yield Diagnostic(
            "association.unused_column",
            Severity.WARNING,
            t"The outcome is strongly associated with {names}, which no model used. That is "
            t"expected of a biological variable. If such a column records a batch, name it with "
            t"{Option('batch')}.",
            table=ranked.reset_index(name="cramers_v"),
            caption="Columns associated with the outcome. Cramér's V ranges from 0 to 1.",
        )


def _has_levels(column: pd.Series) -> bool:
    return 1 < column.nunique() <= min(column.count() / 2, MAX_LEVELS)


def _is_accounted_for(name: str, context: CheckContext) -> bool:
    """Return whether the column ``name`` is a model input, a patient id or an endpoint."""
    is_covariate = (context.features["column"] == name).any()
    return bool(is_covariate or name in context.patient_columns or is_endpoint_name(name))

"""Check for strata so small that one patient changes the score."""

from collections.abc import Iterator

from oncobench.checks.context import CheckContext
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.messages import format_list

MIN_PATIENTS = 5


def check_class_sizes(context: CheckContext) -> Iterator[Diagnostic]:
    """Report the strata with fewer patients than ``MIN_PATIENTS`` or the number of folds."""
    assert context.scores is not None
    fold_count = 0 if context.scores.site else len(set(context.scores.test.fold))
    counts = context.groups.groupby(context.strata).nunique()
    small = counts[counts < max(fold_count, MIN_PATIENTS)]
    if len(small):
        names = format_list((f"{name} ({count})" for name, count in small.items()), 6)
        share = 1 / small.min()
        yield Diagnostic(
            "small_classes.few_patients",
            Severity.WARNING,
            t"Some outcome groups have few patients: {names}. Their scores are imprecise, since "
            t"one patient is {share:.0%} of the smallest group.",
            table=small.rename_axis("class").reset_index(name="patients"),
            caption="Outcome groups with few patients.",
        )

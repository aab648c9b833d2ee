"""The definitions of the terms that a report uses."""

from collections.abc import Iterable

from oncobench.stats.cross_validation import Criterion
from oncobench.stats.metrics import scale

AUTO_DEFINITION = "Auto is Oncobench's own regularised linear model."


def name_metric(criterion: Criterion) -> str:
    """Return the title of the metric of ``criterion``, with its class if it is about one."""
    metric = scale(criterion.metric)
    return f"{metric.title} for {criterion.positive}" if metric.needs_positive else metric.title


def define_metrics(names: Iterable[str]) -> str:
    """Return a sentence for each of the metrics ``names`` that has a definition."""
    sentences = (scale(name).meaning for name in names)
    return " ".join(filter(None, sentences))

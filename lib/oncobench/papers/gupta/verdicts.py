"""Notebook 08's verdicts. Raw inputs decide them, and standardised inputs are a variant."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from oncobench.data import Cohort
from oncobench.papers.gupta.sweeps import average_over_seeds
from oncobench.report import Ledger
from oncobench.stats.comparisons import estimate_proportion
from oncobench.stats.estimates import Estimate

# Maps the fits on one kind of inputs to an estimate, and to the rows that it is computed from.
type Statistic = Callable[[pd.DataFrame], tuple[Estimate, pd.DataFrame]]

_DEFAULT_ADAM = "Adam, rate 0.001"
_GOOD_OPTIMIZERS = {"adam": _DEFAULT_ADAM, "adagrad": "AdaGrad"}
_GOOD_RATES = {
    "0_01": "Adam, rate 0.01",
    "0_001": _DEFAULT_ADAM,
    "0_0001": "Adam, rate 0.0001",
    "0_00001": "Adam, rate 0.00001",
}
_LARGE_RATES = {"1": "Adam, rate 1", "0_1": "Adam, rate 0.1"}
_GOOD_DECAYS = {"0_1": "Adam, decay 0.1", "0_001": "Adam, decay 0.001"}
# For each claim, the better settings by the suffix of their own claim id, and the worse settings.
_SUPERIORITY_CLAIMS = {
    "sgd_worse": (_GOOD_OPTIMIZERS, ["SGD"]),
    "rmsprop_worse": (_GOOD_OPTIMIZERS, ["RMSProp"]),
    "large_rates_worse": (_GOOD_RATES, list(_LARGE_RATES.values())),
    "middle_decay_worse": (_GOOD_DECAYS, ["Adam, decay 0.01"]),
    "smallest_decay_worse": (_GOOD_DECAYS, ["Adam, decay 0.0001"]),
}
_NONINFERIORITY_CLAIMS = {
    "highest_good_rate": "Adam, rate 0.01",
    "second_lowest_good_rate": "Adam, rate 0.0001",
    "lowest_good_rate": "Adam, rate 0.00001",
}
_COLLAPSE_CLAIMS = {
    "sgd_fails": ["SGD"],
    "rmsprop_fails": ["RMSProp"],
    "large_rates_fail": list(_LARGE_RATES.values()),
    **{f"large_rates_fail_{suffix}": [setting] for suffix, setting in _LARGE_RATES.items()},
    "middle_decay_fails": ["Adam, decay 0.01"],
}


def _estimate_minimum(estimates: list[Estimate]) -> Estimate:
    """Return the smallest value and limits, which exceed a threshold only if all estimates do."""
    return Estimate(
        min(estimate.value for estimate in estimates),
        min(estimate.low for estimate in estimates),
        min(estimate.high for estimate in estimates),
    )


def _estimate_smallest_difference(
    fits: pd.DataFrame, settings: list[str], references: list[str]
) -> tuple[Estimate, pd.DataFrame]:
    """Return the smallest mean of a setting's accuracy minus a reference's, paired by seed."""
    accuracy = fits.pivot(index="seed", columns="setting", values="accuracy")
    differences = [
        average_over_seeds(accuracy[setting] - accuracy[reference])
        for setting in settings
        for reference in references
    ]
    rows = accuracy[[*settings, *references]].map(float).add_prefix("accuracy of ")
    return _estimate_minimum(differences), rows.reset_index()


def _estimate_smallest_collapse_rate(
    fits: pd.DataFrame, settings: list[str]
) -> tuple[Estimate, pd.DataFrame]:
    """Return the smallest proportion of seeds at which one of ``settings`` collapses."""
    collapsed = fits.pivot(index="seed", columns="setting", values="one_class")[settings]
    rates = [estimate_proportion(count, len(collapsed)) for count in collapsed.sum()]
    return _estimate_minimum(rates), collapsed.add_suffix(" collapsed").reset_index()


def _estimate_single_run_accuracy(
    fits: pd.DataFrame, setting: str
) -> tuple[Estimate, pd.DataFrame]:
    """Return the mean accuracy, with an interval for one run and not for the mean."""
    rows = fits.loc[fits["setting"] == setting, ["seed", "accuracy"]]
    draws = np.concatenate([estimate.draws for estimate in rows["accuracy"]])
    return Estimate.from_draws(rows["accuracy"].map(float).mean(), draws), rows


def _list_statistics() -> Iterator[tuple[str, Statistic]]:
    """Yield each claim's id and statistic."""
    for claim, (members, references) in _SUPERIORITY_CLAIMS.items():
        difference = partial(_estimate_smallest_difference, references=references)
        yield claim, partial(difference, settings=list(members.values()))
        for suffix, setting in members.items():
            yield f"{claim}_{suffix}", partial(difference, settings=[setting])
    difference = partial(_estimate_smallest_difference, references=[_DEFAULT_ADAM])
    for claim, setting in _NONINFERIORITY_CLAIMS.items():
        yield claim, partial(difference, settings=[setting])
    for claim, settings in _COLLAPSE_CLAIMS.items():
        yield claim, partial(_estimate_smallest_collapse_rate, settings=settings)
    accuracy = partial(_estimate_single_run_accuracy, setting="Adam, decay 0.0001")
    yield "smallest_decay_score", accuracy


def decide_claims(ledger: Ledger, fits: pd.DataFrame, data: Cohort) -> None:
    """Record the verdicts on the optimisers, learning rates and decays."""
    raw_fits = fits[fits["inputs"] == "raw"]
    standardised_fits = fits[fits["inputs"] == "standardised"]
    for claim, compute_statistic in _list_statistics():
        estimate, rows = compute_statistic(raw_fits)
        variants = {"with standardised inputs": compute_statistic(standardised_fits)[0]}
        ledger.decide(claim, estimate, variants=variants, rows=rows, data=data, reconstructed=True)

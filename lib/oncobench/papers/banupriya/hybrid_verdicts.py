"""The verdicts on Hybrid-OmniSeq's stages, classifiers and run times."""

import pandas as pd

from oncobench.evaluation.results import Results
from oncobench.papers.banupriya.ablation import AblationResults, compute_stage_gains
from oncobench.papers.banupriya.scores import CLASSIFIERS, RECEPTOR_CODES, estimate_scores
from oncobench.report import Ledger
from oncobench.stats.estimates import Estimate

_OTHER_CLASSIFIERS = ["gb", "gnb", "svm"]
# Each claim's two groups of models. It is about the first group's mean lead over the second.
_MODEL_COMPARISONS = {
    "lr_and_rf_lead": (["lr", "rf"], _OTHER_CLASSIFIERS),
    "lr_leads": (["lr"], _OTHER_CLASSIFIERS),
    "rf_leads": (["rf"], _OTHER_CLASSIFIERS),
    "lr_and_rf_beat_vote": (["lr", "rf"], ["majority_vote"]),
}
_STAGE_CLAIMS = {"forecast_gain": "forecast", "bc_vm_helps": "BC-VM", "bc_msa_helps": "BC-MSA"}


def _decide_mean_gain(ledger: Ledger, claim: str, rows: pd.DataFrame) -> None:
    """Decide ``claim`` on the mean ``gain`` of the first ``inputs``. The others are variants."""
    evidence = {
        inputs: {
            protocol: Estimate.from_average(gains)
            for protocol, gains in input_rows.groupby("protocol")["gain"]
        }
        for inputs, input_rows in rows.groupby("inputs", sort=False)
    }
    primary_inputs, *variant_inputs = evidence
    targets = rows["target"].unique()
    ledger.decide(
        claim,
        evidence[primary_inputs],
        variants={f"classifiers' inputs: {inputs}": evidence[inputs] for inputs in variant_inputs},
        rows=rows,
        note=f"Receptors in the estimate: {', '.join(targets)}.",
        reconstructed=True,
    )


def _compare_models(scores: pd.DataFrame, first: list[str], second: list[str]) -> pd.DataFrame:
    """Return the mean accuracy of each group of models, and the ``gain`` of the first."""
    first_mean, second_mean = (
        scores[scores["model"].isin(models)]
        .groupby(["inputs", "protocol", "target"], sort=False)["score"]
        .agg(Estimate.from_average)
        for models in (first, second)
    )
    means = {", ".join(first): first_mean, ", ".join(second): second_mean}
    return pd.DataFrame(means | {"gain": first_mean - second_mean}).reset_index()


def decide_stages(ledger: Ledger, ablations: AblationResults) -> None:
    """Record the verdicts on what the forecast, BC-VM and BC-MSA add."""
    gains = compute_stage_gains(ablations)
    for claim, stage in _STAGE_CLAIMS.items():
        rows = gains[gains["stage"] == stage]
        # A stage that changes no prediction, such as a filter that removes nothing, is untested.
        if any(gain.draws.any() for gain in rows["gain"]):
            _decide_mean_gain(ledger, claim, rows)
    for target, rows in gains[gains["stage"] == "forecast"].groupby("target"):
        _decide_mean_gain(ledger, f"forecast_{RECEPTOR_CODES[target]}", rows)


def decide_classifiers(ledger: Ledger, ablations: AblationResults) -> None:
    """Record the verdicts on which classifiers are the most accurate with the forecast."""
    scores = pd.concat(
        estimate_scores(by_omitted_stage["nothing"]).assign(inputs=inputs)
        for inputs, by_omitted_stage in ablations.items()
    )
    for claim, (first, second) in _MODEL_COMPARISONS.items():
        _decide_mean_gain(ledger, claim, _compare_models(scores, first, second))
    for target, rows in _compare_models(scores, ["lr"], ["majority"]).groupby("target"):
        _decide_mean_gain(ledger, f"informative_{RECEPTOR_CODES[target]}", rows)


def decide_run_times(ledger: Ledger, results: Results) -> None:
    """Record the verdict on whether logistic regression is the fastest classifier."""
    fits = results.where(model=CLASSIFIERS).cells
    seconds = fits.pivot(index=["protocol", "cohort", "fold"], columns="model", values="seconds")
    milliseconds = 1000 * seconds
    leads = milliseconds.drop(columns="lr").min(axis=1) - milliseconds["lr"]
    ledger.decide(
        "lr_fastest",
        # Student's t interval, with one value for each fold.
        {protocol: Estimate.from_cancers(values) for protocol, values in leads.groupby("protocol")},
        rows=milliseconds.assign(lead=leads).add_suffix("_ms").reset_index(),
        note="The times are from our machine and our implementations, not the paper's.",
        reconstructed=True,
    )

"""A majority vote, counted from stored predictions so that no voter is fitted twice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oncobench.errors import UserError
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.results import Results, Run
from oncobench.models.registry import Model

VOTE = Model("majority_vote", None, "Majority vote", "vote")


def majority_vote(results: Results, voters: Sequence[str]) -> Results:
    """Combine models by majority vote, for each protocol, cohort and resampler.

    The predictions equal those of ``VotingClassifier(voting="hard")``, so a tie goes to the first
    class. The probabilities are fractions of the votes, and the time is the voters' sum.

    Parameters
    ----------
    results : Results
        Runs of the voters, on the same folds.
    voters : sequence of str
        The names of the models that vote.

    Returns
    -------
    Results
        Runs of the model ``majority_vote``.
    """
    groups: dict[tuple[str, str, str], dict[str, Run]] = {}
    for run in results:
        key = (run.protocol, run.cohort.name, run.resampler)
        groups.setdefault(key, {})[run.model.name] = run
    votes = []
    for (_, cohort, _), by_name in groups.items():
        if absent := [name for name in voters if name not in by_name]:
            raise UserError(
                f"{absent[0]} has no results on {cohort}, so it cannot vote. Use: "
                f"{', '.join(by_name)}."
            )
        runs = [by_name[name] for name in voters]
        if failures := [run.failure for run in runs if run.failure]:
            fits = dict.fromkeys(runs[0].fit_results, failures[0])
        elif len({(*run.test.sample, *run.test.fold) for run in runs}) > 1:
            raise UserError(f"The voters on {cohort} had different folds. Give them one split.")
        else:
            fits = {
                fold: _count_votes([run.fit_results[fold] for run in runs])
                for fold in runs[0].fit_results
            }
        votes.append(replace(runs[0], model=VOTE, fit_results=fits))
    return Results(votes)


def _count_votes(fits: list[FitResult]) -> FitResult:
    one_hot = np.eye(fits[0].proba.shape[1])
    fractions = np.mean([one_hot[fit.predicted] for fit in fits], axis=0)
    seconds = sum(fit.seconds for fit in fits)
    return FitResult("ok", "", seconds, {}, fractions.argmax(axis=1), fractions)

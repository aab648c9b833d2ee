"""Time floating selection on METABRIC against mlxtend's, with the same estimator, scorer and folds.

Both get the features that BC-VM keeps of the clinical columns and genes, as in the notebook. The
run fails unless they find the same subset, with the same score, at every size.

    python benchmarks/floating_selection.py [--open] [--target er_ihc] [--candidates N] [--size N]
"""

import argparse
import math
import time

from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from oncobench.data.metabric import RECEPTORS
from oncobench.data.receptor_cohorts import Metabric
from oncobench.models.floating import FloatingSelection
from oncobench.models.information import InformationFilter
from oncobench.models.steps import MedianImputer

STARTER_TABLES = ["starter/metabric", "starter/metabric"]
OPEN_TABLES = ["open-tables/metabric_clinical", "open-tables/metabric_expression"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", action="store_true", help="the open tables, not the starter's")
    parser.add_argument("--target", choices=RECEPTORS, default="er_ihc")
    parser.add_argument("--candidates", type=int, default=50)
    parser.add_argument("--size", type=int, default=20)
    options = parser.parse_args()
    tables = Metabric.load(*(OPEN_TABLES if options.open else STARTER_TABLES))
    cohort = tables.cohort(options.target, "both")
    y = (cohort.y == "Positive").to_numpy(int)
    bc_vm = make_pipeline(MedianImputer(), InformationFilter(options.candidates))
    X = bc_vm.fit_transform(cohort.X.to_numpy(float), y)

    size = min(options.size, X.shape[1])
    model = LinearDiscriminantAnalysis(solver="lsqr")
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    floating = FloatingSelection(model, max_features=size, cv=folds)
    reference = SequentialFeatureSelector(
        model, (1, size), floating=True, scoring=floating.scoring, cv=folds
    )
    seconds = []
    for selector in (floating, reference):
        with threadpool_limits(1):
            start = time.process_time()
            selector.fit(X, y)
            seconds.append(time.process_time() - start)

    for subset_size, (subset, score) in floating.subsets_.items():
        expected = reference.subsets_[subset_size]
        if subset != expected["feature_idx"] or not math.isclose(score, expected["avg_score"]):
            raise SystemExit(
                f"The subsets of size {subset_size} differ: {subset, score} and {expected}."
            )
    print(f"{cohort.source.data}: {X.shape[0]} patients, {X.shape[1]} candidates")
    print(f"The same subsets of 1 to {size}; {floating.report_['backward_steps']} backward steps")
    print(f"CPU seconds: {seconds[0]:.3f}, and {seconds[1]:.1f} for mlxtend")
    print(f"{seconds[1] / seconds[0]:.0f} times as fast")


if __name__ == "__main__":
    main()

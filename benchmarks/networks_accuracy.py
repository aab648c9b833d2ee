"""Check that each network, at its defaults, predicts a tumour's tissue of origin from its miRNA.

The problem is well separated, so a low score indicates a defect in training.
Takes one sample per patient and the same number of patients from each cancer, and holds out
30%. Exits non-zero if a network's balanced accuracy is below 0.85.

    python benchmarks/networks_accuracy.py [NETWORK ...] [--per-cancer N] [--width W]
"""

import argparse
import sys
import time

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oncobench.data import load_cohort
from oncobench.models.deep import ARCHITECTURES, NetworkClassifier

MIN_BALANCED_ACCURACY = 0.85


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", default=list(ARCHITECTURES))
    parser.add_argument("--per-cancer", type=int, default=80)
    parser.add_argument("--width", type=float, default=NetworkClassifier().width)
    options = parser.parse_args()

    cohort = load_cohort("open-origin/mirna")
    patients = cohort.y[~cohort.groups.duplicated()].sample(frac=1, random_state=0)
    y = patients.groupby(patients).head(options.per_cancer)
    train, test, y_train, y_test = train_test_split(
        cohort.X.loc[y.index], y, test_size=0.3, stratify=y, random_state=0
    )
    print(f"{y.nunique()} cancers, {train.shape[1]} miRNAs, {len(train)} + {len(test)} patients")

    models = {"lr": LogisticRegression(max_iter=1000)}
    models |= {name: NetworkClassifier(name, options.width) for name in options.networks}
    results = {}
    for name, model in models.items():
        start = time.process_time()
        pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
        predicted = pipeline.fit(train, y_train).predict(test)
        report = getattr(model, "report_", {})
        results[name] = {
            "balanced_accuracy": balanced_accuracy_score(y_test, predicted),
            "cpu_seconds": time.process_time() - start,
            **{key: str(report.get(key, "")) for key in ("epochs", "converged", "why_not")},
        }
    table = pd.DataFrame.from_dict(results, orient="index")
    print(table.round(3).to_string())
    if failed := list(table.index[table["balanced_accuracy"] < MIN_BALANCED_ACCURACY]):
        sys.exit(f"Below {MIN_BALANCED_ACCURACY}: {', '.join(failed)}")


if __name__ == "__main__":
    main()

"""Count the false alarms of ``compare`` on valid data: errors, merged patients, withheld scores.

Each open matrix is written as a user's file, and compared for subtype, survival and purity. The
label tables are the Pan-Cancer Atlas's, whole, with their clinical columns and their batches.
Each result is appended to ``--out``, so an interrupted run resumes.
"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from oncobench import compare
from oncobench.data import load_cohorts, load_table
from oncobench.data.catalogue.loading import load_matrix
from oncobench.errors import UserError
from oncobench.io import barcodes
from oncobench.tasks.survival import MIN_EVENTS


def list_analyses(cohort_name: str, subtypes: pd.Series, directory: Path) -> dict[str, Any]:
    """Write the label tables of one cancer, and return the options of each outcome that it has."""
    measured = set(load_matrix(cohort_name).index.map(barcodes.get_patient_id))
    tables = {"subtype": subtypes.rename("subtype").rename_axis("sample").reset_index()}
    for name in ("clinical", "survival", "purity"):
        table = load_table(f"open-tables/tcga_{name}")
        tables[name] = table[table["sample"].map(barcodes.get_patient_id).isin(measured)]
    # The purity of a second vial is a second row under the same id, which would be refused.
    tables["purity"] = tables["purity"].drop_duplicates("sample")
    paths = {name: directory / f"{name}.csv" for name in tables}
    for name, table in tables.items():
        table.to_csv(paths[name], index=False)

    analyses: dict[str, Any] = {"subtype": {"target": "subtype"}}
    # As the Clinical Data Resource advises, progression stands in where few patients died.
    tumours = tables["survival"][~tables["survival"]["sample"].map(barcodes.is_normal)]
    for endpoint in ("OS", "PFI"):
        if tumours[endpoint].sum() >= 2 * MIN_EVENTS:
            analyses["survival"] = {"time": [f"{endpoint}.time"], "event": endpoint}
            break
    if tables["purity"]["CPE"].count() >= 30:
        analyses["purity"] = {"target": "CPE", "task": "continuous"}
    return {
        outcome: options | {"labels": [paths[outcome], paths["clinical"]]}
        for outcome, options in analyses.items()
    }


def run_analysis(matrix_path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """Return what the checks did in one comparison."""
    try:
        result = compare(matrix_path, models=["auto"], jobs=1, **options)
    except UserError as error:
        return {"refusal": str(error)}
    groups, roles = result.cohort.groups, result.roles
    patients = groups.index.to_series().map(barcodes.get_patient_id)
    matrix_roles = roles[roles["table"] == matrix_path.name]
    return {
        "samples": len(groups),
        "merged_patients": patients.nunique() - groups.nunique(),
        "score": round(result.score.value, 3),
        "withheld": [finding.text[:100] for finding in result.findings if finding.withholds],
        "leaks": result.reading.leaking_columns,
        "not_admitted": matrix_roles["column"][
            (matrix_roles["role"] == "unused") & ~matrix_roles["is_omics"]
        ].tolist(),
        "has_omics": result.has_omics,
    }


def print_summary(records: list[dict[str, Any]]) -> None:
    """Print the counts for each outcome, and then every analysis that a check changed."""
    columns = ["refusal", "merged_patients", "withheld", "leaks", "not_admitted"]
    table = pd.DataFrame(records).set_index(["outcome", "cohort"]).reindex(columns=columns)
    is_affected = table.astype(object).fillna(False).map(bool)
    print(is_affected.assign(analyses=True).groupby("outcome").sum().to_string())
    for name in columns:
        for (outcome, cohort), value in table[name][is_affected[name]].items():
            print(f"{name}: {cohort}, {outcome}: {value}"[:300])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=["open/*"], help="patterns of names")
    parser.add_argument("--out", type=Path, default=Path("false_alarms.jsonl"))
    arguments = parser.parse_args()
    arguments.out.touch()
    records = [json.loads(line) for line in arguments.out.read_text().splitlines()]
    finished = {(record["cohort"], record["outcome"]) for record in records}
    for cohort in load_cohorts(arguments.cohorts):
        with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
            matrix_path = Path(directory) / "matrix.tsv"
            for outcome, options in list_analyses(cohort.name, cohort.y, Path(directory)).items():
                if (cohort.name, outcome) in finished:
                    continue
                if not matrix_path.exists():
                    load_matrix(cohort.name).T.to_csv(matrix_path, sep="\t", float_format="%.6g")
                result = run_analysis(matrix_path, options)
                records.append({"cohort": cohort.name, "outcome": outcome} | result)
                with arguments.out.open("a") as file:
                    print(json.dumps(records[-1]), file=file)
    print_summary(records)


if __name__ == "__main__":
    main()

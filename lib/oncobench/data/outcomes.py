"""The public cohorts with their survival or tumour purity, and their clinical variables."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from oncobench.data import catalogue
from oncobench.data.catalogue.loading import load_matrix, load_table
from oncobench.data.cohort import Cohort, Source
from oncobench.data.receptor_cohorts import Metabric
from oncobench.io import barcodes
from oncobench.tasks import CLINICAL, Task
from oncobench.tasks.regression import Regression
from oncobench.tasks.survival import Survival

MIN_EVENTS = 25
_STAGES = {"I": 1, "II": 2, "III": 3, "IV": 4}
_GRADES = {"G1": 1, "G2": 2, "G3": 3, "G4": 4, "Low Grade": 1, "High Grade": 3}


def _select_one_tumor_per_patient(table: pd.DataFrame) -> pd.DataFrame:
    """Keep one tumour of each patient, the primary if there is one."""
    table = table[~table.index.map(barcodes.is_normal).to_numpy(bool)].sort_index()
    table = table.set_axis(table.index.map(barcodes.get_patient_id))
    return table[~table.index.duplicated()]


def _load_tcga_table(name: str) -> pd.DataFrame:
    return _select_one_tumor_per_patient(load_table(f"open-tables/tcga_{name}").set_index("sample"))


def _load_tcga_clinical() -> pd.DataFrame:
    table = _load_tcga_table("clinical")
    stage = table["ajcc_pathologic_tumor_stage"].fillna(table["clinical_stage"])
    return pd.DataFrame(
        {
            "age": table["age_at_initial_pathologic_diagnosis"],
            "male": table["gender"].map({"MALE": 1, "FEMALE": 0}),
            "stage": stage.str.extract(r"^(?:Stage )?(IV|I+)", expand=False).map(_STAGES),
            "grade": table["histological_grade"].map(_GRADES),
        }
    )


def _build_cohort(
    name: str, blocks: dict[str, pd.DataFrame], y: pd.Series, task: type[Task], source: Source
) -> Cohort:
    """Join the blocks for the patients who have the outcome and any block beside the clinical."""
    omics = [table.iloc[:, :0] for block, table in blocks.items() if block != CLINICAL]
    measured = pd.concat(omics, axis=1).index
    patients = y.dropna().index.intersection(measured).sort_values().rename("sample")
    blocks = {block: table.reindex(patients) for block, table in blocks.items()}
    blocks = {block: table.loc[:, table.max() > table.min()] for block, table in blocks.items()}
    parts = [table.add_prefix(f"{block}:") for block, table in blocks.items()]
    columns = np.concatenate([part.columns for part in parts])
    X = pd.DataFrame(np.hstack(parts, dtype=np.float32), patients, columns)
    widths = {block: table.shape[1] for block, table in blocks.items() if table.shape[1]}
    return Cohort(name, X, y[patients], patients.to_series(), source, {}, widths, task)


def load_tcga_cohorts(
    patterns: Iterable[str], outcome: Literal["survival", "purity"]
) -> list[Cohort]:
    """Return a cohort for each cancer, with the matrices that match as its modalities.

    Survival is overall survival, or the progression-free interval where under 25 patients died, and
    comes with a clinical block. A cancer with under 25 of either is left out. Purity is the
    consensus of Aran et al. (2015).
    """
    cancers: dict[str, list[str]] = {}
    for name in sorted(catalogue.match_names(patterns)):
        cancers.setdefault(catalogue.source(name).cancer, []).append(name)
    table = _load_tcga_table(outcome)
    task: type[Task]
    if outcome == "purity":
        task, clinical = Regression, {}
        endpoints = {"CPE": table["CPE"]}
    else:
        task, clinical = Survival, {CLINICAL: _load_tcga_clinical()}
        endpoints = {
            column: _make_survival_labels(table[f"{column}.time"], table[column])
            for column in ("OS", "PFI")
        }
    cohorts = []
    for cancer, names in cancers.items():
        blocks = {
            catalogue.source(name).modality: _select_one_tumor_per_patient(load_matrix(name))
            for name in names
        }
        source = Source(cancer, data=catalogue.source(names[0]).data, substitute=False)
        for column, y in endpoints.items():
            cohort = _build_cohort(
                cancer, clinical | blocks, y, task, replace(source, configuration=column)
            )
            is_censored = task.find_censored(cohort.y)
            observed_count = len(cohort.y) if is_censored is None else (~is_censored).sum()
            if observed_count >= MIN_EVENTS:
                cohorts.append(cohort)
                break
    return cohorts


def _make_survival_labels(time: pd.Series, event: pd.Series) -> pd.Series:
    return Survival.make_labels(event == 1, time)[(time > 0) & event.notna()]


def load_metabric_cohort(clinical_table: str, expression_table: str) -> Cohort:
    """Return METABRIC's overall survival in months, with age and any stage and grade."""
    tables = Metabric.load(clinical_table, expression_table)
    patients = tables.clinical
    blocks = {CLINICAL: patients.filter(["age", "stage", "grade"]), "Array": tables.expression}
    y = _make_survival_labels(patients["months"], patients["died"])
    source = replace(
        tables.expression_source, cancer="METABRIC", configuration="OS", substitute=False
    )
    return _build_cohort("METABRIC", blocks, y, Survival, source)

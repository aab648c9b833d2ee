"""METABRIC's clinical tables, with the same column names for every source."""

from typing import Any

import pandas as pd

from oncobench.data.catalogue.loading import load_table
from oncobench.errors import UserError
from oncobench.messages import format_list

RECEPTORS = {"er": "ER", "er_ihc": "ER by IHC", "her2": "HER2"}
"""The receptor columns that Banupriya and Sethukarasi (2025) study, with their titles."""

# Each column's name in cBioPortal's export and in its archive, which has no mutation count.
_CBIOPORTAL = {
    "patient": ("Patient ID", "PATIENT_ID"),
    "age": ("Age at Diagnosis", "AGE_AT_DIAGNOSIS"),
    "menopause": ("Inferred Menopausal State", "INFERRED_MENOPAUSAL_STATE"),
    "cohort": ("Cohort", "COHORT"),
    "cancer_type": ("Cancer Type Detailed", "CANCER_TYPE_DETAILED"),
    "histology": ("Tumor Other Histologic Subtype", "HISTOLOGICAL_SUBTYPE"),
    "laterality": ("Primary Tumor Laterality", "LATERALITY"),
    "cellularity": ("Cellularity", "CELLULARITY"),
    "grade": ("Neoplasm Histologic Grade", "GRADE"),
    "size": ("Tumor Size", "TUMOR_SIZE"),
    "stage": ("Tumor Stage", "TUMOR_STAGE"),
    "positive_nodes": ("Lymph nodes examined positive", "LYMPH_NODES_EXAMINED_POSITIVE"),
    "nottingham_index": ("Nottingham prognostic index", "NPI"),
    "mutations": ("Mutation Count", None),
    "mutation_burden": ("TMB (nonsynonymous)", "TMB_NONSYNONYMOUS"),
    "er": ("ER Status", "ER_STATUS"),
    "er_ihc": ("ER status measured by IHC", "ER_IHC"),
    "pr": ("PR Status", "PR_STATUS"),
    "her2": ("HER2 Status", "HER2_STATUS"),
    "her2_snp6": ("HER2 status measured by SNP6", "HER2_SNP6"),
    "three_gene_subtype": ("3-Gene classifier subtype", "THREEGENE"),
    "pam50": ("Pam50 + Claudin-low subtype", "CLAUDIN_SUBTYPE"),
    "integrative_cluster": ("Integrative Cluster", "INTCLUST"),
    "surgery": ("Type of Breast Surgery", "BREAST_SURGERY"),
    "chemotherapy": ("Chemotherapy", "CHEMOTHERAPY"),
    "hormone_therapy": ("Hormone Therapy", "HORMONE_THERAPY"),
    "radiotherapy": ("Radio Therapy", "RADIO_THERAPY"),
    "months": ("Overall Survival (Months)", "OS_MONTHS"),
    "died": ("Overall Survival Status", "OS_STATUS"),
    "died_of_disease": ("Patient's Vital Status", "VITAL_STATUS"),
    "relapse_months": ("Relapse Free Status (Months)", "RFS_MONTHS"),
    "relapsed": ("Relapse Free Status", "RFS_STATUS"),
}
_VALUE_CODES: dict[str, dict[str, Any]] = {
    **{name: {"NO": 0, "YES": 1} for name in ("chemotherapy", "hormone_therapy", "radiotherapy")},
    "died": {"0:LIVING": 0, "1:DECEASED": 1},
    "died_of_disease": {"Living": 0, "Died of Other Causes": 0, "Died of Disease": 1},
    "relapsed": {"0:Not Recurred": 0, "1:Recurred": 1},
    "er_ihc": {"Negative": "Negative", "Positve": "Positive", "Positive": "Positive"},
}


def load_patients(name: str) -> pd.DataFrame:
    """Load a METABRIC clinical table of the catalogue, with one row per patient.

    Receptors are ``"Negative"`` or ``"Positive"``, therapies and events are 0 or 1, and missing
    values are NaN. ``months`` is the time to death or to the last follow-up.

    Parameters
    ----------
    name
        ``"open-tables/metabric_clinical"``, ``"paper-tables/metabric_clinical"``, or
        ``"starter/metabric"``, which has only ``er_ihc`` (unknowns stored as negative), ``age``,
        the therapies, ``months``, ``died`` and four genes.
    """
    table = load_table(name)
    if {"er_ihc", "months", "died"} <= set(table):
        status = table["er_ihc"].map({0: "Negative", 1: "Positive"})
        return table.assign(er_ihc=status).rename_axis(index="patient")
    is_archive = "PATIENT_ID" in table
    column_names = {}
    for column, (export_name, archive_name) in _CBIOPORTAL.items():
        source_name = archive_name if is_archive else export_name
        if source_name:
            column_names[source_name] = column
    if missing := [column for column in column_names if column not in table]:
        raise UserError(
            f"{name} is not a METABRIC clinical table: it has no column '{missing[0]}'.\n"
            "Use starter/metabric or open-tables/metabric_clinical."
        )
    table = table[list(column_names)].rename(columns=column_names).set_index("patient")
    for column, codes in _VALUE_CODES.items():
        # cBioPortal revises its archive, and a new spelling must not become a missing value.
        if unexpected := sorted(set(table[column].dropna()) - set(codes)):
            raise UserError(
                f"{name} has {format_list(unexpected)} for {column}, but the expected values are "
                f"{format_list(codes)}.\n"
                "Use open-tables/metabric_clinical, which is a fixed release."
            )
    return table.assign(
        **{column: table[column].map(codes) for column, codes in _VALUE_CODES.items()}
    )

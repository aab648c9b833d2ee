"""METABRIC cohorts for predicting receptor status, with or without the columns that leak it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import pandas as pd
from sklearn.preprocessing import OrdinalEncoder

from oncobench.data.catalogue import get_entry, source
from oncobench.data.catalogue.loading import load_table
from oncobench.data.cohort import Cohort, Source
from oncobench.data.metabric import RECEPTORS, load_patients
from oncobench.errors import UserError

type Inputs = Literal["clinical", "expression", "both"]

_LEAKS_FOR_ALL_TARGETS = {
    "three_gene_subtype": "restates the target: its classes name the ER and HER2 status",
    **dict.fromkeys(["pam50", "integrative_cluster"], "restates the target: an expression subtype"),
    **dict.fromkeys(
        ["hormone_therapy", "chemotherapy", "radiotherapy", "surgery"],
        "follows from the target: a treatment",
    ),
    **dict.fromkeys(
        ["months", "died", "died_of_disease", "relapse_months", "relapsed"],
        "follows from the target: an outcome",
    ),
}
_OTHER_ASSAY = "restates the target: the same receptor by another assay"
_DEFINING_GENE = "restates the target, which was derived from this gene's expression"
LEAKING_COLUMNS = {
    "er": {"er_ihc": _OTHER_ASSAY, "ESR1": _DEFINING_GENE} | _LEAKS_FOR_ALL_TARGETS,
    "er_ihc": {"er": _OTHER_ASSAY} | _LEAKS_FOR_ALL_TARGETS,
    "her2": {"her2_snp6": _OTHER_ASSAY, "ERBB2": _DEFINING_GENE} | _LEAKS_FOR_ALL_TARGETS,
}
"""For each target, the columns that leak it, and the reason to report."""


@dataclass(frozen=True, eq=False)
class Metabric:
    """METABRIC's clinical and gene expression tables, each with one row per patient.

    Attributes
    ----------
    clinical : DataFrame
        Every patient of the clinical table, whether or not their expression was measured.
    expression : DataFrame
        The patients with expression values, by gene.
    clinical_source, expression_source : Source
        The provenance of each table.
    duplicate_count : int
        The number of rows dropped as exact duplicates of another.

    Examples
    --------
    >>> tables = Metabric.load("starter/metabric", "starter/metabric")
    >>> list(tables.cohort("er_ihc", "both").X)
    ['age', 'EGFR', 'PGR', 'ERBB2', 'MKI67']
    """

    clinical: pd.DataFrame
    expression: pd.DataFrame
    clinical_source: Source
    expression_source: Source
    duplicate_count: int

    @classmethod
    def load(cls, clinical_table: str, expression_table: str) -> Self:
        """Load a clinical table and an expression table from the catalogue.

        Parameters
        ----------
        clinical_table, expression_table : str
            Catalogue names. ``"starter/metabric"`` serves as both.

        Returns
        -------
        Metabric
            The tables, without duplicate patients.
        """
        patients = load_patients(clinical_table)
        is_duplicate = patients.duplicated()
        patients = patients[~is_duplicate].rename(index=str)
        genes = [name for name in patients if name.isupper()]
        if expression_table == clinical_table:
            expression = patients[genes]
        else:
            expression = _load_expression(expression_table)
        expression = expression[expression.index.isin(patients.index)]
        if expression.empty:
            raise UserError(
                f"{expression_table} has no expression for the patients of {clinical_table}.\n"
                "Use starter/metabric for both, or a metabric_clinical and a metabric_expression."
            )
        sources = source(clinical_table), source(expression_table)
        return cls(patients.drop(columns=genes), expression, *sources, int(is_duplicate.sum()))

    def cohort(
        self,
        target: str,
        inputs: Inputs,
        *,
        keep_leaking_columns: bool = False,
        patients: pd.Index | None = None,
    ) -> Cohort:
        """Build the cohort for predicting one receptor, with text columns ordinal-encoded.

        Parameters
        ----------
        target : {"er", "er_ihc", "her2"}
            The receptor column. Patients with a missing value are excluded.
        inputs : {"clinical", "expression", "both"}
            The tables that supply the features.
        keep_leaking_columns : bool, default=False
            Whether to keep the columns that leak ``target``.
        patients : Index, optional
            By default those with expression values, so that all ``inputs`` share their patients.

        Returns
        -------
        Cohort
            Its source's ``modality`` is ``inputs``, and its ``configuration`` the target's title.
        """
        available_targets = [name for name in RECEPTORS if name in self.clinical]
        if target not in available_targets:
            raise UserError(
                f"{self.clinical_source.data} has no target '{target}'. "
                f"Use: {', '.join(available_targets)}."
            )
        clinical = self.clinical.loc[self.expression.index if patients is None else patients]
        labels = clinical.pop(target)
        # The codes are alphabetical, so they depend on neither labels nor frequencies.
        text_columns = clinical.select_dtypes(exclude="number").columns
        if len(text_columns):
            clinical[text_columns] = OrdinalEncoder().fit_transform(clinical[text_columns])
        expression = self.expression.reindex(clinical.index)
        tables = {"clinical": clinical, "expression": expression, "both": clinical.join(expression)}
        X = tables[inputs]
        if not keep_leaking_columns:
            X = X.drop(columns=list(LEAKING_COLUMNS[target]), errors="ignore")
        cohort_source = self.clinical_source if inputs == "clinical" else self.expression_source
        cohort_source = replace(cohort_source, modality=inputs, configuration=RECEPTORS[target])
        return Cohort.from_frames(X, labels, name=f"{target}/{inputs}", source=cohort_source)


def _load_expression(name: str) -> pd.DataFrame:
    """Return the gene columns of the table ``name``, or an empty frame if it has none."""
    table = load_table(name)
    if get_entry(name).samples_in:
        return table.rename_axis(index="patient")
    if not {"patient_id", "death_from_cancer"} <= set(table):
        return pd.DataFrame()
    # In the extract, the genes are between the clinical and the mutation columns.
    genes = table.loc[:, "death_from_cancer":].iloc[:, 1:]
    genes = genes.loc[:, ~genes.columns.str.endswith("_mut")].rename(columns=str.upper)
    return genes.set_axis(table["patient_id"].map("MB-{:04}".format).rename("patient"))

"""One multi-omics cohort per cancer, joined as in the paper."""

from dataclasses import replace

from oncobench.data import Cohort, Cohorts, join
from oncobench.errors import UserError

CANCER_TITLES = {"LIHC": "Liver", "BRCA": "Breast", "COAD": "Colon"}


def join_by_cancer(matrices: Cohorts, subtype: str | None) -> Cohorts:
    """Join each cancer's matrices, and again without any whose features were label-selected.

    Parameters
    ----------
    subtype
        The positive class of a one-vs-rest task. ``None`` keeps the original two classes.
    """
    cohorts = []
    for cancer in dict.fromkeys(matrix.source.cancer for matrix in matrices):
        group = [matrix for matrix in matrices if matrix.source.cancer == cancer]
        cohorts.append(_join_matrices(group, subtype))
        label_free = [matrix for matrix in group if not matrix.source.label_selected]
        if 0 < len(label_free) < len(group):
            cohorts.append(_join_matrices(label_free, subtype))
    return Cohorts(cohorts)


def _join_matrices(matrices: list[Cohort], subtype: str | None) -> Cohort:
    cohort = join(matrices)
    # The claims' `confirmatory_on` matches this name.
    modalities = " + ".join(sorted(cohort.blocks))
    if len(cohort.blocks) > 2:
        modalities = f"{len(cohort.blocks)} modalities"
    name = f"{CANCER_TITLES.get(cohort.source.cancer, cohort.source.cancer)} ({modalities})"
    if subtype in cohort.classes:
        cohort = cohort.one_against_rest(str(subtype))
    elif subtype is not None or len(cohort.classes) > 2:
        raise UserError(
            f"subtype is {subtype!r}, and {name} has the classes {', '.join(cohort.classes)}.\n"
            "Set subtype to one of them, or to None if there are only two."
        )
    return replace(cohort, name=name)

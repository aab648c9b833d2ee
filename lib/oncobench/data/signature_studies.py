"""The catalogue's published signatures, and the breast cohorts on which they are tested."""

from collections import defaultdict
from collections.abc import Iterable

from oncobench.data import catalogue
from oncobench.data.catalogue.loading import load_table
from oncobench.data.cohort import Cohort
from oncobench.io.signatures import Signature
from oncobench.tasks.survival import Survival


def load_metastasis_cohort(expression_table: str, clinical_table: str) -> Cohort:
    """Return MAINZ or TRANSBIG with its distant-metastasis-free survival, in days."""
    patients = load_table(clinical_table).set_index("sample").dropna(subset=["e.dmfs", "t.dmfs"])
    labels = Survival.make_labels(patients["e.dmfs"] == 1, patients["t.dmfs"])
    source = catalogue.source(expression_table)
    X = load_table(expression_table)
    return Cohort.from_frames(X, labels, name=source.data, source=source, task=Survival)


def load_signatures(patterns: Iterable[str]) -> dict[str, list[Signature]]:
    """Return the signatures of the tables that match ``patterns``, by their group."""
    groups = defaultdict(list)
    for table_name in catalogue.match_names(patterns):
        table = load_table(table_name)
        if "signature" not in table:
            table["signature"] = catalogue.source(table_name).configuration
        for (group, name), rows in table.groupby(["group", "signature"], sort=False):
            weights = tuple(map(float, rows["weight"])) if "weight" in rows else None
            groups[str(group)].append(Signature(str(name), tuple(rows["feature"]), weights))
    return dict(groups)

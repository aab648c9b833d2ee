import numpy as np
import pandas as pd
import pytest

from oncobench.data import metabric, receptor_cohorts
from oncobench.data.receptor_cohorts import LEAKING_COLUMNS, Metabric
from oncobench.errors import UserError


@pytest.fixture
def tables(monkeypatch):
    """Load synthetic patients in the open tables' layouts; the last duplicates the first."""
    numbers = np.r_[np.arange(24), 0]
    status = np.where(numbers % 2, "Positive", "Negative")
    clinical = pd.DataFrame(
        dict.fromkeys(["er", "er_ihc", "her2", "pr"], status)
        | {"age": 40.0 + numbers, "hormone_therapy": numbers % 2},
        [f"MB-{number:04}" for number in range(25)],
    )
    clinical["cellularity"] = np.array(["Low", "High", None])[numbers % 3]
    clinical.loc["MB-0003", "er_ihc"] = None
    ids = np.arange(20)[::-1]
    panel = {"patient_id": ids, "er_status": "x", "death_from_cancer": "x"}
    panel |= {"erbb2": ids * 1.0, "gata3": -ids * 1.0, "tp53_mut": "x"}
    monkeypatch.setattr(receptor_cohorts, "load_patients", lambda _: clinical)
    monkeypatch.setattr(receptor_cohorts, "load_table", lambda _: pd.DataFrame(panel))
    return Metabric.load("open-tables/metabric_clinical", "open-tables/metabric_expression")


def test_cohort_joins_expression_by_id_and_encodes_text(tables):
    cohort = tables.cohort("er_ihc", "both")
    assert tables.duplicate_count == 1
    assert len(cohort.y) == 19
    assert cohort.X.loc["MB-0007", ["age", "ERBB2", "pr", "cellularity"]].tolist() == [47, 7, 1, 0]
    assert np.isnan(cohort.X.loc["MB-0002", "cellularity"])
    assert cohort.source.substitute
    clinical_cohort = tables.cohort("er", "clinical", patients=tables.clinical.index)
    assert len(clinical_cohort.y) == 24
    assert not clinical_cohort.source.substitute


@pytest.mark.parametrize(
    ("target", "removed"),
    [("er", {"er_ihc"}), ("er_ihc", {"er"}), ("her2", {"ERBB2"})],
)
def test_cohort_drops_target_and_by_default_leaking_columns(tables, target, removed):
    all_columns, leak_free_columns = (
        set(tables.cohort(target, "both", keep_leaking_columns=keep).X) for keep in (True, False)
    )
    assert all_columns == {*tables.clinical, "ERBB2", "GATA3"} - {target}
    assert all_columns - leak_free_columns == removed | {"hormone_therapy"}


def test_leaking_clinical_columns_exist_in_patient_table():
    leaking_columns = {
        name for columns in LEAKING_COLUMNS.values() for name in columns if not name.isupper()
    }
    assert leaking_columns <= set(metabric._CBIOPORTAL)


def test_starter_table_has_one_target_and_four_genes():
    starter = Metabric.load("starter/metabric", "starter/metabric")
    cohort = starter.cohort("er_ihc", "both")
    assert list(cohort.X) == ["age", "EGFR", "PGR", "ERBB2", "MKI67"]
    assert cohort.y.value_counts().to_dict() == {"Positive": 1445, "Negative": 459}
    with pytest.raises(UserError, match="Use: er_ihc"):
        starter.cohort("her2", "both")
    with pytest.raises(UserError, match="has no expression"):
        Metabric.load("starter/metabric", "starter/variants")

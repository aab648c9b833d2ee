"""Calls that a MAF marks as invalid, or as outside the protein, are not mutations."""

import pandas as pd
import pytest

from oncobench.errors import UserError
from oncobench.io.matrices import read_measurements
from oncobench.io.orientation import ReadHints

VALID_CALL = {
    "Hugo_Symbol": "TP53",
    "Tumor_Sample_Barcode": "S1",
    "Variant_Classification": "Missense_Mutation",
    "Mutation_Status": "Somatic",
    "Validation_Status": "Untested",
    "FILTER": "PASS",
    "cohort": "A",
}


@pytest.fixture(params=["file", "frame"])
def read_calls(request, write_rows):
    def read_changed_calls(changes, **filters):
        """Read a valid call in S1, and a call in S2 with these ``changes``."""
        calls = pd.DataFrame([VALID_CALL, VALID_CALL | {"Tumor_Sample_Barcode": "S2"} | changes])
        source = calls if request.param == "frame" else write_rows([calls, *calls.to_numpy()])
        return read_measurements(source, ReadHints(filters=filters))

    return read_changed_calls


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("FILTER", "oxog", 0),
        ("FILTER", "wga,panel_of_normals", 0),
        ("FILTER", "any_other_filter", 0),
        ("FILTER", ".", 1),
        ("FILTER", "common_in_exac;wga", 1),
        ("Mutation_Status", "LOH", 0),
        ("Mutation_Status", "Germline", 1),
        ("Validation_Status", "Invalid", 0),
        ("Variant_Classification", "TFBS_ablation", 0),
        ("Variant_Classification", "regulatory_region_ablation", 0),
        ("Variant_Classification", "incomplete_terminal_codon_variant", 0),
        ("Variant_Classification", "transcript_ablation", 1),
    ],
)
def test_maf_counts_only_valid_non_silent_calls(read_calls, column, value, expected):
    assert read_calls({column: value}).values.tolist() == [[1], [expected]]


def test_maf_reports_failed_calls_and_filter_accepts_them(read_calls):
    assert "oxog (1)" in " ".join(read_calls({"FILTER": "oxog"}).notes.render())
    accepted = read_calls({"FILTER": "oxog"}, FILTER=["oxog"])
    assert accepted.values.tolist() == [[0], [1]]
    assert "FILTER" in accepted.metadata


def test_maf_filter_on_sample_column_selects_samples(read_calls):
    assert read_calls({"cohort": "B"}, cohort=["B"]).samples == ["S2"]


def test_maf_without_passing_call_is_rejected():
    with pytest.raises(UserError, match='--filter "FILTER=KEEP"'):
        read_measurements(pd.DataFrame([VALID_CALL | {"FILTER": "KEEP"}]), ReadHints())

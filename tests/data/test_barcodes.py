import numpy as np
import pytest

from oncobench.io.barcodes import (
    get_patient_id,
    get_sample_type,
    is_normal,
    match_ids,
    truncate_barcode,
)

PATIENT = "TCGA-ZZ-0001"


@pytest.mark.parametrize(
    ("sample", "expected_patient", "expected_short_id", "expected_type"),
    [
        (PATIENT, PATIENT, PATIENT, None),
        (f"{PATIENT}-01", PATIENT, f"{PATIENT}-01", 1),
        (f"{PATIENT}-11A-21R-A00Z-07", PATIENT, f"{PATIENT}-11", 11),
        ("tcga.zz.0001.06b", PATIENT, f"{PATIENT}-06", 6),
        ("TCGA_ZZ_0001_03", PATIENT, f"{PATIENT}-03", 3),
        ("TCGA.ZZ.0001.1", PATIENT, "TCGA.ZZ.0001.1", None),
        ("mouse.liver-0001-11", "mouse.liver-0001-11", "mouse.liver-0001-11", None),
    ],
)
def test_barcode_parsing_returns_patient_sample_and_type(
    sample, expected_patient, expected_short_id, expected_type
):
    assert (get_patient_id(sample), truncate_barcode(sample), get_sample_type(sample)) == (
        expected_patient,
        expected_short_id,
        expected_type,
    )
    assert is_normal(sample) == (expected_type == 11)


@pytest.mark.parametrize(
    ("sample", "others", "expected"),
    [
        (f"{PATIENT}-01A-11R-A00Z-07", [f"{PATIENT}-01"], f"{PATIENT}-01"),
        (f"{PATIENT}-01", ["TCGA.ZZ.0001.01A.11D"], "TCGA.ZZ.0001.01A.11D"),
        (f"{PATIENT}-01A-11R", [f"{PATIENT}-01A-21D"], f"{PATIENT}-01A-21D"),
        (f"{PATIENT}-01B-11R", [f"{PATIENT}-01A", f"{PATIENT}-01B", PATIENT], f"{PATIENT}-01B"),
        (f"{PATIENT}-06", [PATIENT, f"{PATIENT}-06A"], f"{PATIENT}-06A"),
        (f"{PATIENT}-06", [PATIENT, f"{PATIENT}-01"], PATIENT),
        (f"{PATIENT}-06", [f"{PATIENT}-01"], None),
        (PATIENT, [f"{PATIENT}-11", f"{PATIENT}-06", f"{PATIENT}-01"], f"{PATIENT}-01"),
        (PATIENT, [f"{PATIENT}-11", f"{PATIENT}-10"], None),
        (f"{PATIENT}-11", [PATIENT, f"{PATIENT}-01"], None),
        (f"{PATIENT}-10A", [PATIENT], None),
        (f"{PATIENT}-11A", [PATIENT, f"{PATIENT}-11"], f"{PATIENT}-11"),
        ("S1", ["S10", "s1", "S1"], "S1"),
        ("S1", ["S10", "s1"], None),
    ],
)
def test_match_ids_returns_closest_id(sample, others, expected):
    assert match_ids([sample], others).get(sample) == expected
    assert match_ids([sample], others[::-1]).get(sample) == expected


def test_match_ids_never_crosses_patients_or_tissues():
    rng = np.random.default_rng(0)

    def generate_ids():
        for _ in range(300):
            full = f"TCGA-ZZ-{rng.integers(40):04}-{rng.choice([1, 6, 10, 11]):02}A-11R-A00Z-07"
            yield full[: rng.choice([12, 15, 16, 20, 28])].replace("-", rng.choice(["-", "."]))

    matches = match_ids(list(generate_ids()), list(generate_ids()))
    assert len(matches) > 200
    for sample, other in matches.items():
        assert sample[8:12] == other[8:12]
        assert (sample[13:14] == "1") == (other[13:14] == "1")
        assert len(sample) == 12 or len(other) == 12 or sample[13:15] == other[13:15]

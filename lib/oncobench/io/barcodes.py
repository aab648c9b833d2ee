"""Parse TCGA barcodes into patient and sample type, and match them between lists of ids.

A barcode has parts for the patient (``TCGA-A1-A0SH``), sample (``-01``), vial (``A``) and aliquot
(``-11R-A084-07``). Publishers truncate it after any part, and R replaces dashes with dots.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

_BARCODE = re.compile(r"TCGA-\w\w-\w{4}(-\d\d[A-Z]?(-[\w-]+)?)?")
_PATIENT_LENGTH, _SAMPLE_LENGTH, _VIAL_LENGTH = 12, 15, 16

PRIMARY_TUMOUR, BLOOD_NORMAL, SOLID_NORMAL = 1, 10, 11


def parse_barcode(sample: str) -> str | None:
    """Return an id as a TCGA barcode with dashes and capitals, or None if it is not one."""
    # Other ids bypass the cache, which a long list of them would flush.
    return _normalize_barcode(sample) if "TCGA" in sample.upper() else None


@lru_cache(maxsize=2**15)  # The same ids occur in every modality.
def _normalize_barcode(sample: str) -> str | None:
    dashed = sample.strip().upper().replace(".", "-").replace("_", "-")
    return dashed if _BARCODE.fullmatch(dashed) else None


def get_patient_id(sample: str) -> str:
    """Return the patient part of an id that starts with a barcode, or else ``sample`` itself."""
    # Lenient about the ending, so that R's TCGA.A1.A0SH.1 stays in its patient's fold.
    return parse_barcode(sample.strip()[:_PATIENT_LENGTH]) or sample


def truncate_barcode(sample: str) -> str:
    """Truncate a barcode to the 15 characters that Xena uses. Other ids are unchanged."""
    code = parse_barcode(sample)
    return code[:_SAMPLE_LENGTH] if code else sample


def get_sample_type(sample: str) -> int | None:
    """Return a barcode's tissue code: 1-9 tumour, 10-19 normal, 20 and up controls and cell lines.

    None for a patient's barcode and for any other id.
    """
    code = parse_barcode(sample)
    return (
        int(code[_PATIENT_LENGTH + 1 : _SAMPLE_LENGTH])
        if code and len(code) > _PATIENT_LENGTH
        else None
    )


def is_normal(sample: str) -> bool:
    """Return whether ``sample`` is the barcode of normal tissue, solid or blood."""
    return get_sample_type(sample) in range(10, 20)


def match_ids(samples: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Map each of ``samples`` to its matching id in ``others``.

    Equal ids always match. Barcodes also match when they name the same sample, whatever their
    length and punctuation, and the closest one wins. A patient's barcode matches the patient's
    tumours (the primary first) and never normal tissue.

    Returns
    -------
    dict
        From each sample that has a match, in the order given, to its id in ``others``.
    """
    # Iterating over an Arrow-backed Index is slower than converting it first.
    samples, others = (
        ids.tolist() if isinstance(ids, pd.Index | pd.Series) else list(ids)
        for ids in (samples, others)
    )
    other_ids = set(others)
    if "TCGA" not in "".join(samples).upper():
        return {sample: sample for sample in samples if sample in other_ids}
    codes = sorted((code, other) for other in other_ids if (code := parse_barcode(other)))
    by_prefix: dict[str, str] = {}
    for code, other in codes:  # Sorted, so that shorter barcodes and primary tumours come first.
        for prefix in (code, code[:_VIAL_LENGTH], code[:_SAMPLE_LENGTH]):
            by_prefix.setdefault(prefix, other)
        if not is_normal(code):
            by_prefix.setdefault(code[:_PATIENT_LENGTH], other)

    def find_match(sample: str) -> str | None:
        if sample in other_ids:
            return sample
        if not (code := parse_barcode(sample)):
            return None
        for prefix in (code, code[:_VIAL_LENGTH], code[:_SAMPLE_LENGTH]):
            if prefix in by_prefix:
                return by_prefix[prefix]
        # Two different samples of one patient must not match, so only a patient barcode can.
        other = by_prefix.get(code[:_PATIENT_LENGTH])
        return other if other and get_sample_type(other) is None and not is_normal(code) else None

    return {sample: match for sample in samples if (match := find_match(sample)) is not None}

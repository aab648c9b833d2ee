"""Normalize the levels of a text column, and mask its missing values and placeholders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from oncobench.value_parsing import MISSING_TOKENS, normalize_name

# Placeholders for a missing result in clinical tables, after ``normalize_name``.
_NO_RESULT = (
    r"unk(nown|own)?|missing|pending|tbd|nd|nodata|noinformation|noresult"
    r"|indeterminate|equivocal|inconclusive|discrepancy|cannotbe(assessed|determined)"
    r"|(not|un|non)(reported|available|applicable|evaluated|evaluable|assessed|assessable|done"
    r"|performed|tested|determined|known|specified|recorded|collected|stated|provided|classified"
    r"|classifiable|assigned|labell?ed|documented|measured|given|allowedtocollect)"
)

# These mean "not assessable" only beside other values of their scale: TNM, grade and RECIST.
# Elsewhere Tx is a treatment, and NE a neuroendocrine tumour.
_SCALE_PLACEHOLDERS = (
    (r"(stage|grade|[cp]?[gtnm])x", r"(stage|grade|[cp]?[gtnm])(\d|i+v?).*|(low|high)(grade)?"),
    (r"ne", r"[iu]?(cr|pr|sd|pd)|noncrnonpd"),
)


def normalize_level(cell: str) -> str:
    """Return the comparison key of ``cell``, without case, spaces or the zeros of ``1.0``."""
    return "".join(clean_cell(cell).split()).casefold()


def get_canonical_spellings(cells: Iterable[str]) -> dict[str, str]:
    """Map each level to its commonest spelling, the commonest level first."""
    counts = Counter(map(clean_cell, cells))
    totals: Counter[str] = Counter()
    canonical: dict[str, str] = {}
    for spelling, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
        canonical.setdefault(normalize_level(spelling), spelling)
        totals[normalize_level(spelling)] += count
    return {key: canonical[key] for key in sorted(canonical, key=lambda key: (-totals[key], key))}


def mask_missing(cells: pd.Series) -> pd.Series:
    """Turn missing values into NaN. ``None`` is a real value, and so is ``-`` beside ``+``."""
    missing = MISSING_TOKENS | {"."} if (cells == "+").any() else MISSING_TOKENS | {".", "-"}
    # pandas writes a missing date as NaT, while NAT is normal adjacent tissue.
    is_missing = cells.str.lower().isin(missing) & ~cells.isin(["NAT", "Nat", "nat"])
    return cells.mask(is_missing)


def mask_placeholders(cells: pd.Series) -> pd.Series:
    """Set missing values and placeholders, such as ``Unknown``, to NaN."""
    cells = mask_missing(cells)
    keys = {cell: normalize_name(cell) for cell in cells.dropna().unique()}
    present = set(keys.values())
    placeholders = {key for key in present if re.fullmatch(_NO_RESULT, key)}
    for placeholder, scale in _SCALE_PLACEHOLDERS:
        candidates = {key for key in present if re.fullmatch(placeholder, key)}
        if candidates and sum(bool(re.fullmatch(scale, key)) for key in present) >= 2:
            placeholders |= candidates
    return cells.mask(cells.map(keys).isin(placeholders))


def normalize_spellings(cells: pd.Series) -> pd.Series:
    """Replace cells that differ only in case or spaces with their most frequent spelling."""
    spellings = get_canonical_spellings(cells.dropna())
    canonical = {cell: spellings[normalize_level(cell)] for cell in cells.dropna().unique()}
    return cells.map(canonical).astype("str")


def clean_cell(cell: str) -> str:
    """Normalize the Unicode form and whitespace of ``cell``, and write ``1.0`` as ``1``."""
    cell = " ".join(unicodedata.normalize("NFC", cell).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell)

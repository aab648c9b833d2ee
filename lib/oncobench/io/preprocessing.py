"""Label-free transforms of a user's matrix, recorded so that new files get the same ones."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.io.covariates import COVARIATES, mask_clinical_codes, parse_capped_values
from oncobench.io.measurements import MAX_LEVELS, Measurements
from oncobench.io.value_kinds import ValueKind, compute_depth, has_excess_integers, infer_value_kind
from oncobench.levels import get_canonical_spellings, mask_placeholders, normalize_level
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import MISSING_CODES, get_value_range

_KIND_DESCRIPTIONS = {
    "counts": "raw counts, and transformed them to log2(counts per million + 1)",
    "intensities": "intensities, set zeros to missing, and transformed the rest to log2",
    "as-is": "they are, and not as raw counts",
}


class PreprocessingSpec(TypedDict):
    """The fitted preprocessing of one matrix. JSON-serializable.

    Attributes
    ----------
    name, prefix
        The matrix's name, and what its features start with in the cohort.
    binary
        Its numbers were all 0 or 1, so that a MAF can replace it.
    counts
        For raw counts, each feature's fraction of all reads; otherwise empty. Counts of one name
        are summed and become log2(CPM + 1). Other values of one name are averaged.
    categories
        The levels of each categorical column. Each level becomes the feature ``column=level``.
    closed
        The categorical columns that had no level beside those, so that a new one is a mistake.
    intensities
        The features that are intensities. 0 becomes missing, and the rest their log2.
    fractional
        The counts were not whole numbers, so new ones need not be.
    clinical
        The columns that are no part of an assay, each with its range in training.
    masks_codes
        The assay has no value near -99, so that -99, -999 and -9999 are missing.
    """

    name: str
    prefix: str
    binary: bool
    counts: dict[str, float]
    categories: dict[str, list[str]]
    closed: NotRequired[list[str]]
    intensities: NotRequired[list[str]]
    fractional: NotRequired[bool]
    clinical: NotRequired[dict[str, list[float]]]
    masks_codes: NotRequired[bool]


def _find_categories(
    matrix: Measurements, notes: NoteLog
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the levels of each categorical column, and the columns that have no others."""
    matrix.check_text_cells(matrix.text_cells)
    categories: dict[str, list[str]] = {}
    free_text = []
    closed = []
    for column in matrix.text_cells:
        cells = [cell for cell in matrix.get_column_text(column) if cell]
        spellings = get_canonical_spellings(cells)
        level_counts = Counter(map(normalize_level, cells))
        # Nothing can be learned from a level that only one sample has.
        levels = [spelling for key, spelling in spellings.items() if level_counts[key] > 1]
        if not levels or len(spellings) > max(len(cells) / 2, 10):
            free_text.append(matrix.features[column])
        else:
            categories.setdefault(matrix.features[column], sorted(levels[:MAX_LEVELS]))
            if len(levels[:MAX_LEVELS]) == len(spellings):
                closed.append(matrix.features[column])
    if categories:
        notes.add(
            "features.categorical",
            t"Made a 0/1 feature for each recurring value (the {MAX_LEVELS} commonest at most) of "
            t"{len(categories):,} categorical columns: {format_list(categories, 8)}.",
        )
    if free_text:
        notes.add(
            "features.free_text",
            t"Left out columns of ids, dates or free text: {format_list(free_text, 8)}.",
        )
    return categories, closed


def fit_preprocessing(
    matrix: Measurements, assay: Collection[str], stated_kind: str
) -> tuple[Measurements, PreprocessingSpec]:
    """Fit the transforms that convert ``matrix`` to features.

    Parameters
    ----------
    assay
        The columns that are omics. Only they can be counts or intensities.
    stated_kind
        ``auto``, or what the user said that the values are.

    Returns
    -------
    The matrix after ``clean_values``, with notes on these decisions, and the specification.
    """
    spec = PreprocessingSpec(name=matrix.name, prefix="", binary=False, counts={}, categories={})
    if not assay and stated_kind in ("counts", "intensities"):
        assay = matrix.features
    assay = set(assay)
    clinical = {name: index for index, name in enumerate(matrix.features) if name not in assay}
    matrix = parse_capped_values(matrix, list(clinical))
    spec["clinical"] = {name: get_value_range(matrix.values[:, i]) for name, i in clinical.items()}
    values = _sample_values(matrix, assay)
    spec["masks_codes"] = not (values[~np.isin(values, MISSING_CODES)] <= -50).any()
    matrix = clean_values(matrix, spec)

    notes = NoteLog(matrix.notes)
    spec["categories"], spec["closed"] = _find_categories(matrix, notes)
    names = Counter(name for i, name in enumerate(matrix.features) if i not in matrix.text_cells)
    assay &= names.keys()
    kind = _decide_kind(matrix, assay, stated_kind, notes)
    if kind != "as-is" and (other_names := [name for name in names if name not in assay]):
        notes.add(
            "values.untransformed",
            t"Left {len(other_names):,} other columns as they are: {format_list(other_names, 8)}.",
        )
    if repeated := [name for name, count in names.items() if count > 1]:
        verb = "Summed" if kind == "counts" else "Averaged"
        notes.add(
            "features.repeated_names",
            t"{verb} the copies of {len(repeated):,} repeated names: {format_list(repeated)}.",
        )
    values = _sample_values(matrix, names)
    spec["binary"] = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
    if kind == "counts":
        assay_matrix = matrix.drop_features(names.keys() - assay)
        reads = assay_matrix.to_numeric_frame(assay_matrix.text_cells, "sum").sum().astype(float)
        spec["counts"] = (reads / reads.sum()).to_dict()
        spec["fractional"] = not has_excess_integers(_sample_values(matrix, assay))
    elif kind == "intensities":
        spec["intensities"] = sorted(assay)
    return replace(matrix, notes=notes), spec


def _decide_kind(
    matrix: Measurements, assay: set[str], stated_kind: str, notes: NoteLog
) -> ValueKind:
    """Return what the values of the ``assay`` columns are: as stated, by format, or by value."""
    values = _sample_values(matrix, assay)
    is_stated = stated_kind != "auto"
    declared_kind = stated_kind if is_stated else matrix.kind
    if not is_stated and declared_kind == "intensities" and not np.nanmax(values, initial=0) > 100:
        declared_kind = "as-is"  # They are logarithms already.
    kind, reason = (
        (cast(ValueKind, declared_kind), "") if declared_kind else infer_value_kind(values)
    )
    if kind != "as-is" and (values < 0).any():
        raise UserError(
            t"{matrix.name} has negative values, so they are not {kind}. Check {Option('values')}."
        )
    if kind != "as-is" or reason:
        note = t"Took its values as {_KIND_DESCRIPTIONS[kind]}"
        note += t", since {reason}." if reason else t"."
        if not is_stated:
            note += t" If that is wrong, give {Option('values')}."
        notes.add("values.kind", note)
    return kind


def clean_values(matrix: Measurements, spec: PreprocessingSpec) -> Measurements:
    """Read the capped values and the missing codes of ``matrix`` as in training."""
    ranges = {
        name: bounds
        for name, bounds in spec.get("clinical", {}).items()
        if name not in spec["categories"]
    }
    matrix = mask_clinical_codes(parse_capped_values(matrix, list(ranges)), ranges)
    minimum = np.fmin.reduce(matrix.values, axis=None, initial=0)
    if not spec.get("masks_codes") or minimum > max(MISSING_CODES):
        return matrix
    is_code = np.isin(matrix.values, MISSING_CODES)
    is_code[:, np.isin(matrix.features, list(ranges))] = False
    if not is_code.any():
        return matrix
    note = t"Took {is_code.sum():,} values such as {matrix.values[is_code][0]:g} as missing."
    values = np.where(is_code, np.float32(np.nan), matrix.values)
    return replace(
        matrix, values=values, notes=matrix.notes.copy_with("values.missing_codes", note)
    )


def measure_depth(
    matrix: Measurements, assay: Collection[str], spec: PreprocessingSpec
) -> pd.DataFrame:
    """Return a column of each sample's depth, or no column if ``assay`` has no such measure."""
    kind: ValueKind = "as-is"
    if spec["counts"]:
        kind = "counts"
    elif spec.get("intensities"):
        kind = "intensities"
    depths = compute_depth(_sample_values(matrix, set(assay)), kind) if assay else None
    return pd.DataFrame({} if depths is None else {matrix.name: depths}, matrix.samples)


def describe_features(specs: Sequence[PreprocessingSpec], features: Sequence[str]) -> pd.DataFrame:
    """Return the ``matrix``, the ``column`` in its file and ``is_omics``, indexed by feature."""
    index = pd.Index(features, dtype="str")
    parts = []
    for spec in specs:
        matrix_features = index[index.str.startswith(spec["prefix"])]
        sources = {
            f"{column}={level}": column
            for column, levels in spec["categories"].items()
            for level in levels
        }
        columns = pd.Index(
            [sources.get(name, name) for name in matrix_features.str.removeprefix(spec["prefix"])]
        )
        is_omics = ~columns.isin(list(spec.get("clinical", ()))) & (spec["name"] != COVARIATES)
        description = {"matrix": spec["name"], "prefix": spec["prefix"], "column": columns}
        parts.append(pd.DataFrame(description | {"is_omics": is_omics}, matrix_features))
    return pd.concat(parts).reindex(index)


def apply_preprocessing(matrix: Measurements, spec: PreprocessingSpec) -> pd.DataFrame:
    """Turn a matrix into features: its numbers first, then the levels of its categories."""
    categorical: dict[str, int] = {}
    for column, name in enumerate(matrix.features):
        if name in spec["categories"]:
            categorical.setdefault(name, column)
    skip = {*matrix.text_cells, *categorical.values()}
    X = matrix.to_numeric_frame(skip, "sum" if spec["counts"] else "mean")
    if spec["counts"]:
        X = _transform_columns(
            X, spec["counts"], partial(_compute_log_cpm, read_fractions=pd.Series(spec["counts"]))
        )
    elif names := spec.get("intensities"):
        X = _transform_columns(X, names, _compute_log_intensities)
    indicators = {}
    for name, column in categorical.items():
        cells = _get_levels(matrix, column, spec["categories"][name])
        for spelling in spec["categories"][name]:
            indicator = np.where(cells == "", np.nan, cells == normalize_level(spelling))
            indicators[f"{name}={spelling}"] = indicator.astype(np.float32)
    return pd.concat([X, pd.DataFrame(indicators, X.index)], axis=1) if indicators else X


def has_valid_counts(matrix: Measurements, spec: PreprocessingSpec) -> bool:
    """Return whether the features that were counts in training are valid counts in ``matrix``."""
    counts = _sample_values(matrix, spec["counts"])
    return not (counts < 0).any() and bool(spec.get("fractional") or has_excess_integers(counts))


def _get_levels(matrix: Measurements, column: int, training_levels: Collection[str]) -> np.ndarray:
    """Return a column's levels, with a blank for a placeholder that was no level in training."""
    cells = pd.Series(matrix.get_column_text(column), dtype="str")
    keys = cells.map(normalize_level)
    return keys.where(
        mask_placeholders(cells).notna() | keys.isin(map(normalize_level, training_levels)), ""
    ).to_numpy()


def find_unseen_levels(matrix: Measurements, spec: PreprocessingSpec) -> pd.DataFrame:
    """Return, for each categorical column, the cells whose level is not in ``spec``."""
    unseen = {}
    for column, name in enumerate(matrix.features):
        if name in spec["categories"]:
            expected = {"", *map(normalize_level, spec["categories"][name])}
            cells = matrix.get_column_text(column)
            keys = _get_levels(matrix, column, spec["categories"][name])
            unseen[name] = [
                None if key in expected else cell for key, cell in zip(keys, cells, strict=True)
            ]
    return pd.DataFrame(unseen, matrix.samples, dtype="str")


def _sample_values(matrix: Measurements, names: Collection[str]) -> np.ndarray:
    """Return evenly spaced numeric columns among ``names``, with at most about a million values."""
    columns = [
        i for i, name in enumerate(matrix.features) if name in names and i not in matrix.text_cells
    ]
    return matrix.values[:, columns[:: len(columns) * len(matrix.samples) // 1_000_000 + 1]]


def _transform_columns(
    X: pd.DataFrame, names: Collection[str], transform: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    is_selected = X.columns.isin(list(names))
    if is_selected.all():
        return transform(X)
    return pd.concat([transform(X.loc[:, is_selected]), X.loc[:, ~is_selected]], axis=1)[X.columns]


def _compute_log_intensities(X: pd.DataFrame) -> pd.DataFrame:
    return cast(pd.DataFrame, np.log2(X.where(X > 0)))


def _compute_log_cpm(X: pd.DataFrame, read_fractions: pd.Series) -> pd.DataFrame:
    """Return log2(CPM + 1). Each sample is scaled by its own total, so no data leaks between them.

    The reads of missing features are imputed from their training ``read_fractions``; otherwise a
    file with fewer genes would inflate the remaining values.
    """
    counts = X.to_numpy()
    weights = read_fractions[X.columns].to_numpy()
    scaled = np.empty(counts.shape, np.float32)
    for row, sample in enumerate(counts):
        is_present = ~np.isnan(sample)
        reads = sample.sum(where=is_present, dtype=float)
        per_million = 1e6 * weights.sum(where=is_present) / reads if reads > 0 else 0.0
        scaled[row] = np.log2(np.maximum(sample, 0) * np.float32(per_million) + 1)
    return pd.DataFrame(scaled, X.index, X.columns, copy=False)

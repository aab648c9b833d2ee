"""Infer which samples come from one patient.

Explicit ids take precedence: a sample with a patient id is never grouped with another patient's.
Other samples are grouped by a shared code only if neither chance nor biology explains their
similarity.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from oncobench.checks.context import CheckContext
from oncobench.column_names import is_batch_name
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.io import barcodes
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name

MIN_GROUPS, MAX_MEAN_SIZE = 8, 6
_ID_PART = re.compile(r"\d+|[^\W\d_]+")
_PATIENT_STEM = r"(?i)(p|pt|pat|patient|case|donor|subject|subj|mouse)[\W_]?\d+"
_SAMPLE_NAME = re.compile(r"(sample)?(title|name)|sample(id)?")


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A candidate patient id for some samples, with its description.

    With ``is_explicit``, its format denotes a patient, and the samples need not be similar.
    """

    codes: pd.Series
    description: str
    is_explicit: bool = False
    column: str = ""


def check_patient_groups(context: CheckContext) -> Iterator[Diagnostic]:
    """Group the samples by their patient columns, their barcodes, and any other shared code."""
    groups = context.groups
    evidence: list[_Candidate] = []
    if not context.is_grouping_stated:
        get_residuals = cache(lambda: _compute_residuals(context))
        for candidate in _list_candidates(context):
            merged = _merge_groups(groups, candidate.codes)
            if merged.nunique() == groups.nunique():
                continue
            if candidate.is_explicit or (
                _has_shared_outcome(candidate.codes, context)
                and _has_similar_samples(candidate.codes, get_residuals(), context.strata)
            ):
                # A group takes its patient's id, unless that is also some other sample's.
                named = _merge_groups(candidate.codes.reindex(groups.index).fillna(groups), groups)
                groups = named if named.nunique() == merged.nunique() else merged
                evidence.append(candidate)
    if groups.nunique() == len(groups):
        return
    sample_count, group_count = len(groups), groups.nunique()
    message = t"The {sample_count:,} samples are in {group_count:,} groups"
    if evidence:
        descriptions = " and ".join(candidate.description for candidate in evidence[:2])
        message += (
            t" by {descriptions}, and each group stays in one fold. If these groups are not "
            t"patients, name the right column with {Option('group')}, or give "
            t"{Option('group', 'none')}."
        )
    else:
        message += t", and each group stays in one fold."
    details = {"patient_columns": [candidate.column for candidate in evidence if candidate.column]}
    yield Diagnostic("patients.grouped", Severity.NOTE, message, details, groups=groups)


def find_identified_samples(context: CheckContext) -> pd.Series:
    """Mark the samples whose patient is given by a column or by a TCGA barcode."""
    ids = context.X.index.to_series()
    has_barcode = ids.map(
        lambda sample: barcodes.parse_barcode(barcodes.get_patient_id(sample))
    ).notna()
    return has_barcode | context.annotations[list(context.patient_columns)].notna().any(axis=1)


def link_groups(groups: pd.Series, first: ArrayLike, second: ArrayLike) -> pd.Series:
    """Join the groups of the samples at these pairs of indices. Each keeps its first name."""
    codes, names = pd.factorize(groups, sort=True)
    edges = (np.ones(np.size(first)), (codes[first], codes[second]))
    parts = sparse.csgraph.connected_components(sparse.coo_array(edges, (len(names),) * 2))[1]
    return groups.groupby(parts[codes]).transform("min")


def _merge_groups(groups: pd.Series, patients: pd.Series) -> pd.Series:
    """Join the groups of the samples that share a value of ``patients``."""
    indices = pd.Series(range(len(groups)), groups.index)
    first = indices.groupby(patients).transform("first").dropna().astype(int)
    return link_groups(groups, indices[first.index].to_numpy(), first.to_numpy())


def _list_candidates(context: CheckContext) -> Iterator[_Candidate]:
    annotations = context.annotations
    ids = context.X.index.to_series()
    is_covered = pd.Series(False, ids.index)
    for name in sorted(context.patient_columns, key=lambda name: -annotations[name].nunique()):
        # A coarser id may number the patients within each site, and then says nothing of outcomes.
        codes = annotations[name].dropna()
        if is_covered[codes.index].all() and _compute_outcome_correlation(codes, context) < 0.3:
            continue
        is_covered[codes.index] = True
        yield _Candidate(codes, f"the column '{name}'", True)
    has_patient = find_identified_samples(context)
    if has_patient.all():
        return
    # Behind an archive's ids, the samples' own names may be in a column, as in GEO's titles.
    sample_names = [ids[~has_patient]]
    for name in annotations.columns.difference([*context.patient_columns, *context.batch_columns]):
        codes = annotations[name][~has_patient].dropna()
        if _SAMPLE_NAME.fullmatch(normalize_name(name)):
            sample_names.append(codes)
        is_numbered = codes.str.contains(r"\d").all()
        if is_numbered or _has_small_groups(codes):
            yield _Candidate(
                codes, f"the column '{name}', whose groups have similar measurements", column=name
            )
    for names in sample_names:
        yield from _list_stems(names, context)


def _list_stems(ids: pd.Series, context: CheckContext) -> Iterator[_Candidate]:
    """Yield shared prefixes and suffixes of ``ids``, as P01 in P01_T1, P01-post and pre_P01."""
    ids = ids[~ids.duplicated(keep=False)].sort_values()
    spans = {sample: [part.span() for part in _ID_PART.finditer(sample)] for sample in ids}
    for count in range(1, min(max(map(len, spans.values()), default=0), 8)):
        prefixes = {name: name[: parts[:count][-1][1]] for name, parts in spans.items() if parts}
        suffixes = {name: name[parts[-count:][0][0] :] for name, parts in spans.items() if parts}
        for affixes in (prefixes, suffixes):
            stems = ids.map(affixes).dropna().str.upper()
            sizes = stems.value_counts()
            if len(sizes) < 2 or sizes.iloc[0] < 2 or any(map(is_batch_name, sizes.index[:5])):
                continue
            is_small = _has_small_groups(stems)
            if not (is_small or sizes.index.str.contains(r"\d").all()):
                continue
            is_explicit = sizes.index.str.fullmatch(_PATIENT_STEM).all()
            # In Tumor_1 and Normal_1 the number may be a patient's, or only count the samples.
            if affixes is prefixes and is_small and sizes.median() > 1:
                # One patient has one time of death, so other times mean other patients.
                has_follow_up = context.task.find_censored(context.outcome) is not None
                is_possible = not has_follow_up or _has_shared_outcome(stems, context)
                is_explicit |= is_possible and sizes.index.str.contains(r"\d$").all()
            example = format_list(ids[stems.index[stems == sizes.index[0]]], 2)
            yield _Candidate(stems, f"their ids ({example})", bool(is_explicit))


def _has_small_groups(codes: pd.Series) -> bool:
    return codes.nunique() >= max(MIN_GROUPS, len(codes) / MAX_MEAN_SIZE)


def _encode_outcome(context: CheckContext) -> pd.DataFrame:
    """Return the outcome as numbers: the rank of its magnitude, or an indicator of each class."""
    magnitude = context.task.get_magnitude(context.outcome)
    if magnitude is None:
        return pd.get_dummies(context.strata, dtype=float)
    return magnitude.rank(pct=True).to_frame()


def _compute_outcome_correlation(codes: pd.Series, context: CheckContext) -> float:
    """Return the intraclass correlation of the outcome among samples with one code."""
    outcome = _encode_outcome(context).loc[codes.index]
    degrees_of_freedom = len(codes) - codes.nunique()
    if not degrees_of_freedom or not outcome.var().sum() > 0:
        return 0.0
    within = ((outcome - outcome.groupby(codes).transform("mean")) ** 2).sum(
        axis=None
    ) / degrees_of_freedom
    return float(1 - within / outcome.var().sum())


def _has_shared_outcome(codes: pd.Series, context: CheckContext) -> bool:
    """Return whether samples with one code agree in their outcome, as a patient's would.

    A large group may be a diagnosis or a subtype, so its outcome must be nearly constant.
    """
    if not MIN_GROUPS <= codes.nunique() < len(codes):
        return False
    correlation = _compute_outcome_correlation(codes, context)
    if _has_small_groups(codes):
        return bool(correlation >= max(0.3, 2 / np.sqrt(len(codes) - codes.nunique())))
    has_spare_groups = codes.groupby(context.strata).nunique().nlargest(2).min() >= 3
    return bool(correlation >= 0.7 and has_spare_groups)


def _compute_residuals(context: CheckContext) -> pd.DataFrame:
    """Return, as a unit vector, how each sample differs from what its outcome predicts."""
    X = pd.DataFrame(
        np.hstack([values for _, values in context.iterate_matrices(500)]), dtype=float
    )
    standardised = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    design = np.c_[_encode_outcome(context), pd.get_dummies(context.strata, dtype=float)]
    residuals = standardised - design @ np.linalg.lstsq(design, standardised)[0]
    norms = np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-12)
    return pd.DataFrame(residuals / norms, context.X.index)


def _has_similar_samples(codes: pd.Series, residuals: pd.DataFrame, strata: pd.Series) -> bool:
    """Return whether samples with one code correlate more than chance or a gradient explains.

    Chance is tested by permuting within ``strata``. A gradient, such as age, makes samples of
    neighbouring codes nearly as alike as those of one code, which patients' ids do not.
    """
    codes = codes.sort_index()
    numbers = pd.to_numeric(codes, errors="coerce")
    group = pd.factorize(numbers if numbers.notna().all() else codes, sort=True)[0]
    rows = residuals.loc[codes.index].to_numpy()
    stratum = pd.factorize(strata[codes.index], sort=True)[0]
    order = np.argsort(stratum, kind="stable")
    sizes = np.bincount(group)

    def sum_groups(members: np.ndarray) -> np.ndarray:
        return sparse.csr_array((np.ones(len(group)), (group[order], members))) @ rows

    rng = np.random.default_rng(0)
    permutations = (np.lexsort([rng.random(len(group)), stratum]) for _ in range(100))
    null = [(sum_groups(members) ** 2).sum() for members in permutations]
    sums = sum_groups(order)
    within = ((sums**2).sum() - (rows**2).sum()) / max((sizes * (sizes - 1)).sum(), 1)
    adjacent = (sums[1:] * sums[:-1]).sum() / (sizes[1:] * sizes[:-1]).sum()
    beats_chance = (sums**2).sum() > np.mean(null) + 4 * np.std(null) + 1e-6
    return bool(beats_chance and adjacent < within / 2)

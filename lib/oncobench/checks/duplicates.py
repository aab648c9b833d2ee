"""Detect duplicate samples, which must stay in one fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.random_projection import GaussianRandomProjection

from oncobench.checks.context import CheckContext
from oncobench.checks.patient_groups import find_identified_samples, link_groups
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.messages import format_list

_MAX_EXACT_ROWS, _PROJECTION_SIZE = 3000, 128


def check_duplicates(context: CheckContext) -> Iterator[Diagnostic]:
    """Merge the groups of duplicate samples, so that no test row is also a training row."""
    ids = context.X.index
    y = context.outcome.to_numpy()
    has_patient_id = find_identified_samples(context).to_numpy()
    rows = [
        (*pair, name)
        for name, values in context.iterate_matrices(2000)
        for pair in set(_find_pairs(values, has_patient_id))
    ]
    if not rows:
        return
    first, second, identical, matrix = map(list, zip(*sorted(rows), strict=True))
    pairs = pd.DataFrame(
        {"sample": ids[first], "label": y[first], "twin": ids[second], "twin_label": y[second]}
        | {"identical": identical, "matrix": matrix}
    ).drop_duplicates(["sample", "twin"])
    count = len(pairs)
    names = format_list(pairs["sample"] + " and " + pairs["twin"])
    subject = t"One pair of samples is" if count == 1 else t"{count:,} pairs of samples are"
    message = t"{subject} identical or nearly so ({names}). Each pair counts as one patient."
    if conflict_count := (pairs["label"] != pairs["twin_label"]).sum():
        message += (
            t" The labels differ in {conflict_count:,} of them, so check for a sample mix-up."
        )
    yield Diagnostic(
        "duplicates.joined",
        Severity.WARNING,
        message,
        table=pairs,
        caption="Samples that are identical or nearly so.",
        groups=link_groups(context.groups, first, second),
    )


def _find_pairs(values: np.ndarray, has_patient_id: np.ndarray) -> Iterator[tuple[int, int, bool]]:
    """Yield the pairs of rows that are far closer than the median distance between neighbours.

    Two tumours can be alike, so samples with patients' ids must differ by no more than rounding.
    """
    frame = pd.DataFrame(values, dtype=float)
    present_counts = frame.count(axis=1)
    # Two patients may well share a few categories, have no mutation, or lack the same values.
    is_informative = ((frame - frame.median()).abs() > 0).sum(axis=1) >= 10
    rows = np.flatnonzero(
        is_informative & (present_counts > present_counts[present_counts > 0].median() / 2)
    )
    if len(rows) < 3:
        return
    scaled = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()[rows]
    if len(rows) > _MAX_EXACT_ROWS and scaled.shape[1] > _PROJECTION_SIZE:
        # The projection distorts distances by about 10%, and duplicates are five times closer.
        scaled = GaussianRandomProjection(_PROJECTION_SIZE, random_state=0).fit_transform(scaled)
    index = NearestNeighbors(n_neighbors=min(5, len(rows) - 1), algorithm="brute").fit(scaled)
    distances, neighbours = index.kneighbors()
    local_radius = distances[:, -1:]
    median_radius = np.median(distances[:, -1])
    # Near-diploid genomes have equal copy-number calls, so discrete rows must also be isolated.
    is_discrete = 1 + (np.diff(np.sort(values[rows])) > 0).sum(axis=1, keepdims=True) < 10
    ratio = 0.2 if frame.shape[1] >= 100 else 0.1  # In few dimensions, rows are close by chance.
    are_identified = has_patient_id[rows, None] & has_patient_id[rows][neighbours]
    is_near = (
        distances
        <= np.where(are_identified, 0.05, ratio) * np.minimum(local_radius, median_radius) + 1e-4
    )
    is_copy = (distances < 1e-4) & (local_radius > 0.8 * median_radius)
    # Tumours gain and lose the same whole chromosomes, whereas shared mutations are improbable.
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        is_copy &= ~are_identified
    for row, rank in np.argwhere(np.where(is_discrete, is_copy, is_near)):
        first, second = sorted(rows[[row, neighbours[row, rank]]])
        yield first, second, np.array_equal(values[first], values[second], equal_nan=True)

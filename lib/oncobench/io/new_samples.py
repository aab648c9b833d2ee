"""Match new samples' columns to a trained model's features, and apply its preprocessing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import digits

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog, NotesMixin
from oncobench.errors import UserError
from oncobench.io.alignment import join_by_sample
from oncobench.io.feature_matching import match_feature_names
from oncobench.io.measurements import Measurements
from oncobench.io.options import ReadOptions
from oncobench.io.orientation import ReadHints
from oncobench.io.preprocessing import (
    PreprocessingSpec,
    apply_preprocessing,
    clean_values,
    describe_features,
    find_unseen_levels,
    has_valid_counts,
)
from oncobench.io.sample_ids import normalize_id_variants
from oncobench.messages import format_list
from oncobench.tasks import CLINICAL
from oncobench.value_parsing import normalize_name


@dataclass(frozen=True, eq=False)
class NewSamples(NotesMixin):
    """New samples, preprocessed into a model's features.

    Attributes
    ----------
    X
        float32, with the model's features in the model's order, and NaN where there is no value.
    missing
        The model's features that no file has. A gene that a MAF does not list is 0, not missing.
    note_log
        What was read and assumed, as diagnostics with stable codes.
    unseen
        For each categorical column, the cells whose level the model has no feature for.
    columns, specs
        For each matrix that was used: the columns that the model takes, and the training
        matrix's preprocessing.
    """

    X: pd.DataFrame
    missing: list[str]
    note_log: NoteLog
    unseen: pd.DataFrame
    columns: dict[str, set[str]]
    specs: dict[str, PreprocessingSpec]

    @property
    def missing_share(self) -> float:
        """The fraction of the model's features that no file has."""
        return len(self.missing) / self.X.shape[1]


def get_input_columns(
    specs: Sequence[PreprocessingSpec], features: Sequence[str]
) -> list[set[str]]:
    """Return, for each of ``specs``, the columns that a file needs to give ``features``."""
    table = describe_features(specs, features)
    return [{*table["column"][table["prefix"] == s["prefix"]], *s["counts"]} for s in specs]


def make_model_hints(
    options: ReadOptions, specs: Sequence[PreprocessingSpec], features: Sequence[str]
) -> ReadHints:
    """Return the layout hints for a new file, from a model's ``features``."""
    inputs = set().union(*get_input_columns(specs, features))
    categorical = {column for spec in specs for column in spec["categories"]}
    return replace(
        ReadHints.from_options(options), features=inputs, categorical=categorical, keep=inputs
    )


def preprocess_new_samples(
    matrices: Mapping[str, Measurements],
    specs: Sequence[PreprocessingSpec],
    features: Sequence[str],
    any_scale: bool,
) -> NewSamples:
    """Turn ``matrices`` into a model's ``features``, by the preprocessing of its training files.

    With ``any_scale``, the values need not be counts where those of training were.
    """
    inputs = get_input_columns(specs, features)
    notes = NoteLog()
    parts, levels = [], []
    used_columns: dict[str, set[str]] = {}
    used_specs = {}
    for index, name in _pair_matrices(matrices, specs, inputs).items():
        matrix, spec = matrices[name], specs[index]
        prefix = spec["prefix"]
        expected = [
            feature.removeprefix(prefix) for feature in features if feature.startswith(prefix)
        ]
        renamed = match_feature_names(matrix.features, inputs[index])
        used_columns.setdefault(name, set()).update(renamed, inputs[index])
        used_specs[name] = spec
        matrix = _prepare_matrix(matrix, spec, inputs[index], renamed, any_scale)
        applied_spec = spec if has_valid_counts(matrix, spec) else spec | {"counts": {}}
        X = apply_preprocessing(matrix, applied_spec)
        if matrix.is_mutation_data:
            X = X.reindex(columns=expected, fill_value=np.float32(0))
        X = X.loc[:, X.columns.isin(expected) & X.notna().any().to_numpy()]
        if X.empty:
            raise UserError(
                f"{matrix.name} has none of the model's features.\n"
                f"  {matrix.name} has: {format_list(matrix.features)}\n"
                f"  the model has: {format_list(expected)}\n"
                f"Name the features as {spec['name']} did."
            )
        parts.append(X.add_prefix(prefix))
        levels.append(find_unseen_levels(matrix, spec).add_prefix(prefix))
        notes.add(
            "matrix.size",
            t"{matrix.name}: Read {len(X):,} samples and {X.shape[1]:,} features, for the "
            t"model's matrix {spec['name']}.",
        )
        notes.extend(matrix.notes, matrix.name)
    normalized_ids = normalize_id_variants([part.index.tolist() for part in parts])
    X, unseen = (
        join_by_sample(
            [table.set_axis(ids) for table, ids in zip(tables, normalized_ids, strict=True)]
        )
        for tables in (parts, levels)
    )
    omics = X.loc[:, ~X.columns.str.startswith(f"{CLINICAL}:")]
    if 0 < omics.shape[1] < X.shape[1] and (unmeasured := omics.isna().all(axis=1)).any():
        notes.add(
            "samples.only_covariates",
            t"Left out {unmeasured.sum():,} samples that have nothing but covariates.",
        )
        X, unseen = X[~unmeasured], unseen[~unmeasured]
    if cells := [f"{name}={cell}" for name in unseen for cell in unseen[name].dropna().unique()]:
        notes.add(
            "features.unseen_levels",
            t"The model has no feature for {len(cells):,} category values: {format_list(cells)}.",
        )
    missing = pd.Index(features).difference(X.columns, sort=False).tolist()
    X = X.reindex(columns=features).astype(np.float32)
    return NewSamples(X, missing, notes, unseen, used_columns, used_specs)


def _prepare_matrix(
    matrix: Measurements,
    spec: PreprocessingSpec,
    inputs: set[str],
    renamed: Mapping[str, str],
    any_scale: bool,
) -> Measurements:
    """Rename and clean the features of ``matrix``, and check its data type against ``spec``."""
    if renamed:
        pairs = format_list(f"{new} with {old}" for new, old in renamed.items())
        note = t"Matched {len(renamed):,} features under other names: {pairs}."
        features = [renamed.get(name, name) for name in matrix.features]
        notes = matrix.notes.copy_with("features.renamed", note)
        matrix = replace(matrix, features=features, notes=notes)
    matrix = clean_values(matrix, spec)
    numeric = inputs - spec["categories"].keys()
    matrix.check_text_cells(
        [i for i in matrix.text_cells if matrix.features[i] in numeric], strict=True
    )
    if matrix.is_mutation_data and not spec["binary"]:
        raise UserError(
            f"{matrix.name} lists mutations, but the model was trained on the measurements of "
            f"{spec['name']}. Give it the same kind of data."
        )
    if not any_scale and not has_valid_counts(matrix, spec):
        raise UserError(
            f"{matrix.name} is on another scale: it holds fractions or negative values, and the "
            f"model was trained on the raw counts of {spec['name']}. Give it raw counts."
        )
    return matrix


def _pair_matrices(
    matrices: Mapping[str, Measurements], specs: Sequence[PreprocessingSpec], inputs: list[set[str]]
) -> dict[int, str]:
    """Map indices of ``specs`` to names of ``matrices``: by name, else by feature overlap."""
    if len(matrices) == len(specs) == 1:
        return {0: next(iter(matrices))}
    blocks = {spec["prefix"].removesuffix(":"): i for i, spec in enumerate(specs)}
    # The generated names of DataFrames in a list (matrix1, matrix2) identify no modality.
    pairs = {
        name: blocks[name]
        for name in matrices
        if name in blocks and normalize_name(name).rstrip(digits) != "matrix"
    }
    expected = set().union(*inputs)
    feature_sets = {
        name: {*matrix.features, *match_feature_names(matrix.features, expected).values()}
        for name, matrix in matrices.items()
    }
    # A model may need fewer matrices than it was offered, if it is a panel or the clinical one.
    relevant = [
        name
        for name in matrices
        if matrices[name].is_mutation_data
        or any(feature_sets[name] & columns for columns in inputs)
    ]
    needed = relevant if len(matrices) > len(specs) else list(matrices)
    if not 0 < len(needed) <= len(specs):
        raise UserError(
            f"The model was trained on {format_list((spec['name'] for spec in specs), 8)}, but "
            f"there are {len(matrices)} new matrices. Give at most one for each."
        )
    while unpaired := [name for name in needed if name not in pairs]:
        free_indices = [i for i in range(len(specs)) if i not in pairs.values()]
        previous_count = len(pairs)
        for name in unpaired:
            coverage = {
                i: len(feature_sets[name] & inputs[i]) / max(len(inputs[i]), 1)
                for i in free_indices
            }
            if len(coverage) > 1 and (clinical := blocks.get(CLINICAL)) in coverage:
                coverage[clinical] *= 0.1
            if matrices[name].is_mutation_data:
                coverage = {i: float(specs[i]["binary"]) for i in free_indices}
            best, *others = sorted(free_indices, key=lambda i: -coverage[i])
            if not others or not coverage[best] or coverage[others[0]] < 0.5 * coverage[best]:
                pairs[name] = best
                break
        if len(pairs) == previous_count:
            names = [block for block, i in blocks.items() if i in free_indices]
            raise UserError(
                f"{matrices[unpaired[0]].name} could be any of the model's matrices "
                f"{format_list(names, 8)}, which have the same features. Give each new file the "
                "name of the matching training file."
            )
    assignment = {block: name for name, block in pairs.items()}
    if (clinical := blocks.get(CLINICAL)) is not None and clinical not in assignment:
        # Covariates may be columns of another matrix, as they may have been in training.
        sources = [name for name in matrices if inputs[clinical] & feature_sets[name]]
        if sources:
            assignment[clinical] = sources[0]
    return dict(sorted(assignment.items()))

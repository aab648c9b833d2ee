"""Matrices of measurements, as samples by features, from any supported file or a DataFrame."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.io.formats.cells import Sheet, parse_frame, parse_stream
from oncobench.io.formats.files import open_data
from oncobench.io.formats.frames import convert_frame_to_text, read_parquet
from oncobench.io.formats.h5ad import read_obs, read_x
from oncobench.io.formats.headers import open_table
from oncobench.io.formats.maf import (
    build_mutation_matrix,
    find_maf_columns,
    read_calls,
    select_calls,
)
from oncobench.io.formats.sample_files import MAF, read_sample_files
from oncobench.io.formats.workbooks import SheetSelector
from oncobench.io.gene_names import restore_gene_names
from oncobench.io.layout import extract_measurements
from oncobench.io.long_format import find_long_layout
from oncobench.io.measurements import Measurements
from oncobench.io.options import SampleAxis
from oncobench.io.orientation import ReadHints, find_samples
from oncobench.io.pivoting import pivot_sheet
from oncobench.io.quantities import select_quantity
from oncobench.io.repeated_samples import resolve_repeated_samples
from oncobench.io.row_selection import (
    filter_calls,
    filter_samples,
    filter_sheet,
    find_filter_columns,
)
from oncobench.io.sample_ids import mark_matching_ids, match_id_variants, replace_file_names
from oncobench.io.sources import AnnotatedMatrix, MatrixSource, SampleFiles


def read_measurements(source: MatrixSource, hints: ReadHints, name: str = "matrix") -> Measurements:
    """Read ``source`` as samples by features. ``name`` is used unless it is a single file."""
    return resolve_repeated_samples(_read_source(source, hints, name), hints)


def _read_source(source: MatrixSource, hints: ReadHints, name: str) -> Measurements:
    text_columns = [*hints.reserved_columns, *hints.join_keys, *hints.filters]
    text_columns += filter(None, [hints.id_column, hints.feature_column])
    if isinstance(source, SampleFiles):
        return _merge_sample_files(source, f"the {name} files", hints)
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, name, hints, text_columns, default="rows")
    if isinstance(source, AnnotatedMatrix):
        sheet = parse_frame(source.values, name, ())
        return _attach_annotations(sheet, "rows", convert_frame_to_text(source.annotations), hints)
    with open_data(source) as file:
        if file.format == "parquet":
            return _read_frame(read_parquet(file), file.name, hints, text_columns, default=None)
        if file.format == "hdf5":
            sheet = parse_frame(read_x(file).rename_axis("sample"), file.name, ())
            return _attach_annotations(sheet, "rows", convert_frame_to_text(read_obs(file)), hints)
        expected_names = hints.ids or hints.features or hints.reserved_columns
        table = open_table(file, SheetSelector(hints.sheets, expected_names, prefer_largest=True))
        if find_maf_columns(table.header):
            filter_columns = find_filter_columns(table.header, hints.filters)
            return _read_mutation_calls(
                read_calls(table, filter_columns), file.name, table.notes, hints
            )
        sheet = parse_stream(table, [*text_columns, *table.metadata_columns])
    if table.samples is not None:
        return _attach_annotations(sheet, "columns", table.samples, hints)
    if table.sample_columns:
        return _read_sample_columns(sheet, hints, table.sample_columns)
    if table.metadata_columns:
        return _read_sample_rows(filter_sheet(sheet, hints.filters), hints, table.metadata_columns)
    return _read_sheet(sheet, hints, default=None)


def _read_frame(
    frame: pd.DataFrame,
    name: str,
    hints: ReadHints,
    text_columns: list[str],
    default: SampleAxis | None,
) -> Measurements:
    if find_maf_columns(list(frame.columns)):
        filter_columns = find_filter_columns(list(map(str, frame.columns)), hints.filters)
        return _read_mutation_calls(select_calls(frame, filter_columns), name, NoteLog(), hints)
    return _read_sheet(parse_frame(frame, name, text_columns), hints, default)


def _read_sheet(sheet: Sheet, hints: ReadHints, default: SampleAxis | None) -> Measurements:
    if hints.samples_in != "rows" and (quantity := select_quantity(sheet, hints.ids)):
        sheet, samples, kind = quantity
        return replace(_read_sample_columns(sheet, hints, samples), kind=kind)
    if hints.samples_in == "columns":
        return _read_sample_columns(sheet, hints)
    filtered_sheet = filter_sheet(sheet, hints.filters)
    if layout := find_long_layout(filtered_sheet, hints):
        pivoted, metadata_columns = pivot_sheet(filtered_sheet, layout, hints)
        return _read_sample_rows(pivoted, hints, metadata_columns)
    side, id_column = find_samples(filtered_sheet, hints, default)
    if side == "columns":
        return _read_sample_columns(sheet, hints)
    return extract_measurements(filtered_sheet, side, id_column, hints)


def _read_sample_columns(
    sheet: Sheet, hints: ReadHints, samples: Collection[str] = ()
) -> Measurements:
    """Read a sheet with samples in columns, where a filter can only name one of its rows."""
    return filter_samples(
        extract_measurements(sheet, "columns", None, hints, samples), hints.filters
    )


def _read_sample_rows(
    sheet: Sheet, hints: ReadHints, metadata_columns: Sequence[str]
) -> Measurements:
    """Read a sheet with the sample ids in its first column."""
    # A model's covariate is a feature, even if the new file has it as metadata.
    reserved_names = [name for name in metadata_columns if name not in hints.features]
    return extract_measurements(
        sheet,
        "rows",
        0,
        replace(hints, reserved_columns=[*hints.reserved_columns, *reserved_names]),
    )


def _read_mutation_calls(
    calls: pd.DataFrame, name: str, notes: NoteLog, hints: ReadHints
) -> Measurements:
    calls, metadata = filter_calls(calls, hints.filters, name, notes)
    genes = build_mutation_matrix(calls, name, notes)
    names = restore_gene_names(list(genes.columns), notes)
    metadata = metadata.reindex(genes.index).fillna("").reset_index(names="sample")
    return Measurements(name, list(genes.index), names, genes.to_numpy(), {}, metadata, notes, True)


def _merge_sample_files(files: SampleFiles, name: str, hints: ReadHints) -> Measurements:
    layout = files.layouts[0]
    notes = NoteLog()
    notes.add("files.joined", t"Joined {len(files.paths):,} files into one matrix.")
    if files.skipped_count:
        notes.add("files.skipped", t"Skipped {files.skipped_count:,} other files in the directory.")
    if layout.tool == MAF:
        call_tables = []
        for path in files.paths:
            with open_data(path) as file:
                table = open_table(file)
                call_tables.append(
                    read_calls(table, find_filter_columns(table.header, hints.filters))
                )
            if call_tables[-1].empty:  # A sample without calls is named only by its file.
                sample = replace_file_names([path.name], set(hints.ids), NoteLog())
                call_tables[-1] = pd.DataFrame({"sample": sample, "gene": None}, dtype="str")
        return _read_mutation_calls(pd.concat(call_tables, ignore_index=True), name, notes, hints)
    frame = read_sample_files(files.paths, files.layouts, name)
    notes.add(
        "files.value_column",
        t"Read each file as one sample, with the values of '{layout.value_name}'.",
    )
    text_cells = pd.DataFrame({"row": [], "column": [], "text": [], "blank": []}).astype(
        {"blank": bool}
    )
    sheet = Sheet(name, [*frame.columns], frame.to_numpy(), text_cells, {}, notes)
    matrix = extract_measurements(
        sheet, "rows", None, replace(hints, reserved_columns=()), frame.index.tolist()
    )
    return replace(matrix, kind="counts" if layout.has_counts else "")


def _attach_annotations(
    sheet: Sheet, side: SampleAxis, sample_metadata: pd.DataFrame, hints: ReadHints
) -> Measurements:
    """Attach ``sample_metadata``, whose first column holds the sample ids.

    The samples are renamed by another of its columns if only that one matches ``hints.ids``.
    """
    ids = sample_metadata.iloc[:, 0]
    matrix = extract_measurements(sheet, side, 0, hints, () if side == "rows" else ids.tolist())
    id_map = {sample: sample for sample in matrix.samples} | match_id_variants(
        matrix.samples, set(ids)
    )
    metadata = sample_metadata.set_axis(ids)[~ids.duplicated().to_numpy()].reindex(id_map.values())
    metadata = metadata.fillna("").reset_index(drop=True)
    if hints.ids and not mark_matching_ids(matrix.samples, hints.ids).any():
        for name, cells in metadata.items():
            if cells.is_unique and mark_matching_ids(cells.tolist(), hints.ids).mean() > 0.5:
                note = t"Named the samples by '{name}', as the labels do."
                notes = matrix.notes.copy_with("ids.from_metadata", note)
                matrix = replace(matrix, samples=cells.tolist(), notes=notes)
                break
    return filter_samples(replace(matrix, metadata=metadata), hints.filters)

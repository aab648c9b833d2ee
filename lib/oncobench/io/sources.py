"""Resolve the user's inputs to named matrices: single files, or one file for each sample."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncobench.errors import UserError
from oncobench.io.formats.frames import make_names_unique
from oncobench.io.formats.sample_files import (
    MAF,
    TWO_COLUMNS,
    SampleFileLayout,
    detect_sample_layout,
)


@dataclass(frozen=True, eq=False)
class AnnotatedMatrix:
    """The ``X`` and the ``obs`` of an AnnData object, on one index of sample ids."""

    values: pd.DataFrame
    annotations: pd.DataFrame


type MatrixInput = str | Path | pd.DataFrame | AnnotatedMatrix
type Matrices = (
    MatrixInput | Sequence[MatrixInput] | Mapping[str, MatrixInput | Sequence[MatrixInput]]
)

_COMPRESSION_SUFFIX = r"\.(gz|bz2|xz|zst)"


@dataclass(frozen=True)
class SampleFiles:
    """The files of one tool that form one matrix, and the count of other files in directories."""

    paths: list[Path]
    layouts: list[SampleFileLayout]
    skipped_count: int = 0


type MatrixSource = MatrixInput | SampleFiles


def list_matrix_inputs(matrices: Matrices) -> list[tuple[str | None, MatrixInput]]:
    """Flatten ``matrices`` to pairs of a mapping key, or None, and one input."""
    items = matrices.items() if isinstance(matrices, Mapping) else [(None, matrices)]
    inputs = []
    for key, value in items:
        name = None if key is None else str(key)
        sources = value if isinstance(value, list | tuple) else [value]
        inputs += [(name, source) for source in sources]
    return inputs


def resolve_matrix_sources(
    matrices: Matrices, feature_column: str | None = None
) -> dict[str, MatrixSource]:
    """Name each matrix by its key, by its tool, or by its file name without extensions."""
    # Files with one key and one tool share a group. Any other input is a group of its own.
    groups: dict[object, list[tuple[str | None, MatrixInput, SampleFileLayout | None]]] = {}
    skipped_count = 0
    for key, source in list_matrix_inputs(matrices):
        if not isinstance(source, str | Path):
            groups[len(groups)] = [(key, source, None)]
            continue
        path = Path(source).expanduser()
        is_directory = path.is_dir()
        if is_directory:
            layouts = _scan_directory(path, feature_column)
        else:
            layouts = {path: detect_sample_layout(path, feature_column)}
        for file, layout in layouts.items():
            if layout:
                groups.setdefault((key, layout.tool), []).append((key, file, layout))
            elif is_directory:
                skipped_count += 1
            else:
                groups[len(groups)] = [(key, file, None)]
    sources: list[tuple[str, MatrixSource]] = []
    for members in groups.values():
        key, _, layout = members[0]
        if layout and _is_one_file_per_sample(layout, len(members)):
            paths = [file for _, file, _ in members if isinstance(file, Path)]
            member_layouts = [member_layout for *_, member_layout in members if member_layout]
            sources.append((key or layout.tool, SampleFiles(paths, member_layouts, skipped_count)))
        else:
            sources += [(key or _get_default_name(source), source) for _, source, _ in members]
    # A colon separates the modality from the feature in a feature's name.
    names = make_names_unique(name.replace(":", " ") for name, _ in sources)
    return dict(zip(names, (source for _, source in sources), strict=True))


def _is_one_file_per_sample(layout: SampleFileLayout, file_count: int) -> bool:
    if layout.tool == MAF:
        return file_count > 1
    if layout.tool == TWO_COLUMNS and layout.header_line_count:
        # A table of samples and one measurement also has two columns below a header.
        return file_count >= 4
    return True


def _get_default_name(source: MatrixInput) -> str:
    if not isinstance(source, str | Path):
        return "matrix"
    extensions = rf"(?<=.)(\.\w+)?({_COMPRESSION_SUFFIX}|\.zip)?$"
    return re.sub(extensions, "", Path(source).name, count=1, flags=re.IGNORECASE)


def _scan_directory(
    directory: Path, feature_column: str | None
) -> dict[Path, SampleFileLayout | None]:
    """Return the layout of each file below ``directory``, or None for logs and manifests."""
    extensions = rf"\.(tsv|txt|tab|sf|results|counts?|maf)({_COMPRESSION_SUFFIX})?$"
    layouts: dict[Path, SampleFileLayout | None] = {}
    for path in sorted(filter(Path.is_file, directory.rglob("[!.]*"))):
        if re.search(extensions, path.name, re.IGNORECASE) and path.stat().st_size:
            layouts[path] = detect_sample_layout(path, feature_column)
        else:
            layouts[path] = None
    tools = {layout.tool for layout in layouts.values() if layout}
    if not tools:
        raise UserError(
            f"{directory} is a directory with no per-sample files in a known format. Give the "
            "path of the matrix file."
        )
    if "Salmon" in tools:
        # Salmon writes small tables of two columns beside its counts.
        for path, layout in layouts.items():
            if layout and layout.tool == TWO_COLUMNS:
                layouts[path] = None
    return layouts

"""Generating each lesson's exercise notebook and solution notebook from one source."""

import ast
import copy
import hashlib
import json
import os
from pathlib import Path

import nbformat

from oncobench.errors import UserError
from oncobench.temporary import write_atomically

LESSONS_DIRECTORY = Path(__file__).parent / "with_answers"
WRITTEN = "written"
KEPT = "kept, since it was changed here. Rename it to get a fresh copy."
_RECORD_NAME = ".checksums.json"


def _make_placeholder(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=names)]):
            return f"{', '.join(map(ast.unparse, names))} = {', '.join(['...'] * len(names))}"
        case ast.Assign(targets=[name]):
            return f"{ast.unparse(name)} = ..."
        case ast.FunctionDef(name=function, args=arguments):
            docstring = ast.get_docstring(statement)
            docstring_line = f'    """{docstring}"""\n' if docstring else ""
            return f"def {function}({ast.unparse(arguments)}):\n{docstring_line}    return ..."
    return "..."


def blank_solution(solution: str) -> str:
    """Replace the values in ``solution`` with ``...``, keeping its names and top-level comments."""
    lines = solution.splitlines()
    for statement in reversed(ast.parse(solution).body):
        lines[statement.lineno - 1 : statement.end_lineno] = [_make_placeholder(statement)]
    return "\n".join(lines)


def make_exercise_notebook(lesson: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Return ``lesson`` with its ``solution`` cells blanked (code) or collapsed (Markdown)."""
    lesson = copy.deepcopy(lesson)
    for cell in lesson.cells:
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
        if "solution" in cell.metadata.get("tags", []):
            collapsed = f"<details><summary>Show an answer</summary>\n\n{cell.source}\n\n</details>"
            cell.source = blank_solution(cell.source) if cell.cell_type == "code" else collapsed
    return lesson


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def build_workshop(source_directory: Path, output_directory: Path) -> dict[str, str]:
    """Write the lessons and their solutions. A notebook that was edited or run is kept."""
    notebooks: dict[str, nbformat.NotebookNode] = {}
    for source in sorted(source_directory.glob("*.ipynb")):
        lesson = nbformat.read(source, as_version=4)
        notebooks |= {
            source.name: make_exercise_notebook(lesson),
            f"solutions/{source.name}": lesson,
        }
    try:
        record = dict(json.loads((output_directory / _RECORD_NAME).read_bytes()))
    except OSError, ValueError, TypeError:
        record = {}  # Without a readable record, every notebook that differs counts as edited.
    statuses = {}
    try:
        for name, notebook in sorted(notebooks.items()):
            path = output_directory / name
            content = nbformat.writes(notebook).encode() + b"\n"
            unmodified_checksums = {record.get(name), _compute_checksum(content)}
            if (
                os.path.lexists(path)
                and _compute_checksum(path.read_bytes()) not in unmodified_checksums
            ):
                statuses[name] = KEPT
                continue
            _write_file(path, content)
            record[name] = _compute_checksum(content)
            statuses[name] = WRITTEN
            _write_file(output_directory / _RECORD_NAME, json.dumps(record, indent=1).encode())
    except OSError as error:
        raise UserError(
            f"Cannot write the workshop to {output_directory}: {error.strerror} "
            f"({error.filename}).\nChoose another directory with --out."
        ) from None
    return statuses

"""``public_api.yaml`` agrees with the code, the manual, the reports and the lessons."""

import ast
import inspect
import re
from annotationlib import Format
from dataclasses import Field
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import nbformat
import pytest

import oncobench
from oncobench.paths import NOTEBOOKS, PROJECT
from oncobench.site.reference import read_public_api
from oncobench.workshop.building import LESSONS_DIRECTORY

PACKAGE_DIRECTORY = Path(oncobench.__file__).parent
SECTIONS = read_public_api()
NAMES = [path for section in SECTIONS for path in section.names]
DECLARED = [*NAMES, *(path for section in SECTIONS for path in section.constants)]
MANUAL_PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# Columns and options in the manual that are spelled like a name in the library.
NOT_PYTHON_NAMES = {"Gene"}
DISTRIBUTED_NOTEBOOKS = [
    *sorted(NOTEBOOKS.glob("your_*.ipynb")),
    *sorted(LESSONS_DIRECTORY.glob("*.ipynb")),
]


def resolve_declared_name(path):
    """Return the object at ``path``, or its ``Field`` if it is a field of a dataclass."""
    parent, _, name = path.rpartition(".")
    return getattr(resolve_name(parent), "__dataclass_fields__", {}).get(name) or resolve_name(path)


def is_declared(path):
    """Return whether ``path`` is declared, or is a module that contains a declared name."""
    return any(f"{declared}.".startswith(f"{path}.") for declared in DECLARED)


def find_imported_paths(code):
    """Return the paths that ``code`` imports from Oncobench, or reads from its modules."""
    nodes = list(ast.walk(ast.parse(code)))
    imports = {"oncobench": "oncobench"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "oncobench":
            for alias in node.names:
                imports[alias.asname or alias.name] = f"{node.module}.{alias.name}"
    paths = set(imports.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and (parent := imports.get(ast.unparse(node.value))):
            # A module that is declared itself is public as a whole.
            is_public_module = parent in DECLARED and inspect.ismodule(resolve_name(parent))
            if not is_public_module:
                paths.add(f"{parent}.{node.attr}")
    return paths


@cache
def list_module_level_names():
    """Return the names of all the library's public functions, classes and constants."""
    pattern = re.compile(r"^(?:def|class) ([^\W_]\w*)|^([A-Z][A-Z_]+)(?::| =)", re.MULTILINE)
    sources = (path.read_text(encoding="utf-8") for path in PACKAGE_DIRECTORY.rglob("*.py"))
    return {"".join(groups) for source in sources for groups in pattern.findall(source)}


def find_undeclared_names(markdown):
    """Return the library's names that a page shows as code, and that are not declared."""
    code = "\n".join(re.findall(r"```python\n(.*?)```", markdown, re.DOTALL))
    prose = re.sub(r"```.*?```", "", markdown, flags=re.DOTALL)
    paths = find_imported_paths(code)
    names = set()
    for span in re.findall(r"`([^`\n]+)`", prose):
        match = re.fullmatch(r"(?:oncobench\.)?([\w.]+)(\(.*\))?", span)
        if not match or span.endswith(".ipynb"):
            continue
        name, arguments = match.groups()
        first = name.partition(".")[0]
        is_relative_path = (PACKAGE_DIRECTORY / first).is_dir() and name.count(".") > 1
        if span.startswith("oncobench.") or (first and is_relative_path):
            paths.add(f"oncobench.{name}")
        # A single lower-case word, such as `transform`, is usually a column or an option.
        elif arguments or "_" in name or not name.islower():
            names.add(name)
    names &= list_module_level_names()
    names -= {path.stem for path in PACKAGE_DIRECTORY.rglob("*.py")}
    names -= NOT_PYTHON_NAMES
    names -= {part for path in DECLARED for part in path.split(".")}
    return sorted(names | {path for path in paths if not is_declared(path)})


def parse_section_names(docstring, section):
    """Return the names in a NumPy docstring's ``section``, or None if it has no such section."""
    parts = re.split(r"^(\S.*)\n-{3,}$", docstring, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    if section not in sections:
        return None
    entries = re.findall(r"^([^\s:][^:\n]*)", sections[section], re.MULTILINE)
    return [name.strip(" *\\") for entry in entries for name in entry.split(",")]


@pytest.mark.parametrize("path", DECLARED)
def test_declared_name_imports(path):
    resolve_declared_name(path)
    assert DECLARED.count(path) == 1


def test_top_level_exports_are_declared():
    assert [name for name in oncobench.__all__ if f"oncobench.{name}" not in DECLARED] == []


@pytest.mark.parametrize("page", MANUAL_PAGES, ids=lambda page: page.name)
def test_manual_shows_only_declared_names(page):
    assert find_undeclared_names(page.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("```python\nfrom oncobench.data import other\n```", "oncobench.data.other"),
        ("```python\nimport oncobench\noncobench.other()\n```", "oncobench.other"),
        ("`oncobench.data.other(x)`", "oncobench.data.other"),
        ("`biomarkers.transfer.other`", "oncobench.biomarkers.transfer.other"),
        ("`read_public_api`", "read_public_api"),
        ("`Section`", "Section"),
    ],
)
def test_find_undeclared_names_detects_each_notation(markdown, expected):
    assert find_undeclared_names(markdown) == [expected]


def test_manual_shows_only_declared_methods_and_properties():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in MANUAL_PAGES)
    code = " ".join(re.findall(r"```python.*?```|`[^`\n]+`", manual, re.DOTALL))
    attributes = set(re.findall(r"\.(\w+)", code))
    classes = [target for target in map(resolve_declared_name, NAMES) if inspect.isclass(target)]
    members = {
        name
        for target in classes
        for base in target.__mro__
        if base.__module__.startswith("oncobench")
        for name, value in vars(base).items()
        if hasattr(value, "__get__")
    }
    estimator_methods = {"fit", "predict", "predict_proba", "transform", "get_feature_names_out"}
    declared_parts = {part for path in DECLARED for part in path.split(".")}
    assert sorted((attributes & members) - declared_parts - estimator_methods) == []


@pytest.mark.parametrize("path", DISTRIBUTED_NOTEBOOKS, ids=lambda path: path.name)
def test_reports_and_lessons_import_only_declared_names(path):
    cells = nbformat.read(path, 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert sorted(name for name in find_imported_paths(code) if not is_declared(name)) == []


@pytest.mark.parametrize("path", NAMES)
def test_docstring_documents_exactly_the_parameters(path):
    target = resolve_declared_name(path)
    if isinstance(target, Field):
        return  # The test of its class requires it in the class's docstring.
    docstring = inspect.cleandoc(target.__doc__ or "")
    if not callable(target):  # A property or a module.
        assert docstring
        return
    # A dataclass without a docstring gets its signature as one.
    assert docstring and not docstring.startswith(f"{target.__name__}(")
    signature = inspect.signature(target, annotation_format=Format.STRING)
    expected = [name for name in signature.parameters if name != "self"]
    documented = parse_section_names(docstring, "Parameters")
    if documented is None and inspect.isclass(target):
        # The Attributes section of a class may also list fitted or derived attributes.
        attributes = parse_section_names(docstring, "Attributes") or []
        documented = [name for name in attributes if not is_derived_attribute(target, name)]
    assert sorted(documented or []) == sorted(expected)


def is_derived_attribute(target, name):
    """Return whether ``name`` is an attribute of the class ``target``, but not a parameter."""
    parameters = inspect.signature(target, annotation_format=Format.STRING).parameters
    is_attribute = hasattr(target, name) or name in target.__annotations__
    return name not in parameters and (name.endswith("_") or is_attribute)

"""The import graph follows the package order in docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

import oncobench
from oncobench.paths import PROJECT

ROOT = Path(oncobench.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path.parent != ROOT or not path.name.startswith("__")
}


def find_imported_modules(path):
    """Return the ``oncobench`` modules that ``path`` imports, including inside functions."""
    modules = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("oncobench"):
            for alias in node.names:
                name = f"{node.module}.{alias.name}".removeprefix("oncobench.")
                modules.add(name if name in MODULES else name.rpartition(".")[0])
    return modules - {""}


GRAPH = {name: find_imported_modules(path) for name, path in MODULES.items()}
EDGES = [(importer, imported) for importer in GRAPH for imported in GRAPH[importer]]


def test_packages_import_only_lower_layers():
    page = (PROJECT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.partition("## Packages")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`[^|]*`) \|", section, re.M)
    package_layers = {name: i for i, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    assert set(package_layers) == {name.partition(".")[0] for name in MODULES}
    layers = {name: package_layers[name.partition(".")[0]] for name in MODULES}
    assert [(a, b) for a, b in EDGES if layers[b] > layers[a]] == []


def test_formats_and_paper_packages_do_not_import_siblings():
    pairs = [(a.split(".")[:2], b.split(".")[:2]) for a, b in EDGES]
    assert [(a, b) for a, b in pairs if a == ["io", "formats"] != b and b[0] == "io"] == []
    assert [(a, b) for a, b in pairs if a[0] == b[0] == "papers" and a != b] == []


def test_import_graph_is_acyclic():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(MODULES)

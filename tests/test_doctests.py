"""The docstrings' examples. Unlike --doctest-modules, this imports only modules that have one."""

import doctest
import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import oncobench

PACKAGE_DIRECTORY = Path(oncobench.__file__).parent
MODULE_NAMES = [
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    if re.search(rb"(?m)^\s*>>> ", path.read_bytes())
]


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_docstring_examples_pass(module_name, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    flags = sum(getattr(doctest, name) for name in pytestconfig.getini("doctest_optionflags"))
    module = importlib.import_module(module_name.removesuffix(".__init__"))
    result = doctest.testmod(module, verbose=False, optionflags=flags)
    plt.close("all")
    assert result.attempted > 0
    assert result.failed == 0, "The captured stdout has the expected and the actual output."

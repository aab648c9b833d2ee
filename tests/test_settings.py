import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest

import oncobench
from oncobench.errors import UserError
from oncobench.evaluation.engine.workers import Limits, resolve_job_count
from oncobench.run_context import RunContext, get_run_context
from oncobench.runner import notebooks
from oncobench.settings import Settings, get_settings, override_settings

KERNEL_SOURCE = """
from oncobench.run_context import get_run_context
from oncobench.settings import get_settings

context = get_run_context()
(context.output_directory / "state.txt").write_text(f"{context.strict} {get_settings().jobs}")
"""


def test_settings_round_trip_through_environment(monkeypatch, tmp_path):
    expected = Settings(3, 1.5, 2.0, "address", tmp_path / "a", tmp_path / "b", tmp_path / "c")
    variables = expected.to_environment()
    names = ["JOBS", "TIME_LIMIT", "MEMORY_LIMIT", "SCHEDULER", "CACHE", "DATA", "CHECKSUMS"]
    assert list(variables) == [f"ONCOBENCH_{name}" for name in names]
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert get_settings() == expected
    assert (resolve_job_count(), Limits.from_settings()) == (3, Limits(1.5, 2.0))
    for name in variables:
        monkeypatch.setenv(name, "")
    assert get_settings() == Settings()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("jobs", "many"),
        ("jobs", "0.5"),
        ("jobs", "inf"),
        ("time_limit", "-1"),
        ("memory_limit", "nan"),
    ],
)
def test_invalid_variable_raises_unless_overridden(monkeypatch, name, text):
    variable = f"ONCOBENCH_{name.upper()}"
    monkeypatch.setenv(variable, text)
    with pytest.raises(UserError, match=f"{variable} is '{text}'"):
        get_settings()
    with override_settings(**{name: 2}) as settings:
        assert getattr(settings, name) == 2


def test_overrides_nest_reach_threads_and_leave_environment_unchanged():
    environment = dict(os.environ)
    original = get_settings()
    with override_settings(jobs=3, data="relative"):
        with override_settings(jobs=None, time_limit=5), ThreadPoolExecutor(1) as executor:
            settings = executor.submit(get_settings).result()
            assert dict(os.environ) == environment
        assert get_settings().time_limit == original.time_limit
    assert (settings.jobs, settings.time_limit, settings.data) == (3, 5, Path.cwd() / "relative")
    assert get_settings() == original


@pytest.mark.parametrize(
    ("overrides", "error"),
    [({"jobs": 0}, UserError), ({"time_limit": 0}, UserError), ({"job": 2}, TypeError)],
)
def test_invalid_override_raises_and_is_discarded(overrides, error):
    original = get_settings()
    with pytest.raises(error), override_settings(**overrides):
        pass
    assert get_settings() == original


def test_kernel_receives_run_context_and_settings_without_recording_paths(monkeypatch, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(KERNEL_SOURCE)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(notebook, tmp_path / "probe.ipynb")
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path)
    target = tmp_path / "out $HOME {prefix}" / "executed.ipynb"
    target.parent.mkdir()
    with override_settings(jobs=7, cache=tmp_path / "cache $HOME"):
        notebooks.execute_notebook("probe", {}, target, context=RunContext(strict=True))
    assert target.with_name("state.txt").read_text() == "True 7"
    assert str(tmp_path) not in target.read_text()
    assert get_run_context() == RunContext()


def test_only_settings_module_names_environment_variables():
    root = Path(oncobench.__file__).parent
    modules = [
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        if re.search(r"[\"']ONCOBENCH_", path.read_text(encoding="utf-8"))
    ]
    assert modules == ["settings.py"]

import nbformat
import pytest

from oncobench.errors import NotebookError
from oncobench.runner import notebooks
from oncobench.settings import override_settings


@pytest.fixture
def execute_source(tmp_path, monkeypatch):
    """Execute one cell, with format fields in the paths of the notebook and of the cache."""
    directory = tmp_path / "{name} {prefix} {"
    directory.mkdir()
    monkeypatch.setattr(notebooks, "NOTEBOOKS", directory)

    def execute(source, **options):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
        nbformat.write(notebook, directory / "probe.ipynb")
        with override_settings(cache=directory / "cache"):
            notebooks.execute_notebook("probe", {}, tmp_path / "executed.ipynb", **options)
        return nbformat.read(tmp_path / "executed.ipynb", 4).cells[-1].outputs

    return execute


def test_kernel_forwards_warnings_and_shows_no_progress_bar(execute_source):
    source = "import sys, tqdm\nsum(tqdm.tqdm(range(3)))\nprint('a warning', file=sys.stderr)"
    chunks = []
    outputs = execute_source(source, write_stderr=chunks.append)
    assert "".join(chunks) == "".join(output.text for output in outputs) == "a warning\n"


def test_failed_notebook_is_kept_in_cache(execute_source, tmp_path):
    with pytest.raises(NotebookError, match="ZeroDivisionError"):
        execute_source("1 / 0")
    assert len(list(tmp_path.glob("*/cache/failed/probe.ipynb"))) == 1

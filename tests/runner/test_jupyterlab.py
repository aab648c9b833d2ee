"""Run All after an error, in JupyterLab in Chromium, on a loopback server that the test starts."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from oncobench.paths import NOTEBOOKS

pytestmark = pytest.mark.xdist_group("jupyterlab")
TIMEOUT_SECONDS = 120
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False}
}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition was not met before the timeout."
        time.sleep(0.1)
    return result


@pytest.fixture(scope="module")
def page():
    executables = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (executable := next(executables, None)):
        pytest.skip("There is no Chromium or Chrome, so JupyterLab was not tested.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=executable).new_page()
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield page


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyterlab")


@pytest.fixture(scope="module")
def lab(page, directory, tmp_path_factory):
    """The page of a JupyterLab server whose root is ``directory``."""
    home = tmp_path_factory.mktemp("jupyter_home")
    for plugin, values in SETTINGS.items():
        path = home / "lab/user-settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token = secrets.token_hex()
    environment = os.environ | dict.fromkeys(names, str(home)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LanguageServerManager.autodetect=False"]
    with subprocess.Popen(command, cwd=directory, env=environment) as server:
        try:
            info_path = home / f"jpserver-{server.pid}.json"
            wait_until(lambda: server.poll() is not None or list(home.glob("jpserver-*.html")))
            port = json.loads(info_path.read_text())["port"]
            page.goto(f"http://127.0.0.1:{port}/lab?token={token}")
            page.wait_for_function("window.jupyterapp")
            page.evaluate("async () => { await jupyterapp.restored; }")
            yield page
        finally:
            server.terminate()


def copy_notebook(name, directory, assignments):
    """Copy a notebook under another name, with ``assignments`` added to its parameters cell."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    cell.source += f"\n{assignments}"
    redirection = "import oncobench.report.output, pathlib\n"
    redirection += "oncobench.report.output.get_output_directory = pathlib.Path.cwd"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(redirection))
    nbformat.write(notebook, directory / f"copy_of_{name}.ipynb")
    return f"copy_of_{name}.ipynb"


def open_notebook(page, path, kernel):
    """Open ``path`` on ``kernel``, and return the kernel's model."""
    script = """async ([path, kernel]) => {
        window.panel = await jupyterapp.commands.execute("docmanager:open", {path, kernel});
        await panel.revealed;
        await panel.sessionContext.ready;
        await panel.sessionContext.session.kernel.info;
        return {id: panel.sessionContext.session.kernel.id};
    }"""
    return page.evaluate(script, [path, kernel])


def run_all(page):
    """Choose Run All Cells, and return the outputs of each code cell when the kernel is idle."""
    script = """async () => {
        await jupyterapp.commands.execute("notebook:run-all-cells");
        // A reply to a later request shows that every cell has finished or was aborted.
        await panel.sessionContext.session.kernel.requestExecute({code: "", silent: true}).done;
        return panel.model.toJSON().cells.filter(c => c.cell_type == "code").map(c => c.outputs);
    }"""
    return page.evaluate(script)


def replace_in_notebook(page, old, new):
    script = """([old, replacement]) => {
        for (const {sharedModel: cell} of panel.model.cells) {
            if (cell.source.includes(old)) cell.source = cell.source.replace(old, replacement);
        }
    }"""
    page.evaluate(script, [old, new])


def list_output_types(outputs):
    """Return the types of the outputs that a reader sees."""
    return [
        output["output_type"]
        for cell_outputs in outputs
        for output in cell_outputs
        if "application/javascript" not in output.get("data", {})
    ]


def test_run_all_after_wrong_path_shows_only_the_message(lab, directory, make_study):
    for name, seed in ("training", 0), ("new", 1):
        study = make_study("classes", 30, seed, genes=10)
        study.X.join(study.labels).to_csv(directory / f"{name}.csv")
    notebooks = {
        "your_cohort": ("training.csv", 'models = ["gnb"]; folds = 2; repeats = 1'),
        "your_validation": ("new.csv", 'model_folder = "interactive/your_cohort"'),
    }
    kernel = {"name": "python3"}  # The notebooks share it, since its imports are slow.
    for name, (file, assignments) in notebooks.items():
        assignments += f'; target = "y"; matrix_files = ["{file}"]'
        kernel = open_notebook(lab, copy_notebook(name, directory, assignments), kernel)
        outputs = run_all(lab)
        assert "error" not in list_output_types(outputs), outputs
        assert "display_data" in list_output_types(outputs)

        replace_in_notebook(lab, file, "absent.csv")
        assert set(list_output_types(run_all(lab))) == {"error"}
        message = f"absent.csv does not exist in the working directory, {directory}"
        panel = lab.locator(f"[id='{lab.evaluate('panel.id')}']")
        error = panel.locator(".jp-OutputArea-output", has_text=message)
        lab.wait_for_timeout(1500)  # JupyterLab's own scrolling must not hide it again.
        expect(error.last).to_be_in_viewport()

        # Whether a cell reaches the kernel after the error is a race, which this decides.
        script = """async () => {
            panel.content.activeCellIndex = panel.content.widgets.findLastIndex(
                cell => cell.model.type == "code");
            await jupyterapp.commands.execute("notebook:run-cell");
        }"""
        lab.evaluate(script)
        last_cell = panel.locator(".jp-CodeCell").last
        expect(last_cell.locator(".jp-OutputArea")).to_contain_text(message)

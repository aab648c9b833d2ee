"""The smoke profile, run once from the command line as a user would, and then inspected."""

import re
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

from oncobench import Grid, Holdout, Limits, evaluate, installation
from oncobench.data import load_cohort
from oncobench.paths import NOTEBOOKS, PROJECT
from oncobench.report.directories import replace_directory
from oncobench.run_context import use_run_context
from oncobench.runner import reproduce as runner

pytestmark = pytest.mark.xdist_group("smoke")
NOTEBOOK_NAMES = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
VERDICTS = {"reproduced", "not_reproduced", "supported", "not_supported"}
VERDICTS |= {"no_material_effect", "depends_on_reading", "inconclusive", "not_tested"}


def run_reproduce(*options):
    command = [sys.executable, "-m", "oncobench", "reproduce", *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def smoke_run(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("outputs")
    process = run_reproduce("--profile", "smoke", "--out", output_directory)
    assert process.returncode == 0, process.stderr[-4000:]
    return process, output_directory


@pytest.fixture(scope="module")
def results(smoke_run):
    return smoke_run[1] / "smoke"


def test_log_has_status_lines_and_no_progress_bars(smoke_run):
    process, _ = smoke_run
    assert "%|" not in process.stdout + process.stderr
    assert "leaked" not in process.stderr
    assert re.match(rf"0 of {len(NOTEBOOK_NAMES)} notebooks done, about .* left", process.stdout)
    assert sorted(re.findall(r"^(\w+): done in", process.stdout, re.MULTILINE)) == NOTEBOOK_NAMES


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_every_notebook_runs_without_warnings_or_machine_paths(results, name):
    cells = nbformat.read(results / name / f"{name}.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert str(results) not in (results / name / f"{name}.html").read_text(encoding="utf-8")


def test_every_table_names_its_profile_and_data(results):
    tables = [pd.read_csv(path) for path in results.glob("[0-9]*/tables/*.csv")]
    assert len(tables) > 50
    for table in tables:
        assert table["profile"].eq("smoke").all()
        assert table["data"].notna().all()


def test_ledger_covers_five_papers(results):
    claims = pd.read_csv(results / "claims.csv")
    columns = "paper source claim published as_published leak_free low high data"
    assert list(claims)[:11] == [*columns.split(), "verdict_as_published", "verdict"]
    assert claims["paper"].nunique() == 5
    assert {*claims["verdict"], *claims["verdict_as_published"]} <= VERDICTS
    assert claims.query("verdict == 'not_tested'")["note"].notna().all()


def test_index_links_resolve_to_files(results):
    html = (results / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:href|src)="([^"#?]+)', html)
    assert len(links) > len(NOTEBOOK_NAMES)
    assert {"central_claims.png", "manual/glossary.html"} <= set(links)
    assert [link for link in links if not (results / link).is_file()] == []


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_notebook_page_resolves_its_links_without_the_manual(results, name):
    html = (results / name / f"{name}.html").read_text(encoding="utf-8")
    assert "xref myst" not in html  # The class of a link that Sphinx could not resolve.


@pytest.mark.slow
def test_custom_profile_replaces_recorded_notebook_pages(tmp_path):
    (tmp_path / "custom").mkdir()
    (tmp_path / "custom" / "your_validation.yaml").write_text("include: smoke/your_validation.yaml")
    directory = tmp_path / "out" / "custom" / "your_validation"
    with replace_directory(directory, ["your_validation.ipynb"]) as staging_directory:
        for suffix in ("ipynb", "html"):
            (staging_directory / f"your_validation.{suffix}").write_text("earlier")
    earlier = shutil.copytree(directory, directory.with_name("other"))
    shutil.copy(NOTEBOOKS / "your_cohort.ipynb", earlier / "other.ipynb")
    with replace_directory(earlier, ["your_validation.ipynb"]) as staging_directory:
        (staging_directory / "other.html").write_text("earlier")
    process = run_reproduce("--profile", tmp_path / "custom", "--out", tmp_path / "out")
    assert process.returncode == 0, process.stderr[-4000:]
    assert "Profile: custom" in (directory / "your_validation.html").read_text(encoding="utf-8")
    assert "Show the code" in (earlier / "other.html").read_text(encoding="utf-8")
    assert not list(tmp_path.rglob("*.edited*"))


def test_notebook_reruns_only_if_inputs_changed(tmp_path, monkeypatch, capsys):
    def write_book(results, target):
        (target / "claims.csv").write_text("verdict,part_of")
        return pd.read_csv(target / "claims.csv")

    monkeypatch.setattr("oncobench.site.building.write_pages", write_book)
    table = tmp_path / "custom" / "your_cohort" / "table.csv"
    slow_cohorts = []

    def execute_stub(name, values, target, context, write_stderr):
        target.with_name(table.name).write_text("1")
        with use_run_context(context):
            for cohort in slow_cohorts:
                grid = Grid(["rf"], settings={"rf": {"n_estimators": 10**5}}, baselines=False)
                evaluate(cohort, grid, Holdout(), limits=Limits(seconds=0.001))
        target.write_text("{}")

    def is_executed(text, only=None):
        (profile / "your_cohort.yaml").write_text(text)
        runner.reproduce(str(profile), only, out=tmp_path)
        return "your_cohort: done" in capsys.readouterr().out

    monkeypatch.setattr(runner, runner.execute_notebook.__name__, execute_stub)
    profile = tmp_path / "params" / "custom"
    profile.mkdir(parents=True)
    assert [is_executed("seed: 1"), is_executed("seed: 1"), is_executed("seed: 2")] == [
        True,
        False,
        True,
    ]
    assert is_executed("seed: 2", ["your_cohort"])
    table.unlink()
    assert [is_executed("seed: 2"), is_executed("seed: 2")] == [True, False]
    monkeypatch.setitem(installation.get_versions(), "numpy", "0.1")
    assert is_executed("seed: 2")
    assert [is_executed("matrix_files: [matrix.csv]") for _ in range(2)] == [True, True]
    slow_cohorts.append(load_cohort("starter/BRCA/mirna"))
    assert [is_executed("seed: 3") for _ in range(2)] == [True, True]


def test_papers_page_lists_existing_outputs(results):
    page = (PROJECT / "docs" / "papers.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ((?:Table|Fig\.) \d+) \| ([^|]*) \| ([^|]*) \|$", page, re.MULTILINE)
    for item, notebook, files in rows:
        names = re.findall(r"`([^`]+)`", files)
        assert names or re.match("Diagram|Literature|Definition|Private", files), item
        for name in names:
            if name in ("table11_after_smote.csv", "table12_after_smote.csv"):
                name = "table10_after_smote.csv"  # One for each cohort, and this profile has one.
            directory = "figures" if name.endswith(".png") else "tables"
            assert (results / notebook.strip("`") / directory / name).is_file(), (item, name)
    # Tables and figures in each paper, in the page's order.
    sizes = [(5, 5), (13, 0), (12, 11), (2, 11), (1, 10)]
    expected = [
        f"{kind} {number}"
        for counts in sizes
        for kind, count in zip(("Table", "Fig."), counts, strict=True)
        for number in range(1, count + 1)
    ]
    assert [item for item, _, _ in rows] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--profile", "startr"], "Did you mean 'starter'"),
        (["--only", "02_modality"], "Did you mean '02_modality_bias'"),
        (["--data", "no/such/folder"], "does not exist"),
    ],
)
def test_invalid_option_exits_before_writing(options, message, tmp_path):
    process = run_reproduce(*options, "--out", tmp_path)
    assert process.returncode == 1
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert list(tmp_path.iterdir()) == []

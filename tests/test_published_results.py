"""The committed results in ``outputs/open``, and the README's findings that quote them."""

import json
import re
import runpy

import pandas as pd
import pytest

from oncobench.paths import PROJECT, SCRIPTS
from oncobench.runner import parameters
from oncobench.runner.notebooks import execute_notebook
from oncobench.site.conclusions import compute_conclusion
from oncobench.site.findings import list_findings
from oncobench.site.pages import Site

OPEN_RESULTS = PROJECT / "outputs" / "open"


def read_table(notebook, name):
    (path,) = OPEN_RESULTS.glob(f"{notebook}_*/tables/{name}.csv")
    return pd.read_csv(path)


def test_readme_quotes_published_results():
    expected = runpy.run_path(str(SCRIPTS / "update_readme.py"))["render_readme"]()
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    assert readme == expected, "Run scripts/update_readme.py."


def test_published_results_have_every_conclusion_and_finding():
    assert len(list_findings(OPEN_RESULTS)) == 3
    papers = Site.read(OPEN_RESULTS).papers
    assert len(papers) == 5
    for paper in papers:
        assert paper.summary, paper.title
        assert [entry["id"] for entry in paper.central_entries] == list(paper.summary.conclusions)
        for page in ("index.html", f"papers/{paper.page}.html"):
            html = (OPEN_RESULTS / page).read_text(encoding="utf-8")
            assert f": {compute_conclusion(paper).headline}." in html, page


def test_manifest_records_each_notebook_with_profile_parameters():
    runs = json.loads((OPEN_RESULTS / "manifest.json").read_bytes())["notebooks"]
    assert {name: run["parameters"] for name, run in runs.items()} == parameters.read_profile(
        "open"
    )
    assert all(run["sha256"] and run["versions"] for run in runs.values())


def test_published_results_are_small_and_have_no_patient_ids():
    files = [path for path in OPEN_RESULTS.rglob("*") if path.is_file() and path.suffix != ".pdf"]
    assert sum(path.stat().st_size for path in files) <= 30e6
    for path in (path for path in files if path.suffix in (".csv", ".html")):
        assert not re.search(r"TCGA-\w\w-\w{4}", path.read_text(encoding="utf-8")), path


@pytest.mark.slow
def test_saved_scores_regenerate_published_table(tmp_path):
    execute_notebook("04_ml_vs_dl", {"saved": str(OPEN_RESULTS)}, tmp_path / "redrawn.ipynb")
    regenerated = pd.read_csv(tmp_path / "tables/table5_winners.csv")
    published = read_table("04", "table5_winners")
    columns = ["cancer", "protocol", "classifier", "score"]
    pd.testing.assert_frame_equal(regenerated[columns], published[columns])

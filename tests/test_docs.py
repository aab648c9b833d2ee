import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml

from oncobench import load_model
from oncobench.data import catalogue, load_cohort, load_table
from oncobench.paths import PROJECT
from oncobench.run_context import RunContext, use_run_context

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_links_resolve(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def read_examples(page):
    return "\n".join(
        re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )


@pytest.fixture
def user_directory(tmp_path, monkeypatch):
    """Write the files that the examples name, and mock the downloads and the job queue."""
    monkeypatch.chdir(tmp_path)
    tumours = load_cohort("starter/SRBCT/array")
    (tmp_path / "new").mkdir()
    for path in ("rna.tsv.gz", "new/rna.tsv.gz"):
        tumours.X.T.iloc[:200].to_csv(path, sep="\t")
    tumours.y.rename("subtype").to_excel("clinical.xlsx")
    genes = np.resize(["TP53", "KRAS", "MYC"], len(tumours.y))
    mutations = pd.DataFrame({"Hugo_Symbol": genes, "Tumor_Sample_Barcode": tumours.y.index})
    mutations.to_csv("mutations.maf", sep="\t", index=False)
    variants = load_table("starter/variants").sample(200, random_state=0)
    for name, (_, rows) in zip(
        ["healthy.txt", "patients.txt"], variants.groupby("true_label"), strict=True
    ):
        rows.drop(columns="true_label").to_csv(name, sep="\t", index=False)
    monkeypatch.setattr("oncobench.data.prepare", catalogue.match_names)
    monkeypatch.setattr("dask_jobqueue.SLURMCluster", MagicMock())


@pytest.mark.parametrize("page", list(filter(read_examples, PAGES)), ids=lambda page: page.name)
def test_manual_examples_run(page, user_directory, monkeypatch):
    if "SLURM" in read_examples(page):
        monkeypatch.setattr("subprocess.run", MagicMock())
    for text in re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        Path("my_claims.yaml").write_text(text, encoding="utf-8")
    namespace = {}
    with use_run_context(RunContext(output_directory=Path("results"))):
        exec(read_examples(page), namespace)
    assert len(namespace) > 2
    if page.name == "python.md":
        assert namespace["lr"].score() > 0.9
    if page.name == "method.md":
        assert "K = 15" in pd.read_csv("results/tables/claims.csv")["finding"][0]


@pytest.mark.slow
def test_manuscript_commands_produce_validated_panel(tmp_path):
    page = (PROJECT / "docs" / "manuscript.md").read_text(encoding="utf-8")
    commands = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "lib").symlink_to(PROJECT / "lib")
    script = re.sub("(?m)^oncobench", f"{shlex.quote(sys.executable)} -m oncobench", commands)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    summary = json.loads((tmp_path / "validation" / "summary.json").read_bytes())
    assert (len(commands.splitlines()), len(load_model(tmp_path / "panel").features)) == (3, 20)
    assert (summary["samples"], summary["beats_chance"]) == (19, True)
    file_names = {path.name for path in (tmp_path / "validation").iterdir()}
    assert {"report.html", "report.ipynb", "validation.csv", "tables", "figures"} < file_names


def test_report_uses_only_documented_names():
    manual = (PROJECT / "docs" / "python.md").read_text(encoding="utf-8")
    cells = nbformat.read(PROJECT / "notebooks" / "your_cohort.ipynb", 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    imports = re.findall(r"^from (oncobench\S*) import (.*)", code, re.MULTILINE)
    used_names = {module for module, _ in imports} | set(
        ", ".join(n for _, n in imports).split(", ")
    )
    used_names |= set(
        re.findall(
            r"\b(?:comparison|wording|manuscript|sections|out|outcomes|features|figures)\.([a-z_]+)",
            code,
        )
    )
    manual += (PROJECT / "docs" / "your-cohort.md").read_text(encoding="utf-8")
    inline_code = " ".join(re.findall(r"`+([^`]+)`+", manual))
    assert [name for name in used_names if not re.search(rf"\b{name}\b", inline_code)] == []


def test_conda_and_make_install_same_versions():
    *conda, pip = yaml.safe_load((PROJECT / "environment.yml").read_text())["dependencies"]
    assert f"python={(PROJECT / '.python-version').read_text().strip()}" in conda
    assert "-c constraints.txt" in pip["pip"]

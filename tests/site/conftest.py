"""A user's sixth paper, whose results are written by the real ``Output`` and ``Ledger``."""

import shutil

import nbformat
import pandas as pd
import pytest
import yaml

from oncobench.data.cohort import Cohort, Source
from oncobench.report import Ledger, Output
from oncobench.run_context import RunContext, use_run_context
from oncobench.site import summaries

SUMMARY = {
    "paper": "Khan 2001",
    "claimed": "A network tells four tumours apart.",
    "conclusions": {
        name: {outcome: f"{name} {outcome}" for outcome in ("holds", "fails", "undecided")}
        for name in ("first", "second")
    },
    "other_findings": {"further": {"holds": "yes", "fails": "no", "undecided": "unknown"}},
    "caveat": "The test set is small.",
    "deviations": [
        {"topic": "Genes", "paper": "6,567", "ours": "2,308", "direction": "None expected."},
        {"topic": "Folds", "paper": "3", "ours": "2", "direction": "Lower.", "profiles": ["smoke"]},
    ],
    "difficulties": ["The network's *size* is <not> stated."],
}
SUMMARY["conclusions"]["second"]["sensitive"] = "second is sensitive."
INTRODUCTION = """# Does a network tell the tumours apart?

See the [glossary](../docs/glossary.md#claims), [the method](../docs/method.md) and
[notebook 04](04_ml_vs_dl.ipynb)."""


@pytest.fixture(scope="module")
def summary_directory(tmp_path_factory):
    """Use a copy of the shipped summaries, with that of the sixth paper."""
    directory = tmp_path_factory.mktemp("summaries")
    for path in summaries.SUMMARY_DIRECTORY.glob("*.yaml"):
        shutil.copy(path, directory)
    (directory / "khan.yaml").write_text(yaml.safe_dump(SUMMARY), encoding="utf-8")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(summaries, "SUMMARY_DIRECTORY", directory)
        yield directory


@pytest.fixture(scope="module")
def write_results(summary_directory):
    """Return a function that writes the notebook ``14_khan`` in a results directory.

    Each of its ``claims`` has the fields of a claim, and the arguments of ``decide_readings``.
    """

    def write_notebook(results_directory, claims, *, substitute=False, figure=None):
        def record_output(item, metadata=None):
            data = {"text/html": item.data if isinstance(item.data, str) else ""}
            cell.outputs.append(
                nbformat.v4.new_output("display_data", data, metadata=metadata or {})
            )

        directory = results_directory / "14_khan"
        directory.mkdir(parents=True)
        cell = nbformat.v4.new_code_cell("ledger.show()")
        labels = pd.Series(["a", "b"])
        source = Source(data="Khan's tumours", substitute=substitute)
        cohort = Cohort("new", pd.DataFrame({"gene": [0.0, 1.0]}), labels, labels, source)
        defaults = {"paper": "Khan 2001", "source": "Abstract", "rule": "above", "unit": "gain"}
        definitions, decisions = {}, {}
        for name, fields in claims.items():
            definition = defaults | {"claim": f"Claim {name}."} | fields
            keys = definition.keys() & {"readings", "variants", "rows"}
            decisions[name] = {key: definition.pop(key) for key in keys}
            definitions[name] = definition
        (directory / "claims.yaml").write_text(yaml.safe_dump(definitions, sort_keys=False))
        with use_run_context(RunContext(output_directory=directory)):
            output = Output("14_khan", "open", cohort, display_hook=record_output)
        if figure:
            output.figure("gains", figure, "The gain in each fold.")
        ledger = Ledger(output, directory / "claims.yaml")
        for name, arguments in decisions.items():
            if arguments:
                ledger.decide_readings(name, data=cohort, **arguments)
        ledger.show()
        cells = [nbformat.v4.new_markdown_cell(INTRODUCTION), cell]
        metadata = {"language_info": {"name": "python"}}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=metadata)
        nbformat.write(notebook, directory / "14_khan.ipynb")
        return directory

    return write_notebook

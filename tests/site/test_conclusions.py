"""The papers' conclusions, their figure and the summary pages, without Sphinx or a browser."""

import re
import runpy

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from oncobench.data.cohort import Source
from oncobench.errors import UserError
from oncobench.paths import PARAMS, SCRIPTS
from oncobench.report import Output
from oncobench.report.claims import read_claims
from oncobench.report.ledger import COLUMNS
from oncobench.report.output import save_figure
from oncobench.report.verdicts import render_claims_table
from oncobench.run_context import RunContext, use_run_context
from oncobench.site import summaries
from oncobench.site.conclusions import compute_conclusion
from oncobench.site.effects_figure import draw_effects_figure
from oncobench.site.evidence import render_evidence_page
from oncobench.site.findings import list_findings
from oncobench.site.pages import Site, describe_rule_changes
from oncobench.stats.estimates import Estimate

ESTIMATES = {
    "holds": Estimate(0.1, 0.05, 0.15),
    "fails": Estimate(-0.1, -0.15, -0.05),
    "undecided": Estimate(0.0, -0.2, 0.2),
}


def make_claim(outcome, **fields):
    return {"readings": {"": ESTIMATES[outcome]}, "central": "part_of" not in fields} | fields


@pytest.fixture
def read_site(tmp_path, write_results):
    def write_and_read_site(substitute=False, **claims):
        write_results(tmp_path, claims, substitute=substitute)
        return Site.read(tmp_path)

    return write_and_read_site


def test_shipped_summaries_cover_exactly_the_central_claims(monkeypatch):
    monkeypatch.setattr(summaries, "SUMMARY_DIRECTORY", PARAMS / "claims" / "papers")
    expected = {}
    for path in (PARAMS / "claims").glob("*.yaml"):
        for name, claim in read_claims(path).items():
            expected.setdefault(claim.paper, []).extend([name] if claim.central else [])
    actual = {paper: sorted(item.conclusions) for paper, item in summaries.read_summaries().items()}
    assert actual == {paper: sorted(names) for paper, names in expected.items()}
    assert all(actual.values())


def test_shipped_other_findings_name_counted_claims_of_their_paper(monkeypatch):
    monkeypatch.setattr(summaries, "SUMMARY_DIRECTORY", PARAMS / "claims" / "papers")
    further_claims = {
        (claim.paper, name)
        for path in (PARAMS / "claims").glob("*.yaml")
        for name, claim in read_claims(path).items()
        if not (claim.central or claim.part_of)
    }
    shipped = summaries.read_summaries().values()
    worded = {(summary.paper, name) for summary in shipped for name in summary.other_findings}
    assert worded
    assert worded <= further_claims


@pytest.mark.parametrize(
    ("first", "second", "headline"),
    [
        ("holds", "holds", "stands"),
        ("holds", "fails", "partly stands"),
        ("fails", "fails", "does not stand"),
        ("holds", "undecided", "partly stands, and the rest is undecided"),
        ("undecided", "fails", "part does not stand, and the rest is undecided"),
        ("undecided", "undecided", "cannot be decided on this data"),
    ],
)
def test_conclusion_follows_central_rows_only(read_site, first, second, headline):
    other = make_claim("fails", central=False)
    (paper,) = read_site(other=other, second=make_claim(second), first=make_claim(first)).papers
    conclusion = compute_conclusion(paper)
    qualifier = "" if first == second == "undecided" else " (exploratory)"
    assert conclusion.headline == headline + qualifier
    assert conclusion.result == f"First {first}; second {second}."
    assert conclusion.qualifications == ["The test set is small."]


def test_headline_names_substitute_data(read_site):
    (paper,) = read_site(True, first=make_claim("fails"), second=make_claim("fails")).papers
    conclusion = compute_conclusion(paper)
    assert conclusion.headline == "does not stand (exploratory, on substitute data)"


def test_central_claim_that_was_not_run_is_undecided(read_site):
    conclusion = compute_conclusion(read_site(first=make_claim("holds")).papers[0])
    assert conclusion.headline == "partly stands, and the rest is undecided (exploratory)"
    assert conclusion.result == "First holds; this run omits 1 central claim."


def test_headline_says_that_all_verdicts_are_confirmatory(read_site):
    claim = make_claim("holds", confirmatory_on=["new"])
    (paper,) = read_site(first=claim, second=claim).papers
    assert compute_conclusion(paper).headline == "stands (confirmatory)"


def test_other_finding_is_only_on_paper_page_and_leaves_headline_unchanged(read_site, tmp_path):
    further = make_claim("fails", central=False)
    site = read_site(first=make_claim("holds"), second=make_claim("holds"), further=further)
    page = site.render_paper(site.papers[0])
    assert "stands (exploratory)" in page
    assert "partly" not in page
    assert "*Other findings:*\n\n- No." in page
    assert "Other findings" not in site.format_readme_findings("results")


def test_conclusion_marks_confirmatory_and_sensitive_verdicts(read_site):
    variants = {"tuned": ESTIMATES["fails"]}
    site = read_site(
        first=make_claim("holds", confirmatory_on=["new"], variants=variants),
        second=make_claim("holds", variants=variants),
        part=make_claim("fails", part_of="second", confirmatory_on=["new"], changed="A margin."),
        untested={"needs": "More data.", "changed": "A margin."},
    )
    conclusion = compute_conclusion(site.papers[0])
    assert conclusion.headline == "stands (partly confirmatory)"
    assert conclusion.result == "First holds (not robust); second holds (not robust)."
    assert conclusion.qualifications == [
        "second is sensitive.",
        "In a confirmatory test, the claim “Claim part” is not upheld.",
        "The test set is small.",
    ]
    changes = describe_rule_changes(site.claims)
    assert changes.startswith("For 1 of the 2 tested claims (50%)")
    assert changes.endswith("confirmatory for 1 claim, and for a part of 1 other.")


def test_paper_without_summary_has_conclusion_from_its_claims(read_site):
    site = read_site(first=make_claim("fails", paper="Other 2020"))
    page = site.render_paper(site.papers[0])
    assert "**Other 2020: does not stand (exploratory).**" in page
    assert "The claim “Claim first” is not upheld." in page


def test_ledger_without_new_columns_gives_pages_without_conclusion(read_site, tmp_path):
    claims = read_site(first=make_claim("holds")).claims
    tables = tmp_path / "14_khan" / "tables"
    claims[COLUMNS[: COLUMNS.index("central")]].to_csv(tables / "claims.csv", index=False)
    readings = pd.read_csv(tables / "readings.csv").drop(columns="kind")
    readings.to_csv(tables / "readings.csv", index=False)
    site = Site.read(tmp_path)
    (paper,) = site.papers
    page = site.render_paper(paper)
    assert re.findall("^## (.*)", page, re.M) == ["Conclusion", "All claims", "Notebooks"]
    assert "no overall conclusion" in page
    assert "central_claims.png" not in site.render_index([], tmp_path)
    assert "Reading of the paper" in render_evidence_page(site.chapters["14_khan"], paper.entries)


def test_paper_page_orders_sections_and_filters_deviations_by_profile(read_site):
    site = read_site(first=make_claim("holds"), second=make_claim("holds"))
    page = site.render_paper(site.papers[0])
    assert re.findall("^## (.*)", page, re.M)[:5] == [
        *("Conclusion", "Central claims", "Deviations from the paper"),
        *("What was hard to reproduce", "All claims"),
    ]
    assert "None expected." in page
    assert "Folds" not in page


def test_verdict_decided_as_published_is_not_labelled_leak_free(read_site):
    evidence = {"as published": ESTIMATES["holds"], "leak-free": ESTIMATES["fails"]}
    site = read_site(first={"readings": {"": evidence}, "decided_as_published": True})
    claim, as_published, leak_free = re.findall("<td.*?</td>", render_claims_table(site.claims))
    assert "decided as published" in claim
    assert "reproduced" in as_published
    assert "reproduced" not in leak_free
    assert "-0.100" in leak_free


def test_figure_draws_printed_value_intervals_and_threshold(read_site, tmp_path):
    evidence = {"as published": ESTIMATES["holds"], "leak-free": ESTIMATES["fails"]}
    variants = {"tuned": Estimate(0.7, 0.6, 0.8)}
    site = read_site(
        first=make_claim("holds", published="0.3", readings={"": evidence}, variants=variants),
        second=make_claim("undecided", published="12 of 20", threshold=0.01),
        third={"central": True, "needs": "More data."},
    )
    figure = draw_effects_figure(site.papers, tmp_path, "open")
    first, second = ([list(line.get_xdata()) for line in axes.lines] for axes in figure.axes)
    assert first == [[0, 0], [0.3, 0.3], [0.05, 0.15], [0.1], [-0.15, -0.05], [-0.1]]
    assert second[0] == [0.01, 0.01]
    text = " ".join(item.get_text() for item in figure.texts).replace("\n", " ")
    assert text.count("No single printed value") == text.count("Not drawn.") == 1
    assert "Data: Khan" in text
    save_figure(figure, tmp_path / "figure.png")
    with PIL.Image.open(tmp_path / "figure.png") as image:
        claim_column = np.asarray(image.convert("L"))[80:-40, :400]
    assert (claim_column < 100).mean() > 0.005  # The claims' text is inside the saved image.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paper: [", "Cannot read"),
        ("- paper", "The file: Input should be"),
        ("{paper: P, claimed: C, conclusions: {a: {holds: H}}}", r"conclusions\.a\.fails: Field"),
        ("{paper: P, claimed: C, conclusions: {}, caveats: C}", "caveats: Unexpected"),
        ("{paper: P, claimed: '', conclusions: {}}", "claimed: String should"),
    ],
)
def test_invalid_summary_names_file_and_field(text, message, tmp_path, monkeypatch):
    monkeypatch.setattr(summaries, "SUMMARY_DIRECTORY", tmp_path)
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(UserError, match=message) as error:
        summaries.read_summaries()
    assert "bad.yaml" in str(error.value)


@pytest.mark.parametrize(
    ("verdict", "verb"),
    [("better", "improved"), ("worse", "worsened"), ("inconclusive", "did not clearly change")],
)
def test_finding_is_worded_by_its_verdict(verdict, verb, tmp_path):
    path = tmp_path / "12_prognosis" / "tables" / "verdicts.csv"
    path.parent.mkdir(parents=True)
    header = "model,among,cohorts,gain,gain_low,gain_high,verdict"
    table = f'{header}\nAuto,"unseen, with stage or grade",7,0.1,-0.2,0.3,'
    path.write_text(table + verdict)
    ((_, _, text),) = list_findings(tmp_path)
    assert f"grade {verb} the prediction" in text
    assert "+0.100, 95% CI -0.200 to +0.300" in text
    path.write_text(table + "too few cohorts")
    assert list_findings(tmp_path) == []


def test_readme_script_replaces_only_text_between_markers(read_site):
    script = runpy.run_path(str(SCRIPTS / "update_readme.py"))
    findings = read_site(first=make_claim("holds"), second=make_claim("fails"))
    findings = findings.format_readme_findings("results")
    readme = f"Before\n{script['START_MARKER']}\nStale\n{script['END_MARKER']}\nAfter"
    updated = script["replace_findings"](readme, findings)
    assert re.fullmatch(r"Before\n.*: partly stands .*central_claims\.png.*\nAfter", updated, re.S)
    assert "Stale" not in updated
    with pytest.raises(SystemExit, match="needs the line"):
        script["replace_findings"]("No markers", findings)


@pytest.mark.parametrize(
    ("notebook", "expected"),
    [("05_resampling_comparison", "Khan (substitute)"), ("13_signatures", "Khan"), ("my", "Khan")],
)
def test_data_is_called_substitute_only_where_a_paper_is_tested(notebook, expected, tmp_path):
    displayed = []
    with use_run_context(RunContext(output_directory=tmp_path)):
        output = Output(
            notebook,
            "open",
            Source(data="Khan"),
            display_hook=lambda item, metadata: displayed.append(item.data),
        )
    output.table("scores", pd.DataFrame({"score": [1]}), "Scores.")
    assert f"Data: {expected}." in displayed[0]
    assert pd.read_csv(tmp_path / "tables" / "scores.csv")["data"].tolist() == [expected]

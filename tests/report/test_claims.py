import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oncobench import Estimate
from oncobench.data import Source, load_cohort
from oncobench.errors import UserError
from oncobench.paths import PARAMS
from oncobench.report import Ledger, Output
from oncobench.report.claims import Claim, read_claims
from oncobench.report.ledger import read_ledger
from oncobench.report.tables import to_html, truncate_rows, write_csv
from oncobench.report.verdicts import render_claims_table
from oncobench.site.pages import format_verdict_counts


@pytest.mark.parametrize(
    ("rule", "published", "threshold", "evidence", "expected"),
    [
        ("matches", "0.2203", 0, (0.22034, 0, 1), True),
        ("matches", "0.2203", 0, (0.22036, 0, 1), False),
        ("matches", "0.2203", 0, (np.float64(0.5), 0, 1), False),
        ("matches", "0.0220", 0, (0.0221, 0, 1), False),
        ("within", "0.93", 0, (0.9, 0.88, 0.94), True),
        ("within", "0.95", 0, (0.9, 0.88, 0.94), False),
        ("above", "", 0, (0.1, 0.01, 0.2), True),
        ("above", "", 0, (0.1, -0.01, 0.2), None),
        ("above", "", 0.5, (0.1, 0.01, 0.2), False),
        ("above", "", 0, (0.1, math.nan, math.nan), None),
        ("below", "", 0, (-0.1, -0.2, -0.01), True),
        ("below", "", 0, (0.1, 0.01, 0.2), False),
        ("near", "", 0.03, (0, -0.02, 0.02), True),
        ("near", "", 0.03, (0, -0.04, 0.02), None),
        ("near", "", 0.03, (-0.1, -0.2, -0.04), False),
    ],
)
def test_apply_rule_returns_expected_result(rule, published, threshold, evidence, expected):
    assert Claim("", "", "", rule, published, threshold).apply_rule(Estimate(*evidence)) is expected


@pytest.mark.parametrize(
    ("claim", "source", "cancers", "verdicts"),
    [
        ("svm_first", {}, 5, ["supported", "not_supported"]),
        ("svm_first", {"substitute": False}, 5, ["reproduced", "not_reproduced"]),
        ("svm_first", {}, 4, ["not_tested"] * 2),
        ("svm_first", {"label_selected": True}, 5, ["not_tested"] * 2),
        ("svm_score", {}, 5, ["not_tested"] * 2),
        ("svm_score", {"substitute": False}, 5, ["reproduced", "reproduced"]),
    ],
)
def test_ledger_limits_verdict_by_data_source(claim, source, cancers, verdicts):
    ledger = Ledger(Output("03_classifier_reliability", "smoke", Source(**source)))
    evidence = {
        "as published": Estimate(0.8, 0.7, 0.9, cancers=cancers),
        "leak-free": Estimate(-0.2, -0.3, -0.1, cancers=cancers),
    }
    ledger.decide(claim, evidence)
    table = ledger.build_table().set_index("id")
    assert table.loc[claim, ["verdict_as_published", "verdict"]].tolist() == verdicts
    assert table.loc[claim, ["as_published", "leak_free", "low"]].tolist() == [0.8, -0.2, -0.3]
    other_claims = table.drop(index=[claim, "fig5"])
    assert other_claims["verdict"].eq("not_tested").all()
    assert other_claims["note"].str.contains("profile").all()


@pytest.mark.parametrize(
    "path", sorted(PARAMS.glob("claims/[0-9]*.yaml")), ids=lambda path: path.stem
)
def test_claim_files_store_published_values_as_text(path):
    for claim in read_claims(path).values():
        assert isinstance(claim.published, str)
        if claim.rule in ("matches", "within"):
            assert math.isfinite(float(claim.published))


def test_csv_and_html_escape_text(tmp_path):
    table = pd.DataFrame({"@name": ["=1+1", "-0.5", "<b>"], "x": [Estimate(0.5, 0.25, 0.75)] * 3})
    write_csv(table, tmp_path / "table.csv")
    lines = (tmp_path / "table.csv").read_text().splitlines()
    assert lines[:3] == ["'@name,x,x_low,x_high", "'=1+1,0.5,0.25,0.75", "-0.5,0.5,0.25,0.75"]
    assert "&lt;b&gt;" in to_html(table)
    assert "0.500 (0.250 to 0.750)" in to_html(table)


def test_html_shows_tiny_p_value_and_rounds_tiny_difference_to_zero():
    html = to_html(pd.DataFrame({"difference": [1e-17], "adjusted p": [1e-40]}))
    assert "<td>0.000</td>" in html
    assert "<td>1.0e-40</td>" in html


def test_ledger_caps_reduced_models_and_other_analyses_at_supported():
    source = Source(substitute=False)
    evidence = Estimate(0.8, 0.7, 0.9, cancers=5)
    ledger = Ledger(Output("03_classifier_reliability", "xena", source), reduced=True)
    for claim in ("svm_first", "svm_score"):
        ledger.decide(claim, evidence)
    verdicts = ledger.build_table().set_index("id")["verdict"]
    assert verdicts[["svm_first", "svm_score"]].tolist() == ["supported", "not_tested"]
    ledger = Ledger(Output("06_receptor_statistics", "open", source))
    for claim in (name for name, definition in ledger.claims.items() if definition.rule != "parts"):
        ledger.decide(claim, 0.001, other_analysis=True)
    row = ledger.build_table().set_index("id").loc["association_er"]
    assert (row["verdict_as_published"], row["verdict"]) == ("reproduced", "supported")


def test_truncate_rows_keeps_both_protocols():
    table = pd.DataFrame({"protocol": ["as published"] * 60 + ["leak-free"] * 60})
    assert truncate_rows(table, 3)["protocol"].value_counts().tolist() == [5, 5]


@pytest.mark.parametrize(
    ("published", "evidence", "verdict", "explanation"),
    [
        (0.1, (0.01, 0.005, 0.02), "supported", "agrees with the claim"),
        (0.1, (-0.01, -0.02, -0.005), "not_supported", "contradicts the claim"),
        (0.1, (0, -0.02, 0.02), "not_supported", "no effect of the printed size"),
        (0.1, (0, -0.09, 0.09), "not_supported", "no effect of the printed size"),
        (0.01, (0, -0.02, 0.02), "no_material_effect", "larger than 0.03"),
        (None, (-0.1, -0.2, 0.02), "no_material_effect", "larger than 0.03"),
        (None, (0, -0.02, 0.04), "inconclusive", "neither supports"),
        (0.1, (0, -0.1, 0.11), "inconclusive", "neither supports"),
        (0.1, (0, math.nan, math.nan), "inconclusive", "neither supports"),
    ],
)
@pytest.mark.parametrize(("rule", "sign"), [("above", 1), ("below", -1)])
def test_verdict_follows_direction_then_printed_effect_then_margin(
    published, evidence, verdict, explanation, rule, sign
):
    printed = "top tier" if published is None else str(sign * published)
    claim = Claim("", "", "", rule, printed, margin=0.03)
    value, *limits = (sign * number for number in evidence)
    estimate = Estimate(value, *sorted(limits))
    assert claim.get_verdict(estimate, substitute=True) == verdict
    assert explanation in claim.explain_verdict(estimate, "0")


def test_printed_level_does_not_decide_claim_about_threshold():
    claim = Claim("", "", "", "above", "0.9973", threshold=0.99)
    assert claim.get_verdict(Estimate(0.992, 0.988, 0.996), substitute=True) == "inconclusive"


@pytest.mark.parametrize("rule", ["above", "below", "near", "noninferior"])
def test_narrower_interval_never_demotes_verdict(rule):
    rng = np.random.default_rng(0)
    claim = Claim("", "", "", rule, "0.05", threshold=0.03 * (rule == "near"), margin=0.03)
    for value in rng.normal(0, 0.04, 300):
        verdicts = [
            claim.get_verdict(Estimate(value, value - width, value + width), True)
            for width in np.geomspace(0.2, 0.0001, 20)
        ]
        is_upheld = [verdict == "supported" for verdict in verdicts]
        is_decided = [verdict != "inconclusive" for verdict in verdicts]
        assert is_upheld == sorted(is_upheld)
        assert is_decided == sorted(is_decided)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ((0.2, 0.1, 0.3), True),
        ((0, -0.02, 0.1), True),
        ((0, -0.04, 0.04), None),
        ((-0.1, -0.2, -0.04), False),
    ],
)
def test_noninferiority_is_one_sided(evidence, expected):
    assert Claim("", "", "", "noninferior", margin=0.03).apply_rule(Estimate(*evidence)) is expected


def make_ledger(text, tmp_path):
    path = tmp_path / "claims.yaml"
    path.write_text(text, encoding="utf-8")
    return Ledger(Output("mine", "", Source(substitute=False)), path)


CLAIM_YAML = "one: &one {paper: P, source: S, claim: C, rule: above}\n"


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ((1, 0.5, 2), "reproduced"),
        ((-1, -2, -0.5), "depends_on_reading"),
        ((0, -1, 1), "inconclusive"),
    ],
)
def test_decide_readings_does_not_treat_inconclusive_as_conflict(other, verdict, tmp_path):
    ledger = make_ledger(CLAIM_YAML, tmp_path)
    ledger.decide_readings("one", {"first": Estimate(2, 1, 3), "second": Estimate(*other)})
    (row,) = ledger.build_table().to_dict("records")
    assert (row["verdict"], row["leak_free"]) == (verdict, 2)
    assert row["finding"].startswith("First. Our result agrees with the claim: 2.000 (1.000 to")
    assert ("patients would decide" in row["note"]) == (verdict == "inconclusive")


def decide_one(fields, tmp_path, evidence, **context):
    ledger = make_ledger(CLAIM_YAML.replace("}", f", {fields}}}"), tmp_path)
    ledger.parameters = context.pop("parameters", {})
    ledger.decide("one", evidence, **context)
    return ledger.build_table().iloc[0]


@pytest.mark.parametrize(
    ("variant", "robustness"),
    [
        (Estimate(1, 0.5, 2), "robust"),
        (Estimate(-1, -2, -0.5), "sensitive"),
        (Estimate(0, -9, 9), "not_tested"),
        (math.nan, "not_tested"),
    ],
)
def test_variant_decides_robustness_and_not_verdict(variant, robustness, tmp_path):
    row = decide_one('published: "5"', tmp_path, Estimate(2, 1, 3), variants={"scaled": variant})
    assert (row["verdict"], row["robustness"]) == ("reproduced", robustness)
    assert not row["includes_published"]
    assert row["finding"].endswith("which excludes the paper's 5.")
    assert row["robustness_note"].startswith("Scaled. ") == isinstance(variant, Estimate)


@pytest.mark.parametrize(
    ("high", "robustness"), [(0.015, "not_tested"), (0.025, "sensitive"), (0.06, "not_tested")]
)
def test_verdict_near_margin_is_sensitive(high, robustness, tmp_path):
    assert decide_one("margin: 0.03", tmp_path, Estimate(0, -high, high)).robustness == robustness


def test_readings_that_both_fail_do_not_conflict(tmp_path):
    ledger = make_ledger(CLAIM_YAML.replace("}", ", margin: 0.03}"), tmp_path)
    ledger.decide_readings("one", {"a": Estimate(-2, -3, -1), "b": Estimate(0, -0.01, 0.01)})
    assert ledger.build_table()["verdict"][0] == "not_reproduced"


def test_claim_decided_as_published_keeps_leak_free_number(tmp_path):
    evidence = {"as published": Estimate(2, 1, 3), "leak-free": Estimate(-2, -3, -1)}
    row = decide_one("decided_as_published: true", tmp_path, evidence)
    assert (row["verdict"], row["as_published"], row["leak_free"]) == ("reproduced", 2, -2)


def test_inconclusive_claim_states_required_cancer_count(tmp_path):
    # The interval must narrow 2.5-fold, which takes 6.25 times the cancers; the next step is 10.
    row = decide_one("general: true", tmp_path, Estimate(0.01, -0.015, 0.035, cancers=20))
    assert row["note"].endswith("about 200 cancers would decide it; TCGA has only 33.")


@pytest.mark.parametrize(("features", "verdict"), [(10, "reproduced"), (3, "not_tested")])
def test_claim_about_other_parameter_value_is_not_tested(features, verdict, tmp_path):
    parameters = {"features": features}
    row = decide_one("requires: {features: 10}", tmp_path, Estimate(2, 1, 3), parameters=parameters)
    assert row["verdict"] == verdict
    assert ("features = 10, and this run has 3" in row["note"]) == (features == 3)


@pytest.mark.parametrize(
    ("names", "expected"), [(["new/a", "new/b"], True), (["new/a", "old/b"], False)]
)
def test_verdict_is_confirmatory_only_on_registered_cohorts(names, expected, tmp_path):
    cohorts = [replace(load_cohort("starter/SRBCT/array"), name=name) for name in names]
    row = decide_one("confirmatory_on: [new/*]", tmp_path, Estimate(2, 1, 3), data=cohorts)
    assert row["confirmatory"] == expected


def test_show_saves_rows_that_decide_each_claim(tmp_path):
    ledger = make_ledger(CLAIM_YAML, tmp_path)
    ledger.output.folder = tmp_path
    ledger.decide("one", 1.0, rows=pd.DataFrame({"cancer": ["A", "B"], "difference": [0.5, 1.5]}))
    ledger.show()
    (evidence_file,) = read_ledger([tmp_path / "tables/claims.csv"])["evidence"]
    assert pd.read_csv(tmp_path / evidence_file)["difference"].tolist() == [0.5, 1.5]


@pytest.mark.parametrize(
    ("values", "verdict"),
    [((1, 1), "reproduced"), ((1, -1), "not_reproduced"), ((1, math.nan), "not_tested")],
)
def test_compound_claim_counts_once_and_holds_only_if_all_parts_hold(values, verdict, tmp_path):
    parts = "".join(f"{name}: {{<<: *one, rule: above, part_of: one, needs: X}}\n" for name in "ab")
    ledger = make_ledger(CLAIM_YAML.replace("above", "parts") + parts, tmp_path)
    for name, value in zip("ab", values, strict=True):
        ledger.decide(name, value)
    assert ledger.build_table()["verdict"][0] == verdict
    assert sum(map(int, re.findall(r"\d+", format_verdict_counts(ledger.build_table())))) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLAIM_YAML.replace("rule", "rules"), "Did you mean 'rule'"),
        (CLAIM_YAML.replace("above", "over"), "rule: Input should be"),
        (CLAIM_YAML.replace("paper: P, ", ""), "paper: Field required"),
        (CLAIM_YAML.replace("}", ", published: 0.90}"), "in quotes"),
        (CLAIM_YAML.replace("above", "within, published: 90%"), "plain number"),
        (CLAIM_YAML.replace("}", ", part_of: two}"), "must precede"),
        ("- one", "each claim's id"),
        ("one: [", "Cannot read"),
    ],
)
def test_read_claims_describes_invalid_entry(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        make_ledger(text, tmp_path)


def test_read_ledger_accepts_earlier_columns(tmp_path):
    old_csv = (
        "paper,source,claim,published,as_published,leak_free,low,high,data,verdict_as_published,"
    )
    old_csv += (
        "verdict,id,notebook,rule,note,figure\nP,S,C,1,1,1,,,D,supported,supported,i,n,matches,,"
    )
    (tmp_path / "claims.csv").write_text(old_csv)
    claims = read_ledger([tmp_path / "claims.csv"])
    assert "supported" in render_claims_table(claims, "")
    assert format_verdict_counts(claims).endswith("| P | 1 | 0 | 0 | 0 | 0 | 0 |")

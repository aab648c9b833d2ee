import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.weightstats import CompareMeans

from oncobench.data.metabric import load_patients
from oncobench.errors import NotApplicableError, UserError
from oncobench.papers.banupriya import receptors
from oncobench.paths import PARAMS
from oncobench.report.claims import rounds_to

TABLE3 = pd.read_csv(PARAMS / "claims/banupriya_table3.csv", dtype=str, index_col=[0, 1])
TABLE4 = pd.read_csv(PARAMS / "claims/banupriya_table4.csv", dtype=str, index_col=0)


def recover_counts(receptor):
    column = TABLE4[receptor].astype(float)
    return receptors.compute_counts_from_means(
        column.filter(like="number"), column.filter(like="mean")
    )


@pytest.fixture(params=range(3))
def patients(request):
    rng = np.random.default_rng(request.param)
    positive = rng.random(60) < 0.3
    died = rng.random(60) < np.where(positive, 0.7, 0.3)
    return pd.Series(np.where(positive, "Positive", "Negative")), pd.Series(died.astype(float))


@pytest.mark.parametrize(
    ("receptor", "counts", "p_values"),
    [
        ("ER", [[212, 262], [625, 882]], [0.9037, 0.1157, 0.2203]),
        ("ER by IHC", [[193, 246], [619, 880]], [0.8536, 0.1731, 0.3227]),
        ("HER2", [[745, 988], [92, 155]], [0.9629, 0.0499, 0.0984]),
    ],
)
def test_recovered_counts_match_metabric_counts_and_p_values(receptor, counts, p_values):
    table = recover_counts(receptor)
    assert table.to_numpy().tolist() == counts
    assert list(receptors.compute_fisher_p_values(table).values()) == pytest.approx(
        p_values, abs=5e-5
    )


@pytest.mark.parametrize("receptor", TABLE4.columns)
def test_anova_group_statistics_match_jmp(receptor):
    actual = receptors.compute_anova(recover_counts(receptor))
    reported = TABLE4[receptor].filter(regex="^(negative|positive)_")
    assert len(reported) == 10
    assert [name for name, text in reported.items() if not rounds_to(actual[name], text)] == []


@pytest.mark.parametrize("variable", TABLE3.index.unique("variable"))
def test_wilson_intervals_match_jmp(variable):
    reported = TABLE3.loc[variable]
    actual = receptors.compute_frequencies(reported["count"].astype(int))
    for column in ("percent", "share_low", "share_high"):
        assert all(map(rounds_to, actual[column], reported[column], strict=True))


def test_fisher_p_values_match_hypergeometric_tails(patients):
    table = receptors.count_patients(*patients)
    deaths = table.loc["Positive", "Deceased"]
    null = stats.hypergeom(60, table["Deceased"].sum(), table.loc["Positive"].sum())
    actual = receptors.compute_fisher_p_values(table)
    assert actual["fisher_left"] == pytest.approx(null.cdf(deaths))
    assert actual["fisher_right"] == pytest.approx(null.sf(deaths - 1))


def test_anova_matches_scipy(patients):
    status, died = patients
    actual = receptors.compute_anova(receptors.count_patients(status, died))
    expected = stats.f_oneway(died[status == "Negative"], died[status == "Positive"])
    r_squared = np.corrcoef(status == "Positive", died)[0, 1] ** 2
    assert (actual["f_ratio"], actual["f_p"]) == pytest.approx(tuple(expected))
    assert actual["r_squared"] == pytest.approx(r_squared)
    assert actual["adjusted_r_squared"] == pytest.approx(1 - (1 - r_squared) * 59 / 58)
    residuals = died - died.groupby(status).transform("mean")
    assert actual["rmse"] == pytest.approx(np.sqrt((residuals**2).sum() / 58))


@pytest.mark.parametrize(("test", "variance"), [("Pooled", "pooled"), ("Welch", "unequal")])
def test_t_tests_match_statsmodels(patients, test, variance):
    status, died = patients
    actual = receptors.compute_t_tests(receptors.count_patients(status, died)).loc[test]
    means = CompareMeans.from_data(died[status == "Positive"], died[status == "Negative"])
    for column, alternative in {
        "p_left": "smaller",
        "p_right": "larger",
        "p_two_sided": "two-sided",
    }.items():
        expected = means.ttest_ind(alternative, variance)
        assert actual[["t", column, "df"]].tolist() == pytest.approx(expected)
    limits = actual["difference"].low, actual["difference"].high
    assert limits == pytest.approx(means.tconfint_diff(usevar=variance))


def test_odds_ratio_compares_death_in_positive_with_negative():
    actual = receptors.estimate_odds_ratio(recover_counts("HER2"))
    crude = (155 / 92) / (988 / 745)
    margin = 1.96 * np.sqrt(1 / 155 + 1 / 92 + 1 / 988 + 1 / 745)
    assert actual.value == pytest.approx(crude, rel=1e-3)
    assert [actual.low, actual.high] == pytest.approx(crude * np.exp([-margin, margin]), rel=0.02)


def test_count_patients_excludes_missing_values_and_keeps_zero_counts():
    status = pd.Series(["Negative", "Positive", None, "Positive", "Positive"])
    table = receptors.count_patients(status, pd.Series([0, 1, 1, np.nan, 0]))
    assert table.to_numpy().tolist() == [[1, 0], [1, 1]]


def test_count_patients_rejects_invalid_status():
    with pytest.raises(UserError, match="er holds 'Positve'"):
        receptors.count_patients(pd.Series(["Negative", "Positve"], name="er"), pd.Series([0, 1]))


def test_count_patients_rejects_single_status():
    with pytest.raises(NotApplicableError):
        receptors.count_patients(pd.Series(["Positive"] * 2), pd.Series([0, 1]))


def test_count_patients_matches_starter_counts():
    patients = load_patients("starter/metabric")
    table = receptors.count_patients(patients["er_ihc"], patients["died"])
    assert table.to_numpy().tolist() == [[204, 255], [597, 848]]


def test_load_patients_recodes_cbioportal_values(monkeypatch):
    from oncobench.data import metabric

    exported = [names[0] for names in metabric._CBIOPORTAL.values()]
    table = pd.DataFrame(np.nan, range(3), exported).assign(
        **{
            "Patient ID": ["a", "b", "c"],
            "ER status measured by IHC": ["Positve", "Negative", None],
            "Overall Survival Status": ["1:DECEASED", "1:DECEASED", "0:LIVING"],
            "Patient's Vital Status": ["Died of Disease", "Died of Other Causes", None],
        }
    )
    monkeypatch.setattr(metabric, "load_table", lambda name: table)
    actual = load_patients("made up")[["er_ihc", "died", "died_of_disease"]]
    assert actual.astype(object).fillna("?").T.to_dict("list") == {
        "a": ["Positive", 1, 1],
        "b": ["Negative", 1, 0],
        "c": ["?", 0, "?"],
    }
    monkeypatch.setattr(metabric, "load_table", lambda name: table.drop(columns="ER Status"))
    with pytest.raises(UserError, match="no column 'ER Status'"):
        load_patients("made up")

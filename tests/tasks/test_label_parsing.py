"""Parsing of outcomes: event coding, dates, units, filters and placeholders."""

import numpy as np
import pandas as pd
import pytest

from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError

SAMPLE_COUNT = 60
RNG = np.random.default_rng(0)
IDS = pd.Index([f"S{index:03}" for index in range(SAMPLE_COUNT)], name="sample")
X = pd.DataFrame(RNG.normal(size=(SAMPLE_COUNT, 12)), IDS).add_prefix("G")
DAYS = pd.Series(RNG.integers(20, 3000, SAMPLE_COUNT), IDS)
IS_EVENT = pd.Series(np.arange(SAMPLE_COUNT) % 3 > 0, IDS)
EXPECTED_SIGNED_TIMES = DAYS.where(IS_EVENT, -DAYS).tolist()


def read_survival(columns, time="days", event="dead", **options):
    table = pd.DataFrame({"days": DAYS, "dead": IS_EVENT * 1} | columns)
    return read_cohort(X, table, time=time, event=event, **options)


def encode_events(event, censored):
    return IS_EVENT.map({True: event, False: censored})


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        *(
            (name, 1, 0)
            for name in ("status", "OS", "PFI", "os_event", "e.dmfs", "Relapse", "died")
        ),
        ("CNSR", 0, 1),
        ("dead", "1E+00", "0E+00"),
        ("v17", "0 - Dead", "1 - Alive"),
        ("v17", "0 = dead", "1 = alive"),
        ("censor", "0:Dead", "1:Censored"),
        ("v17", "1:Recurred/Progressed", "0:DiseaseFree"),
        ("v17", "1:Recurred", "0:Not Recurred"),
        ("DSS_STATUS", "1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("relapse_free", "no", "yes"),
        ("alive", "FALSE", "TRUE"),
        ("recurrence", "Y", "N"),
        ("Status (alive=0; dead=1)", 1, 0),
        ("v17 (1=alive, 2=dead)", 2, 1),
        ("status (0=dead)", 0, 1),
    ],
)
def test_event_parsing_infers_unambiguous_coding(name, event, censored):
    assert (
        read_survival({name: encode_events(event, censored)}, event=name).cohort.y.tolist()
        == EXPECTED_SIGNED_TIMES
    )


@pytest.mark.parametrize(
    ("name", "event", "censored", "suggestion"),
    [
        ("v17", 1, 0, "VALUE"),
        ("v17", "yes", "no", "VALUE"),
        ("status", 2, 1, "VALUE"),
        ("overall_survival", 0, 1, "VALUE"),
        ("Relapse Free Status", 1, 0, "VALUE"),
        ("v17", "0:Poor", "1:Good", "VALUE"),
        ("censorship", 0, 1, "0"),
        ("event_free", 0, 1, "0"),
        ("status", "Dead", "Lost to follow-up", "Dead"),
        ("died___1", "Checked", "Unchecked", "Checked"),
        ("a=b", 0, 1, "VALUE"),
        ("vital_status", 0, 1, "VALUE"),
        ("DFS", "No", "Yes", "VALUE"),
    ],
)
def test_event_parsing_requires_value_for_ambiguous_coding(name, event, censored, suggestion):
    columns = {name: encode_events(event, censored)}
    with pytest.raises(UserError) as error:
        read_survival(columns, event=name)
    assert f'--event "{name}={suggestion}"' in str(error.value)
    assert (
        read_survival(columns, event=f"{name}={event}").cohort.y.tolist() == EXPECTED_SIGNED_TIMES
    )


START = pd.Series(
    pd.Timestamp("2010-01-01") + pd.to_timedelta(RNG.integers(0, 2000, SAMPLE_COUNT), "D"), IDS
)


@pytest.mark.parametrize("time", ["v1,v2", "v2,v1"])
@pytest.mark.parametrize(
    "write_dates",
    [
        lambda dates: dates,
        lambda dates: dates.dt.strftime("%d/%m/%Y"),
        lambda dates: dates.dt.strftime("%d%b%Y"),
        lambda dates: dates.dt.strftime("%Y%m%d"),
        lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
        lambda dates: (dates - pd.Timestamp("1970-01-01")).dt.days,
    ],
    ids=["ISO", "day first", "SAS", "compact", "Excel", "R"],
)
def test_duration_parsing_subtracts_two_dates_and_rejects_one(write_dates, time):
    columns = {"v1": write_dates(START), "v2": write_dates(START + pd.to_timedelta(DAYS, "D"))}
    loaded = read_survival(columns, time)
    assert (loaded.cohort.y.tolist(), loaded.time_unit) == (EXPECTED_SIGNED_TIMES, "days")
    with pytest.raises(UserError, match="these are dates"):
        read_survival(columns, "v2")


def test_duration_parsing_rejects_ambiguous_dates_and_years():
    with pytest.raises(UserError, match="are ambiguous"):
        read_survival({"v1": "01/02/2010", "v2": "03/04/2012"}, "v1,v2")
    with pytest.raises(UserError, match="these are dates"):
        read_survival({"v1": START.dt.year}, "v1")


@pytest.mark.parametrize("time", ["v1,v2", "v2,v1"])
@pytest.mark.parametrize("factor", [0.1, 2])
def test_duration_parsing_prefers_event_time_to_last_contact(time, factor):
    columns = {"v1": DAYS.where(IS_EVENT), "v2": DAYS.mask(IS_EVENT, (DAYS * factor).astype(int))}
    assert read_survival(columns, time).cohort.y.tolist() == EXPECTED_SIGNED_TIMES


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"v1": DAYS // 2}, {"time": "days,v1"}, "different times"),
        ({"months": DAYS}, {"time": "days,months"}, "are in days and months"),
        (
            {"OS.time": DAYS, "PFI": IS_EVENT},
            {"time": "OS.time", "event": "PFI"},
            "different endpoints",
        ),
        ({"days": DAYS.mask(IS_EVENT & (DAYS > 900))}, {}, "would bias.*\n.*days_to_death"),
        ({"days": DAYS.where(IS_EVENT)}, {}, "would bias.*\n.*days_to_last_follow_up"),
        ({}, {"event": "dead=1,7"}, "has no value '7'"),
        ({"days": DAYS.map("{:,}".format).str.replace(",", ".")}, {}, "fraction or thousands"),
        ({"dead": encode_events(1, "")}, {}, "have no status"),
        (
            {"overall_survival_days": DAYS, "relapse": IS_EVENT},
            {"time": "overall_survival_days", "event": "relapse"},
            "different endpoints",
        ),
        (
            {
                "DSS": encode_events("Died of Disease", "Living").mask(
                    DAYS < 500, "Died of Other Causes"
                )
            },
            {"event": "DSS"},
            "not clear which",
        ),
        ({"v1": 201001, "v2": 201101 + DAYS % 12}, {"time": "v1,v2"}, "these are dates"),
    ],
)
def test_survival_parsing_rejects_inconsistent_follow_up(columns, options, message):
    with pytest.raises(UserError, match=message):
        read_survival(columns, **options)


def test_survival_parsing_counts_invalid_times_by_cause():
    loaded = read_survival({"days": DAYS.mask(IDS == "S001", -12).mask(IDS == "S002")})
    assert loaded.cohort.y.tolist() == EXPECTED_SIGNED_TIMES[:1] + EXPECTED_SIGNED_TIMES[3:]
    assert loaded.cohort.dropped == {
        "samples with a status and no time": 1,
        "samples with a negative time": 1,
    }
    assert "negative time for S001" in " ".join(loaded.notes)


def test_duration_parsing_converts_row_units():
    is_weeks = np.arange(SAMPLE_COUNT) % 4 == 0
    columns = {"AVAL": DAYS.mask(is_weeks, DAYS / 7), "AVALU": np.where(is_weeks, "WEEKS", "DAYS")}
    loaded = read_survival(columns, "AVAL")
    assert (loaded.cohort.y.tolist(), loaded.time_unit) == (
        pytest.approx(EXPECTED_SIGNED_TIMES),
        "days",
    )


@pytest.mark.parametrize(
    ("start", "end", "placeholder"),
    [
        (40000, 40000 + DAYS, 0),
        (START, (START + pd.to_timedelta(DAYS, "D")).astype(str), "9999-12-31"),
    ],
)
def test_duration_parsing_masks_placeholder_date(start, end, placeholder):
    columns = {"v1": start, "v2": end.mask(IDS == "S000", placeholder)}
    assert read_survival(columns, "v1,v2").cohort.y.tolist() == EXPECTED_SIGNED_TIMES[1:]


def test_continuous_parsing_masks_missing_code():
    purity = (DAYS / 3000).mask(IDS == "S000", 999)
    assert len(read_cohort(X, purity, task="continuous").cohort.y) == SAMPLE_COUNT - 1


def test_filter_on_one_matrix_selects_the_samples_of_all():
    matrices = {"rna": X.assign(tissue=encode_events("T", "N")), "protein": X.add_prefix("P")}
    cohort = read_cohort(matrices, DAYS, task="continuous", filter={"tissue": "T"}).cohort
    assert cohort.y.to_dict() == DAYS[IS_EVENT].to_dict()


def make_long_table():
    overall = pd.DataFrame({"v17": "OS", "AVAL": DAYS, "CNSR": encode_events(0, 1)})
    return pd.concat([overall.assign(v17="PFS", AVAL=DAYS // 2, CNSR=0), overall]).reset_index()


@pytest.mark.parametrize("in_matrix", [False, True])
def test_read_cohort_requires_filter_for_multiple_endpoints(in_matrix):
    table = make_long_table()
    files = (table.join(X, on="sample"), None) if in_matrix else (X, table)
    options = {"time": "AVAL", "event": "CNSR"}
    with pytest.raises(UserError, match=r"'v17': PFS, OS.*--filter"):
        read_cohort(*files, **options)
    for filters in ({"v17": "os"}, {"v17": "OS."}, ["v17=OS"]):
        cohort = read_cohort(*files, filter=filters, **options).cohort
        assert (cohort.y.tolist(), list(cohort.X)) == (EXPECTED_SIGNED_TIMES, list(X))
    for filters, message in (
        ({"v17": "DFS"}, "no row with v17=DFS"),
        ("v17", "takes COLUMN=VALUE"),
    ):
        with pytest.raises(UserError, match=message):
            read_cohort(*files, filter=filters, **options)


def test_filter_rejects_unknown_column():
    with pytest.raises(UserError, match="no column 'v18'"):
        read_survival({}, filter={"v18": "x"})


def test_filter_selects_one_drug_from_long_table():
    responses = [
        pd.DataFrame({"drug": name, "ic50": DAYS / 7 + shift}) for shift, name in enumerate("AB")
    ]
    table = pd.concat(responses).reset_index()
    with pytest.raises(UserError, match='--filter "drug=A"'):
        read_cohort(X, table, target="ic50", task="continuous")
    cohort = read_cohort(X, table, task="continuous", filter={"drug": "B"}).cohort
    assert cohort.y.tolist() == pytest.approx((DAYS / 7 + 1).tolist())


def test_read_cohort_combines_visits_only_in_portal_layout():
    last = pd.DataFrame(
        {"vital_status": encode_events("Dead", "Alive"), "days_to_death": DAYS.where(IS_EVENT)}
    )
    visits = pd.concat([last.assign(visit=DAYS // 3), last.assign(visit=DAYS)]).reset_index()
    with pytest.raises(UserError, match="S000 has more than one value of 'visit'"):
        read_cohort(X, visits, time="days_to_death,visit", event="vital_status")
    visits = visits.rename(columns={"visit": "follow_ups.days_to_follow_up"})
    loaded = read_cohort(X, visits, time="days_to_death,days_to_follow_up", event="vital_status")
    assert loaded.cohort.y.tolist() == EXPECTED_SIGNED_TIMES


def test_read_cohort_scans_label_columns_for_keys_once(monkeypatch):
    scanned = []
    monkeypatch.setattr("oncobench.io.label_table.has_unique_integers", scanned.append)
    read_survival({f"empty_{index}": "'--" for index in range(30)} | {"number": range(60)})
    assert scanned.count([str(number) for number in range(60)]) == 1
    assert ["'--"] * 60 not in scanned


def test_read_cohort_rejects_conflicting_covariate_rows():
    table = pd.DataFrame({"y": IS_EVENT, "v17": "x"})
    table = pd.concat([table, table.assign(v17="z")]).reset_index()
    assert "v17" not in read_cohort(X, table, target="y").annotations
    with pytest.raises(UserError, match="more than one value of 'v17'"):
        read_cohort(X, table, target="y", covariates="v17")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Tumor", "NAT"], ["NAT", "Tumor"]),
        (["Tx", "Control"], ["Control", "Tx"]),
        (["T1", "T2", "TX"], ["T1", "T2"]),
        (["G1", "G3", "GX"], ["G1", "G3"]),
        (["CR", "PR", "SD", "PD", "NE"], ["CR", "PD", "PR", "SD"]),
        (["NE", "Luminal", "Basal"], ["Basal", "Luminal", "NE"]),
    ],
)
def test_class_parsing_masks_placeholder_only_within_its_scale(labels, expected):
    assert (
        read_cohort(X, pd.Series(np.resize(labels, SAMPLE_COUNT), IDS)).cohort.classes == expected
    )


def test_class_parsing_error_names_masked_placeholder():
    with pytest.raises(UserError, match=r"spelled ND as missing.*--keep"):
        read_cohort(X, pd.Series(np.resize(["ND", "Relapsed"], SAMPLE_COUNT), IDS))

"""Explicit ids take precedence over similarity, which counts only if biology cannot explain it."""

import numpy as np
import pandas as pd
import pytest

from oncobench.tasks.registry import TASKS


def make_clusters(make_study, task, cluster_size, has_shared_outcome, size=120):
    """Return a study whose samples are alike within clusters, and each sample's cluster."""
    study, clusters = make_study(task, size, effect=0, genes=100), np.arange(size) // cluster_size
    study.X += np.random.default_rng(1).normal(size=(size, 100))[clusters]
    if has_shared_outcome:
        study.labels = study.labels.iloc[clusters].set_axis(study.X.index)
    return study, clusters


def rename_samples(study, ids, name="sample"):
    index = pd.Index(ids, name=name)
    study.X, study.labels = study.X.set_axis(index), study.labels.set_axis(index)


def count_groups(study, **options):
    return study.read(**options).cohort.groups.nunique()


@pytest.mark.parametrize("task", TASKS)
def test_grouping_infers_patients_from_ids_and_unnamed_column(make_study, task):
    study, patients = make_clusters(make_study, task, 2, True)
    study.labels["v17"] = np.random.default_rng(0).permutation(1000)[patients]
    loaded = study.read()
    assert loaded.cohort.groups.nunique() == 60
    assert loaded.roles.set_index("column").loc["v17", "role"] == "patient_id"
    del study.labels["v17"]
    rename_samples(study, [f"{'TM'[index % 2]}{index // 2}" for index in range(120)])
    assert (count_groups(study), count_groups(study, group="none")) == (60, 120)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("id_format", "name"), [("TCGA-AB-A{:02}{}", "sample"), ("AB-{:02}-{}", "patient_id")]
)
def test_grouping_never_merges_distinct_patient_ids(make_study, task, id_format, name):
    study, clusters = make_clusters(make_study, task, 3, True)
    rename_samples(study, [id_format.format(index // 3, index % 3) for index in range(120)], name)
    study.labels["v17"] = [f"C{cluster}" for cluster in clusters]
    assert count_groups(study) == 120


@pytest.mark.parametrize("task", TASKS)
def test_grouping_ignores_diagnosis_codes(make_study, task):
    study, clusters = make_clusters(make_study, task, 12, False)
    study.labels["v17"] = [f"C18.{cluster}" for cluster in clusters]
    assert count_groups(study) == 120


def test_grouping_ignores_rounded_measurement(make_study):
    study = make_study("continuous", 200, genes=100, effect=0)
    estimate = study.outcome + np.random.default_rng(0).normal(0, 5, 200)
    study.X += np.outer(estimate - 50, np.random.default_rng(1).normal(0, 0.1, 100))
    study.labels["v17"] = estimate.round()
    assert count_groups(study) == 200


def test_group_column_ignores_letter_case(make_study):
    study = make_study("classes")
    study.labels["v17"] = [f"{'pP'[index % 2]}{index // 2}" for index in range(120)]
    assert count_groups(study, group="v17") == 60


def test_grouping_keeps_identified_patients_with_equal_calls_separate(make_study):
    study = make_study("classes", genes=200)
    study.X = study.X.round().clip(-2, 2)
    study.X.iloc[1] = study.X.iloc[0]
    assert count_groups(study) == 119
    rename_samples(study, [f"TCGA-AB-{index:04}-01" for index in range(120)])
    assert count_groups(study) == 120


def test_grouping_ignores_site_level_ids_and_placeholders(make_study):
    study = make_study("continuous")
    study.labels["USUBJID"] = [f"{index // 12}-{index % 12}" for index in range(120)]
    study.labels["subject_id"] = np.arange(120) % 12 + 101
    assert count_groups(study) == 120
    study.labels = study.labels.drop(columns="subject_id")
    study.labels.iloc[:40, -1] = "Unknown"
    assert count_groups(study) == 120

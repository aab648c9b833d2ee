import numpy as np
import pytest

from oncobench import Holdout, KFold
from oncobench.errors import UserError


@pytest.mark.parametrize("seed", range(4))
def test_kfold_tests_each_sample_once_and_groups_by_patient(simulate, seed):
    cohort = simulate(n=120, per_patient=seed + 1)
    folds = KFold(5, validation=0.2, seed=seed).split(cohort)[cohort.name]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))
    for fold in folds:
        parts = fold.train, fold.validation, fold.test
        patient_sets = [set(cohort.groups.iloc[rows]) for rows in parts]
        assert (
            sum(map(len, patient_sets)) == cohort.groups.nunique() == len(set.union(*patient_sets))
        )
        assert (cohort.y.iloc[fold.test].value_counts() - 8).abs().max() <= seed


def test_holdout_splits_each_class_64_16_20(simulate):
    cohort = simulate(n=300)
    (fold,) = Holdout().split(cohort)[cohort.name]
    for rows, size in [(fold.train, 64), (fold.validation, 16), (fold.test, 20)]:
        assert cohort.y.iloc[rows].value_counts().tolist() == [size] * 3


def test_holdout_accepts_custom_fractions(simulate):
    (fold,) = Holdout(0.3, validation=0).split(simulate(n=300))["simulated"]
    assert (len(fold.train), len(fold.validation), len(fold.test)) == (210, 0, 90)


def test_holdout_assigns_patient_consistently_across_modalities(simulate):
    rna = simulate(n=150, name="rna", cancer="X")
    protein = simulate(n=90, name="protein", cancer="X")
    folds = Holdout().split([rna, protein])
    for partition in ("train", "validation", "test"):
        rna_patients = set(rna.groups.iloc[getattr(folds["rna"][0], partition)])
        assert set(protein.groups.iloc[getattr(folds["protein"][0], partition)]) <= rna_patients
    assert protein.y.iloc[folds["protein"][0].test].value_counts().between(5, 7).all()


def test_holdout_depends_on_seed_and_not_row_order(simulate):
    cohort = simulate()
    reversed_cohort = cohort.select_subset(samples=cohort.X.index[::-1])

    def get_test_ids(data, seed):
        return set(data.X.index[Holdout(seed=seed).split(data)[data.name][0].test])

    assert get_test_ids(cohort, 0) == get_test_ids(reversed_cohort, 0) != get_test_ids(cohort, 1)


def test_kfold_rejects_more_folds_than_patients_per_class(simulate):
    with pytest.raises(UserError, match="only 4 patients"):
        KFold(5).split(simulate(n=12))

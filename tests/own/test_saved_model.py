import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from oncobench import Grid, Model, compare, load_model, predict, validate
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.evaluation.results import Run
from oncobench.models.auto import Auto
from oncobench.models.registry import MODELS, get_model_families
from oncobench.own import storage
from oncobench.own.refitting import refit_model
from oncobench.own.storage import TRUSTED
from oncobench.persistence import type_registry
from oncobench.stats.estimates import Estimate

VERSION_1 = Path(__file__).parent / "model_format_1"
KEEP_ROWS = {"knn", "svm", "weka_ibk", "weka_votedperceptron"}


class MovedAuto(Auto):
    pass


class UntrustedClassifier(GaussianNB):
    pass


def fit_model(name, X, y):
    """Refit one model without cross-validating it first."""
    reading = read_cohort(X, y)
    grid = Grid([name], rounds=3, settings={"dl": {"epochs": 1, "width": 0.03}})
    run = Run("", reading.cohort, "none", MODELS[name], [], {})
    return refit_model(reading, grid, run, Estimate(0.9, 0.8, 1), True)


@pytest.mark.parametrize(
    ("name", "sizes", "genes"),
    [(name, (8, 8, 8), 16) for name in get_model_families()["all"]]
    # Boosters keep one output for two classes, and KNN builds a tree on few features.
    + [(name, (24, 24), 10) for name in ("xgb", "lgbm", "catboost", "hgb", "knn")],
)
def test_every_model_round_trips(expression, tmp_path, name, sizes, genes):
    model = fit_model(name, *expression(sizes, genes))
    model.save(tmp_path)
    new, _ = expression(sizes, genes, seed=1)
    before, after = model.predict(new, force=True), predict(tmp_path, new, force=True)
    pd.testing.assert_frame_equal(before, after, atol=1e-6)
    assert model.holds_training_rows == (name in KEEP_ROWS)
    with zipfile.ZipFile(tmp_path / "estimators.skops") as archive:
        assert {Path(member).suffix for member in archive.namelist()} <= {".json", ".npy"}


def test_custom_model_is_assumed_to_hold_training_rows(expression):
    assert compare(*expression(), models=[Model("mine", SVC())]).model.holds_training_rows


def test_format_1_model_loads_and_predicts():
    """Never regenerate this fixture: it represents the models that users have saved."""
    expected = pd.read_csv(VERSION_1 / "expected.csv")
    result = predict(VERSION_1, VERSION_1 / "new.csv")
    pd.testing.assert_frame_equal(result, expected, atol=1e-5, check_dtype=False)


def test_stored_models_predict_as_when_saved(format_1, format_2, format_3):
    stored_types = set()
    for stored in (format_1, format_2, format_3):
        for name, rows in pd.read_csv(stored / "expected.csv").groupby("model"):
            model = load_model(stored / name)
            result = model.predict(
                [stored / f"{r['name'].split()[-1]}.csv" for r in model.preprocessing]
            )
            rows = rows.drop(columns="model").dropna(axis=1, how="all").reset_index(drop=True)
            tolerances = {"atol": 1e-4, "check_dtype": False, "check_like": True, "obj": name}
            pd.testing.assert_frame_equal(result, rows.astype(result.dtypes), **tolerances)
            content = type_registry.decode_types((stored / name / "estimators.skops").read_bytes())
            stored_types |= set(skops.io.get_untrusted_types(data=content))
    # No stored model has a user's pipeline. test_python_estimators.py saves and loads those.
    pipeline_types = {
        name for name in TRUSTED if name.endswith(("NamedColumns", "column_selector"))
    }
    assert stored_types == TRUSTED - {"numpy.dtype"} - pipeline_types


def test_format_3_model_keeps_roles_and_sketch(format_3):
    files = [format_3 / "matrix.csv", format_3 / "training_matrix.csv"]
    X = pd.concat(pd.read_csv(path, index_col=0) for path in files)
    result = validate(format_3 / "survival_auto", X, format_3 / "labels.csv")
    assert result.left_out == {"samples that the model was trained on": 60}
    assert result.test.sample_count == 30


def test_load_model_follows_moved_class(expression, format_1, tmp_path, monkeypatch):
    fit_model("auto", *expression()).save(tmp_path / "new")
    with zipfile.ZipFile(tmp_path / "new" / "estimators.skops") as archive:
        assert b"oncobench.models" not in archive.read("schema.json")
    monkeypatch.setattr(storage, "MovedAuto", MovedAuto, raising=False)
    path = f"{storage.__name__}.MovedAuto"
    monkeypatch.setitem(type_registry.TYPES, "Auto", path)
    monkeypatch.setattr(storage, "TRUSTED", TRUSTED | {path})
    for directory in (tmp_path / "new", format_1 / "auto"):
        assert type(load_model(directory).classifier) is MovedAuto


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(VERSION_1 / "model", tmp_path / "model")


def edit_description(directory, **changes):
    path = directory / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("untrusted", [UntrustedClassifier(), print, Path])
def test_load_model_rejects_untrusted_types(directory, untrusted):
    skops.io.dump({"steps": [], "classifier": untrusted}, directory / "estimators.skops")
    with pytest.raises(UserError, match="types that Oncobench does not trust"):
        load_model(directory)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda directory: edit_description(directory, format=4), "format 4.*\nUpgrade"),
        (
            lambda directory: edit_description(directory, check=np.eye(4, 3).tolist()),
            "no longer gives the predictions",
        ),
        (lambda directory: (directory / "model.json").write_text("{"), "damaged"),
        (lambda directory: (directory / "model.json").unlink(), "holds no saved model"),
        (lambda directory: (directory / "estimators.skops").write_bytes(b"PK"), "damaged"),
        (lambda directory: (directory / "estimators.skops").unlink(), "damaged"),
        (
            lambda directory: skops.io.dump(
                {"steps": [], "classifier": GaussianNB()}, directory / "estimators.skops"
            ),
            "is not the file that model.json describes",
        ),
    ],
)
def test_load_model_rejects_damaged_model(directory, damage, message):
    damage(directory)
    with pytest.raises(UserError, match=message):
        load_model(directory)


def test_save_rejects_untrusted_model(expression, tmp_path):
    class Local(GaussianNB):
        pass

    result = compare(*expression(), models=[Model("mine", Local())])
    with pytest.raises(UserError, match="model=False"):
        result.save(tmp_path / "out", report=False)
    assert not (tmp_path / "out").exists()
    result.save(tmp_path / "out", report=False, model=False)
    assert (tmp_path / "out" / "leaderboard.csv").exists()

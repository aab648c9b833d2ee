import shutil

import nbformat
import pytest

from oncobench.errors import UserError
from oncobench.paths import NOTEBOOKS, PARAMS
from oncobench.runner import parameters

NOTEBOOK_NAMES = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))


@pytest.mark.parametrize("profile", parameters.list_profiles())
def test_every_profile_is_valid_and_covers_paper_notebooks(profile):
    expected = (
        NOTEBOOK_NAMES[1:5]
        if profile == "paper_cv"
        else [n for n in NOTEBOOK_NAMES if n[0].isdigit()]
    )
    assert set(expected) <= set(parameters.read_profile(profile))


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_notebook_defaults_equal_starter_profile(name):
    cell = {key: value for key, (_, value) in parameters.read_declarations(name).items()}
    assert cell | {"profile": "starter"} == parameters.read_profile("starter")[name]


def test_edited_notebook_defaults_change_no_profile(monkeypatch):
    before = {profile: parameters.read_profile(profile) for profile in ("starter", "smoke")}
    cells = {name: parameters.read_declarations(name) for name in NOTEBOOK_NAMES}
    edited = {
        n: {key: (annotation, "tried") for key, (annotation, _) in c.items()}
        for n, c in cells.items()
    }
    monkeypatch.setattr(parameters, "read_declarations", edited.get)
    assert {profile: parameters.read_profile(profile) for profile in before} == before


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_notebooks_are_committed_without_outputs(name):
    assert not any(c.get("outputs") for c in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("feature: 100", "Did you mean 'features'"),
        ("features: many", "features is 'many'.*valid integer"),
        ("seed: true", "valid integer"),
        ("models: lr", "valid list"),
        ("models: [lr, svn]", "Did you mean 'svm'"),
        ("cohorts: [starter/BRCA/mirnaa]", "starter/BRCA/mirna"),
        ("settings: {lr: {penalti: l1}}", "setting of lr 'penalti'"),
        ("only: {dl: [starter/nothing]}", "No data set matches"),
        ("features: [", "Cannot read"),
    ],
)
def test_read_profile_rejects_invalid_value_and_names_file(line, message, tmp_path, monkeypatch):
    (tmp_path / "custom").mkdir()
    (tmp_path / "custom" / "02_modality_bias.yaml").write_text(line)
    monkeypatch.setattr(parameters, "PARAMS", tmp_path)
    with pytest.raises(UserError, match=message) as error:
        parameters.read_profile("custom")
    assert "02_modality_bias.yaml" in str(error.value)


def test_read_profile_rejects_misnamed_file(tmp_path, monkeypatch):
    shutil.copytree(PARAMS / "smoke", tmp_path / "custom")
    (tmp_path / "custom" / "00_start_here.yaml").rename(tmp_path / "custom" / "00_start.yaml")
    monkeypatch.setattr(parameters, "PARAMS", tmp_path)
    with pytest.raises(UserError, match="Did you mean '00_start_here'"):
        parameters.read_profile("custom")


@pytest.mark.parametrize("profile", parameters.list_profiles())
def test_shipped_profiles_read_no_saved_scores(profile):
    plan = parameters.read_profile(profile)
    assert "04_ml_vs_dl" in plan
    assert not any(values.get("saved") for values in plan.values())


@pytest.mark.parametrize(
    ("directory_name", "text", "message"),
    [
        ("open", "seed: 1", "would be mistaken for those of the open profile"),
        ("custom", "include: 00_start_here.yaml", "includes itself"),
        ("custom", None, "has no parameter files"),
    ],
)
def test_read_profile_rejects_invalid_directory(directory_name, text, message, tmp_path):
    (tmp_path / directory_name).mkdir()
    if text:
        (tmp_path / directory_name / "00_start_here.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        parameters.read_profile(tmp_path / directory_name)

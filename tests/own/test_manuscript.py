"""The analyses for a manuscript: validation, panels, added value, sites and thresholds."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import balanced_accuracy_score, f1_score

from oncobench import compare, load_model, validate
from oncobench.errors import UserError
from oncobench.own import manuscript, wording


def test_validate_excludes_unseen_classes_and_training_samples(expression):
    (X, y), (new, y_new) = expression(), expression(seed=1)
    model = compare(X, y, models=["lr"]).model
    y_new = y_new.str.upper().mask(np.arange(60) < 5, "Claudin-low")
    validation = validate(
        model,
        pd.concat([new, X[:4].rename(index="again-{}".format)]),
        pd.concat([y_new, y[:4].rename(index="again-{}".format).str.upper()]),
    )
    predictions = model.predict(new)["predicted"].str.upper()
    assert validation.score.value == pytest.approx(
        balanced_accuracy_score(y_new[5:], predictions[5:])
    )
    assert sorted(validation.left_out.values()) == [4, 5]
    assert validation.fall.value == pytest.approx(model.score[0] - validation.score.value)
    with pytest.raises(UserError, match="trained on"):
        validate(model, X, y)


def test_validate_requires_standardise_for_another_platform(expression):
    model, (new, y_new) = compare(*expression(), models=["lr"]).model, expression(seed=1)
    scores = (new - new.mean()) / new.std()
    with pytest.raises(UserError, match="--standardise"):
        validate(model, scores, y_new)
    result = validate(model, scores, y_new, standardise=True).score.value
    rescaled = scores / scores.std(ddof=0) * expression()[0].std(ddof=0) + expression()[0].mean()
    assert result == validate(model, rescaled, y_new).score.value > 0.8
    with pytest.raises(UserError, match="20 samples or more"):
        model.predict(scores[:3], standardise=True)


def test_count_panel_needs_only_its_genes(expression, tmp_path):
    (X, y), (new, y_new) = (
        expression(genes=300, signal=2.5),
        expression(genes=300, signal=2.5, seed=1),
    )
    result = compare((2**X).round(), y, panel=6, models=["lr"], values=["counts"])
    result.model.save(tmp_path)
    model, new = load_model(tmp_path), (2**new).round()
    assert set(result.panel["feature"]) == set(model.features)
    assert len(model.features) == 6
    predictions = model.predict(new[model.features] * 3)
    pd.testing.assert_frame_equal(predictions, model.predict(new), atol=1e-3)
    assert (
        result.score.low
        <= (predictions["predicted"] == y_new.to_numpy()).mean()
        <= result.score.high
    )


def test_panel_with_covariates_uses_original_gene_names(expression, tmp_path):
    X, y = expression(signal=2.5)
    table = y.to_frame().assign(age=np.arange(60) % 7 + 50.5)
    options = {"covariates": ["age"], "panel": 3, "models": ["lr"], "no_report": True}
    compare({"rna": X}, table, target="subtype", out=tmp_path, **options)
    panel = pd.read_csv(tmp_path / "panel.csv")
    assert set(panel["feature"]) < set(X.columns)
    assert list(panel["matrix"]) == ["rna"] * 3


def test_noise_has_no_predictive_panel_or_added_value(expression):
    X, y = expression(genes=1000, signal=0)
    assert not compare(X, y, panel=10, models=["lr"]).beats_chance
    table = y.to_frame().assign(age=np.random.default_rng(0).normal(50, 8, 60) + 12 * (y == "LumA"))
    result = compare(X, table, target="subtype", covariates=["age"], models=["auto"])
    assert "Omics was not shown to add" in wording.answer(result)[-1]


def test_redundant_modality_scores_well_alone(expression):
    (X, y), (replicate, _) = expression(signal=2.5), expression(signal=2.5, seed=1)
    result = compare({"rna": X, "protein": replicate.set_axis(X.index)}, y, models=["auto"])
    for row in result.modalities.itertuples():
        assert row.alone.low > 0.7
        assert row.loss_without.low < 0


def test_site_folds_hold_out_whole_sites(expression):
    X, y = expression()
    table = y.to_frame().assign(hospital=np.resize(["A", "B", "C"], 60))
    result = compare(X, table, target="subtype", site="hospital", models=["lr"])
    predictions = result.predictions.query("model == 'lr'").join(table["hospital"], on="sample")
    assert (predictions.groupby("fold")["hospital"].nunique() == 1).all()
    for row in result.sites.itertuples():
        site_rows = predictions[predictions["hospital"] == row.site]
        assert row.score.value == pytest.approx(
            balanced_accuracy_score(site_rows["label"], site_rows["predicted"])
        )


@pytest.mark.filterwarnings("ignore:.*pattern of values")
def test_saved_model_keeps_tuned_threshold(expression, tmp_path):
    X, y = expression((150, 50), signal=0.8)
    result = compare(X, y, positive="basal", metric="f1", models=["lr"])
    predictions = result.predictions.query("model == 'lr'")
    expected = f1_score(predictions["label"], predictions["predicted"], pos_label="Basal")
    assert result.score.value == pytest.approx(expected)
    strict = compare(X, y, positive="Basal", metric="sensitivity", specificity=0.95, models=["lr"])
    strict.model.save(tmp_path)
    new, _ = expression((600, 200), signal=0.8, seed=1)
    predictions = load_model(tmp_path).predict(new, force=True)
    assert (predictions["predicted"] == "Basal").equals(
        predictions["p_Basal"] > strict.model.class_priors[0]
    )
    assert (predictions["predicted"][:600] == "LumA").mean() == pytest.approx(0.95, abs=0.04)
    assert "not the most probable class" in predictions.attrs["notes"][-1]


def test_coefficients_and_explanations_reproduce_prediction(expression):
    model, (new, _) = (
        compare(*expression((30, 30)), models=["lr"]).model,
        expression((5, 5), seed=1),
    )
    table, predictions = model.coefficients.set_index("feature"), model.predict(new, explain=True)
    contributions = (new - table["centre"]) / table["scale"] * table["coefficient_LumA"]
    constant = special.logit(predictions["p_LumA"].to_numpy()) - contributions.sum(axis=1)
    assert np.ptp(constant) < 0.01
    assert predictions["feature_1"].tolist() == contributions.abs().idxmax(axis=1).tolist()
    assert predictions["effect_1"].abs().to_numpy() == pytest.approx(
        contributions.abs().max(axis=1), abs=0.01
    )


def test_flow_and_characteristics_count_samples(expression):
    X, y = expression()
    table = y.mask(np.arange(60) < 3).to_frame().assign(age=np.arange(60) + 20)
    result = compare(X, table, target="subtype", models=["lr"])
    assert manuscript.flow(result.reading)["samples"].tolist() == [60, 3, 57]
    assert manuscript.characteristics(result.reading).loc["age", "all"].item() == "51 (37 to 65)"
    assert "C=1.0" in manuscript.methods(result)
    assert result.learning_curve["training_patients"].is_monotonic_increasing
    assert result.learning_curve["score"].iloc[-1].value == result.score.value

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import softmax
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from oncobench.errors import UserError
from oncobench.report import curves
from oncobench.stats.class_predictions import ClassPredictions


def make_predictions(seed=0):
    rng = np.random.default_rng(seed)
    label = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    ids = np.arange(200).astype(str)
    proba = softmax(rng.normal(size=(200, 3)).round() + 1.5 * np.eye(3)[label], axis=1)  # Ties.
    return ClassPredictions(list("abc"), ids, ids, label * 0, label, proba.argmax(axis=1), proba)


def draw_legend_entries(draw, *args):
    axes = Figure().subplots()
    draw(axes, *args)
    return axes.get_legend_handles_labels()


@pytest.mark.parametrize(
    ("draw", "oracle"),
    [(curves.plot_roc, roc_auc_score), (curves.plot_precision_recall, average_precision_score)],
)
def test_area_under_drawn_curve_equals_score(draw, oracle):
    held_out = make_predictions()
    lines, labels = draw_legend_entries(draw, {"model": held_out})
    assert len(lines) == 3
    for k, (line, label) in enumerate(zip(lines, labels, strict=True)):
        score = oracle(held_out.label == k, held_out.proba[:, k])
        x, y = line.get_path().vertices.T
        assert abs(np.trapezoid(y, x)) == pytest.approx(score)
        assert label.startswith(f"{'abc'[k]}  {score:.2f} (")


def test_calibration_points_match_scikit_learn():
    held_out = make_predictions()
    y_true, proba = held_out.label == 1, held_out.proba[:, 1]
    lines, labels = draw_legend_entries(
        curves.plot_calibration, {"one": held_out, "two": make_predictions(1)}, "b"
    )
    observed, predicted = calibration_curve(y_true, proba, n_bins=5)
    np.testing.assert_allclose(lines[0].get_data(), [predicted, observed])
    assert labels[0].startswith(f"one  {brier_score_loss(y_true, proba):.3f}")
    assert lines[0].get_color() != lines[1].get_color()


def test_roc_skips_absent_class_and_rejects_unknown_class():
    held_out = make_predictions()
    assert (
        len(
            draw_legend_entries(
                curves.plot_roc, {"model": held_out.select_samples(held_out.label < 2)}
            )[0]
        )
        == 2
    )
    with pytest.raises(UserError, match="no class 'd'"):
        draw_legend_entries(curves.plot_roc, {"model": held_out}, "d")

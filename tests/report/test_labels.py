import pandas as pd

from oncobench.report import figures
from oncobench.report.labels import LabelAbbreviator


def test_shorten_labels_accepts_integer_tick_labels():
    figure = figures.heatmaps(pd.DataFrame([[0.1, 0.2], [0.3, 0.4]]), "Score")
    assert LabelAbbreviator([]).shorten_labels(figure) == ""
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["0", "1"]

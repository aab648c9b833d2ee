from itertools import product

import pytest

from oncobench.papers.senthil_kumar.score_consistency import find_confusion_matrices


@pytest.mark.parametrize("scores", [(0.8, 0.7, 0.9), (1.0, 1.0, 1.0), (0.3, 0.9, 0.1)])
def test_find_confusion_matrices_matches_brute_force(scores):
    expected = set()
    for tp, fn, fp, tn in product(range(1, 17), *[range(17)] * 3):
        if (n := tp + fn + fp + tn) <= 16:
            exact = (tp + tn) / n, tp / (tp + fp), tp / (tp + fn)
            if all(abs(a - b) <= 0.05 + 1e-12 for a, b in zip(exact, scores, strict=True)):
                expected.add((tp, fn, fp, tn, n))
    actual = find_confusion_matrices(*scores, digits=1, max_rows=16)
    assert set(actual.itertuples(index=False, name=None)) == expected


def test_find_confusion_matrices_determines_error_count_from_four_digits():
    matrices = find_confusion_matrices(0.9898, 0.9879, 0.9959, digits=4, max_rows=600)
    assert [244, 1, 3, 146, 394] in matrices.to_numpy().tolist()
    assert set(matrices["fn"] + matrices["fp"]) == {4}

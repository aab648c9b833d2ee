"""The comparison of a learner's numbers with the expected ones."""

import numpy as np
import pandas as pd
import pytest

from oncobench.workshop.feedback import NotYetError
from oncobench.workshop.values import require_close


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0.87, 0.8734),
        (np.float32(0.87), 0.8734),
        ([0.873], 0.8734),
        (0.09, 1 / 11),
        (5e-06, 4.7e-06),
        (1.2e-15, 1.234e-15),
        (115, 115.4),
        ([0, 0.96], [0.001, 0.957]),
        (pd.DataFrame({"recall": [0.25, 0.5]}), [0.25, 0.5]),
        ({"a": 0.25, "b": 0.5}.values(), [0.25, 0.5]),
    ],
)
def test_require_close_accepts_rounding_and_any_container(value, expected):
    require_close("score", value, expected, {})


@pytest.mark.parametrize(
    ("value", "expected", "reason"),
    [
        (0.61, 0.5, "ordinary accuracy"),
        (0.88, 0.8734, "differs from the value"),
        (0.9, 0.8734, "too few digits"),
        (0.0, 4.7e-06, "too few digits"),
        (87.3, 0.8734, "percentage"),
        (156, 1.56, "differs from the value"),
        ([0.5, 0.25], [0.25, 0.5], "not at the expected indices"),
        ([0.5, 0.25], 0.5, "should be one number"),
        (None, 0.5, "is None"),
        ("high", 0.5, "should be numeric"),
    ],
)
def test_require_close_gives_true_reason(value, expected, reason):
    with pytest.raises(NotYetError, match=reason):
        require_close("score", value, expected, {"That is ordinary accuracy.": 0.6123})


def test_require_close_refuses_rounded_count():
    with pytest.raises(NotYetError, match="differs from the value"):
        require_close("count", 120, 117, {}, exact=True)

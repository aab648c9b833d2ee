import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from oncobench.stats.comparisons import adjust_holm


@pytest.mark.parametrize(
    "p_values",
    [[0.03], [0.04, 0.001, 0.04, 0.9, 0.011, 1.0], pd.Series([0.2, np.nan, 0.01], [2, 0, 1])],
)
def test_adjustment_equals_statsmodels(p_values):
    np.testing.assert_array_equal(adjust_holm(p_values), multipletests(p_values, method="holm")[1])

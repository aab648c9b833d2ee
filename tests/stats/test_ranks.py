"""Row ranks agree with SciPy's, and percentiles with pandas'."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oncobench.data.catalogue.configurations import compute_percentiles
from oncobench.stats.ranks import rank_rows

VALUES = np.random.default_rng(0).integers(0, 30, (40, 100)).astype(np.float32)


@pytest.mark.parametrize("ties", ["min", "average"])
def test_rank_rows_equals_rankdata(ties):
    np.testing.assert_array_equal(rank_rows(VALUES.T, ties), stats.rankdata(VALUES.T, ties, axis=1))


def test_percentiles_skip_missing_values():
    X = pd.DataFrame(VALUES).mask(VALUES == 7)
    expected = (100 * (X.rank(axis=1, method="min") - 1)).div(X.count(axis=1) - 1, axis=0)
    pd.testing.assert_frame_equal(
        compute_percentiles(X), expected.astype(np.float32), check_exact=True
    )

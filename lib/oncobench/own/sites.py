"""The sites and batches of a comparison's cohort, and the test for a signal within sites."""

from collections.abc import Collection

import pandas as pd

from oncobench.column_names import find_column
from oncobench.data.own_cohort import LoadedCohort
from oncobench.io.column_roles import Role
from oncobench.own.config import ComparisonConfig
from oncobench.stats.permutation import compute_signal_p_value


def find_site_column(reading: LoadedCohort, config: ComparisonConfig) -> str | None:
    """Return the annotation that ``config.site`` names, if there is one."""
    return find_column(config.site, reading.annotations) if config.site else None


def get_sites(reading: LoadedCohort, config: ComparisonConfig) -> pd.Series | None:
    """Return each sample's site, or None if ``config.site`` is not set."""
    if not config.site:
        return None
    column = find_site_column(reading, config) or config.site
    return reading.annotations.reindex(columns=[column])[column]


def list_batch_columns(reading: LoadedCohort, config: ComparisonConfig) -> list[str]:
    """Return the annotations that hold a batch or the site."""
    names = (*reading.saved_roles.get_columns(Role.BATCH), find_site_column(reading, config))
    return [name for name in reading.annotations if name in names]


def compute_permutation_p_value(
    reading: LoadedCohort, config: ComparisonConfig, excluded_matrices: Collection[str] = ()
) -> float:
    """Test the matrices for an association with the outcome, permuting within any sites."""
    cohort = reading.cohort
    return compute_signal_p_value(
        (values for name, values in cohort.iter_modalities() if name not in excluded_matrices),
        cohort.task.compute_null_residuals(cohort.targets)[0],
        cohort.groups,
        get_sites(reading, config),
        config.seed,
    )

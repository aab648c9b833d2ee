"""New samples for a trained model: the same transforms, and features matched by name."""

from collections.abc import Sequence
from typing import Any

from oncobench.column_names import find_column
from oncobench.errors import UserError
from oncobench.io.covariates import COVARIATES, make_clinical_matrix
from oncobench.io.matrices import read_measurements
from oncobench.io.measurements import Measurements
from oncobench.io.new_samples import NewSamples, make_model_hints, preprocess_new_samples
from oncobench.io.objects import convert_inputs
from oncobench.io.options import ReadOptions, SampleAxis
from oncobench.io.preprocessing import PreprocessingSpec, describe_features
from oncobench.io.sources import resolve_matrix_sources
from oncobench.rendering import Option
from oncobench.tasks import CLINICAL


def read_new_samples(
    matrices: Any,
    recipes: Sequence[PreprocessingSpec],
    features: Sequence[str],
    id_column: str | None = None,
    samples_in: SampleAxis | None = None,
    any_scale: bool = False,
    **options: Any,
) -> NewSamples:
    """Read new matrices as ``read_cohort`` read those that a model was trained on.

    Parameters
    ----------
    matrices : path, pandas.DataFrame, AnnData or array, or a list or dict of them
        The new matrices, in any order and orientation. A modality may be omitted.
    recipes : sequence of PreprocessingSpec
        The fitted preprocessing, from ``LoadedCohort.recipes``.
    features : sequence of str
        The names of the model's features.
    id_column : str, optional
        The column of sample ids. By default it is inferred.
    samples_in : {"rows", "columns"}, optional
        The axis of the samples. By default it is inferred.
    any_scale : bool, default=False
        Whether to accept values that are not counts where the training values were, as from
        another platform.
    **options
        ``sheet`` and ``feature_column``, as in ``ReadOptions``.

    Returns
    -------
    NewSamples
        ``X`` has ``features`` as its columns, with NaN for those listed in ``missing``.

    Raises
    ------
    UserError
        If a matrix has none of ``features``, or another type of data than in training.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from oncobench.data.own_cohort import read_cohort
    >>> ids = [f"S{index}" for index in range(20)]
    >>> values = np.random.default_rng(0).normal(size=(20, 3))
    >>> X = pd.DataFrame(values, index=ids, columns=["TP53", "ESR1", "MYC"])
    >>> loaded = read_cohort(X, pd.Series(["basal", "luminal"] * 10, index=ids))
    >>> new = read_new_samples(X[["MYC", "TP53"]][:5], loaded.recipes, list(loaded.cohort.X))
    >>> new.X.shape, new.missing
    ((5, 3), ['ESR1'])
    """
    read_options = ReadOptions(id_column=id_column, samples_in=samples_in, **options)
    hints = make_model_hints(read_options, recipes, features)
    matrices = convert_inputs(matrices, None, {"samples_in": samples_in}, features)[0]
    sources = resolve_matrix_sources(matrices, read_options.feature_column)
    measurements = {
        name: read_measurements(source, hints, name) for name, source in sources.items()
    }
    first_matrix = next(iter(measurements.values()))
    if (
        id_column
        and len(measurements) == 1
        and find_column(id_column, first_matrix.metadata) is None
    ):
        raise UserError(
            t"{first_matrix.name} has no column '{id_column}'. Check {Option('id_column')}."
        )
    measurements |= _read_annotated_covariates(measurements, recipes, features)
    return preprocess_new_samples(measurements, recipes, features, any_scale)


def _read_annotated_covariates(
    matrices: dict[str, Measurements], specs: Sequence[PreprocessingSpec], features: Sequence[str]
) -> dict[str, Measurements]:
    """Return the model's covariates as a matrix, if they are in annotations such as ``obs``."""
    table = describe_features(specs, features)
    names = set(table["column"][table["matrix"] == COVARIATES])
    if CLINICAL in matrices or any(names.intersection(m.features) for m in matrices.values()):
        return {}
    for matrix in matrices.values():
        if columns := [name for name in matrix.metadata if name in names]:
            cells = matrix.metadata[columns].set_axis(matrix.samples)
            return {CLINICAL: make_clinical_matrix(cells)}
    return {}

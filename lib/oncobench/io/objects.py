"""Convert arrays, lists and AnnData objects to the indexed tables that the readers take.

An array or a list has no sample ids. It takes those of the other inputs, but only if they are all
in memory and in one order, so that a position can mean only one sample.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncobench.column_names import find_column, is_id_name
from oncobench.errors import UserError
from oncobench.io.formats.files import check_size
from oncobench.io.formats.h5ad import name_obs_index
from oncobench.io.label_table import Labels
from oncobench.io.sources import AnnotatedMatrix, Matrices, list_matrix_inputs
from oncobench.messages import format_list

#: A value for each sample: a Series by sample id, or an array or a list by position.
type Vector = pd.Series | np.ndarray | Sequence[Any]

# The options that take a vector in place of a column's name, with the name of an unnamed vector.
_VECTOR_OPTIONS = {"group": "patient_id", "batch": "batch", "site": "site"}


@dataclass(frozen=True)
class _Input:
    """The value of ``argument``, and its sample ids if it is in memory and has any."""

    argument: str
    value: Any
    ids: pd.Index | None = None


def convert_inputs(
    matrices: Any, labels: Any, options: Mapping[str, Any], features: Collection[str] = ()
) -> tuple[Matrices, Labels | None, dict[str, Any]]:
    """Return the arguments of a public function, with every input a path or an indexed table.

    Parameters
    ----------
    options
        Its keywords. Each vector among them is replaced by a name, and moves to ``sample_columns``.
    features
        The features of the model or the signatures that will read ``matrices``, if any.
    """
    options = dict(options)
    is_transposed = options.get("samples_in") == "columns"
    items = _list_matrices(matrices, "matrices")
    if len(items) > 1 and all(key is None and _is_positional(value) for key, value in items):
        # Arrays of one width have the same feature names, so only a key tells them apart.
        items = [(f"array{index}", value) for index, (_, value) in enumerate(items, 1)]
    matrix_inputs = [_describe_input("matrices", value, is_transposed) for _, value in items]
    label_inputs = [_describe_input("labels", table) for table in _list_labels(labels)]
    inputs = matrix_inputs + label_inputs
    vectors = {}
    for option in _VECTOR_OPTIONS:
        value = options.get(option)
        if value is None or isinstance(value, str):
            continue
        if _is_column_of(value, inputs):
            options[option] = str(value.name)
        else:
            vectors[option] = _describe_input(option, _to_vector(value, option))

    ids = _find_shared_ids([*inputs, *vectors.values()], is_transposed)
    _check_id_columns([*inputs, *vectors.values()], options.get("id_column"))
    if hasattr(options.get("folds"), "test_fold"):
        _check_single_order(inputs)
    if any(_is_positional(item.value) for item in matrix_inputs):
        ids, inputs, vectors = _name_row_numbers(ids, inputs, vectors, is_transposed)
        matrix_inputs, label_inputs = inputs[: len(items)], inputs[len(items) :]
    vector_ids = ids.rename("sample") if is_transposed else ids
    columns = {
        option: _rename_if_used(_to_series(item.value, vector_ids, _VECTOR_OPTIONS[option]), inputs)
        for option, item in vectors.items()
    }
    if columns:
        options |= {option: column.name for option, column in columns.items()}
        options["sample_columns"] = columns
    tables = [_index_labels(item.value, ids, options) for item in label_inputs]
    converted = [
        (key, _index_matrix(item.value, ids, is_transposed, features))
        for (key, _), item in zip(items, matrix_inputs, strict=True)
    ]
    return _group_by_key(converted), tables[0] if len(tables) == 1 else tables or None, options


def convert_named_matrices(matrices: Any, argument: str) -> Matrices:
    """Return ``matrices``, whose features must have names, as paths and tables."""
    items = _list_matrices(matrices, argument)
    if any(_is_positional(value) for _, value in items):
        raise UserError(f"{argument} is an array, which names no features. Give a DataFrame.")
    return _group_by_key(items)


def check_path(path: str | PathLike[str], advice: str = "Check the path.") -> None:
    """Raise ``UserError``, which says where it looked, if ``path`` does not exist."""
    expanded = Path(path).expanduser()
    if not expanded.exists(follow_symlinks=False):
        location = "" if expanded.is_absolute() else f" in the working directory, {Path.cwd()}"
        raise UserError(f"{expanded} does not exist{location}.\n{advice}")


def _is_positional(value: object) -> bool:
    return isinstance(value, np.ndarray)


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _list_matrices(matrices: Any, argument: str) -> list[tuple[str | None, Any]]:
    """Return each matrix's key, and the matrix as a path, a table or a 2-D array."""

    def stack_rows(value: Any) -> Any:
        is_rows = isinstance(value, list | tuple) and value and all(map(_is_row, value))
        if is_rows and len(set(map(len, value))) > 1:
            raise UserError(f"The rows of {argument} have different lengths.")
        return np.array(value, dtype=object) if is_rows else value

    if isinstance(matrices, Mapping):
        matrices = {key: stack_rows(value) for key, value in matrices.items()}
    items = list_matrix_inputs(stack_rows(matrices))
    if not items:
        raise UserError(f"{argument} is empty. Give at least one matrix.")
    return [(key, _convert_matrix(value, argument)) for key, value in items]


def _is_row(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1
    return isinstance(value, list | tuple) and all(map(pd.api.types.is_scalar, value))


def _convert_matrix(value: Any, argument: str) -> Any:
    if _is_path(value):
        check_path(value)
        return value if isinstance(value, str) else Path(value)
    if isinstance(value, pd.DataFrame | AnnotatedMatrix):
        return value
    if hasattr(value, "obs") and hasattr(value, "var_names"):  # AnnData, without its import.
        obs = name_obs_index(value.obs)
        X = _to_dense(value.X, f"{argument}.X")
        return AnnotatedMatrix(pd.DataFrame(X, obs.index, value.var_names, copy=False), obs)
    return _to_dense(value, argument)


def _to_dense(value: Any, argument: str) -> np.ndarray:
    """Return a dense or sparse array, in memory or on disk, as a 2-D array of float32."""
    shape = getattr(value, "shape", None)
    if shape is None or len(shape) != 2 or hasattr(value, "columns"):
        kind = type(value).__name__ + ("" if shape is None else f" of shape {shape}")
        raise UserError(
            f"{argument} must be a path, a pandas DataFrame, an AnnData object or a 2-D array, "
            f"not {kind}."
        )
    check_size(argument, *shape)
    if hasattr(value, "to_memory"):
        value = value.to_memory()
    if hasattr(value, "toarray"):
        value = value.astype(np.float32).toarray()
    try:
        if isinstance(value, np.ma.MaskedArray):
            value = np.ma.filled(value.astype(np.float32), np.nan)
        return np.asarray(value, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"{argument} has values that are not numbers ({error}). Give a DataFrame."
        ) from None


def _list_labels(labels: Any) -> list[Any]:
    """Return the label tables, or the one vector of labels."""
    if labels is None:
        return []
    if _is_path(labels) or isinstance(labels, pd.DataFrame):
        labels = [labels]
    elif not _is_table_list(labels):
        return [_to_vector(labels, "labels")]
    for path in filter(_is_path, labels):
        check_path(path)
    return list(labels)


def _is_table_list(labels: Any) -> bool:
    if not isinstance(labels, list | tuple):
        return False
    if all(isinstance(item, str) for item in labels):
        # Class names repeat, and paths do not.
        return len(set(labels)) == len(labels) or all(Path(item).is_file() for item in labels)
    return all(_is_path(item) or isinstance(item, pd.DataFrame | pd.Series) for item in labels)


def _to_vector(value: Any, argument: str) -> pd.Series | np.ndarray:
    if isinstance(value, pd.Series):
        return value
    # With the dtype object, NumPy does not convert a missing value among strings to "nan".
    vector = value if isinstance(value, np.ndarray) else np.asarray(value, dtype=object)
    if vector.shape[1:] == (1,):
        vector = vector[:, 0]
    if vector.ndim != 1 or isinstance(value, pd.DataFrame):
        table_types = "a path, a DataFrame" if argument == "labels" else "a column's name"
        raise UserError(
            f"{argument} must be {table_types}, a Series, or a list or 1-D array with a value for "
            f"each sample, not {type(value).__name__}"
            + (f" of shape {vector.shape}." if vector.ndim else ".")
        )
    return vector


def _describe_input(argument: str, value: Any, is_transposed: bool = False) -> _Input:
    if isinstance(value, AnnotatedMatrix):
        return _Input(argument, value, value.annotations.index)
    if isinstance(value, pd.DataFrame | pd.Series):
        return _Input(argument, value, value.columns if is_transposed else value.index)
    return _Input(argument, value.T if is_transposed and _is_positional(value) else value)


def _is_column_of(vector: Any, inputs: Sequence[_Input]) -> bool:
    """Return whether ``vector`` is a column of an input, such as ``labels["patient"]``."""
    return isinstance(vector, pd.Series) and any(
        vector.equals(table.get(vector.name)) for table in _list_tables(inputs)
    )


def _list_tables(inputs: Sequence[_Input]) -> list[pd.DataFrame]:
    values = (item.value for item in inputs)
    tables = (v.annotations if isinstance(v, AnnotatedMatrix) else v for v in values)
    return [table for table in tables if isinstance(table, pd.DataFrame)]


def _rename_if_used(vector: pd.Series, inputs: Sequence[_Input]) -> pd.Series:
    """Rename ``vector`` if an input has another column of its name, as a derived Series does."""
    names = [str(name) for table in _list_tables(inputs) for name in (*table, table.index.name)]
    return vector.rename(f"given_{vector.name}") if find_column(str(vector.name), names) else vector


def _check_id_columns(inputs: Sequence[_Input], id_column: str | None) -> None:
    """Raise ``UserError`` if an id column would replace the index that positional inputs take."""
    positional = [item for item in inputs if _is_positional(item.value)]
    if not positional:
        return
    first = positional[0]
    if len(inputs) == 2 and first.argument == "labels" and not first.value.dtype.names:
        return  # One vector of labels is assigned to one matrix by row, whatever its ids.
    for item in inputs:
        if not isinstance(item.value, pd.DataFrame):
            continue
        has_row_numbers = item.argument == "matrices" and item.value.index.dtype.kind in "iu"
        for name in item.value.columns:
            is_id = has_row_numbers and is_id_name(str(name))
            if name == id_column or (is_id and item.value[name].is_unique):
                raise UserError(
                    f"{first.argument} is matched by position, but {item.argument} has its sample "
                    f"ids in the column '{name}'.\nGive it with set_index({name!r})."
                )


def _check_single_order(inputs: Sequence[_Input]) -> None:
    """Raise ``UserError`` if predefined folds could refer to more than one order of the samples."""
    indexes = [item.ids.astype(str) for item in inputs if item.ids is not None]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise UserError(
            "folds is a PredefinedSplit, which is matched by position, but matrices and labels "
            "differ in their samples or order.\nReindex them alike, or give the folds as site."
        )


def _find_shared_ids(inputs: Sequence[_Input], is_transposed: bool) -> pd.Index:
    """Return the sample ids of the positional ``inputs``, or an empty index if there are none."""
    positional = [item for item in inputs if _is_positional(item.value)]
    if not positional:
        return pd.Index([])
    problem = f"{positional[0].argument} has no sample ids, so it is matched by position"
    advice = f"Give {positional[0].argument} as a pandas object that is indexed by sample id."
    if files := [item for item in inputs if _is_path(item.value)]:
        raise UserError(f"{problem}, but {files[0].argument} is a file.\n{advice}")
    indexed = [(item.argument, item.ids) for item in inputs if item.ids is not None]
    source, ids = (indexed or [(positional[0].argument, pd.RangeIndex(len(positional[0].value)))])[
        0
    ]
    for argument, other_ids in indexed[1:]:
        if not other_ids.astype(str).equals(ids.astype(str)):
            raise UserError(
                f"{problem}, but the other inputs do not have the same samples in the same order."
                f"\n  {source} has: {format_list(ids)}\n  {argument} has: {format_list(other_ids)}"
                f"\n{advice}"
            )
    for item in positional:
        if len(item.value) != len(ids):
            hint = (
                "" if is_transposed else ' If the samples are columns, give samples_in="columns".'
            )
            raise UserError(
                f"{item.argument} has {len(item.value):,} samples and {source} has {len(ids):,}, "
                f"so they cannot be matched by position.{hint}"
            )
    if ids.has_duplicates:
        raise UserError(
            f"{problem}, but the index of {source} repeats {format_list(ids[ids.duplicated()])}.\n"
            "Give each sample its own id, for example with reset_index(drop=True)."
        )
    return ids


def _name_row_numbers(
    ids: pd.Index, inputs: list[_Input], vectors: dict[str, _Input], is_transposed: bool
) -> tuple[pd.Index, list[_Input], dict[str, _Input]]:
    """Name a label table's unnamed index, which the readers would rank below its id columns."""
    has_table = any(i.argument == "labels" and isinstance(i.value, pd.DataFrame) for i in inputs)
    if not has_table or ids.name is not None or is_transposed:
        return ids, inputs, vectors

    def name_index(item: _Input) -> _Input:
        is_pandas = isinstance(item.value, pd.DataFrame | pd.Series)
        return replace(item, value=item.value.rename_axis("sample")) if is_pandas else item

    named_vectors = {option: name_index(item) for option, item in vectors.items()}
    return ids.rename("sample"), list(map(name_index, inputs)), named_vectors


def _to_series(vector: pd.Series | np.ndarray, ids: pd.Index, default_name: str) -> pd.Series:
    if isinstance(vector, pd.Series):
        return vector.rename(vector.name if isinstance(vector.name, str) else default_name)
    return pd.Series(vector, ids, name=default_name).infer_objects()


def _index_labels(labels: Any, ids: pd.Index, options: dict[str, Any]) -> Any:
    """Index positional ``labels``. For scikit-survival's records, set ``options`` to the fields."""
    if not _is_positional(labels):
        return labels
    if labels.dtype.names is None:
        return _to_series(labels, ids, "label")
    table = pd.DataFrame(labels, ids)
    if [dtype.kind == "b" for dtype in table.dtypes] == [True, False] and not options.get("event"):
        options |= {"event": f"{table.columns[0]}=True", "time": [table.columns[1]]}
    return table


def _index_matrix(
    matrix: Any, ids: pd.Index, is_transposed: bool, features: Collection[str]
) -> Any:
    if not _is_positional(matrix):
        return matrix
    # With the width in each name, a model never reads an array whose columns may have shifted.
    column_count = matrix.shape[1]
    names = [f"column_{index}_of_{column_count}" for index in range(column_count)]
    if features and {name.rpartition(":")[2] for name in features}.isdisjoint(names):
        raise UserError(
            f"matrices is an array of {column_count:,} unnamed columns, and the model's features "
            f"are {format_list(features)}.\nGive a DataFrame with those names. Only a model that "
            "was trained on an array takes an array, of the same width."
        )
    table = pd.DataFrame(matrix, ids, names, copy=False)
    return table.T if is_transposed else table


def _group_by_key(items: Sequence[tuple[str | None, Any]]) -> Matrices:
    if items[0][0] is None:
        return [matrix for _, matrix in items]
    return {str(key): [matrix for other, matrix in items if other == key] for key, _ in items}

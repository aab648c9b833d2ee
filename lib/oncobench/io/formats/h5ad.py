"""AnnData files, in the on-disk format of anndata 0.8 and later.

They are read with h5py: importing anndata takes about 25 times as long as reading a matrix of ten
million values. The tests write their files with anndata.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oncobench.errors import UserError
from oncobench.io.formats.files import DataFile, check_size, make_damaged_file_error
from oncobench.value_parsing import normalize_name

# The registered ids of HDF5 filter plugins, for files that do not store the filter's name.
_PLUGIN_NAMES = {307: "bzip2", 32001: "Blosc", 32004: "LZ4", 32015: "zstd", 32026: "Blosc2"}


def read_obs(file: DataFile) -> pd.DataFrame:
    """Read the sample metadata ``obs``, indexed by sample id."""
    with _open_store(file) as store:
        obs = store["obs"]
        columns = {name: _read_column(obs[name]) for name in obs.attrs["column-order"]}
        return name_obs_index(pd.DataFrame(columns, index=_read_index(obs)))


def name_obs_index(obs: pd.DataFrame) -> pd.DataFrame:
    """Name the index like a sample id. A column called "sample" often holds the patient."""
    used_names = {normalize_name(str(name)) for name in obs}
    id_names = ("sample", "sample_id", "row_names")
    return obs.rename_axis(
        next((name for name in id_names if normalize_name(name) not in used_names), "obs_names")
    )


def read_x(file: DataFile) -> pd.DataFrame:
    """Read ``X``, dense or sparse, as samples by features."""
    from scipy import sparse

    with _open_store(file) as store:
        node = store["X"]
        sparse_types = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
        sparse_type = sparse_types.get(node.attrs.get("encoding-type"))
        row_count, column_count = map(int, node.attrs["shape"] if sparse_type else node.shape)
        check_size(file.name, row_count, column_count)
        if sparse_type:
            parts = node["data"].astype(np.float32)[()], node["indices"][()], node["indptr"][()]
            matrix = sparse_type(parts, shape=(row_count, column_count))
            matrix.check_format()
            values = matrix.toarray()
        else:
            values = node.astype(np.float32)[()]
        return pd.DataFrame(
            values, _read_index(store["obs"]), _read_index(store["var"]), copy=False
        )


@contextmanager
def _open_store(file: DataFile) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(file.stream, "r") as store:
            if store.attrs.get("encoding-type") != "anndata" or "X" not in store:
                raise UserError(
                    f"{file.name} is HDF5, but not AnnData with a matrix X. Write it with "
                    "write_h5ad() of anndata 0.8 or later."
                )
            try:
                yield store
            except OSError:
                store.visititems(partial(_check_compression, file.name))
                raise
    except UserError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise make_damaged_file_error(file.name, error) from None


def _check_compression(file_name: str, path: str, node: Any) -> None:
    """Reject the dataset ``node`` if it needs an HDF5 filter that is not installed."""
    import h5py

    if not isinstance(node, h5py.Dataset):
        return
    properties = node.id.get_create_plist()
    for index in range(properties.get_nfilters()):
        filter_id, _, _, stored_name = properties.get_filter(index)
        if not h5py.h5z.filter_avail(filter_id):
            compression = _PLUGIN_NAMES.get(filter_id) or stored_name.decode() or "a plugin"
            raise UserError(
                f"{file_name} stores '{path}' compressed with {compression} (HDF5 filter "
                f"{filter_id}), which is not supported. Write it again with "
                'write_h5ad(path, compression="gzip").'
            )


def _read_index(group: Any) -> pd.Index:
    return pd.Index(_read_column(group[group.attrs["_index"]]))


def _read_column(node: Any) -> Any:
    encoding = node.attrs.get("encoding-type", "")
    if encoding == "categorical":
        return pd.Categorical.from_codes(node["codes"][()], _read_column(node["categories"]))
    if encoding.startswith("nullable"):
        return np.where(node["mask"][()], None, _read_column(node["values"]).astype(object))
    return node.asstr()[()] if node.dtype.kind in "OS" else node[()]

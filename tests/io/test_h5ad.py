"""Files written by anndata read back equal, and a missing HDF5 plugin is reported by name."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from oncobench.data.matrices import read_matrix
from oncobench.data.tables import read_table
from oncobench.errors import UserError

SAMPLES = pd.Index(["007", "S-1", "Sé", "S3"], name="sample")
X = pd.DataFrame(np.arange(12).reshape(4, 3) % 5 / 2, SAMPLES, ["TP53", "HLA-A", "β2M"])


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
@pytest.mark.parametrize("array_type", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_read_matrix_reads_x_written_by_anndata(tmp_path, array_type, compression):
    path = tmp_path / "matrix.h5ad"
    data = anndata.AnnData(array_type(X.to_numpy()), X[[]], X.T[[]])
    data.write_h5ad(path, compression=compression)
    pd.testing.assert_frame_equal(read_matrix(path), X.astype("float32"))


@pytest.mark.parametrize("convert_strings", [True, False])
def test_read_table_reads_obs_written_by_anndata(tmp_path, convert_strings):
    columns = {
        "subtype": pd.Categorical(["LumA", "Basal", None, "LumA"]),
        "site": pd.array(["a", None, "a", "b"], "string"),
        "plate": pd.array([3, None, 4, 4], "Int64"),
        "relapse": pd.array([True, False, None, True], "boolean"),
        "dose": [1.5, np.nan, 2.0, 0.25],
    }
    path = tmp_path / "matrix.h5ad"
    data = anndata.AnnData(X.to_numpy(), pd.DataFrame(columns, SAMPLES))
    data.write_h5ad(path, convert_strings_to_categoricals=convert_strings)
    expected = {
        "sample": list(SAMPLES),
        "subtype": ["LumA", "Basal", None, "LumA"],
        "site": ["a", None, "a", "b"],
        "plate": [3, np.nan, 4, 4],
        "relapse": ["True", "False", None, "True"],
        "dose": columns["dose"],
    }
    pd.testing.assert_frame_equal(read_table(path), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("compression", "message"),
    [
        (32015, r"'X' compressed with zstd.*compression=\"gzip\""),
        (32123, "HDF5 filter 32123"),
        ("gzip", "truncated or damaged"),
    ],
)
def test_read_matrix_names_cause_of_unreadable_chunk(tmp_path, compression, message):
    path = tmp_path / "matrix.h5ad"
    with h5py.File(path, "w") as store:
        store.attrs["encoding-type"] = "anndata"
        dataset = store.create_dataset(
            "X", (2, 2), "f4", chunks=(2, 2), compression=compression, allow_unknown_filter=True
        )
        dataset.id.write_direct_chunk((0, 0), np.ones(4, "f4").tobytes())
    with pytest.raises(UserError, match=message):
        read_matrix(path)


def test_obs_column_called_sample_keeps_its_name(tmp_path):
    obs = pd.DataFrame({"sample": list("aabb")}, SAMPLES.rename(None))
    anndata.AnnData(X.to_numpy(), obs).write_h5ad(tmp_path / "matrix.h5ad")
    table = read_table(tmp_path / "matrix.h5ad")
    assert table.to_dict("list") == {"sample_id": list(SAMPLES), "sample": list("aabb")}

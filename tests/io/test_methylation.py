"""GEO's methylation tables: several columns for each sample, and row numbers before the probes."""

import numpy as np
import pandas as pd
import pytest

from oncobench.data.matrices import read_matrix
from oncobench.errors import UserError

SAMPLES = [f"T{i}" for i in range(1, 12)]
PROBES = pd.Index([f"cg{i:08}" for i in range(15)], name="ID_REF")
METHYLATED, UNMETHYLATED = np.random.default_rng(0).integers(100, 9000, (2, 11, 15))
BETA = pd.DataFrame(
    METHYLATED / (METHYLATED + UNMETHYLATED + 100), pd.Index(SAMPLES, name="sample"), list(PROBES)
)
P_VALUES = np.full((11, 15), 0.001)


@pytest.fixture
def read_quantities(tmp_path):
    def write_and_read(quantities, samples=SAMPLES):
        columns = {
            template.format(sample): values[index]
            for index, sample in enumerate(SAMPLES)
            for template, values in quantities.items()
        }
        pd.DataFrame(columns, PROBES).to_csv(tmp_path / "signals.txt", sep="\t")
        return read_matrix(tmp_path / "signals.txt", samples)

    return write_and_read


@pytest.mark.parametrize("samples", [SAMPLES, None])
@pytest.mark.parametrize(
    "quantities",
    [
        {"{} Unmethylated signal": UNMETHYLATED, "{} Methylated signal": METHYLATED},
        {"{}.Methylated.Intensity": METHYLATED, "{}.Unmethylated.Intensity": UNMETHYLATED},
        {"{}.Signal_A": UNMETHYLATED, "{}.Signal_B": METHYLATED, "{}.Intensity": METHYLATED},
        {"Meth_{}": METHYLATED, "Unmeth_{}": UNMETHYLATED},
        {"{}.Intensity": METHYLATED, "{}.AVG_Beta": BETA.to_numpy()},
    ],
)
def test_read_matrix_reads_or_computes_beta_values(read_quantities, quantities, samples):
    matrix = read_quantities(quantities | {"{} Detection Pval": P_VALUES}, samples)
    pd.testing.assert_frame_equal(matrix, BETA.astype("float32"))


def test_read_matrix_selects_only_quantity_besides_p_values(read_quantities):
    matrix = read_quantities({"{}_v17": BETA.to_numpy(), "{}_Detection_Pvalue": P_VALUES})
    pd.testing.assert_frame_equal(matrix, BETA.astype("float32"))


def test_read_matrix_lists_unknown_quantities_and_selects_by_ids(read_quantities):
    quantities = {"{} v1": UNMETHYLATED, "{} v2": METHYLATED, "{} v3": P_VALUES}
    with pytest.raises(UserError, match="3 columns for each sample: v1, v2, v3"):
        read_quantities(quantities)
    selected_ids = [f"{sample} v2" for sample in SAMPLES]
    np.testing.assert_array_equal(
        read_quantities(quantities, selected_ids).loc[selected_ids], METHYLATED
    )


def test_read_matrix_rejects_text_in_unmethylated_signal(read_quantities):
    damaged = UNMETHYLATED.astype(object)
    damaged[2, 3] = "failed"
    with pytest.raises(UserError, match="'failed' for sample T3, feature cg00000003"):
        read_quantities({"{} Methylated": METHYLATED, "{} Unmethylated": damaged})


@pytest.mark.parametrize("name", ["Unnamed: 0", "X", "v17"])
@pytest.mark.parametrize("numbers", [range(1, 16), range(15, 0, -1), range(2, 32, 2)])
@pytest.mark.parametrize("side", ["rows", "columns"])
def test_read_matrix_drops_row_number_columns(tmp_path, name, numbers, side):
    table = BETA.reset_index() if side == "rows" else BETA.T.reset_index(names="v18")
    table.insert(0, name, sorted(numbers)[: len(table)] if side == "rows" else numbers)
    table.to_csv(tmp_path / "beta.csv")
    matrix = read_matrix(tmp_path / "beta.csv", SAMPLES)
    pd.testing.assert_frame_equal(matrix, BETA.astype("float32"))

"""Simulated input files for ``reading.py``."""

from pathlib import Path

import numpy as np
import pandas as pd

GDC_MISSING = "'--"


def write_matrix(path: Path, samples: list[str], feature_count: int, side: str) -> None:
    """Write twenty distinct features repeatedly under new names, which is fast.

    One of them is empty and one is constant, so that the reader makes every copy that it can make.
    """
    values = np.random.default_rng(0).random((20, len(samples)))
    values[-1] = 0.5
    values[-2] = 0
    cells = np.where(values < 0.01, "NA", np.char.mod("%.4f", values))
    names = [f"cg{i:08}" for i in range(feature_count)]
    with path.open("w", encoding="utf-8") as file:
        if side == "columns":
            lines = ["\t".join(row) for row in cells]
            print("probe", *samples, sep="\t", file=file)
            file.writelines(f"{name}\t{lines[i % 20]}\n" for i, name in enumerate(names))
        else:
            print("sample", *names, sep="\t", file=file)
            for sample, row in zip(samples, cells.T.tolist(), strict=True):
                print(
                    sample,
                    "\t".join((row * (feature_count // 20 + 1))[:feature_count]),
                    sep="\t",
                    file=file,
                )


def write_star_files(directory: Path, samples: list[str], gene_count: int) -> None:
    """Write a file for each sample, with the nine columns of the GDC's STAR counts."""
    rng = np.random.default_rng(0)
    texts = []
    names = pd.DataFrame({"gene_name": "GENE", "gene_type": "protein_coding"}, range(gene_count))
    names.index = pd.Index([f"ENSG{i:011}.1" for i in range(gene_count)], name="gene_id")
    means = rng.lognormal(2, 3, gene_count)
    for _ in range(20):
        counts = rng.poisson(means * rng.lognormal(0, 0.3, gene_count))
        table = names.assign(
            unstranded=counts, stranded_first=counts // 2, stranded_second=counts // 2
        )
        table = table.assign(
            **{f"{unit}_unstranded": counts / 7 for unit in ("tpm", "fpkm", "fpkm_uq")}
        )
        texts.append("# gene-model: GENCODE v36\n" + table.to_csv(sep="\t", float_format="%.4f"))
    directory.mkdir()
    for index, sample in enumerate(samples):
        (directory / f"{sample}.star_gene_counts.tsv").write_text(texts[index % 20])


def write_gdc_tables(directory: Path, patient_count: int) -> None:
    """Write ``clinical.tsv``, ``follow_up.tsv`` and a matrix of 20 features to ``directory``.

    ``clinical.tsv`` has 200 columns and 2 rows for each patient, one for each treatment.
    ``follow_up.tsv`` has 300 columns and 10 rows for each patient. Most columns are empty.
    """
    rng = np.random.default_rng(0)
    barcodes = [f"TCGA-{10 + i // 1000}-{i % 1000:04}" for i in range(patient_count)]
    cases = pd.DataFrame(
        {
            "project.project_id": "TCGA-LUAD",
            "cases.case_id": [rng.bytes(16).hex() for _ in barcodes],
            "cases.submitter_id": barcodes,
        }
    )
    days = rng.integers(100, 3000, patient_count)
    is_dead = rng.random(patient_count) < 0.4
    clinical = cases.assign(
        **{
            "demographic.vital_status": np.where(is_dead, "Dead", "Alive"),
            "demographic.days_to_death": np.where(is_dead, days.astype(str), GDC_MISSING),
            "demographic.age_at_index": rng.integers(40, 90, patient_count),
        }
    )
    clinical = clinical.loc[clinical.index.repeat(2)]
    clinical["treatments.treatment_type"] = ["Radiation", "Pharmaceutical"] * patient_count
    visits = cases.loc[cases.index.repeat(10)]
    visits["follow_ups.follow_up_id"] = [rng.bytes(16).hex() for _ in range(len(visits))]
    visits["follow_ups.days_to_follow_up"] = np.outer(days, range(1, 11)).ravel() // 10
    for name, table, column_count in (("clinical", clinical, 200), ("follow_up", visits, 300)):
        cells = np.full((len(table), column_count - table.shape[1]), GDC_MISSING)
        cells[:, ::15] = rng.choice(["Yes", "No", GDC_MISSING], cells[:, ::15].shape)
        fields = pd.DataFrame(cells, table.index).add_prefix(f"{name}.field_")
        pd.concat([table, fields], axis=1).to_csv(directory / f"{name}.tsv", sep="\t", index=False)
    write_matrix(directory / "matrix.tsv", [f"{i}-01A" for i in barcodes], 20, "columns")


def write_oversized_matrix(path: Path, column_count: int) -> None:
    """Write a header and 12 rows of ``column_count`` features."""
    with path.open("w", encoding="utf-8") as file:
        print("sample", "\t".join(f"g{i}" for i in range(column_count)), sep="\t", file=file)
        file.writelines(f"S{i}" + "\t1" * column_count + "\n" for i in range(12))

"""Find a model's training samples among new samples, without storing the training rows.

There are five kinds of evidence, and any one suffices:

- An archive's id, such as a TCGA barcode, names a training patient.
- The sample's binary code is much nearer to one training patient's than to any other's.
- A digest of its rounded values is a training sample's.
- Its code is short, and equals a training sample's, as far more do than chance allows.
- It has a training sample's generic id (``S001``), and the codes of all such pairs agree.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from oncobench.checks.overlap_codes import Encoder
from oncobench.checks.overlap_digests import build_digests, match_digests, select_column_subsets
from oncobench.checks.overlap_search import (
    MIN_SCORE,
    find_nearest,
    match_by_value,
    match_exact_excess,
    verify_pairs,
)
from oncobench.io import barcodes
from oncobench.stats.subsampling import select_evenly_spaced

_CLINICAL_PREFIX = "clinical:"
_MAX_BLOCKS = 8
_MAX_BLOCK_BITS = 384
_MAX_TOTAL_BITS = 768
# The match is the patient's part of the id, where the format has one.
_ARCHIVE_ID = re.compile(
    r"(TARGET-\d\d-[A-Z\d]{6}|GTEX-[A-Z\d]{4,5}|C3[LN]-\d{5}|ACH-\d{6}|GSM\d{4,}|[SED]R[RSX]\d{6,}"
    r"|SAM(N|EA|D)\d{6,}|EGA[NF]\d{11}|[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12})(?![A-Z\d])"
)


class BlockSketch(TypedDict):
    """The sketch of one matrix.

    Attributes
    ----------
    encoder, codes
        The fields of an ``Encoder``, and its code of each training sample.
    distinct_count
        The number of samples whose code no other patient has.
    identified_count
        The number of samples whose code no other patient's comes near.
    digest_columns, digests
        Subsets of the columns, and their digests for samples that the code does not identify.
    """

    encoder: dict[str, Any]
    codes: str
    distinct_count: int
    identified_count: int
    digest_columns: list[list[int]]
    digests: str


@dataclass(frozen=True)
class TrainingSketch:
    """Enough about the training samples to recognise them. It holds JSON values only.

    It is pseudonymous, not anonymous. It reveals whether a guessed id or row was in training, and
    for that sample on which side of one threshold each of a few hundred features lies (for
    mutations: which groups of genes have one). A sample that these bits do not identify, as in any
    small panel, also has digests of up to 24 of its values. An exhaustive search can invert the
    digests of few or coarsely rounded values.

    Attributes
    ----------
    salt
        The salt of every digest. It is derived from the training data.
    feature_count
        The number of columns in training.
    samples, patients
        The digests of each training sample's id and patient id.
    blocks
        The sketch of each matrix.
    """

    salt: str
    feature_count: int
    samples: list[str]
    patients: list[str]
    blocks: list[BlockSketch]

    @classmethod
    def fit(cls, X: pd.DataFrame, patients: pd.Series) -> Self:
        """Sketch the training samples.

        Parameters
        ----------
        X
            Samples by features, indexed by sample id, with NaN for a missing value. The columns of
            several matrices are named ``block:feature``. Those of the block ``clinical`` are used
            only if there are no others.
        patients
            The patient id of each row, in the same order.
        """
        values = _get_values(X, patients)
        salt_rows = values[select_evenly_spaced(len(values), 20)]
        salt = hashlib.sha256(np.nan_to_num(salt_rows).tobytes()).hexdigest()[:16]
        patient_digests = _hash_ids(map(_normalize_patient, patients), salt)
        _, patient_indices = np.unique(patient_digests, return_inverse=True)
        column_groups = _split_blocks(X.columns)
        bit_count = min(_MAX_BLOCK_BITS, _MAX_TOTAL_BITS // len(column_groups))
        blocks = []
        for columns in column_groups:
            encoder = Encoder.fit(values, columns, bit_count)
            if encoder is None:
                continue
            codes = encoder.encode_rows(values)
            query = next(encoder.build_queries(values))
            _, _, scores = find_nearest(query, encoder.decode_codes(codes), patient_indices)
            subsets = select_column_subsets(columns)
            # The margin is for the bits that rounding or a lost column removes.
            is_identified = scores >= 1.3 * MIN_SCORE
            digests = build_digests(values, subsets, ~is_identified, salt)
            blocks.append(
                BlockSketch(
                    encoder=asdict(encoder),
                    codes=codes,
                    distinct_count=int((scores > 0).sum()),
                    identified_count=int(is_identified.sum()),
                    digest_columns=subsets,
                    digests=digests,
                )
            )
        sample_digests = _hash_ids(map(_normalize_id, X.index), salt)
        return cls(salt, X.shape[1], sample_digests, patient_digests, blocks)

    def find_matches(self, X: pd.DataFrame, patients: pd.Series) -> np.ndarray:
        """Return a mask of the rows of ``X`` that are training samples, or of training patients.

        ``X`` has the training columns in the same order, with NaN for an absent feature.
        ``patients`` has the patient id of each row, in the same order.
        """
        if X.shape[1] != self.feature_count:
            raise ValueError(f"X has {X.shape[1]} columns; expected {self.feature_count}.")
        values = _get_values(X, patients)
        if len(values) == 0:
            return np.zeros(0, bool)
        is_match = self._match_archive_ids(X.index) | self._match_archive_ids(patients)
        sample_pairs = self._pair_ids(list(map(_normalize_id, X.index)), self.samples)
        patient_pairs = self._pair_ids(list(map(_normalize_patient, patients)), self.patients)
        other_pairs = {row: patient_pairs[row] for row in patient_pairs if row not in sample_pairs}
        _, patient_indices = np.unique(self.patients, return_inverse=True)
        is_exact = np.zeros(len(values), bool)
        for block in self.blocks:
            is_match |= match_digests(values, block["digest_columns"], block["digests"], self.salt)
            encoder = Encoder(**block["encoder"])
            codes = encoder.decode_codes(block["codes"])
            for query in encoder.build_queries(values):
                is_match |= match_by_value(query, codes, patient_indices, block["distinct_count"])
                if block["digests"]:
                    is_exact |= match_exact_excess(query, codes, patient_indices)
                for pairs in filter(None, (sample_pairs, other_pairs)):
                    rows = np.array(list(pairs))
                    agrees, all_agree = verify_pairs(query, rows, codes[list(pairs.values())])
                    is_match[rows[agrees]] = True
                    if all_agree and pairs is sample_pairs:
                        # The files share their ids, so a patient's other samples match too.
                        is_match[list(other_pairs)] = True
        # Short codes also agree by chance, so they count only where the rest found too little.
        if (is_exact & ~is_match).sum() > is_exact.sum() / 4:
            is_match |= is_exact
        return is_match

    @property
    def identified_fraction(self) -> float:
        """The fraction of the training samples that the best matrix's codes identify."""
        counts = [block["identified_count"] for block in self.blocks]
        return max(counts, default=0) / len(self.samples)

    def count_training_ids(self, ids: Iterable[object]) -> int:
        """Return how many of ``ids`` name a training sample or patient."""
        training_digests = {*self.samples, *self.patients}
        return sum(
            digest in training_digests
            for digest in _hash_ids(map(_normalize_patient, ids), self.salt)
        )

    def _match_archive_ids(self, ids: Iterable[object]) -> np.ndarray:
        training_digests = {*self.samples, *self.patients}
        is_match = []
        for name in ids:
            patient = _parse_archive_id(name)
            digests = _hash_ids([patient, _normalize_id(name)], self.salt) if patient else []
            is_match.append(not training_digests.isdisjoint(digests))
        return np.array(is_match)

    def _pair_ids(self, ids: list[str], training_digests: list[str]) -> dict[int, int]:
        """Map rows to the training samples with the same id, in the natural order of the ids."""
        training_indices = {digest: index for index, digest in enumerate(training_digests)}
        digests = _hash_ids(ids, self.salt)
        rows = [row for row, digest in enumerate(digests) if digest in training_indices]
        rows.sort(key=lambda row: re.sub(r"\d+", lambda number: number[0].zfill(20), ids[row]))
        return {row: training_indices[digests[row]] for row in rows}


def _get_values(X: pd.DataFrame, patients: pd.Series) -> np.ndarray:
    if len(patients) != len(X):
        raise ValueError(f"patients has {len(patients)} entries; expected {len(X)}, one per row.")
    return X.to_numpy(np.float32)


def _split_blocks(names: pd.Index) -> list[np.ndarray]:
    """Return the column indices of each matrix."""
    names = names.astype(str)
    # Covariates are left out because one bit would reveal, for example, a patient's sex.
    columns = np.flatnonzero(~names.str.startswith(_CLINICAL_PREFIX))
    if len(columns) == 0:
        return [np.arange(len(names))]
    block_indices, prefixes = pd.factorize(
        np.array([name[: name.find(":") + 1] for name in names[columns]])
    )
    # The colons of a single matrix are part of its names, as in chr1:1000.
    if "" in prefixes or len(prefixes) > _MAX_BLOCKS:
        return [columns]
    return [columns[block_indices == index] for index in range(len(prefixes))]


def _normalize_id(name: object) -> str:
    """Remove case, R's dots and ``X`` prefix, and the leading zeros that a spreadsheet drops."""
    dashed = re.sub(r"[\W_]", "-", str(name).strip().upper())
    return re.sub(r"^X?0*(?=\d+$)|^X(?=\d)", "", dashed)


def _parse_archive_id(name: object) -> str | None:
    """Return the globally unique id that ``name`` starts with, or None if it is generic."""
    normalized = _normalize_id(name)
    if match := _ARCHIVE_ID.match(normalized):
        return match[0]
    return barcodes.parse_barcode(barcodes.get_patient_id(normalized))


def _normalize_patient(name: object) -> str:
    return _parse_archive_id(name) or _normalize_id(name)


def _hash_ids(ids: Iterable[str], salt: str) -> list[str]:
    return [hashlib.sha256(f"{salt}{name}".encode()).hexdigest()[:12] for name in ids]

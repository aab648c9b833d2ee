"""Numeric encoding of variant annotations."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from oncobench.data.variants.columns import FREQUENCY, infer_role
from oncobench.data.variants.rows import to_nullable_text
from oncobench.errors import UserError

MAX_TERMS = 50
"""A column with more distinct terms is free text or an identifier, not a category."""


def _split_tokens(column: pd.Series) -> pd.Series:
    """Split cells such as ``0.2,.,0.4`` into their non-missing tokens, indexed by row."""
    if column.dtype.kind in "iuf":
        return column.dropna()
    tokens = (
        to_nullable_text(column).dropna().str.split(r"\s*(?:[,;&|]|\\x3b)\s*", regex=True).explode()
    )
    return to_nullable_text(tokens).dropna()


def _parse_numbers(tokens: pd.Series) -> pd.Series:
    if tokens.dtype.kind not in "iuf":
        # VEP writes SIFT and PolyPhen as `deleterious(0.02)`.
        tokens = tokens.str.replace(r"^\w+\((.*)\)$", r"\1", regex=True)
    numbers = pd.to_numeric(tokens, errors="coerce").astype(float)
    return numbers.where(abs(numbers) <= np.finfo(np.float32).max)


def _reject_decimal_commas(column: pd.Series) -> None:
    """Raise for an ambiguous ``0,339``: spreadsheets localise single scores but not lists."""
    if column.dtype.kind not in "iuf":
        cells = to_nullable_text(column).dropna()
        ambiguous = cells[cells.str.fullmatch(r"-?\d+,\d{2,}")]
        if len(ambiguous) and cells.str.contains(r"\d\.\d").any():
            raise UserError(
                f"Column {column.name} has '{ambiguous.iloc[0]}', which could be one score with a "
                "decimal comma, or two transcripts' scores. Use the file as the annotator wrote "
                "it, or add the column to ignore_columns."
            )


class VariantEncoder(TransformerMixin, BaseEstimator):
    """Encode a DataFrame of ANNOVAR or VEP annotations as numbers, without using labels.

    A cell with one score per transcript becomes their mean, since the deleterious direction
    differs between scores. A missing allele frequency becomes 0: the variant was not observed in
    that population. Other missing numbers stay NaN. Each common term of a text column, such as
    ``missense_variant``, becomes an indicator feature.

    Parameters
    ----------
    max_missing : float, default=0.8
        A column with a larger fraction of missing values is excluded.
    min_share : float, default=0.01
        The minimum fraction of variants that must have a term, and that must lack it.

    Attributes
    ----------
    terms_ : dict
        The terms of each encoded column, or ``None`` for a numeric column.
    notes_ : dict of str to str
        For every column, how it is encoded or why it is excluded.

    Examples
    --------
    >>> table = pd.DataFrame({"kind": ["missense", "intron"], "score": ["1;3", "4"]})
    >>> VariantEncoder().fit_transform(table).to_dict("list")
    {'kind: intron': [0.0, 1.0], 'kind: missense': [1.0, 0.0], 'score': [2.0, 4.0]}
    """

    def __init__(self, max_missing: float = 0.8, min_share: float = 0.01) -> None:
        self.max_missing = max_missing
        self.min_share = min_share

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        self.terms_: dict[str, list[str] | None] = {}
        self.notes_: dict[str, str] = {}
        for name, column in X.reset_index(drop=True).items():
            terms, self.notes_[name] = self._fit_column(column)
            if terms != []:
                self.terms_[name] = terms
        return self

    def _fit_column(self, column: pd.Series) -> tuple[list[str] | None, str]:
        """Return the terms (``None`` if numeric, empty if excluded) and the note for ``column``."""
        tokens = _split_tokens(column)
        numbers = _parse_numbers(tokens)
        is_numeric = numbers.notna().mean() > 0.5
        values = self._average_scores(column) if is_numeric else tokens.groupby(level=0).first()
        if tokens.empty or 1 - values.count() / len(column) > self.max_missing:
            return [], f"left out: over {self.max_missing:.0%} missing"
        if is_numeric:
            _reject_decimal_commas(column)
            if values.nunique() < 2:
                return [], "left out: constant"
            note = "mean over transcripts" if tokens.index.has_duplicates else "number"
            non_numeric = tokens[numbers.isna().to_numpy()]
            if len(non_numeric):
                note += f"; {len(non_numeric)} such as '{non_numeric.iloc[0]}' read as missing"
            return None, note
        term_counts = tokens.index.to_series().groupby(tokens.to_numpy()).nunique()
        if len(term_counts) > MAX_TERMS:
            return [], "left out: free text"
        is_common = np.minimum(term_counts, len(column) - term_counts) >= max(
            1, self.min_share * len(column)
        )
        terms = term_counts.index[is_common].tolist()
        if not terms:
            return [], "left out: nearly constant"
        return terms, "0/1 for each common word"

    @staticmethod
    def _average_scores(column: pd.Series) -> pd.Series:
        values = _parse_numbers(_split_tokens(column)).groupby(level=0).mean().reindex(column.index)
        return values.fillna(0) if infer_role(str(column.name)) == FREQUENCY else values

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        if missing_columns := [name for name in self.terms_ if name not in X]:
            raise UserError(
                f"These variants have no column {missing_columns[0]}. Annotate them as the "
                "training variants were."
            )
        table = X.reset_index(drop=True)
        features = []
        for name, terms in self.terms_.items():
            if terms is None:
                features.append(self._average_scores(table[name]).to_numpy())
            else:
                tokens = _split_tokens(table[name]).astype("str")
                features += [table.index.isin(tokens.index[tokens == term]) for term in terms]
        values = np.array(features, np.float32).reshape(len(features), len(X)).T
        return pd.DataFrame(values, X.index, self.get_feature_names_out())

    def get_source_columns(self) -> pd.Series:
        """Return the input column of each output feature."""
        check_is_fitted(self)
        source_columns = {
            name if terms is None else f"{name}: {term}": name
            for name, terms in self.terms_.items()
            for term in terms or [""]
        }
        return pd.Series(source_columns, dtype="str")

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        return self.get_source_columns().index.to_numpy(object)

"""The variant, gene and transcript of each row of an ANNOVAR or VEP table."""

import re

import pandas as pd

from oncobench.data.variants.columns import normalize_column_name
from oncobench.errors import UserError
from oncobench.messages import format_list

CASE, CONTROL = "case", "control"

_GENE_COLUMN_PATTERNS = (
    "symbol",
    "(gene|hugo)_symbol|gene_name",
    "gene_.*gen(e|code).*",
    "gene",
    "protein",
)
_IMPACT_RANKS = {"HIGH": 0, "MODERATE": 1, "LOW": 2, "MODIFIER": 3}


def to_nullable_text(column: pd.Series) -> pd.Series:
    """Return ``column`` as text, with NaN for ANNOVAR's ``.`` and VEP's ``-``."""
    # A column of 1, 2 and blanks is parsed as floats, but must give "1" and "2".
    text = column.convert_dtypes().astype("str")
    return text.mask(text.isin([".", "-", ""]))


def combine_columns(table: pd.DataFrame, *patterns: str) -> pd.Series:
    """Return each row's first non-missing value in the columns that match ``patterns``."""
    values = pd.Series(None, table.index, "str")
    for pattern in patterns:
        for name in table:
            if re.fullmatch(pattern, normalize_column_name(name)):
                values = values.fillna(to_nullable_text(table[name]))
    return values


def expand_table(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the header rows of concatenated files, and expand VEP's ``Extra`` into columns."""
    table = table[table.iloc[:, 0].astype("str") != table.columns[0]]
    extra_columns = [name for name in table if normalize_column_name(name) == "extra"]
    if not extra_columns or not to_nullable_text(table[extra_columns[0]]).str.contains("=").any():
        return table
    cells = to_nullable_text(table[extra_columns[0]]).fillna("")
    pairs = [dict(re.findall(r"([^;=]+)=([^;]*)", cell)) for cell in cells]
    extra = pd.DataFrame(pairs, table.index, dtype="str")
    return table.drop(columns=extra_columns).join(
        extra.drop(columns=table.columns, errors="ignore")
    )


def parse_loci(table: pd.DataFrame) -> pd.DataFrame:
    """Return each row's ``variant``, ``chromosome``, ``megabase`` and ``gene``, or NaN.

    Of the genes that ANNOVAR lists for one variant, this is the first.
    """
    location = combine_columns(table, "location").str.extract(r"^([^:]+):(\d+)(?:-(\d+))?")
    chromosome = combine_columns(table, "chr(om(osome)?)?").fillna(location[0])
    chromosome = chromosome.str.replace(r"(?i)^chr", "", regex=True)
    start = combine_columns(table, "start", "pos(ition)?").fillna(location[1])
    end = combine_columns(table, "end").fillna(location[2]).fillna(start)
    change = (
        combine_columns(table, "ref").fillna("")
        + ">"
        + combine_columns(table, "alt", "allele").fillna("-")
    )
    gene = combine_columns(table, *_GENE_COLUMN_PATTERNS).str.replace(
        r"([;,]|\\x3b).*", "", regex=True
    )
    return pd.DataFrame(
        {
            "variant": chromosome + ":" + start + "-" + end + " " + change,
            "chromosome": chromosome,
            "megabase": chromosome + ":" + start.str[:-6].str.zfill(1) + " Mb",
            "gene": gene.mask(gene == "NONE"),
        }
    )


def sort_transcripts(table: pd.DataFrame) -> pd.Index:
    """Return the index sorted by VEP's ``PICK``, then impact, then MANE and canonical flags."""
    sort_keys = pd.DataFrame(
        {
            "picked": combine_columns(table, "pick").isna(),
            "impact": combine_columns(table, "impact").map(_IMPACT_RANKS),
            "mane": combine_columns(table, "mane(_select)?").isna(),
            "canonical": combine_columns(table, "canonical").isna(),
            "name": combine_columns(table, "feature"),
        }
    )
    return sort_keys.sort_values(list(sort_keys)).index


def check_column(table: pd.DataFrame, column: str, parameter: str, table_name: str) -> None:
    """Raise a ``UserError`` that names ``parameter`` if ``table`` lacks ``column``."""
    if column not in table:
        raise UserError(
            f"{table_name} has no column '{column}'.\n  It has: {format_list(table, 200)}\n"
            f"Set {parameter} to one of them."
        )

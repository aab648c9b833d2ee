"""Showing a report's tables with plain column titles. The saved files keep the columns' names."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from oncobench.io.formats.frames import make_names_unique
from oncobench.report import Output, tables
from oncobench.report.text import capitalize_first
from oncobench.stats.metrics import METRICS


def make_file_stems(names: Iterable[str]) -> list[str]:
    """Return a distinct, lower-case ASCII stem for each of ``names``, which are a user's text."""

    def sanitize_name(name: str) -> str:
        return re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")

    stems = make_names_unique(sanitize_name(name)[:60] or "unnamed" for name in names)
    return [stem.replace(" (", "-").removesuffix(")") for stem in stems]


def show_table(
    out: Output,
    name: str,
    table: pd.DataFrame,
    caption: str,
    titles: Mapping[str, str] | None = None,
    *,
    columns: list[str] | None = None,
    digits: int = 3,
    rows: int = 45,
) -> None:
    """Do what ``Output.table`` does, and display the column names as ``titles`` or as words."""
    table = tables.flatten_table(table)
    displayed = tables.truncate_rows(table, rows)[columns or list(table)]
    for column in displayed.select_dtypes(bool):
        displayed[column] = displayed[column].map({True: "yes", False: "no"})
    displayed = displayed.rename(
        columns=lambda column: (titles or {}).get(column) or _format_title(column)
    )
    html = tables.to_html(displayed, digits) if len(table) else ""
    out.table(name, table, caption, rows=rows, html=html)


def _format_title(column: str) -> str:
    title = METRICS[column].title if column in METRICS else str(column).replace("_", " ")
    return capitalize_first(title)

"""A notebook's tables, figures and computed prose: displayed in it, and saved beside it."""

import textwrap
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any, Literal

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from oncobench.data.cohort import Cohort, Source
from oncobench.paths import PARAMS, get_output_directory
from oncobench.report import tables
from oncobench.report.labels import LabelAbbreviator
from oncobench.report.theme import GREY, use_decimal_log_ticks, use_theme
from oncobench.run_context import get_run_context

# The border and background colours of each kind of box.
_BOX_COLOURS = {"answer": ("#0072b2", "#eef6fb"), "finding": ("#d55e00", "#fdf3ec")}
SUBSTITUTE_MARK = "(substitute)"
type DataSources = Cohort | Source | Iterable[Cohort | Source]


def list_sources(data: DataSources) -> list[Source]:
    items = [data] if isinstance(data, Cohort | Source) else data
    return [item.source if isinstance(item, Cohort) else item for item in items]


def describe_data(data: DataSources, *, mark_substitutes: bool = True) -> str:
    """Name ``data`` for a caption, marking substitute and label-selected sources."""
    sources = list_sources(data)
    names = [
        f"{source.data} {SUBSTITUTE_MARK}"
        if source.substitute and mark_substitutes
        else source.data
        for source in sources
    ]
    description = ", ".join(dict.fromkeys(names))
    label_selected = {
        f"{source.cancer} {source.modality}".strip() for source in sources if source.label_selected
    }
    if label_selected:
        description += f"; features chosen with the labels in {', '.join(sorted(label_selected))}"
    return description


def save_figure(figure: Figure, png_path: Path) -> None:
    """Save ``figure`` at ``png_path``, and beside it as a PDF for print."""
    # The layout is computed once here, since saving would otherwise draw each format twice.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    bbox = figure.get_tightbbox().padded(0.08)
    figure.savefig(png_path, dpi=120, bbox_inches=bbox, pil_kwargs={"compress_level": 0})
    # Quantising to 256 colours makes the PNG a third of the size.
    with PIL.Image.open(png_path) as image:
        image.convert("RGB").quantize(256, PIL.Image.Quantize.MEDIANCUT).save(png_path)
    figure.savefig(png_path.with_suffix(".pdf"), bbox_inches=bbox, metadata={"CreationDate": None})


class Output:
    """Displays a notebook's results and saves them, with the profile and the data in each caption.

    The runner sets the output directory in the run context, which keeps paths out of executed
    notebooks. If it is unset, as in JupyterLab, the directory is
    ``outputs/interactive/<notebook>`` and the profile is called ``interactive``, since the reader
    may have changed the parameters.

    Parameters
    ----------
    notebook : str
        The notebook's name, without its extension.
    profile : str
        The profile's name. It is empty for a user's data, which belongs to no profile.
    data : Cohort, Source or iterable of these
        The data behind the results, unless a table or a figure specifies other data.
    display_hook : callable, default=IPython.display.display
        Called with each object to display, and optionally the keyword ``metadata``.

    Attributes
    ----------
    folder : pathlib.Path
        The output directory.
    """

    def __init__(
        self,
        notebook: str,
        profile: str,
        data: DataSources,
        *,
        display_hook: Callable[..., object] = display,
    ) -> None:
        given = get_run_context().output_directory
        self._display = display_hook
        self.notebook = notebook
        self.data = list_sources(data)
        self.is_interactive = not given
        self.profile = profile if given else profile and "interactive"
        self.folder = Path(given or get_output_directory() / "interactive" / notebook)
        classes = data.strata.unique() if isinstance(data, Cohort) and not profile else []
        self._abbreviator = LabelAbbreviator(classes)
        use_theme()

    def _prepare_path(self, subdirectory: str, name: str) -> Path:
        (self.folder / subdirectory).mkdir(parents=True, exist_ok=True)
        return self.folder / subdirectory / name

    def _describe_data(self, data: DataSources | None) -> str:
        # Data is a substitute only for a paper's, and a notebook without claims tests no paper.
        has_claims = (PARAMS / "claims" / f"{self.notebook}.yaml").is_file()
        return describe_data(data or self.data, mark_substitutes=has_claims)

    def _describe_provenance(self, data: DataSources | None) -> str:
        profile = f"Profile: {self.profile}. " if self.profile else ""
        return f"{profile}Data: {self._describe_data(data)}."

    def _render_caption(self, caption: str, data: DataSources | None) -> str:
        provenance = self._describe_provenance(data)
        return f'<p class="caption">{escape(caption)} <small>{escape(provenance)}</small></p>'

    def _build_metadata(self, file: str, caption: str, data: DataSources | None) -> dict[str, str]:
        """Return the display metadata from which the site links an output to its ``file``."""
        return {"file": file, "caption": f"{caption} {self._describe_provenance(data)}"}

    def say(self, text: str) -> None:
        """Display a paragraph.

        Parameters
        ----------
        text : str
            Plain text, not Markdown or HTML.
        """
        self._display(HTML(f"<p>{escape(text)}</p>"))

    def heading(self, title: str, text: str = "") -> None:
        """Display a heading, for a section that appears conditionally.

        Parameters
        ----------
        title : str
            The heading.
        text : str, default=""
            A paragraph to display beneath it.
        """
        paragraph = f"<p>{escape(text)}</p>" if text else ""
        self._display(HTML(f"<h2>{escape(title)}</h2>{paragraph}"))

    def box(self, kind: Literal["answer", "finding"], paragraphs: Iterable[str]) -> None:
        """Display paragraphs in a highlighted box.

        Parameters
        ----------
        kind : {"answer", "finding"}
            Blue for the main result, or orange for a warning.
        paragraphs : iterable of str
            Plain text. If there are no paragraphs, nothing is displayed.
        """
        if text := "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs):
            border, background = _BOX_COLOURS[kind]
            style = f"border-left: .3rem solid {border}; background: {background}; color: #1c1c1c"
            style += "; margin: 1rem 0; padding: .3rem 1rem"
            self._display(HTML(f'<div class="{kind}" style="{style}">{text}</div>'))

    def bullets(self, lines: Iterable[str]) -> None:
        """Display a bulleted list.

        Parameters
        ----------
        lines : iterable of str
            The items, as plain text.
        """
        items = "".join(f"<li>{escape(line)}</li>" for line in lines)
        self._display(HTML(f"<ul>{items}</ul>"))

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        *,
        data: DataSources | None = None,
        digits: int = 3,
        rows: int = 45,
        columns: list[str] | None = None,
        html: str = "",
    ) -> None:
        """Save a whole table as ``tables/<name>.csv``, and display its first rows.

        Parameters
        ----------
        name : str
            The file's name, without its extension.
        table : pandas.DataFrame
            The table. A column of ``Estimate`` objects is saved as three columns of numbers.
        caption : str
            Plain text to display above the table.
        data : Cohort, Source or iterable of these, optional
            The data behind this table, if it differs from the notebook's.
        digits : int, default=3
            The number of decimals to display.
        rows : int, default=45
            The approximate number of rows to display. Values below 10 are raised to 10.
        columns : list of str, optional
            The columns to display. By default all are displayed.
        html : str, default=""
            HTML to display instead of the table. It is not escaped.
        """
        table = tables.flatten_table(table)
        self.save_table(name, table, data=data)
        displayed = tables.truncate_rows(table, rows)
        if len(displayed) < len(table):
            caption += f" {len(displayed)} of {len(table):,} rows; tables/{name}.csv has all."
        if len(table) and not html:
            # The verdict column comes first, so that it is visible on a narrow page.
            column_order = sorted(columns or table.columns, key=lambda name: name != "verdict")
            html = tables.to_html(displayed[column_order], digits)
        self._display(
            HTML(self._render_caption(caption, data) + (html or "<p>None.</p>")),
            metadata=self._build_metadata(f"tables/{name}.csv", caption, data),
        )

    def save_table(
        self, name: str, table: pd.DataFrame, *, data: DataSources | None = None
    ) -> None:
        """Save a table as ``tables/<name>.csv``, without displaying it.

        Parameters
        ----------
        name : str
            The file's name, without its extension.
        table : pandas.DataFrame
            The table. A column of ``Estimate`` objects is saved as three columns of numbers.
        data : Cohort, Source or iterable of these, optional
            The data behind this table, if it differs from the notebook's.
        """
        table = tables.flatten_table(table)
        if "data" not in table:
            table = table.assign(data=self._describe_data(data))
        if self.profile:
            table = table.assign(profile=self.profile)
        tables.write_csv(table, self._prepare_path("tables", f"{name}.csv"))

    def figure(
        self, name: str, figure: Any, caption: str, *, data: DataSources | None = None
    ) -> None:
        """Save a figure as ``figures/<name>.png`` and ``figures/<name>.pdf``, and display it.

        Parameters
        ----------
        name : str
            The files' name, without an extension.
        figure : matplotlib.figure.Figure, seaborn grid or plotnine.ggplot
            The figure. It is closed afterwards.
        caption : str
            Plain text to display beneath the figure.
        data : Cohort, Source or iterable of these, optional
            The data behind this figure, if it differs from the notebook's.
        """
        drawn: Figure = figure.figure if hasattr(figure, "figure") else figure.draw()
        # A profile's figure carries its provenance. A user's figure, for a manuscript, does not.
        if self.profile:
            lines = textwrap.fill(self._describe_provenance(data), int(drawn.get_figwidth() * 17))
            drawn.text(0.005, -0.01, lines, va="top", fontsize=7.5, color=GREY, in_layout=True)
        else:
            caption += self._abbreviator.shorten_labels(drawn)
        use_decimal_log_ticks(drawn)
        png = self._prepare_path("figures", f"{name}.png")
        save_figure(drawn, png)
        plt.close(drawn)
        metadata = self._build_metadata(f"figures/{png.name}", caption, data)
        self._display(Image(png.read_bytes(), alt=caption), metadata=metadata)
        self._display(HTML(self._render_caption(caption, data)), metadata={"repeats": True})

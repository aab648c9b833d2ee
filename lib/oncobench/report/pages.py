"""Rendering a report as one self-contained HTML file, with a list of contents."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from nbformat import NotebookNode

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("oncobench.report"), autoescape=True)
# A user's text is escaped wherever it is displayed, so it cannot contain these tags.
_HEADING = re.compile(r"<h2>(.*?)</h2>", re.DOTALL)


def write_page(notebook: NotebookNode, path: Path) -> None:
    """Render the executed ``notebook`` to ``path``.

    The figures are embedded. The code, the cells tagged ``notebook-only`` and stderr are omitted,
    the last because warnings contain local paths.
    """
    title = notebook.cells[0].source.splitlines()[0].lstrip("# ")
    body, contents = _add_anchors("\n".join(_render_cells(notebook)))
    summary, separator, details = body.partition("<h2 ")
    page = _TEMPLATES.get_template("page.html").render(
        title=title, summary=summary, contents=contents, details=separator + details
    )
    path.write_text(page, encoding="utf-8")


def _render_cells(notebook: NotebookNode) -> Iterator[str]:
    markdown = MarkdownIt().enable("table")
    for cell in notebook.cells:
        if "notebook-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            yield markdown.render(cell.source)
        yield from map(_render_output, cell.get("outputs", []))


def _render_output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        description = html.escape(output.metadata.get("image/png", {}).get("alt", ""))
        return f'<img alt="{description}" src="data:image/png;base64,{data["image/png"].strip()}">'
    if "text/html" in data:
        return data["text/html"]
    if output.get("name") == "stderr":
        return ""
    return f"<pre>{html.escape(output.get('text') or data.get('text/plain', ''))}</pre>"


def _add_anchors(body: str) -> tuple[str, dict[str, str]]:
    """Give each second-level heading an id, and return the headings' HTML by id."""
    contents: dict[str, str] = {}
    counts = Counter[str]()

    def add_anchor(match: re.Match[str]) -> str:
        anchor = re.sub(r"\W+", "-", html.unescape(match[1]).lower()).strip("-")
        counts[anchor] += 1
        if counts[anchor] > 1:
            anchor += f"_{counts[anchor]}"
        contents[anchor] = match[1]
        return f'<h2 id="{anchor}">{match[1]}</h2>'

    return _HEADING.sub(add_anchor, body), contents

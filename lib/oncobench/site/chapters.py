"""An executed notebook as a chapter: its code collapsed, and each result linked to its file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

import nbformat

from oncobench.report.ledger import read_ledger
from oncobench.report.verdicts import make_anchor, render_claims_table
from oncobench.site.markup import render_frame, render_image


@dataclass(frozen=True)
class Artifact:
    """A table or a figure with its caption, in plain text. ``file`` is in ``directory``."""

    directory: Path
    file: str
    caption: str
    table: str = ""

    def render_html(self, prefix: str = "", *, has_anchor: bool = True) -> str:
        """Return a ``<figure>``. ``prefix`` is the relative URL of ``directory``."""
        url = prefix + self.file
        is_image = self.file.endswith(".png")
        link = f'<a href="{escape(url)}">{"Open the image" if is_image else "Whole CSV"}</a>'
        caption = f"<figcaption>{escape(' '.join(self.caption.split()))} {link}</figcaption>"
        if is_image:
            content = render_image(self.directory / self.file, url, self.caption) + caption
        else:
            content = caption + render_frame(self.table)
        anchor = f' id="{make_anchor(self.file)}"' if has_anchor else ""
        return f'<figure class="result"{anchor}>{content}</figure>'


@dataclass(frozen=True)
class Chapter:
    """A notebook prepared for Sphinx, with its artifacts by file name."""

    directory: Path
    notebook: nbformat.NotebookNode
    artifacts: dict[str, Artifact]

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def title(self) -> str:
        text = next(cell.source for cell in self.notebook.cells if cell.cell_type == "markdown")
        return text.splitlines()[0].lstrip("# ")


def resolve_links(text: str, sources: Mapping[str, str]) -> str:
    """Point the relative links of ``text`` at ``sources``, the site's source paths by file name.

    A link to a page or a notebook that is not in the site is replaced by its label.
    """

    def resolve_link(match: re.Match[str]) -> str:
        source = sources.get(Path(match["path"]).name)
        return f"[{match['label']}](/{source}{match['anchor'] or ''})" if source else match["label"]

    link = r"\[(?P<label>[^\]]*)\]\((?P<path>[\w./-]+\.(?:md|ipynb))(?P<anchor>#[^)]*)?\)"
    return re.sub(link, resolve_link, text)


def _parse_artifact(output: nbformat.NotebookNode, directory: Path) -> Artifact | None:
    metadata = output.get("metadata", {})
    image_metadata = metadata.get("image/png", {})
    file = metadata.get("file") or image_metadata.get("file")
    if not file:
        return None
    caption = metadata.get("caption") or image_metadata.get("alt", "")
    return Artifact(directory, file, caption, output.data.get("text/html", "").partition("</p>")[2])


def read_chapter(directory: Path, sources: Mapping[str, str]) -> Chapter:
    """Read ``<name>/<name>.ipynb``. ``directory`` is ``<name>``; ``sources`` resolves its links."""
    notebook = nbformat.read(directory / f"{directory.name}.ipynb", 4)
    text_cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    for cell in text_cells:
        cell.source = resolve_links(cell.source, sources)
    # Prose refers to "notebook 04", so the title, and with it the sidebar, has the number.
    if text_cells and (number := re.match(r"\d+", directory.name)):
        text_cells[0].source = re.sub(r"^# ", f"# {number[0]} · ", text_cells[0].source)
    artifacts = {}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.metadata["tags"] = ["hide-input"]
        cell.outputs = [
            output for output in cell.outputs if not output.get("metadata", {}).get("repeats")
        ]
        for output in cell.outputs:
            if artifact := _parse_artifact(output, directory):
                if artifact.file == "tables/claims.csv":
                    table = render_claims_table(read_ledger([directory / artifact.file]), "../")
                    artifact = replace(artifact, table=table)
                artifacts[Path(artifact.file).name] = artifact
                output.data = {"text/html": artifact.render_html()}
                output.metadata = {}
    links = []
    for name in sorted(path.name for path in directory.glob("tables/*.csv")):
        file = f"tables/{name}"
        # A table that the notebook does not display has its anchor here.
        id_attribute = "" if name in artifacts else f' id="{make_anchor(file)}"'
        links.append(f'<a href="{escape(file)}"{id_attribute}>{escape(name)}</a>')
    notebook.cells.append(
        nbformat.v4.new_markdown_cell(
            f'## Files\n\n<p><a href="{directory.name}.ipynb">The executed notebook</a>, and its '
            f"tables: {', '.join(links)}.</p>"
        )
    )
    return Chapter(directory, notebook, artifacts)

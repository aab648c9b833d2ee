"""Running Sphinx, for the pages beside a profile's results or for a standalone site."""

import re
import shutil
from html import escape
from pathlib import Path

import nbformat
import pandas as pd
from sphinx.cmd.build import build_main

from oncobench.errors import NotebookError, UserError
from oncobench.paths import PROJECT
from oncobench.report.directories import replace_directory
from oncobench.report.output import save_figure
from oncobench.report.verdicts import list_entries
from oncobench.site.chapters import resolve_links
from oncobench.site.effects_figure import FIGURE_FILE, draw_effects_figure
from oncobench.site.evidence import render_evidence_page
from oncobench.site.pages import Site
from oncobench.site.reference import REFERENCE_INDEX, render_reference
from oncobench.temporary import create_temporary_directory

_UNUSED_FILES = (
    *("*.map", "*.po", "*.mo", "locales", "_sources", ".buildinfo", "*.inv"),
    *("fa-brands-*", "logo_*"),
)
_GLOSSARY = "glossary"


def _read_manual(include_docs: bool) -> dict[str, str]:
    """Return the manual's pages in the README's order, without links into the repository.

    Without ``include_docs``, return only the glossary, to which every notebook links.
    """
    contents = (PROJECT / "README.md").read_text("utf-8").partition("## Manual")[2]
    names = re.findall(r"\(docs/([\w-]+)\.md", contents) if include_docs else []
    pages = {}
    for name in [*names, _GLOSSARY]:
        text = (PROJECT / "docs" / f"{name}.md").read_text("utf-8")
        # A link to the API's declaration becomes a link to the reference generated from it.
        text = text.replace("(../lib/oncobench/public_api.yaml)", f"(/{REFERENCE_INDEX}.rst)")
        text = re.sub(r"\[([^\]]*)\]\(\.\./[^)]*\)", r"\1", text)
        pages[f"manual/{name}"] = text if include_docs else resolve_links(text, {})
    return pages


def _run_sphinx(sources: dict[str, str], title: str, output_directory: Path) -> None:
    """Build ``sources``, the text of each file by its relative path, as HTML."""
    with create_temporary_directory() as build_directory:
        for name, text in sources.items():
            path = build_directory / "source" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        arguments = ["-q", "-c", Path(__file__).parent, "-d", build_directory / "trees"]
        arguments += ["-D", f"html_title={escape(title)}"]
        arguments += [build_directory / "source", build_directory / "html"]
        if build_main(list(map(str, arguments))):
            raise NotebookError(
                "Sphinx could not build the pages. The notebooks' results are kept."
            )
        ignore = shutil.ignore_patterns(*_UNUSED_FILES)
        shutil.copytree(
            build_directory / "html", output_directory, ignore=ignore, dirs_exist_ok=True
        )


def write_pages(
    results_directory: Path, output_directory: Path, *, include_docs: bool = False
) -> pd.DataFrame:
    """Write ``index.html``, the other pages and ``claims.csv``, and return the claims.

    ``include_docs`` adds the manual and the API reference.
    """
    manual = _read_manual(include_docs)
    site = Site.read(results_directory, manual)
    output_directory.mkdir(parents=True, exist_ok=True)
    if site.has_central_claims:
        figure = draw_effects_figure(site.papers, results_directory, site.profile)
        save_figure(figure, output_directory / FIGURE_FILE)
    pages = {f"papers/{paper.page}": site.render_paper(paper) for paper in site.papers}
    pages["claims"] = site.render_ledger()
    manual_pages = [*manual, REFERENCE_INDEX] if include_docs else manual
    pages["index"] = site.render_index(manual_pages, output_directory)
    sources = {}
    for name, chapter in site.chapters.items():
        sources[f"{name}/{name}.ipynb"] = nbformat.writes(chapter.notebook)
        if entries := list_entries(site.claims[site.claims["notebook"] == name]):
            pages[f"evidence/{name}"] = render_evidence_page(chapter, entries)
    sources |= {f"{name}.md": text for name, text in (pages | manual).items()}
    if include_docs:
        sources |= {f"{name}.rst": text for name, text in render_reference().items()}
    _run_sphinx(sources, f"Oncobench: {site.profile}", output_directory)
    site.claims.to_csv(output_directory / "claims.csv", index=False, lineterminator="\n")
    return site.claims


def write_site(results_directory: Path, output_directory: Path) -> None:
    """Write a profile's results, the manual and the API reference as a static site."""
    if not (results_directory / "claims.csv").is_file():
        raise UserError(
            f"{results_directory} contains no results. Give a directory such as outputs/open."
        )
    if output_directory.resolve().is_relative_to(results_directory.resolve()):
        raise UserError(
            f"{output_directory} is inside {results_directory}. "
            "Choose another directory with --out."
        )
    with replace_directory(output_directory, [".nojekyll", "index.html"]) as staging_directory:
        for pattern in ("*/*.ipynb", "*/tables/*.csv", "*/figures/*", "manifest.json"):
            for path in results_directory.glob(pattern):
                destination = staging_directory / path.relative_to(results_directory)
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, destination)
        write_pages(results_directory, staging_directory, include_docs=True)
        (staging_directory / ".nojekyll").touch()  # Without it, GitHub Pages omits _static.

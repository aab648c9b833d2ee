"""Fragments of Markdown and HTML that several pages use."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import PIL.Image

# At this fraction of its pixel width, a figure's 9 pt labels are about 11 CSS pixels high.
MIN_FIGURE_SCALE = 0.72


def escape_markdown(text: str) -> str:
    """Return ``text`` on one line, with the characters of inline Markdown escaped."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        f"| {' | '.join(escape_markdown(str(cell)) for cell in line)} |" for line in lines
    )


def compact_html(html: str) -> str:
    """Return ``html`` on one line, since a blank line would end a block of HTML in Markdown."""
    return re.sub(r"\s*\n\s*", " ", re.sub(r">\n\s*<", "><", html))


def render_frame(content: str) -> str:
    """Return ``content`` in a frame that scrolls if it is wider than the page."""
    return f'<div class="scroll" tabindex="0">{compact_html(content)}</div>'


def render_image(path: Path, url: str, alt: str) -> str:
    """Return the image at ``path`` in a frame, no smaller than ``MIN_FIGURE_SCALE`` of its size."""
    attributes = f'src="{escape(url)}" alt="{escape(alt)}" loading="lazy"'
    if path.is_file():
        with PIL.Image.open(path) as image:
            width, height = image.size
        style = f"min-width:{round(width * MIN_FIGURE_SCALE)}px"
        attributes += f' width="{width}" height="{height}" style="{style}"'
    return render_frame(f"<img {attributes}>")

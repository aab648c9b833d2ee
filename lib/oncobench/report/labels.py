"""Numbered abbreviations for figure labels that are too long, or that the font cannot draw."""

import re
from collections.abc import Iterable

from matplotlib import font_manager, text, ticker
from matplotlib.figure import Figure

MAX_NAME_LENGTH = 20


def truncate_name(name: str, width: int = 26) -> str:
    """Elide the middle of a long name, since names can differ in their prefix or their suffix."""
    return name if len(name) <= width else f"{name[: width // 2]}…{name[1 - width // 2 :]}"


class LabelAbbreviator:
    """Replaces each such name with a number, which is the same in all of a notebook's figures."""

    def __init__(self, classes: Iterable[str]) -> None:
        long_names = [name for name in classes if len(name) > MAX_NAME_LENGTH]
        self._long_names = sorted(long_names, key=len, reverse=True)
        self._numbers: dict[str, int] = {}
        self._figure_key: dict[int, str] = {}

    def _assign_number(self, name: str) -> str:
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        self._figure_key[number] = name
        return f"[{number}]"

    def _shorten_label(self, label: str) -> str:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
        missing_glyphs = {
            char for char in set(label) - {"\n"} if not font.get_char_index(ord(char))
        }
        for name in self._long_names:
            if name in label:
                prefix = "" if set(name) & missing_glyphs else f"{name[: MAX_NAME_LENGTH - 8]}… "
                label = label.replace(name, prefix + self._assign_number(name))
        if not missing_glyphs:
            return label
        escaped = re.escape("".join(missing_glyphs))
        word_pattern = rf"\w*[{escaped}][\w{escaped}]*"
        return re.sub(word_pattern, lambda match: self._assign_number(match[0]), label)

    def shorten_labels(self, figure: Figure) -> str:
        """Abbreviate the labels of ``figure`` in place, and return the key for its caption."""
        self._figure_key = {}
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            ticks = list(axis.get_majorticklocs())
            # A formatter returns labels as they were given, and they may be integers.
            labels = list(map(str, axis.get_major_formatter().format_ticks(ticks)))
            short_labels = list(map(self._shorten_label, labels))
            if short_labels != labels:
                axis.set_major_locator(ticker.FixedLocator(axis.get_majorticklocs().tolist()))
                axis.set_major_formatter(ticker.FixedFormatter(short_labels))
        for artist in figure.findobj(text.Text):
            label = artist.get_text()
            if not label.isascii() or self._long_names:
                artist.set_text(self._shorten_label(label))
        key = sorted(self._figure_key.items())
        return "".join(f" [{number}] is {name}." for number, name in key)

"""The theme of every figure: the Okabe–Ito palette, with fixed colours for recurring names."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.figure import Figure

PALETTE = [
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933"),
    *("#882255", "#44AA99", "#332288", "#F0E442"),  # Paul Tol's colours, for longer lists.
]
GREY = "#777777"
HEATMAP_COLORMAP = "cividis"
_MODALITIES = ["RNA-seq", "miRNA", "Methylation", "CNV", "RPPA", "Mutation", "Array", "Exon"]
_FIXED_COLOURS = dict(zip(_MODALITIES, PALETTE, strict=False)) | {
    "leak-free": PALETTE[0],
    "as published": PALETTE[1],
    "ml": PALETTE[2],
    "dl": PALETTE[3],
    "low risk": PALETTE[0],
    "high risk": PALETTE[1],
    "baseline": GREY,
}


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """Assign a colour to each distinct name.

    Modalities, protocols and model families have fixed colours. Other names get the unused colours
    of ``PALETTE`` in sorted order, so the result does not depend on the order of ``names``.

    Parameters
    ----------
    names : iterable
        The names, which may repeat.

    Returns
    -------
    dict
        Each name's hexadecimal colour, in order of first appearance.

    Examples
    --------
    >>> from oncobench.report.theme import colours
    >>> colours(["tumour", "normal", "baseline"])
    {'tumour': '#D55E00', 'normal': '#0072B2', 'baseline': '#777777'}
    """
    unique_names = list(dict.fromkeys(names))
    reserved = {_FIXED_COLOURS[name] for name in unique_names if name in _FIXED_COLOURS}
    available = cycle(colour for colour in PALETTE if colour not in reserved)
    assigned = {
        name: _FIXED_COLOURS.get(name) or next(available) for name in sorted(unique_names, key=str)
    }
    return {name: assigned[name] for name in unique_names}


def use_theme() -> None:
    """Apply the theme to Matplotlib's ``rcParams``, which seaborn also uses."""
    mpl.rcParams.update(
        {
            "axes.axisbelow": True,
            "axes.grid": True,
            "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.figsize": (7, 4),
            "font.size": 9,
            "grid.color": "#E8E8E8",
            "image.cmap": HEATMAP_COLORMAP,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,  # A label with dollar signs is text, not a formula.
        }
    )


def use_decimal_log_ticks(figure: Figure) -> None:
    """Label log axes as 0.01, since the default powers of ten need mathtext, which is disabled."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
                axis.set_minor_formatter(ticker.LogFormatter())


def create_plotnine_theme(width: float = 7, height: float = 4) -> Any:
    """Return the equivalent theme for plotnine."""
    from plotnine import element_blank, theme, theme_minimal

    return theme_minimal(base_size=9) + theme(
        figure_size=(width, height), panel_grid_minor=element_blank()
    )

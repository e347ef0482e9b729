"""One style for every figure, and the plots that several chapters share."""

import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, NullFormatter

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#6E6E6E"
COLOURS = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, "#000000", YELLOW]
SEQUENTIAL, DIVERGING = "Blues", "RdBu_r"

# For column names in scripts that matplotlib's own font lacks.
WIDER_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
STYLE: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.2),  # narrow enough for its text to be read on a phone
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "lines.solid_capstyle": "butt",  # a thick line that shows a range must end where the range does
    "legend.frameon": False,
    "image.cmap": SEQUENTIAL,
    "text.parse_math": False,  # a column called $x$ is text
}


def use_style() -> None:
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in WIDER_FONTS if name in installed)]
    mpl.rcParams.update(STYLE | {"font.family": fonts})
    warnings.filterwarnings("ignore", "Glyph .* missing")


def png(figure: Figure) -> bytes:
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        # The usual labels of a log axis are maths, which the style turns off.
        if isinstance(axis.get_major_formatter(), mpl.ticker.LogFormatter):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            axis.set_minor_formatter(NullFormatter())
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=150, facecolor="white")
    return buffer.getvalue()


def plot_reruns(axes: Axes, reruns: Any, printed: Any = None) -> None:
    """A row for each name: its reruns as a histogram, their central 95%, and the printed value."""
    reruns = dict(reruns)  # a mapping or a DataFrame
    for row, (name, values) in enumerate(reruns.items()):
        values = np.ravel(values)
        values = values[np.isfinite(values)]
        if len(values):
            # Scores on a small test set take few values, and even bins would alias with them.
            places, counts = np.unique(values.round(9), return_counts=True)
            width = np.diff(places).min() if len(places) > 1 else 0.002
            if len(places) > 45 or width < np.ptp(places) / 90:
                counts, edges = np.histogram(values, 25)
                places, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
            axes.bar(places, -0.62 * counts / counts.max(), width * 0.9, bottom=row, color=SKY)
            ends = np.quantile(values, [0.025, 0.975])
            axes.plot(ends, [row, row], color=BLUE, lw=2.5, label="Central 95% of reruns")
            axes.plot(values.mean(), row, "o", color=BLUE, label="Mean")
        if printed is not None and name in printed:
            axes.plot(printed[name], row, "D", color=RED, mec="white", ms=8, label="Printed")
    axes.set_yticks(range(len(reruns)), list(reruns))
    axes.set_ylim(len(reruns) - 0.6, -0.8)


def shared_legend(figure: Figure, columns: int = 4) -> None:
    """One legend under the figure, naming each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=columns)

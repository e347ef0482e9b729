"""Boxes joined by arrows."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from paperlib.report.figures import GREY


def diagram(
    boxes: Mapping[str, tuple[float, float, str, str]],
    paths: Iterable[str],
    height: float,
) -> Figure:
    """Each box is (x, y, text, colour), with its centre measured from the top left, of 8 across.

    A path such as "a b c" draws arrows from box a to b and from b to c.
    """
    figure = plt.figure(figsize=(6.8, 0.85 * height), layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 8), ylim=(height, 0))
    axes.set_axis_off()
    frames = {}
    for name, (x, y, text, colour) in boxes.items():
        style = {"boxstyle": "round,pad=0.55", "fc": to_rgba(colour, 0.13), "ec": colour}
        words = axes.text(x, y, text, ha="center", va="center", bbox=style)
        frames[name] = words.get_bbox_patch()
    for tail, head in (step for path in paths for step in pairwise(path.split())):
        ends = {"arrowstyle": "-|>", "color": GREY, "patchA": frames[tail], "patchB": frames[head]}
        axes.annotate("", boxes[head][:2], boxes[tail][:2], arrowprops=ends)
    return figure

"""Small SVG charts that take the page's font and colours. They hold numbers, never users' text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import StringIO

import numpy as np
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import NDArray

# matplotlib cannot write CSS variables, so it draws in these colours, which are then replaced.
_INK, _GRID, *_SERIES = (f"#00000{number}" for number in range(1, 7))
_VARIABLES = {_INK: "muted", _GRID: "line"} | {c: f"series{n}" for n, c in enumerate(_SERIES)}

_SIZE_PT = (340, 180)  # A phone shows it at about its own size.
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 12.5,
    "text.color": _INK,
    "axes.prop_cycle": cycler(color=_SERIES),
    "axes.labelcolor": _INK,
    "axes.edgecolor": _INK,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.formatter.useoffset": False,
    "grid.color": _GRID,
    "xtick.color": _INK,
    "ytick.color": _INK,
    "ytick.left": False,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "lines.markersize": 4,
}


def histogram(edges: Sequence[float], counts: Sequence[int], x_label: str) -> Markup:
    with _axes(x_label) as axes:
        _bars(axes, np.array(edges), counts)
        if edges[-1] - edges[0] < 0.1:  # Its labels have many digits.
            axes.locator_params(axis="x", nbins=3)
        return _svg(axes)


def shares(counts: Sequence[int], x_label: str) -> Markup:
    """A histogram whose equal bins run from 0 to 100%."""
    with _axes(x_label) as axes:
        _bars(axes, np.linspace(0, 1, len(counts) + 1), counts)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return _svg(axes)


def curves(
    series: Mapping[str, Sequence[Mapping[str, float]]], x: str, y: str, shares: bool = False
) -> Markup:
    """A line for each named list of rows, by their keys `x` and `y`."""
    with _axes(x) as axes:
        for name, rows in series.items():
            marker = "o" if len(rows) <= 20 else None
            axes.plot([row[x] for row in rows], [row[y] for row in rows], label=name, marker=marker)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if shares:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if len(series) > 1:
            axes.legend(loc="lower right" if shares else "upper right", labelspacing=0.2)
        return _svg(axes)


def coverage(rows: Sequence[Mapping[str, float]], achieved: float) -> Markup:
    """The text covered at each count threshold, and a line at the build's own coverage."""
    with _axes("fewest times a kept stem is seen") as axes:
        axes.semilogx([row["min_count"] for row in rows], [row["coverage"] for row in rows], "o-")
        axes.axhline(achieved, color=_SERIES[1], linestyle="--", linewidth=1.2, label="this build")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="best")
        return _svg(axes)


def _bars(axes: Axes, edges: NDArray[np.float64], counts: Sequence[int]) -> None:
    """Thick lines, which are quicker to draw than `bar`'s rectangles."""
    width_pt = 0.88 * _SIZE_PT[0] * axes.get_position().width / len(counts)
    axes.vlines((edges[:-1] + edges[1:]) / 2, 0, counts, _SERIES[0], linewidth=width_pt)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


@contextmanager
def _axes(x_label: str) -> Iterator[Axes]:
    with style.context(["default", _STYLE]):  # A user's matplotlibrc is for their own plots.
        figure = Figure(figsize=(_SIZE_PT[0] / 72, _SIZE_PT[1] / 72))
        axes = figure.add_axes((0.15, 0.25, 0.82, 0.71), xlabel=x_label)
        axes.locator_params(axis="x", nbins=6)
        axes.locator_params(axis="y", nbins=4)
        yield axes


def _svg(axes: Axes) -> Markup:
    """An element to put inside HTML, without the header, font and group ids of a file."""
    file = StringIO()
    axes.figure.savefig(file, format="svg", transparent=True)  # type: ignore[union-attr]
    body = file.getvalue().partition("</metadata>")[2]
    body = re.sub(r"<style.*?</style>|(?<=<g) id=\"[^\"]*\"|font-family: [^;\"]*;?", "", body)
    for colour, variable in _VARIABLES.items():
        body = body.replace(colour, f"var(--{variable})")
    return Markup('<svg viewBox="0 0 {} {}">').format(*_SIZE_PT) + Markup(" ".join(body.split()))

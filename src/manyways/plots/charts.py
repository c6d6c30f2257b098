"""Charts of scores: a Pareto front, and the progress of a search."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from manyways.core.arrays import Floats
from manyways.core.errors import InputError
from manyways.plots import style
from manyways.plots.page import Page, add_title, checked
from manyways.results.choice import Choice
from manyways.results.dominance import undominated
from manyways.results.evaluation import ScoreFunction
from manyways.results.routes import Routes
from manyways.scores.tree import name_of
from manyways.writers.text import printable


def plot_front(
    routes: Routes,
    x_score: ScoreFunction | None = None,
    y_score: ScoreFunction | None = None,
    ax: Axes | None = None,
    *,
    title: str | None = None,
) -> Axes:
    """Each distinct route by two scores, with those of `routes.pareto` marked and joined, and none rejected.

    A result of `mw.pareto` needs no scores: it has its own two.
    """
    if checked(routes, Routes).is_front and x_score is None and y_score is None:
        return _own_front(routes, Page.of(ax).chart(), title)
    if x_score is None or y_score is None:
        raise InputError("plot_front needs two scores, or a result of mw.pareto and none.")
    distinct = routes.unique()
    points = np.column_stack([distinct.scores(x_score), distinct.scores(y_score)])
    front, accepted = points[undominated(points)], points[np.all(points < np.inf, axis=1)]
    ax = Page.of(ax).chart()
    ax.plot(*accepted.T, "o", color=style.CANDIDATES(1.0), markersize=4, alpha=0.55, mec="none", label="routes")
    # Steps, since no route lies between two of the front.
    ax.plot(*front.T, "o-", color=style.ROUTE, drawstyle="steps-post", mec=style.PAPER, ms=7, label="Pareto front")
    _finish_front(ax, accepted, [name_of(x_score), name_of(y_score)])
    rejected = f", {len(points) - len(accepted):,} rejected" if len(accepted) < len(points) else ""
    add_title(ax, title, f"{len(front):,} on the front, of {style.counted(len(points), 'distinct route')}{rejected}")
    return ax


def points_of(front: Routes) -> Floats:
    return np.column_stack([front.paths.extras[name] for name in ("score", "second_score")])


def marked_on(front: Routes) -> dict[int, str]:
    """The positions and colours of the few routes that stand for a front: its ends, and others spread between."""
    points = points_of(front)
    along = np.append(0, np.hypot(*(np.diff(points, axis=0) / (np.ptp(points, axis=0) + 1e-300)).T).cumsum())
    marked = sorted({0, len(front) - 1})
    while len(marked) < min(len(front), len(style.FEW)):
        gaps = np.abs(along[:, None] - along[marked]).min(axis=1)
        gaps[marked] = -1
        marked.append(int(gaps.argmax()))
    return dict(zip(sorted(marked), style.FEW, strict=False))


def axis_names(names: Sequence[str]) -> list[str]:
    pairs = zip(names or ("score", "score"), ("first score", "second score"), strict=True)
    return [otherwise if name in ("<lambda>", "score") else printable(name) for name, otherwise in pairs]


def _own_front(front: Routes, ax: Axes, title: str | None) -> Axes:
    points = points_of(front)
    ax.plot(*points[points[:, 0].argsort()].T, "o-", color=style.CANDIDATES(1.0), drawstyle="steps-post", ms=3.5)
    for number, colour in marked_on(front).items():
        ax.plot(*points[number], "o", color=colour, mec=style.PAPER, ms=9)
        ax.annotate(str(number), points[number], (5, 5), textcoords="offset points", size=style.SMALL_TYPE)
    ax.margins(0.08)
    _finish_front(ax, points, front.score_names)
    add_title(ax, title, "the trade-off")
    return ax


def _finish_front(ax: Axes, points: Floats, names: Sequence[str]) -> None:
    for axis, values in zip((ax.xaxis, ax.yaxis), points.T, strict=True):
        if np.all(values % 1 == 0):
            axis.set_major_locator(_whole_numbers())
    _finish(ax, *axis_names(names))


def plot_history(choice: Choice, ax: Axes | None = None, *, title: str | None = None) -> Axes:
    """The best score so far against the number of score calls, below the score of the shortest route."""
    history = checked(choice, Choice).history
    calls = np.arange(1, len(history) + 1)
    ax = Page.of(ax).chart()
    gains = np.flatnonzero(history < np.append(np.inf, history[:-1])).tolist()
    look: dict[str, Any] = {
        "drawstyle": "steps-post",
        "marker": "o",
        "markersize": 4,
        "markevery": gains,
        "linewidth": 2,
    }
    ax.plot(calls, np.where(np.isfinite(history), history, np.nan), color=style.WINNER, label="best so far", **look)
    if np.isfinite(history[:1]).any():
        ax.axhline(history[0], color=style.SHORTEST, linewidth=1.2, linestyle="--", zorder=1.5, label="shortest route")
    elif len(history):
        ax.plot([], [], " ", label="the shortest route was rejected")
    ax.set_xlim(0, 1.02 * max(len(history), 1))
    ax.xaxis.set_major_locator(_whole_numbers())
    _finish(ax, "score calls", "score")
    found = f"best after {style.counted(gains[-1] + 1, 'call')} of {len(history):,}" if gains else "no route accepted"
    add_title(ax, title, found)
    return ax


def _whole_numbers() -> MaxNLocator:
    return MaxNLocator("auto", steps=(1, 2, 5, 10), integer=True, min_n_ticks=1)


def _finish(ax: Axes, x_name: str, y_name: str) -> None:
    for axis, name in ((ax.xaxis, x_name), (ax.yaxis, y_name)):
        axis.set_label_text(printable(name), size=style.SMALL_TYPE + 0.5, **style.LITERAL)
        axis.set_major_formatter(FuncFormatter(lambda tick, _: style.short_number(tick, 8)))
    ax.tick_params(labelsize=style.SMALL_TYPE, length=2.5, color=style.FRAME)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(style.FRAME)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="best", fontsize=style.SMALL_TYPE, edgecolor="none")

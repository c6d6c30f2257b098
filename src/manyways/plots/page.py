"""What surrounds a map: its figure, title, legend and colour bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from manyways.core.errors import InputError
from manyways.plots import style
from manyways.plots.canvas import View
from manyways.writers.text import printable

_MAP_INCHES = 6.0  # the longer side of a single map
_PANEL_INCHES = 4.2
_SMALL_MAP_INCHES, _LEAST_TITLE_INCHES = 3.2, 2.0
_CHART_INCHES = (5.0, 3.8)
_BAR_INCHES = 0.9
_LINE_INCHES = 0.22
_PAD_INCHES = 0.08
_FILE_DPI = 200
# Sizes of lines and type are chosen before the layout runs, so the axes start near where they will end.
_FIRST_GUESS = {"left": 0.02, "right": 0.92, "bottom": 0.05, "top": 0.95, "wspace": 0.02}

T = TypeVar("T")


def checked(given: T, kind: type) -> T:
    if not isinstance(given, kind):
        raise InputError(f"Expected {kind.__name__}, not {type(given).__name__}.")
    return given


@dataclass(frozen=True)
class Page:
    """Where a picture goes: on the axes given, or else on a new figure, which may end `with_chart` axes."""

    axes: Sequence[Axes] | None = None
    on_screen: bool = True
    with_chart: bool = False

    @classmethod
    def of(cls, ax: Axes | None) -> "Page":
        return cls(None if ax is None else [checked(ax, Axes)])

    def axes_for(self, view: View, count: int = 1, *, bar: bool, lines: int = 3) -> Sequence[Axes]:
        """A row of axes. A new figure fits the view, a colour `bar`, and so many `lines` of title and legend."""
        if self.axes is not None:
            return self.axes
        width, height = view.size / view.size.max() * (_MAP_INCHES if count == 1 else _PANEL_INCHES)
        widths = [width + 2 * _PAD_INCHES] * count + [_CHART_INCHES[0]] * self.with_chart
        figure = self._new_figure((sum(widths) + bar * _BAR_INCHES, height + lines * _LINE_INCHES + 3 * _PAD_INCHES))
        figure.set_layout_engine("compressed", w_pad=_PAD_INCHES, h_pad=_PAD_INCHES, wspace=0)
        return list(figure.subplots(1, len(widths), squeeze=False, width_ratios=widths, gridspec_kw=_FIRST_GUESS)[0])

    def small_maps(self, view: View, count: int) -> Sequence[Axes]:
        """On a new figure, in rows, each with two lines of title."""
        width, height = view.size / view.size.max() * _SMALL_MAP_INCHES
        columns = min(count, 4 if width < 1.5 * height else 3) if count != 4 else 2
        rows, side = -(-count // columns), max(width, _LEAST_TITLE_INCHES) + 2 * _PAD_INCHES
        figure = self._new_figure((columns * side, rows * (height + 3 * _LINE_INCHES) + 2 * _LINE_INCHES))
        figure.set_layout_engine("constrained", w_pad=_PAD_INCHES, h_pad=_PAD_INCHES)
        return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]

    def chart(self) -> Axes:
        if self.axes is not None:
            return self.axes[0]
        figure = self._new_figure(_CHART_INCHES)
        figure.set_layout_engine("constrained")
        return figure.subplots()

    def _new_figure(self, size: tuple[float, float]) -> Figure:
        if not self.on_screen:
            return Figure(figsize=size, dpi=_FILE_DPI)
        from matplotlib import pyplot  # picks a backend, which saving a file never needs

        return pyplot.figure(figsize=size)


def add_title(ax: Axes, title: str | None, default: str) -> None:
    ax.set_title(printable(default if title is None else title), size=style.SMALL_TYPE + 1.5, **style.LITERAL)


def add_legend(ax: Axes, columns: int = 4) -> None:
    """Beneath the map, where it hides nothing."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=columns,
            frameon=False,
            markerscale=0.8,
            fontsize=style.SMALL_TYPE,
            borderaxespad=0.2,
            columnspacing=1.2,
            handlelength=1.6,
            handletextpad=0.4,
        )


def add_colour_bar(axes: Sequence[Axes], view: View, scale: ScalarMappable, label: str) -> Colorbar:
    """To the right of a row of maps, and as tall as they are."""
    width, height = view.inches_on(axes[0])
    thickness = min(0.15, height / 12)
    bar = axes[0].figure.colorbar(
        scale,
        ax=list(axes),
        aspect=height / thickness,
        fraction=1.3 * thickness / width / len(axes),
        pad=0.025 / len(axes),
    )
    bar.formatter = FuncFormatter(lambda tick, _: style.short_number(tick, 6))
    bar.set_label(printable(label), size=style.SMALL_TYPE + 0.5, **style.LITERAL)
    bar.ax.tick_params(labelsize=style.SMALL_TYPE, length=2.5, color=style.FRAME)
    bar.ax.spines[:].set_visible(False)
    return bar

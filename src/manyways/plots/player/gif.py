"""One or several traces, side by side, as an animated GIF."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import BinaryIO

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

from manyways.core.arrays import Floats, Ints
from manyways.plots import style
from manyways.plots.pictures import canvas_of
from manyways.plots.player.scene import CHANCES, CLOSED_OPACITY, COLOURS, DENSITY, MARGIN, Scene
from manyways.results.trace.trace import Trace
from manyways.writers.columns.measures import place_text

MAX_FRAMES = 120
_ROOM = {1: (560, 440), 2: (440, 380)}  # for each map, by their number
_LEAST_ROOM = 340, 320
_HEAD, _FOOT = 62, 28
_SECONDS, _QUICKEST, _SLOWEST, _HELD = 14, 0.1, 0.9, 3.0
_NEARLY_WHITE = 244
_MAP_COLOURS = 112
_SHADES = [to_hex(rgb) for rgb in np.linspace(to_rgb(CHANCES[0]), to_rgb(CHANCES[1]), 9).tolist()]
_CLOSED = (*ImageColor.getrgb(COLOURS["closed"]), round(255 * CLOSED_OPACITY))


def write_gif(traces: Sequence[Trace], file: BinaryIO) -> None:
    """A long search shows every so many steps. Panels keep in step, and one that has finished waits."""
    has_labels = any(canvas_of(trace.route.space).has_labels for trace in traces)
    room = _ROOM[1] if has_labels else _ROOM.get(len(traces), _LEAST_ROOM)
    panels = [_Panel(Scene.of(trace, *room), room[0]) for trace in traces]
    longest = max(map(len, traces))
    steps = [*range(0, longest, math.ceil(longest / (MAX_FRAMES - 1))), longest]
    frames = list(_frames(panels, steps))
    palette = _palette_for(frames)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [round(1000 * min(max(_SECONDS / len(frames), _QUICKEST), _SLOWEST), -1)] * len(others)
    first.save(file, "GIF", save_all=True, append_images=others, duration=[*durations, 1000 * _HELD], loop=0)


def _palette_for(frames: Sequence[Image.Image]) -> Image.Image:
    """With one palette, a frame stores only the pixels that change. Colours that have a meaning are always in it."""
    examples = np.vstack([np.asarray(frame) for frame in (frames[0], frames[len(frames) // 2], frames[-1])])
    palette = Image.fromarray(examples).quantize(_MAP_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    colours = np.array(palette.getpalette(), np.uint8).reshape(-1, 3)
    colours[colours.min(axis=1) >= _NEARLY_WHITE] = 255  # Pillow's coarse lookup would take one of them for the paper
    meant = np.array([ImageColor.getrgb(colour) for colour in (*COLOURS.values(), *_SHADES)], np.uint8)
    palette.putpalette(colours.tobytes() + meant.tobytes())
    return palette


def _frames(panels: Sequence["_Panel"], steps: Sequence[int]) -> Iterator[Image.Image]:
    widths, key = [panel.width for panel in panels], _key([panel.scene for panel in panels])
    width, height = max(sum(widths), key.width), _HEAD + max(panel.scene.size[1] for panel in panels) + _FOOT
    page = Image.new("RGB", (width, height), style.PAPER)
    page.paste(key, ((width - key.width) // 2, height - _FOOT))
    lefts = (np.cumsum([0, *widths]) + (width - sum(widths)) // 2).tolist()
    for step in steps:
        for panel, left in zip(panels, lefts, strict=False):
            page.paste(panel.at(step), (left, 0))
        yield page.copy()


class _Panel:
    """Steps must be asked for in order, since the closed set is only ever added to."""

    def __init__(self, scene: Scene, width: int) -> None:
        self.scene, self.width = scene, max(scene.size[0], min(width, _LEAST_ROOM[0]))
        self._closed, self._done = Image.new("RGBA", scene.under.size), 0
        self._closed_entries: dict[int, int] = {}  # by node, if nodes have numbers

    def at(self, step: int) -> Image.Image:
        scene, step = self.scene, min(step, len(self.scene.trace))
        panel = Image.new("RGB", (DENSITY * self.width, DENSITY * _HEAD + scene.under.height), style.PAPER)
        panel.paste(self._map(step), ((panel.width - scene.under.width) // 2, DENSITY * _HEAD))
        draw, room = ImageDraw.Draw(panel), self.width - 2 * MARGIN
        _write(draw, (self.width / 2, 16), scene.trace.title, 14, room, weight="bold")
        for line, y, colour in zip(self._status(step), (37, 54), (style.INK, style.DIM), strict=False):
            _write(draw, (self.width / 2, y), line, 12, room, colour)
        return panel.reduce(DENSITY)

    def _status(self, number: int) -> list[str]:
        scene, trace = self.scene, self.scene.trace
        if number == len(trace):
            return [scene.ending]
        step = trace[number]
        g, h, f = (style.short_number(value, 4) for value in (step.g, step.h, step.f))
        figures = [f"f = {g} + {h} = {f}" if scene.has_estimates else f"g = {g}"]
        figures += [] if (chance := step.chance) is None else [f"chance {_percent(chance)}"]
        name = " ".join(place_text(step.node, trace.route.space).split())
        return [
            f"Expansion {number + 1:,} of {len(trace):,}: take {name if len(name) <= 30 else name[:29] + '…'}",
            "; ".join([*figures, f"{len(trace.open_at(number)[0]):,} open"]),
        ]

    def _map(self, step: int) -> Image.Image:
        scene, trace = self.scene, self.scene.trace
        is_over = step == len(trace)
        shown = min(step, len(trace) - 1)
        self._close(step, int(trace.legs.searchsorted(trace.legs[shown])))
        image = Image.alpha_composite(scene.under, self._closed)
        draw, nodes = ImageDraw.Draw(image), trace.entries["node"]
        numbers = {
            node: (entry, self._f_text(entry), COLOURS["closed ink"]) for node, entry in self._closed_entries.items()
        }
        entries, chances = trace.open_at(shown)
        taken = int(trace.taken[shown])
        for entry, chance, colour in _by_node(nodes, entries, None if is_over else chances):
            is_taken = nodes[entry] == nodes[taken]
            entry, colour = (taken, COLOURS["taken"]) if is_taken else (entry, colour)
            draw.polygon(self._corners(entry), colour, style.PAPER if scene.type_size else None, DENSITY)
            if scene.type_size:
                text = self._f_text(entry) if chance is None else _percent(chance)
                numbers[nodes.item(entry)] = entry, text, style.PAPER if is_taken else style.INK
        line = scene.route if is_over else scene.xy[trace.path_at(step)]
        self._draw_way(image, line, [entry for entry, *_ in numbers.values()])
        if not scene.type_size:  # or a small cell could not be found
            x, y = DENSITY * scene.xy[taken]
            draw.ellipse((x - 9, y - 9, x + 9, y + 9), COLOURS["taken"], style.PAPER, DENSITY)
        for entry, text, colour in numbers.values():
            _write(draw, scene.xy[entry], text, scene.type_size, 1.7 * scene.radius, colour)
        image.alpha_composite(scene.over)
        return image

    def _draw_way(self, image: Image.Image, line: Floats, numbered: list[int]) -> None:
        """With a gap for each number."""
        scene, mask = self.scene, Image.new("L", image.size)
        draw, gap = ImageDraw.Draw(mask), DENSITY * scene.type_size * np.array([-1, -1, 1, 1])
        draw.line((DENSITY * line).ravel().tolist(), 255, round(DENSITY * scene.line_width), "curve")
        for centre in DENSITY * scene.xy[numbered]:
            draw.ellipse((np.tile(centre, 2) + gap).tolist(), 0)
        image.paste(COLOURS["path"], mask=mask)

    def _close(self, step: int, first_of_leg: int) -> None:
        trace = self.scene.trace
        if first_of_leg >= self._done:  # each leg is a new search
            self._closed, self._done, self._closed_entries = Image.new("RGBA", self._closed.size), first_of_leg, {}
        draw = ImageDraw.Draw(self._closed)
        for entry in trace.taken[self._done : step].tolist():
            draw.polygon(self._corners(entry), _CLOSED)
            if self.scene.type_size:
                self._closed_entries[trace.entries["node"].item(entry)] = entry
        self._done = step

    def _corners(self, entry: int) -> list[float]:
        return list((DENSITY * (self.scene.xy[entry] + self.scene.outline)).ravel().tolist())

    def _f_text(self, entry: int) -> str:
        return style.short_number(self.scene.trace.open_node(entry, None).f)


def _by_node(nodes: Ints, entries: Ints, chances: Floats | None) -> Iterator[tuple[int, float | None, str]]:
    """Each open node's first entry, the sum of its chances, and its colour."""
    _, firsts, which = np.unique(nodes[entries], return_index=True, return_inverse=True)
    if chances is None:
        yield from ((entry, None, COLOURS["open"]) for entry in entries[firsts].tolist())
        return
    sums = np.bincount(which, chances)
    shades = [_SHADES[round((len(_SHADES) - 1) * share)] for share in (sums / sums.max()).tolist()]
    yield from zip(entries[firsts].tolist(), sums.tolist(), shades, strict=True)


def _key(scenes: Sequence[Scene]) -> Image.Image:
    labels = {name: max((scene.key[name] for scene in scenes), key=len) for name in scenes[0].key}
    meanings = dict.fromkeys(scene.numbers for scene in scenes if scene.numbers)
    labels |= {"": f"numbers: {'; '.join(meanings)}"} if meanings else {}
    lengths = [_font(11).getlength(label) / DENSITY + 16 * bool(name) + 12 for name, label in labels.items()]
    key = Image.new("RGB", (DENSITY * math.ceil(sum(lengths) + 12), DENSITY * _FOOT), style.PAPER)
    draw, x, y = ImageDraw.Draw(key), 12.0, _FOOT / 2 - 3
    faded = Image.alpha_composite(Image.new("RGBA", (1, 1), style.PAPER), Image.new("RGBA", (1, 1), _CLOSED))
    for (name, label), length in zip(labels.items(), lengths, strict=True):
        if name:
            half = 1.5 if name == "path" else 6
            colour = faded.getpixel((0, 0)) if name == "closed" else COLOURS[name]
            draw.rectangle([DENSITY * side for side in (x, y - half, x + 12, y + half)], colour)
        draw.text((DENSITY * (x + 16 * bool(name)), DENSITY * y), label, style.DIM, _font(11), "lm")
        x += length
    return key.reduce(DENSITY)


def _write(
    draw: ImageDraw.ImageDraw,
    centre: Floats | tuple[float, float],
    text: str,
    size: float,
    room: float,
    colour: str = style.INK,
    weight: str = "normal",
) -> None:
    """In smaller type, if it would be wider than `room`."""
    size *= min(DENSITY * room / _font(size, weight).getlength(text), 1)
    draw.text((DENSITY * centre[0], DENSITY * centre[1]), text, colour, _font(size, weight), "mm")


def _font(size: float, weight: str = "normal") -> ImageFont.FreeTypeFont:
    return _font_of(max(int(DENSITY * size), 1), weight)


@cache
def _font_of(pixels: int, weight: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(findfont(FontProperties(family=["DejaVu Sans"], weight=weight))), pixels)


def _percent(chance: float) -> str:
    return "<1%" if 0 < chance < 0.005 else f"{chance:.0%}"

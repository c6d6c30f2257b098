"""Traces as one web page, each with a slider and a table of its open set. It needs no network and no extra."""

import base64
import io
import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from manyways.plots.player.scene import CHANCES, CLOSED_OPACITY, COLOURS, Scene
from manyways.results.trace.trace import Trace
from manyways.writers.columns.measures import place_text

_ROOM = 560, 440
_AROUND_THE_MAP = 190  # the height of the title, the controls and the key


def page_of(traces: Sequence[Trace]) -> str:
    return _page([Scene.of(trace, *_ROOM) for trace in traces])


def frame_of(traces: Sequence[Trace]) -> str:
    """The page as one element, whose script cannot reach the notebook around it."""
    scenes = [Scene.of(trace, *_ROOM) for trace in traces]
    height = sum(scene.size[1] + _AROUND_THE_MAP for scene in scenes)
    look = f"width:100%;max-width:1000px;height:{height}px;border:0"
    return f'<iframe title="search" sandbox="allow-scripts" style="{look}" srcdoc="{escape(_page(scenes))}"></iframe>'


def _page(scenes: Sequence[Scene]) -> str:
    look = {"colours": COLOURS, "chances": CHANCES, "closedOpacity": CLOSED_OPACITY}
    data = json.dumps(look | {"scenes": list(map(_record, scenes))}, separators=(",", ":"))
    template = files(__package__).joinpath("player.html").read_text("utf-8")
    return template.replace("SEARCHES", data.replace("<", "\\u003c"))  # so that no label can end the script


def _record(scene: Scene) -> dict[str, Any]:
    """It is read as JavaScript, which unlike JSON has Infinity."""
    trace, space = scene.trace, scene.trace.route.space
    nodes, firsts, which = np.unique(trace.entries["node"], return_index=True, return_inverse=True)
    return {
        **{name: getattr(scene, name) for name in ("size", "radius", "key", "numbers", "ending")},
        **{name: trace.entries[name].tolist() for name in ("g", "h", "parent", "first", "last", "better")},
        "title": trace.title,
        "isQueue": trace.method == "bfs",
        "temperature": trace.temperature,
        "hasEstimates": scene.has_estimates,
        "typeSize": scene.type_size,
        "lineWidth": scene.line_width,
        "under": _address(scene.under.convert("RGB")),
        "over": _address(scene.over),
        "outline": scene.outline.round(2).tolist(),
        "route": scene.route.round(1).tolist(),
        "names": [place_text(space.place_at(node), space) for node in nodes.tolist()],
        "xy": scene.xy[firsts].round(1).tolist(),
        "node": which.tolist(),
        "taken": trace.taken.tolist(),
        "legStarts": np.unique(trace.legs, return_index=True)[1].tolist(),
    }


def _address(image: Image.Image) -> str:
    image.save(png := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

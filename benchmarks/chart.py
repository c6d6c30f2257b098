"""A bar for each ratio in the tables of docs/benchmarks.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

_RATIO_ROW = re.compile(r"^\| ([^|]+) \| [^|]+ \| ([^|]+): [^|]+ \| ([\d.,]+)×", re.MULTILINE)


def draw_chart(page: str, path: Path) -> None:
    rows = _RATIO_ROW.findall(page)
    figure = Figure(figsize=(12, 1 + 0.2 * len(rows)), layout="constrained")
    ax = figure.subplots()
    for position, (_, _, shown) in enumerate(rows):
        ratio = float(shown.replace(",", ""))
        colour = "#c2452d" if ratio < 1 else "#3b78a8"
        bar = ax.barh(position, ratio - 1, left=1, color=colour)
        ax.bar_label(bar, [f"{shown}×"], fontsize=7, padding=3)
    labels = [re.sub(r"[`\\]", "", f"{job}, against {peer}") for job, peer, _ in rows]  # without Markdown
    ax.set_yticks(range(len(rows)), labels, fontsize=7)
    ax.set(xscale="log", ylim=(len(rows) - 0.4, -0.6), xlabel="times as fast as the peer (red: slower)")
    ax.axvline(1, color="black", linewidth=0.6)
    ax.margins(x=0.12)
    figure.savefig(path, dpi=110)

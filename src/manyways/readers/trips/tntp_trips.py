"""Transportation Networks' demand files (`_trips.tntp`)."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from manyways.core.arrays import Floats, Ints
from manyways.readers.files import file_error, filled_lines, open_text, unexpected
from manyways.readers.graphs.tntp import read_tags

_AMOUNT = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?0?\d{1,2})?"
_ENTRY = rf"\d{{1,15}}+\s*+:\s*+{_AMOUNT}[ \t]*+[;\n]"
_BLOCK = re.compile(rf"(?i:origin)\s+(\d{{1,15}})\b((?:[\s;]*+{_ENTRY})*+)[\s;]*+", re.ASCII)
_NOT_TRIPS = "Trips are in the _trips file, not in a _net, _node or _flow file."
_ROUNDING = 1e-4  # of the declared total


def read_tntp_trips(path: Path) -> tuple[Ints, Ints, Floats]:
    """The origin, destination and demand of each entry that has any."""
    tags = {tag: (line, value) for line, tag, value in read_tags(path, filled_lines(path), _NOT_TRIPS)}
    if "NUMBER OF LINKS" in tags:
        raise file_error(path, _NOT_TRIPS)
    if "END OF METADATA" not in tags:
        raise file_error(path, "The file ends before <END OF METADATA>. Is it cut short?")
    starts, entries = _read_blocks(path, tags["END OF METADATA"][0])
    goals, demand = entries.T
    line, declared = tags.get("TOTAL OD FLOW", (None, ""))
    if re.fullmatch(_AMOUNT, declared) and demand.sum() < float(declared) * (1 - _ROUNDING) - 0.5:
        sums = f"<TOTAL OD FLOW> is {declared}, but the trips add up to {demand.sum():.10g}"
        raise file_error(path, f"{sums}. Is the file cut short? If it was edited, correct or remove the tag.", line)
    wanted = demand > 0
    return starts[wanted], goals[wanted].astype(np.int64), demand[wanted]


def _read_blocks(path: Path, skip: int) -> tuple[Ints, Floats]:
    with open_text(path) as text:
        body = re.sub("~.*", "", "".join(islice(text, skip, None)))
    origins, blocks = [], [np.empty((0, 2))]
    position = len(body) - len(body.lstrip())
    while block := _BLOCK.match(body, position):
        blocks.append(np.array(block[2].replace(":", " ").replace(";", " ").split(), np.float64).reshape(-1, 2))
        origins.append(int(block[1]))
        position = block.end()
    if position < len(body):
        expected = "'Origin NODE', or 'NODE : DEMAND;' below it with a demand of 0 or more"
        found = body[position:].partition("\n")[0]
        raise unexpected(path, skip + 1 + body.count("\n", 0, position), expected, found)
    return np.array(origins, np.int64).repeat(list(map(len, blocks[1:]))), np.concatenate(blocks)

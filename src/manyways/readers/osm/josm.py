"""The objects that JOSM has marked `action="delete"`. It keeps them in the file, and osmium drops the mark."""

import re
from pathlib import Path
from typing import TypeAlias
from xml.parsers import expat

from manyways.readers.files import open_bytes, plain_name

Deleted: TypeAlias = dict[str, set[int]]  # ids, by "node", "way" and "relation"

_MARK = re.compile(rb"""action\s*=\s*["']delete""")
_CHUNK, _OVERLAP = 1 << 20, 64  # bytes


def deleted_objects(path: Path) -> Deleted:
    deleted: Deleted = {"node": set(), "way": set(), "relation": set()}

    def note(element: str, attributes: dict[str, str]) -> None:
        if attributes.get("action") == "delete" and element in deleted:
            deleted[element].add(int(attributes.get("id", 0)))

    if plain_name(path).suffix == ".osm" and _has_mark(path):
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        with open_bytes(path) as file:
            parser.ParseFile(file)
    return deleted


def _has_mark(path: Path) -> bool:
    """Much quicker than parsing."""
    with open_bytes(path) as file:
        last = b""
        while chunk := file.read(_CHUNK):
            if _MARK.search(last + chunk):
                return True
            last = chunk[-_OVERLAP:]
    return False

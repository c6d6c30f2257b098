"""The nodes and edges of a GraphML file, with their values still as text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from manyways.readers.files import file_error, open_bytes


class Key(NamedTuple):
    name: str | None  # yEd's drawing styles have none
    kind: str
    domain: str


@dataclass
class Table:
    """Nodes, edges, or the graph itself: the line of each, and for each attribute the text in each row."""

    lines: list[int] = field(default_factory=list)
    texts: dict[str, dict[int, str]] = field(default_factory=dict)
    kinds: dict[str, set[str]] = field(default_factory=dict)  # NetworkX declares a key for each type in a column
    defaults: dict[str, str] = field(default_factory=dict)

    def column(self, name: str) -> list[str | None]:
        texts, default = self.texts.get(name, {}), self.defaults.get(name)
        return [texts.get(row, default) for row in range(len(self.lines))]


class GraphML:
    def __init__(self, path: Path) -> None:
        self.graph, self.nodes, self.edges = Table(), Table(), Table()
        self.node_ids: list[str] = []
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.directed: list[bool] = []
        self.directed_by_default = True
        self._path = path
        self._tables = {"graph": self.graph, "node": self.nodes, "edge": self.edges}
        self._keys: dict[str, Key] = {}
        self._key = Key(None, "", "")
        self._open: list[tuple[str, int]] = []  # each enclosing element, and its row if it has one
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = lambda *_: self._fail("It declares XML entities, which GraphML has no use for.")
        with open_bytes(path) as stream:
            try:
                parser.ParseFile(stream)
            except expat.ExpatError as error:
                problem = f"It is cut short, damaged or not GraphML: {expat.ErrorString(error.code)}."
                raise file_error(path, problem, error.lineno) from None
            except (LookupError, ValueError) as error:
                if parser.ErrorCode != expat.errors.codes[expat.errors.XML_ERROR_UNKNOWN_ENCODING]:
                    raise
                raise file_error(path, f"Its encoding cannot be read ({error}). Save it as UTF-8.", 1) from None

    def _fail(self, problem: str) -> NoReturn:
        raise file_error(self._path, problem, self._parser.CurrentLineNumber)

    def _start(self, element: str, given: dict[str, str]) -> None:
        element = element.rpartition(" ")[2]
        if not self._open and element != "graphml":
            self._fail(f"Expected <graphml>, not <{element}>. Check the file's extension.")
        if self._open and self._open[-1][0] in ("data", "default", ""):
            element = ""  # another program's markup
        try:
            self._note(element, given)
        except KeyError as missing:
            self._fail(f"This <{element}> lacks the attribute {missing}.")
        row = -1
        if element in self._tables:
            row = len(self._tables[element].lines)
            self._tables[element].lines.append(self._parser.CurrentLineNumber)
        self._open.append((element, row))
        self._text.clear()

    def _note(self, element: str, given: dict[str, str]) -> None:
        if element == "data":
            if given["key"] not in self._keys:
                self._fail(f"No <key> declares {given['key']!r}.")
            self._key = self._keys[given["key"]]
        elif element == "node":
            self.node_ids.append(given["id"])
        elif element == "edge":
            self.sources.append(given["source"])
            self.targets.append(given["target"])
            self.directed.append(
                given["directed"] in ("true", "1") if "directed" in given else self.directed_by_default
            )
        elif element == "key":
            key = Key(given.get("attr.name"), given.get("attr.type", "string"), given.get("for", "all"))
            self._key = self._keys[given["id"]] = key
        elif element == "graph" and len(self._open) == 1:  # a nested graph's nodes join those of the outer one
            if self.graph.lines:
                self._fail("This is a second <graph>. Save each in a file of its own.")
            if given["edgedefault"] not in ("directed", "undirected"):
                self._fail(f"edgedefault must be 'directed' or 'undirected', not {given['edgedefault']!r}.")
            self.directed_by_default = given["edgedefault"] == "directed"
        elif element == "hyperedge":
            self._fail("A <hyperedge> cannot be routed over. Replace it with edges.")

    def _end(self, _: str) -> None:
        element, key = self._open.pop()[0], self._key
        if key.name is None:
            return
        if element == "data" and self._open[-1][0] in self._tables:
            owner, row = self._open[-1]
            self._tables[owner].texts.setdefault(key.name, {})[row] = "".join(self._text)
            self._tables[owner].kinds.setdefault(key.name, set()).add(key.kind)
        elif element == "default":
            for owner, table in self._tables.items():
                if key.domain in (owner, "all"):
                    table.defaults[key.name] = "".join(self._text)
                    table.kinds.setdefault(key.name, set()).add(key.kind)

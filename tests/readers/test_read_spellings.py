"""One table, however it is spelled: encodings, marks in numbers, accented letters, and Excel workbooks."""

import subprocess
import sys

import networkx as nx
import openpyxl
import pandas as pd
import pytest

import manyways as mw
from manyways.readers.trips.trips import read_trips

ONE, TWO = "Z\u00fcrich", "Zu\u0308rich"
EDGES = pd.DataFrame({"from": ["A", ONE, "A"], "to": [TWO, "B", "B"], "length": [1, 1, 9]})


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return mw.read(tmp_path / "a.csv")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["é", "Bâle", "Šœ€", "Åre"])
def test_excels_encodings_in_tiny_files(read, encoding, label):
    assert read(f"u\tv\r\n{label}\tx\r\n", encoding).nodes == (label, "x")


def test_windows_1252_with_thousands_marks(read):
    graph = read("from;to;length\r\nGenève;Zürich;2.780,5\r\nZürich;Bâle;870,25\r\n", "cp1252")
    assert mw.shortest(graph, "Genève", "Bâle").cost == 3650.75


def test_an_accent_far_down_a_file(read):
    assert read("u,v\n" + "x,y\n" * 50_000 + "y,é\n", "cp1252").nodes == ("x", "y", "é")


def test_the_sep_line_decides(read):
    assert read("sep=;\nfrom;to\na,1,x;b,2,x\nb,2,x;c,3,x\n").nodes == ("a,1,x", "b,2,x", "c,3,x")
    with pytest.raises(mw.InputError, match="line 3: Column 'cost'"):
        read("sep=|\nu|v|cost\n1|2|x\n")


@pytest.mark.parametrize(
    ("delimiter", "cells", "other", "expected"),
    [
        *(
            (";", [f"1{mark}250", f"1{mark}000{mark}000,5"], "", [1250, 1_000_000.5])
            for mark in ". \u00a0\u202f'\u2019"
        ),
        (",", ["1,250", "2.5"], "", [1250, 2.5]),
        (",", ["1,250", "1,000,000"], "", [1250, 1e6]),
        (",", ["1 250", "7"], "", [1250, 7]),
        (",", ["1.250"], "", [1.25]),
        (",", ["1,250"], "0.5", [1250]),
        (";", ["1,250"], "", [1.25]),
        (";", ["1.250"], "0,5", [1250]),
        (";", ["1.250"], "0.5", [1.25]),
        ("\t", ["1.250"], "0,5", "decimals or thousands"),
        ("\t", ["1.250"], "", [1.25]),
        ("\t", ["1,250"], "", "decimals or thousands"),
        (";", ["1,250"], "0.5", "decimals or thousands"),
        (",", ["1.250"], "0,5", "decimals or thousands"),
        (",", ["1,250", "1.250"], "", "decimals or thousands"),
        (",", ["12 34"], "", "not a number"),
        (",", ["1,250 000.5"], "", "not a number"),
    ],
)
def test_thousands_marks_where_they_are_not_ambiguous(read, delimiter, cells, other, expected):
    text = pd.DataFrame({"u": 1, "v": 2, "cost": cells, "slope": other}).to_csv(sep=delimiter, index=False)
    if isinstance(expected, str):
        with pytest.raises(mw.InputError, match=f"line 2: .*{expected}"):
            read(text)
    else:
        assert read(text).costs.tolist() == expected


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_both_unicode_spellings_are_one_node(tmp_path, suffix):
    nodes = pd.DataFrame({"id": ["A", TWO, "B"], "x": [0, 1, 2], "y": 0})
    trips = pd.DataFrame({"origin": [ONE, TWO], "destination": "B"})
    for name, frame in {"edges": EDGES, "nodes": nodes, "trips": trips}.items():
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"{name}.{suffix}", index=False)
    graph = mw.read(tmp_path / f"edges.{suffix}")
    assert (graph.nodes, graph.coords[:, 0].tolist()) == (("A", ONE, "B"), [0, 1, 2])
    assert [mw.shortest(graph, start, "B").cost for start in ("A", ONE, TWO)] == [2, 1, 1]
    assert mw.shortest(graph.without(nodes=[TWO]), "A", "B").cost == 9
    assert read_trips(tmp_path / f"trips.{suffix}", graph).starts.tolist() == [ONE, ONE]


def test_spellings_in_graphs_made_in_python():
    assert mw.shortest(mw.Graph.from_frame(EDGES), "A", "B").cost == 2
    graph = mw.Graph([TWO], ["B"], [1])
    assert mw.shortest(graph, ONE, "B").nodes == [TWO, "B"]
    assert read_trips({"o": [ONE], "d": ["B"]}, graph).starts.tolist() == [TWO]
    assert mw.Graph.from_networkx(nx.Graph([(ONE, TWO)])).nodes == (ONE, TWO)


def test_spellings_in_graphml_and_on_the_command_line(tmp_path):
    body = f'<node id="{TWO}"/><node id="B"/><edge source="{ONE}" target="B"/>'
    (tmp_path / "a.graphml").write_text(f'<graphml><graph edgedefault="directed">{body}</graph></graphml>', "utf-8")
    assert mw.read(tmp_path / "a.graphml").nodes == (ONE, "B")
    command = [sys.executable, "-m", "manyways", "route", tmp_path / "a.graphml", "--from", TWO, "--to", "B"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [[], *rows]:
            sheet.append([None, *row])
    book.save(path)
    return path


ROWS = [["Roads"], [], ["from", "to", "length", "lit"], [1, 2, 1.255, True], [], [2, "3", "1250", False]]


def test_workbook_with_a_title_and_numbers_as_text(tmp_path):
    graph = mw.read(workbook(tmp_path / "a.xlsx", Notes=[["Made", "in May"]], Sheet2=ROWS, Sheet3=[]))
    assert (graph.nodes, graph.costs.tolist()) == ((1, 2, 3), [1.255, 1250])
    assert {name: column.tolist() for name, column in graph.attrs.items()} == {
        "length": [1.255, 1250],
        "lit": [True, False],
    }
    with pytest.raises(mw.InputError, match="sheet 'Roads', row 8: Column 'length' is '-1'"):
        mw.read(workbook(tmp_path / "a.xlsx", Roads=[*ROWS, [3, 4, -1]]))


def test_sheets_are_chosen_by_name(tmp_path):
    trips = [["from", "to", "trips"], [1, 3, 5]]
    path = workbook(tmp_path / "a.xlsx", OD_2024=trips, Links=ROWS)
    assert read_trips(path, mw.read(path)).demand.tolist() == [5]
    with pytest.raises(mw.InputError, match="any of the sheets 'May', 'June'"):
        mw.read(workbook(path, May=ROWS, June=ROWS))


@pytest.mark.parametrize("length", [0, 20, -100])
def test_damaged_workbook(tmp_path, length):
    path = workbook(tmp_path / "a.xlsx", Roads=ROWS)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(mw.InputError, match="not an Excel workbook, or it is cut short"):
        mw.read(path)


def test_a_list_in_another_column_never_multiplies_a_cost(tmp_path):
    (tmp_path / "a.tsv").write_text("from\tto\tcost\tlines\n1\t2\t1.250\t1,2\n2\t3\t2\t3\n")
    with pytest.raises(mw.InputError, match="decimals or thousands"):
        mw.read(tmp_path / "a.tsv")


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "#DIV/0!", "=1+1"])
def test_failed_and_unsaved_formulas_are_not_empty_cells(tmp_path, cell):
    def saved(name):
        return workbook(tmp_path / "a.xlsx", Sheet=[["from", "to", name], [1, 2, 1], [2, 3, cell]])

    graph = mw.read(saved("note"), cost="steps")
    assert graph.nodes == (1, 2, 3)
    with pytest.raises(mw.InputError, match=r"row 4: Column 'demand' is '#.*Mend the formula"):
        read_trips(saved("demand"), graph)
    with pytest.raises(mw.InputError, match="row 4: Column 'oneway' is '#"):
        mw.read(saved("oneway"))
    with pytest.raises(mw.InputError, match=r"row 4: Column 'end' is '#.*Mend the formula"):
        mw.read(saved("end"), head="end", cost="steps")


def test_a_failed_formula_in_a_csv(read):
    with pytest.raises(mw.InputError, match=r"'#REF!'. Mend the formula"):
        read("u,v,cost\n1,2,#REF!\n")


def test_merged_index_cells(tmp_path):
    pd.DataFrame({"u": 1, "v": [2, 3], "length": 5}).set_index(["u", "v"]).to_excel(tmp_path / "a.xlsx")
    with pytest.raises(mw.InputError, match="merge_cells=False"):
        mw.read(tmp_path / "a.xlsx")

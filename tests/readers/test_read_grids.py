"""Moving AI maps and scenarios, text mazes and NumPy arrays."""

import gzip
import textwrap

import numpy as np
import pytest

import manyways as mw

MAP = "type octile\nheight 2\nwidth 4\nmap\n.GS.\n@OTW\n"
SCENARIO = "version 1\n0\tmaps/far/room.map\t4\t2\t0\t0\t3\t0\t3\n\n1 maps/far/room.map 4 2 2 0 1 1 1.41\n"
DOTTED = "S..#\n.#..\n...G\n"
WALLED = "#####\n#S# #\n#   G\n#####\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def drawn(grid):
    cells = np.where(grid.costs == 1, ".", "#")
    for mark, cell in ("S", grid.start), ("G", grid.goal):
        if cell is not None:
            cells[cell] = mark
    return "".join("".join(row) + "\n" for row in cells)


def each_row(change, maze):
    return "".join(change(row) + "\n" for row in maze.splitlines())


def test_map_terrain(write):
    assert drawn(mw.read(write("room.map", MAP))) == "....\n####\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@OTW\n", "", "height of 2, but 1 rows"),
        ("@OTW", "@OTW\n....", "height of 2, but 3 rows"),
        ("@OTW", "@OT", "line 6: This row has 3 cells"),
        ("@OTW", "@O?W", r"line 6: Unknown character '\?' in column 3"),
        ("height 2", "height two", "line 2: Expected a Moving AI header"),
        ("height 2\n", "", "line 3: Expected a Moving AI header"),
        ("height 2", "height 9999999999", "over the limit"),
        ("width 4", "width 500000000", "line 5: This row has 4 cells"),
        ("map\n.GS.\n@OTW\n", "", "ends within its header"),
    ],
)
def test_bad_map(write, old, new, message):
    with pytest.raises(mw.InputError, match=f"room.map.*{message}"):
        mw.read(write("room.map", MAP.replace(old, new)))


def test_scenario_gives_row_then_column(write, tmp_path):
    (tmp_path / "Room.map.gz").write_bytes(gzip.compress(MAP.encode()))
    path = write("even-1.scen", SCENARIO)
    scenario = mw.read_scenario(path, moves=4)
    assert scenario.trips == (((0, 0), (0, 3), 3.0), ((0, 2), (1, 1), 1.41))
    assert (scenario.trips[0].goal, scenario.grid.moves) == ((0, 3), 4)
    assert drawn(mw.read(path)) == drawn(scenario.grid) == "....\n####\n"
    with pytest.raises(mw.InputError, match="'cost' does not apply"):
        mw.read_scenario(path, cost="length")


def test_scenario_renamed_with_its_map(write):
    write("hall.map", MAP)
    assert mw.read_scenario(write("hall.map.scen", SCENARIO)).grid.shape == (2, 4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version 1\n", "", "line 1: Expected .*'version 1'"),
        (" 1.41", "", "line 4: Expected bucket"),
        ("4 2 2 0", "2 4 2 0", "line 4: This trip is for a map 2 wide"),
        ("4 2 2 0", "4 2 0 2", "line 4: .* outside the map"),
        ("room.map 4", "hall.map 4", "line 4: This trip is on maps/far/hall.map"),
        ("room", "hall", "hall.map, is not in the same folder"),
        (SCENARIO, "version 1", "no trips"),
    ],
)
def test_bad_scenario(write, old, new, message):
    write("room.map", MAP)
    with pytest.raises(mw.InputError, match=f"a.scen.*{message}"):
        mw.read_scenario(write("a.scen", SCENARIO.replace(old, new)))


@pytest.mark.parametrize("maze", [DOTTED, WALLED])
@pytest.mark.parametrize(
    "retype",
    [
        str,
        str.lower,
        lambda maze: f"\n\n{maze}\n  \n",
        lambda maze: textwrap.indent(maze, "    "),
        lambda maze: each_row(lambda row: row + "  ", maze),
        lambda maze: maze.replace("\n", " \n", 1),
        lambda maze: each_row(" ".join, maze),
        lambda maze: each_row("\t".join, maze.replace(" ", ".")),
    ],
)
def test_maze_as_people_type_it(write, maze, retype):
    assert drawn(mw.read(write("a.txt", retype(maze)))) == maze.replace(" ", ".")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("####\n#S\n# ##\n", "####\n#S..\n#.##\n"),
        ("S# \n   \n #G\n", "S#.\n...\n.#G\n"),
        ("S. #\n #.G\n", "S..#\n.#.G\n"),
        ("S\n.\nG", "S\n.\nG\n"),
        ("..\n#.", "..\n#.\n"),
    ],
)
def test_maze_with_open_sides(write, typed, meant):
    assert drawn(mw.read(write("a.txt", typed))) == meant


@pytest.mark.parametrize(
    ("maze", "message"),
    [
        ("My maze\n" + DOTTED, "line 1: Unknown character 'M'.*no title"),
        ("S..\n.X.\n", "line 2: Unknown character 'X' in column 2"),
        ("S..\n....\n..G\n", "line 2: This row has 4 cells, but the map is 3 wide"),
        ("S . .\n. .\n. . G\n", "line 2: This row has 2 cells"),
        ("S . .\n..G\n", "line 2: This row has 3 cells"),
        ("S.# \n #.G\n", "line 2: This row does not line up"),
        ("#   . #\n# S   #\n", "line 2: This row does not line up"),
        ("S..\n\n..G\n", "line 2: There is a blank line"),
        ("###\n\n#S \n", "line 2: There is a blank line"),
        ("S..\n.sG\n", "line 2: There is a second S"),
        ("SGG\n", "line 1: There is a second G"),
        ("S #\n  G\n", "Every other column is blank"),
        (" S#\n  G\n", "Every row begins with a space"),
        ("S# \n G \n", "Every row ends with a space"),
        ("   \nS# \n #G\n", "line 2: The spaces next to this row"),
        ("#S\tG#\n", r"Unknown character '\\t'"),
        pytest.param("#" * 30_000 + "\n#" * 30_000, "line 1: This row has 30,000 cells", id="huge if padded"),
    ],
)
def test_unclear_maze(write, maze, message):
    with pytest.raises(mw.InputError, match=f"a.txt.*{message}"):
        mw.read(write("a.txt", maze))


@pytest.mark.parametrize("dtype", ["u1", "<i4", ">f8", "f2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_array(tmp_path, dtype, order):
    np.save(tmp_path / "a.npy", np.array([[1, 2, 3], [4, 9, 6]], dtype, order=order))
    assert mw.read(tmp_path / "a.npy", nodata=9).costs.tolist() == [[1, 2, 3], [4, np.inf, 6]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, None]]), "real numbers or booleans.*Object arrays"),
        (np.array([["1", "2"]]), "real numbers or booleans"),
        (np.ones(3), "2-D"),
        (np.array([[1, -2]]), r"Cell \(0, 1\)"),
        (np.eye(2), "which is the wall"),
    ],
)
def test_bad_array(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(mw.InputError, match=f"a.npy: .*{message}"):
        mw.read(tmp_path / "a.npy")


@pytest.mark.parametrize("side", [30_000, 10**9])
def test_array_header_that_claims_too_much(tmp_path, side):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (side, side)})
        file.write(bytes(16))
    with pytest.raises(mw.InputError, match="cut short"):
        mw.read(tmp_path / "a.npy")

"""A textbook's maze: its breadth-first search beside the library's, and A*."""

from collections import deque

import manyways as mw

# The textbook counts rows and columns from 1, and manyways from 0.
WALLS = [(3, 4), (3, 5), (3, 6), (3, 7), (3, 8), (4, 5), (5, 5), (5, 7), (5, 9)]
WALLS += [(6, 2), (6, 3), (6, 4), (6, 5), (6, 7), (7, 7)]
maze = mw.Grid.from_obstacles((7, 9), [(row - 1, col - 1) for row, col in WALLS], moves=4)
start, goal = (4, 2), (5, 8)


def textbook_bfs() -> int:
    """It marks a cell only when the cell leaves the queue, so a cell can be queued many times."""
    queue, marked, steps = deque([start]), set(), 0
    while True:
        cell = queue.popleft()
        steps += 1
        if cell == goal:
            return steps
        marked.add(cell)
        queue.extend(other for other, _ in maze.neighbors(cell) if other not in marked)


steps = mw.distances(maze, start, method="bfs")
for row in steps:
    print(" ".join(" #" if value == float("inf") else f"{value:2.0f}" for value in row))

print(f"\nThe textbook's BFS: {textbook_bfs()} steps")
for name, method in (("BFS", "bfs"), ("A*", "astar")):
    print(f"The library's {name}: {mw.shortest(maze, start, goal, method=method).expanded} steps")

mw.save(mw.Field(maze, steps, "steps", start, goal), "textbook_maze.png")

"""The House Robot's floor, and what can be reached and seen from each cell."""

import math
from collections import deque
from itertools import product

import numpy as np

# '#' is a wall, 'P' the plug and 'D' a door to the outside.
PLAN = (
    "....#....D"
    "....#....."
    ".........."
    "....#....."
    "#..###..##"
    "....#....."
    "D...#....."
    ".........."
    "....#....."
    "P...#..D.."
)  # fmt: skip
SIDE = 10
SIGHT_CELLS = 4

DIRECTIONS = ("north", "north_east", "east", "south_east", "south", "south_west", "west",
              "north_west")  # fmt: skip
HERE, UNSEEN = 8, 9  # As an action, HERE is to stay.
_STEPS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, 0))

NOWHERE = len(PLAN)  # The cell of a human or a fire when there is none
PLUG_CELL = PLAN.index("P")
FLOOR = np.array([cell for cell, mark in enumerate(PLAN) if mark != "#"], np.int32)
DOORS = np.array([cell for cell, mark in enumerate(PLAN) if mark == "D"], np.int32)


def _moved(cell: int, action: int) -> int:
    x, y = cell % SIDE + _STEPS[action][0], cell // SIDE + _STEPS[action][1]
    is_open = 0 <= x < SIDE and 0 <= y < SIDE and PLAN[y * SIDE + x] != "#"
    return y * SIDE + x if is_open else cell


def _wall_beside(cell: int) -> int:
    sides_then_corners = (0, 2, 4, 6, 1, 3, 5, 7)
    return next((way for way in sides_then_corners if _moved(cell, way) == cell), UNSEEN)


def _view(cell: int, other: int) -> tuple[int, int, bool]:
    """The nearest of the eight directions, the range in moves, and whether a wall is between."""
    across, down = other % SIDE - cell % SIDE, other // SIDE - cell // SIDE
    moves = max(abs(across), abs(down))
    between = (
        cell + round(down * part / moves) * SIDE + round(across * part / moves)
        for part in range(1, moves)
    )
    bearing = round(math.atan2(across, -down) / (math.pi / 4)) % 8 if moves else HERE
    return bearing, moves, any(PLAN[each] == "#" for each in between)


def _route_to(door: int) -> list[int]:
    """From each cell, the next one on a shortest walk."""
    onward, frontier = {door: door}, deque([door])
    while frontier:
        cell = frontier.popleft()
        for neighbour in MOVES[cell].tolist():
            if neighbour not in onward:
                onward[neighbour] = cell
                frontier.append(neighbour)
    return [onward.get(cell, cell) for cell in range(NOWHERE)]


MOVES = np.array([[_moved(cell, way) for way in range(9)] for cell in range(NOWHERE)], np.uint8)
WALLS = np.array([_wall_beside(cell) for cell in range(NOWHERE)], np.uint8)
ROUTES = np.array([_route_to(door) for door in DOORS.tolist()], np.uint8)

# Each is [from, to].
BEARINGS, RANGES, SCREENED = np.zeros((3, NOWHERE, NOWHERE + 1), np.uint8)
BEARINGS[:, NOWHERE], RANGES[:, NOWHERE] = UNSEEN, SIDE
for _pair in product(range(NOWHERE), repeat=2):
    BEARINGS[_pair], RANGES[_pair], SCREENED[_pair] = _view(*_pair)
# Range x 16 + direction, so that the least of several is the nearest in sight.
SIGHTINGS = np.where(
    (SCREENED == 0) & (RANGES <= SIGHT_CELLS), RANGES * 16 + BEARINGS, SIDE * 16 + UNSEEN
).astype(np.uint8)

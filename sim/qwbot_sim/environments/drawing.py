"""An arena and its robot as pixels, quickly enough for video. Points are complex, x + iy."""

import cmath
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qwbot_sim.arenas import Arena

Pixels = NDArray[np.uint8]

SIDE_PX = 400
_BEYOND, _FLOOR, _PATCH, _LAMP = (255, 255, 255), (250, 248, 243), (190, 187, 180), (250, 225, 130)
_TAPE, _WALL, _ROBOT, _NOSE = (59, 63, 69), (138, 133, 120), (0, 114, 178), (255, 255, 255)
_MARGIN = 0.02  # Of the side, so that the outer walls show
_LAMP_M = 0.2


@cache
def _places(side_m: float) -> NDArray[Any]:
    along = np.linspace(-_MARGIN, 1 + _MARGIN, SIDE_PX) * side_m
    return (along + 1j * along[::-1, None]).astype(np.complex64)


def _near_segment(places: NDArray[Any], ends: NDArray[Any], reach_m: float) -> NDArray[np.bool_]:
    start, span = complex(*ends[:2]), complex(*(ends[2:4] - ends[:2]))
    along = ((places - start) / span).real.clip(0, 1)
    return abs(places - start - along * span) < reach_m


def draw_floor(arena: Arena, side_m: float) -> Pixels:
    places, pixel_m = _places(side_m), side_m / SIDE_PX
    pixels = np.full((SIDE_PX, SIDE_PX, 3), _BEYOND, np.uint8)
    x, y = places.real, places.imag
    pixels[(x > 0) & (x < arena.size[0]) & (y > 0) & (y < arena.size[1])] = _FLOOR
    if arena.lamp:
        pixels[abs(places - complex(*arena.lamp)) < _LAMP_M] = _LAMP
    for patch_x, patch_y, radius_m in arena.patches:
        pixels[abs(places - complex(patch_x, patch_y)) < radius_m] = _PATCH
    for tape in arena.tape:
        pixels[_near_segment(places, tape, max(tape[4] / 2, pixel_m))] = _TAPE
    for wall in arena.walls:
        pixels[_near_segment(places, wall, 2 * pixel_m)] = _WALL
    return pixels


def with_robot(
    floor: Pixels, side_m: float, pose: tuple[float, float, float], radius_m: float
) -> Pixels:
    pixels, (x, y, heading) = floor.copy(), pose
    offsets = _places(side_m) - complex(x, y)
    pixels[abs(offsets) < radius_m] = _ROBOT
    pixels[abs(offsets - cmath.rect(0.6 * radius_m, heading)) < 0.25 * radius_m] = _NOSE
    return pixels

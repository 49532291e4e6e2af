"""A few of the simulator's truths, binned. They tell a critic what the robot cannot sense."""

import math

from qwbot_sim.engine.batch import LANES, LEFT, RIGHT, SQUARE_M, STRETCH_M, Batch
from qwbot_sim.engine.compiling import inlined, stage
from qwbot_sim.engine.maths import HALF, ONE, ZERO, clamp, f32, i32
from qwbot_sim.engine.policy import Array

HINT_COUNT = 4
HINT_BINS = 1024  # For each hint
_TICKS_PER_BIN = 100


@inlined
def binned(share: float, bins: int) -> int:
    return i32(clamp(share * f32(bins), ZERO, f32(bins) - HALF))


@inlined
def bearing_bin(batch: Batch, lane: int, x: float, y: float, bins: int) -> int:
    return binned(HALF + HALF * (batch.cos[lane] * x + batch.sin[lane] * y), bins)


@inlined
def hint_lamp(batch: Batch, hints: Array) -> None:
    moment = i32(batch.ticks // _TICKS_PER_BIN % 60)
    for lane in range(LANES):
        lamp_m = batch.lamp_m[lane] + f32(1e-6)
        x, y = (
            (batch.lamp_x[lane] - batch.x[lane]) / lamp_m,
            (batch.lamp_y[lane] - batch.y[lane]) / lamp_m,
        )
        near = binned(math.sqrt(lamp_m) * f32(0.57), 6)
        hints[lane] = (moment * 6 + near) * 2 + bearing_bin(batch, lane, x, y, 2)


@inlined
def hint_wall(batch: Batch, hints: Array) -> None:
    for lane in range(LANES):
        near = binned(math.sqrt(max(ZERO, batch.wall_gap_m[lane]) * f32(2)), 10)
        facing = bearing_bin(batch, lane, batch.wall_x[lane], batch.wall_y[lane], 10)
        speed = binned(HALF + batch.wheel_mps[LEFT, lane] + batch.wheel_mps[RIGHT, lane], 5)
        hints[lane] = (near * 10 + facing) * 5 + speed


@inlined
def hint_ground(batch: Batch, seen: Array, ahead: Array) -> None:
    for lane in range(LANES):
        share = (
            f32(batch.squares_seen[lane])
            * f32(SQUARE_M**2)
            / (batch.far_x[lane] * batch.far_y[lane])
        )
        patches = 0
        for patch in range(7):
            patches += batch.patches_seen[lane] >> patch & 1
        seen[lane] = binned(share, 32) * 8 + patches
        # Where in the room it is, and whether it heads for the middle.
        x = (batch.x[lane] - batch.border_m[lane]) / batch.far_x[lane] - HALF
        y = (batch.y[lane] - batch.border_m[lane]) / batch.far_y[lane] - HALF
        to_unit = ONE / (math.sqrt(x * x + y * y) + f32(1e-6))
        inwards = bearing_bin(batch, lane, -x * to_unit, -y * to_unit, 8)
        ahead[lane] = (binned(max(abs(x), abs(y)) * f32(1.6), 16) * 8 + inwards) * 4 + binned(
            share, 4
        )


@inlined
def hint_line(batch: Batch, seen: Array, ahead: Array) -> None:
    for lane in range(LANES):
        facing = batch.cos[lane] * batch.line_x[lane] + batch.sin[lane] * batch.line_y[lane]
        along = batch.line_at_m[lane] / batch.line_length_m[lane]
        to_go = ONE - along if facing > ZERO else along
        paid = f32(batch.stretches_seen[lane]) * f32(STRETCH_M) / batch.line_length_m[lane]
        seen[lane] = binned(math.sqrt(max(to_go, ZERO)), 32) * 16 + binned(paid, 16)
        near = binned(math.sqrt(math.sqrt(batch.line_gap_m[lane])) * f32(1.2), 16)
        ahead[lane] = near * 16 + binned(math.sqrt(max(ZERO, ONE - abs(facing))), 16)


@stage
def write_hints(batch: Batch, hints: Array) -> None:
    hint_lamp(batch, hints[0])
    hint_wall(batch, hints[1])
    if batch.line_count:
        hint_line(batch, hints[2], hints[3])
    else:
        hint_ground(batch, hints[2], hints[3])

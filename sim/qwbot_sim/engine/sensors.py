"""What each sensor gives before the firmware has touched it."""

import math
from typing import Any

from qwbot_sim.engine.batch import LANES, LEFT, Batch
from qwbot_sim.engine.compiling import inlined, stage
from qwbot_sim.engine.maths import (
    FAR_M,
    HALF,
    ONE,
    TINY,
    ZERO,
    clamp,
    f32,
    from_segment,
    i32,
    noise,
    rotated,
    uniform,
)
from qwbot_sim.engine.motion import TOUCH_M

SONAR_MIN_M, SONAR_MAX_M = f32(0.02), f32(4.0)
CORNER_RANGE_M = f32(0.4)  # An edge scatters a faint echo every way.
BURST_M = f32(0.2)
FLOOR_SPOT_M = f32(0.008)
LAMP_HEIGHT_M = f32(0.35)
LDR_10_LUX = f32(1.4)  # A GL5528's 14 k over the divider's 10 k
LIGHT_NOISE = f32(0.002)


@inlined
def place_probe(batch: Batch, ahead_m: float, left_m: float) -> None:
    for lane in range(LANES):
        dx, dy = rotated(ahead_m, left_m, batch.cos[lane], batch.sin[lane])
        batch.probe_x[lane], batch.probe_y[lane] = batch.x[lane] + dx, batch.y[lane] + dy


@inlined
def clipped(low: float, high: float, inside: float, slope: float) -> tuple[float, float]:
    """Narrow low..high to where inside + t * slope >= 0."""
    crossing = -inside / (slope + math.copysign(TINY, slope))
    rising = math.copysign(ONE, slope) > ZERO
    return max(low, crossing) if rising else low, high if rising else min(high, crossing)


@inlined
def echo_from_wall(
    batch: Batch, wall: int, lane: int, cos: float, sin: float
) -> tuple[float, float]:
    """The squared range of a wall's echo, and the range at which it cuts the beam's axis."""
    walls: Any = batch.walls
    x, y = walls[wall, 0, lane] - batch.probe_x[lane], walls[wall, 1, lane] - batch.probe_y[lane]
    x, y = rotated(x, y, cos, -sin)
    along_x, along_y = rotated(walls[wall, 2, lane], walls[wall, 3, lane], cos, -sin)
    length_m, tan = walls[wall, 4, lane], batch.cone_tan[lane]
    low, high = clipped(ZERO, length_m, x * tan - y, along_x * tan - along_y)
    low, high = clipped(low, high, x * tan + y, along_x * tan + along_y)

    foot = -(x * along_x + y * along_y)
    nearest = clamp(foot, low, high)
    square_on = (x * along_y - y * along_x) * (x * along_y - y * along_x)
    squared = square_on + (nearest - foot) * (nearest - foot)
    mirrors = square_on >= squared * batch.slant_cos[lane] * batch.slant_cos[lane]
    corner = ((nearest <= ZERO) | (nearest >= length_m)) & (squared < CORNER_RANGE_M**2)
    on_axis = -y / (along_y + math.copysign(TINY, along_y))
    cuts = (low <= on_axis) & (on_axis <= high)
    return (
        squared if (low <= high) & (mirrors | corner) else FAR_M,
        x + on_axis * along_x if cuts else FAR_M,
    )


@stage
def ping(batch: Batch, sonar: int) -> None:
    """Sets `echo_m`, to SONAR_MAX_M where nothing comes back."""
    mount = batch.sonar_mounts[sonar]
    mount_cos, mount_sin = mount[2], mount[3]
    place_probe(batch, mount[0], mount[1])
    for lane in range(LANES):
        batch.echo_m[lane] = batch.axis_m[lane] = FAR_M
    for wall in range(batch.wall_count):
        for lane in range(LANES):
            cos, sin = rotated(mount_cos, mount_sin, batch.cos[lane], batch.sin[lane])
            squared, axis_m = echo_from_wall(batch, wall, lane, cos, sin)
            batch.echo_m[lane] = min(batch.echo_m[lane], squared)
            batch.axis_m[lane] = min(batch.axis_m[lane], axis_m)
    for lane in range(LANES):
        true_m = math.sqrt(batch.echo_m[lane])
        luck, error = uniform(batch.noise_state, lane), noise(batch.noise_state, lane)
        burst = luck > ONE - batch.sonar_bursts[lane]
        heard_m = true_m + error * (BURST_M * f32(0.577) if burst else batch.sonar_noise_m[lane])
        # A slanted wall across the axis sends the ping away, and hides what is behind it.
        lost = (luck < batch.sonar_dropouts[lane]) | (true_m > batch.axis_m[lane] + f32(0.001))
        batch.echo_m[lane] = SONAR_MAX_M if lost else clamp(heard_m, SONAR_MIN_M, SONAR_MAX_M)


@inlined
def covered(inside_m: float) -> float:
    """The share of a sensor's spot that lies on a mark, when its middle is this far inside."""
    return clamp(HALF + inside_m * (ONE / FLOOR_SPOT_M), ZERO, ONE)


@inlined
def cover_by_tape(batch: Batch, sensor: int, first: int, end: int) -> None:
    """Tapes first..end are equally wide, so one square root serves them all."""
    for lane in range(LANES):
        batch.probe_m[lane] = FAR_M
    for tape in range(first, end):
        for lane in range(LANES):
            dx, dy, _ = from_segment(
                batch.tapes, tape, lane, batch.probe_x[lane], batch.probe_y[lane]
            )
            batch.probe_m[lane] = min(batch.probe_m[lane], dx * dx + dy * dy)
    half_width_m = batch.tapes[first, 5, 0]
    for lane in range(LANES):
        cover = covered(half_width_m - math.sqrt(batch.probe_m[lane]))
        batch.darkness[sensor, lane] = max(batch.darkness[sensor, lane], cover)


@inlined
def cover_by_patches(batch: Batch, sensor: int) -> None:
    for lane in range(LANES):
        batch.probe_m[lane] = FAR_M
    for patch in range(batch.patch_count):
        for lane in range(LANES):
            dx = batch.probe_x[lane] - batch.patches[patch, 0, lane]
            dy = batch.probe_y[lane] - batch.patches[patch, 1, lane]
            batch.probe_m[lane] = min(batch.probe_m[lane], dx * dx + dy * dy)
    radius_m = batch.patches[0, 2, 0]
    for lane in range(LANES):
        grey = covered(radius_m - math.sqrt(batch.probe_m[lane])) * batch.patch_grey[lane]
        batch.darkness[sensor, lane] = max(batch.darkness[sensor, lane], grey)


@stage
def read_floor(batch: Batch) -> None:
    """Sets `darkness` for each floor sensor, and `tape_cover` to the most that any has."""
    for lane in range(LANES):
        batch.tape_cover[lane] = ZERO
    for sensor in batch.floor_order[: batch.floor_count]:
        place_probe(batch, batch.floor_mounts[sensor, 0], batch.floor_mounts[sensor, 1])
        for lane in range(LANES):
            batch.darkness[sensor, lane] = ZERO
        for first, end in ((i32(0), batch.line_count), (batch.line_count, batch.tape_count)):
            if end > first:
                cover_by_tape(batch, sensor, first, end)
        for lane in range(LANES):
            batch.tape_cover[lane] = max(batch.tape_cover[lane], batch.darkness[sensor, lane])
        if batch.patch_count:
            cover_by_patches(batch, sensor)
        digital = batch.floor_digital[sensor]
        for lane in range(LANES):
            white, black = batch.floor_white[lane], batch.floor_black[lane]
            level = white + (black - white) * batch.darkness[sensor, lane]
            level = clamp(
                level + noise(batch.noise_state, lane) * batch.floor_noise[lane], ZERO, ONE
            )
            batch.darkness[sensor, lane] = f32(level > HALF) if digital else level


@stage
def read_light(batch: Batch) -> None:
    """Sets `brightness`: each resistor looks 30 degrees up, and the lamp stands above the boxes."""
    for side in range(2):
        mount_cos, mount_sin = batch.light_mounts[side, 2], batch.light_mounts[side, 3]
        for lane in range(LANES):
            cos, sin = rotated(mount_cos, mount_sin, batch.cos[lane], batch.sin[lane])
            dx, dy = batch.lamp_x[lane] - batch.x[lane], batch.lamp_y[lane] - batch.y[lane]
            squared = dx * dx + dy * dy + LAMP_HEIGHT_M**2
            facing = ((dx * cos + dy * sin) * f32(0.866) + LAMP_HEIGHT_M * HALF) / math.sqrt(
                squared
            )
            share = (f32(0.1) + max(ZERO, facing)) * LAMP_HEIGHT_M**2 / squared
            tens_of_lux = (batch.ambient_lux[lane] + batch.lamp_lux[lane] * share) * f32(0.1)
            # Conductance grows as the light to the power 0.75.
            flow = math.sqrt(tens_of_lux * math.sqrt(tens_of_lux)) * batch.light_gain[side, lane]
            level = flow / (flow + LDR_10_LUX) + noise(batch.noise_state, lane) * LIGHT_NOISE
            batch.brightness[side, lane] = clamp(level, ZERO, ONE)


@inlined
def bumper_pressed(batch: Batch, side: int, lane: int) -> bool:
    """Each bumper covers its front quarter, and both feel a wall straight ahead."""
    ahead, left = rotated(
        -batch.wall_x[lane], -batch.wall_y[lane], batch.cos[lane], -batch.sin[lane]
    )
    towards = left if side == LEFT else -left
    return bool((batch.wall_gap_m[lane] < TOUCH_M) & (ahead > f32(0.1)) & (towards > f32(-0.25)))

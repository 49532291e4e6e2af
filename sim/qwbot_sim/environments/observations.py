"""What a wheeled robot's environment observes: the board's readings, in slot order."""

from qwbot_firmware.core.values import FULL_SCALE, NO_ECHO_MM, STALL_LIMIT_MS

_HIGHEST_BATTERY_MV = 30000

HIGHEST = (
    *[NO_ECHO_MM] * 3,
    *[FULL_SCALE] * 2,
    *[STALL_LIMIT_MS] * 2,
    _HIGHEST_BATTERY_MV,
    *[FULL_SCALE, FULL_SCALE, FULL_SCALE, 1, 1] * 2,  # Floor and bumpers: now, then their peaks
)

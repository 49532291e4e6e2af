"""The robot's whole state of mind is one list of small integers. These are its slots.

Readings come first, then what was last decided, then the project's own senses.
"""

from .constant import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Ints

TICK_MS = const(20)
PING_TICKS = const(3)  # One sonar pings per 60 ms, in turn; they need at least 50.
NO_ECHO_MM = const(4000)
FULL_SCALE = const(1000)
STALL_LIMIT_MS = const(3000)

# Written by the drivers on every tick. A sensor that the robot lacks keeps its blank value.
SONAR_LEFT = const(0)  # mm
SONAR_FRONT = const(1)
SONAR_RIGHT = const(2)
LIGHT_LEFT = const(3)  # 0 dark to FULL_SCALE
LIGHT_RIGHT = const(4)
STALL_LEFT = const(5)  # ms for which the wheel has been driven without turning
STALL_RIGHT = const(6)
BATTERY = const(7)  # mV
FLOOR_LEFT = const(8)  # 0 white to FULL_SCALE black
FLOOR_CENTRE = const(9)
FLOOR_RIGHT = const(10)
BUMPER_LEFT = const(11)  # 0 or 1
BUMPER_RIGHT = const(12)

# The highest of the last five since the previous decision, so that thin tape is not jumped.
DARKEST_LEFT = const(13)
DARKEST_CENTRE = const(14)
DARKEST_RIGHT = const(15)
BUMPED_LEFT = const(16)
BUMPED_RIGHT = const(17)
READING_COUNT = const(18)

WINNER = const(18)  # A behaviour's index, or NOBODY
ACTION = const(19)
WISH_LEFT = const(20)  # The action's wheel speeds, in percent
WISH_RIGHT = const(21)
REFLEX = const(22)  # The reflex that overrules the wish on this tick, or NOBODY
DRIVE_LEFT = const(23)  # The wheel speeds after the reflexes, in percent
DRIVE_RIGHT = const(24)
ALWAYS = const(25)
NEVER = const(26)
FIRST_SENSE = const(27)

NOBODY = const(-1)

_STALL_MIN_PCT = const(25)  # Below this a sound wheel may sit in its dead band.
_STALL_TRAVEL_UM = const(300)  # 15 mm/s


def blank_values() -> "list[int]":
    values = [0] * FIRST_SENSE
    values[SONAR_LEFT] = values[SONAR_FRONT] = values[SONAR_RIGHT] = NO_ECHO_MM
    values[WINNER] = values[REFLEX] = NOBODY
    values[ALWAYS] = 1
    return values


def hold_peaks(values: "Ints", keep: int) -> None:
    """Latch the floor sensors and bumpers. `keep` is 0 on the tick after a decision, else 1."""
    values[DARKEST_LEFT] = max(values[DARKEST_LEFT] * keep, values[FLOOR_LEFT])
    values[DARKEST_CENTRE] = max(values[DARKEST_CENTRE] * keep, values[FLOOR_CENTRE])
    values[DARKEST_RIGHT] = max(values[DARKEST_RIGHT] * keep, values[FLOOR_RIGHT])
    values[BUMPED_LEFT] = values[BUMPED_LEFT] * keep | values[BUMPER_LEFT]
    values[BUMPED_RIGHT] = values[BUMPED_RIGHT] * keep | values[BUMPER_RIGHT]


def stalled_ms(before_ms: int, drive_pct: int, travel_um: int) -> int:
    """A wheel's stall reading after a tick in which it was given `drive_pct`."""
    if abs(drive_pct) >= _STALL_MIN_PCT and abs(travel_um) < _STALL_TRAVEL_UM:
        return min(before_ms + TICK_MS, STALL_LIMIT_MS)
    return 0

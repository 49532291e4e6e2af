"""Fixed rules between the arbiter and the motors, applied on every tick.

A reflex is `(index, slot, low, high, response)` and fires while low <= [slot] <= high.
"""

from .constant import const
from .values import DRIVE_LEFT, DRIVE_RIGHT, NOBODY, REFLEX, WISH_LEFT, WISH_RIGHT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Ints, Rows

NO_FORWARD = const(0)  # Turning on the spot and reversing stay possible.
NO_REVERSE = const(1)
STOP = const(2)
RESPONSE_COUNT = const(3)


def grant_wish(values: "Ints") -> None:
    values[DRIVE_LEFT] = values[WISH_LEFT]
    values[DRIVE_RIGHT] = values[WISH_RIGHT]
    values[REFLEX] = NOBODY


def apply_reflex(index: int, fires: bool, response: int, values: "Ints") -> None:
    """No response ever speeds a wheel up beyond the faster of the two."""
    left = values[DRIVE_LEFT]
    right = values[DRIVE_RIGHT]
    if response == STOP:
        overrules = left != 0 or right != 0
        spin = 0
    else:
        overrules = left + right > 0 if response == NO_FORWARD else left + right < 0
        spin = (right - left) >> 1
    if fires and overrules:
        values[DRIVE_LEFT] = -spin
        values[DRIVE_RIGHT] = spin
        values[REFLEX] = index


def guard(reflexes: "Rows", values: "Ints") -> None:
    grant_wish(values)
    for index, slot, low, high, response in reflexes:
        if low <= values[slot] <= high:
            apply_reflex(index, True, response, values)

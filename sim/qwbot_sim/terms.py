"""What a reward or a score can count. Each is measured from the simulator's truth at every step."""

from dataclasses import dataclass
from enum import IntEnum


class Term(IntEnum):
    TIME = 0
    FORWARD = 1
    NEW_GROUND = 2
    REVERSALS = 3
    JERK = 4
    BUMPS = 5
    CONTACT = 6
    NEAR_WALL = 7
    ALONG_WALL = 8
    ON_TAPE = 9
    OUTSIDE = 10
    TOWARDS_LAMP = 11
    UNDER_LAMP = 12
    RESTING = 13
    PATCH_VISITS = 14
    NEW_LINE = 15
    ALONG_LINE = 16
    OFF_LINE = 17
    PAUSING = 18
    ESCAPES = 19


# Each term's unit, and what the room must hold for it ever to count.
UNITS_AND_NEEDS = {
    Term.TIME: ("s", None),
    Term.FORWARD: ("m", None),
    Term.NEW_GROUND: ("squares", None),
    Term.REVERSALS: ("times", None),
    Term.JERK: ("full swings", None),
    Term.BUMPS: ("times", None),
    Term.CONTACT: ("s", None),
    Term.NEAR_WALL: ("s", None),
    Term.ALONG_WALL: ("m", None),
    Term.ON_TAPE: ("s", "tape"),
    Term.OUTSIDE: ("s", "border"),
    Term.ESCAPES: ("times", "border"),
    Term.TOWARDS_LAMP: ("m", "lamp"),
    Term.UNDER_LAMP: ("s", "lamp"),
    Term.RESTING: ("s", "lamp"),
    Term.PATCH_VISITS: ("patches", "patches"),
    Term.PAUSING: ("s", "patches"),
    Term.NEW_LINE: ("m", "line"),
    Term.ALONG_LINE: ("m", "line"),
    Term.OFF_LINE: ("s", "line"),
}


@dataclass(frozen=True)
class Payment:
    earner: int  # A behaviour's index; one past the last is the score
    name: str
    term: Term
    gate: int  # The slot that must hold for it to count
    weight: float


@dataclass(frozen=True)
class Rewards:
    """The payments, with the steps and starting memory of their conditions."""

    payments: list[Payment]
    steps: list[list[int]]
    memory: list[int]

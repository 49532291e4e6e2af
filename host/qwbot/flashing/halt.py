"""Stops whatever a board is running, and leaves its motor pins low and its watchdog off."""

from dataclasses import dataclass

from qwbot.flashing.repl import Repl, board_source, call_source, interrupted
from qwbot_sim.profile import Profile, load_profile, shipped_robots


@dataclass(frozen=True)
class Board:
    interpreter: str
    version: list[int]
    machine: str
    robot: str  # What it was last flashed as, or ""


def motor_pins(profile: Profile) -> list[int]:
    """In the order to drive them low: a phase pin that fell before its enable would reverse."""
    motors = profile.motors
    sleep = [] if motors.sleep_pin is None else [motors.sleep_pin]
    return [*sleep, *motors.left.pins[::-1], *motors.right.pins[::-1]]


class Halt:
    """Without a profile, the pins are those last flashed, or else the shipped robot's."""

    def __init__(self, profile: Profile | None) -> None:
        # Read before the board is interrupted, because then its watchdog is running out.
        known = [load_profile(name) for name in shipped_robots()] + ([profile] if profile else [])
        self._source = board_source("halt")
        self._arguments = (
            profile.name if profile else "",
            {each.board.machine: motor_pins(each) for each in known},
        )

    def apply(self, repl: Repl) -> Board:
        repl.run(self._source)
        return Board(**repl.call("halt", *self._arguments))

    def script(self) -> str:
        return f"{self._source}\n{call_source('halt', *self._arguments)}\n"


def halt(port: str, profile: Profile | None = None) -> Board:
    """Leaves the board at its REPL."""
    step = Halt(profile)
    with interrupted(port) as repl:
        board = step.apply(repl)
        repl.leave()
        return board

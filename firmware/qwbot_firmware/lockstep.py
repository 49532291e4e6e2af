"""Hardware in the loop: the host supplies each tick's readings, and the motors stay off."""

from array import array
from time import ticks_diff, ticks_us

from .core import supervisor as states
from .core.brain import Brain
from .core.values import (
    ACTION,
    BATTERY,
    DARKEST_LEFT,
    DRIVE_LEFT,
    DRIVE_RIGHT,
    REFLEX,
    SONAR_RIGHT,
    WINNER,
)
from .robot import Robot


class Lockstep:
    def __init__(self, robot: Robot, brain: Brain) -> None:
        self._robot = robot
        self._brain = brain
        self._flat_mv: int = robot.config["battery"]["flat_mv"]

    def step(self, data: bytes) -> bytes:
        """Seven numbers for each tick's readings, as far as the supervisor lets the run go."""
        if len(data) % (2 * DARKEST_LEFT):
            raise ValueError("a tick has %d readings" % DARKEST_LEFT)
        readings = array("h", data)
        values = self._brain.values
        results = array("h")
        for at in range(0, len(readings), DARKEST_LEFT):
            began_us = ticks_us()
            for slot in range(DARKEST_LEFT):
                values[slot] = readings[at + slot]
            self._robot.supervise(self._faults(values))
            if not self._robot.in_lockstep():
                break
            results.append(1 if self._brain.tick() else 0)
            tick_us = ticks_diff(ticks_us(), began_us)
            for slot in (WINNER, ACTION, REFLEX, DRIVE_LEFT, DRIVE_RIGHT):
                results.append(values[slot])
            results.append(min(tick_us, 32767))
        return bytes(results)

    def _faults(self, values: "list[int]") -> int:
        """A negative distance stands for a sonar that does not answer."""
        faults = states.FLAT_BATTERY if values[BATTERY] < self._flat_mv else 0
        for slot in range(SONAR_RIGHT + 1):
            if values[slot] < 0:
                faults |= states.SONAR_FAULT << slot
        return faults | states.stall_faults(values)

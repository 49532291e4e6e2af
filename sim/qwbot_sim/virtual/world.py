"""What the virtual robot's pins are wired to."""

import math
from typing import Protocol

from qwbot_sim.profile import Profile


class World(Protocol):
    """The part of `qwbot_sim.body.Body` that the pins need."""

    battery_v: float
    lifted: bool

    @property
    def pose(self) -> tuple[float, float, float]: ...
    @property
    def wheel_travel_m(self) -> tuple[float, float]: ...
    def advance(self, left_duty: float, right_duty: float, seconds: float, /) -> None: ...
    def echo_m(self, name: str, /) -> float | None: ...
    def darkness(self, name: str, /) -> float: ...
    def brightness(self, name: str, /) -> float: ...
    def bumper(self, name: str, /) -> bool: ...


class Bench:
    """Ideal wheels on an endless floor, and sensors that read whatever they are set to."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.echoes_m: dict[str, float | None] = dict.fromkeys(profile.sonars, 1.0)
        self.floor: dict[str, float] = dict.fromkeys(profile.floor, 0.0)
        self.light: dict[str, float] = dict.fromkeys(profile.light, 0.3)
        self.bumpers: dict[str, bool] = dict.fromkeys(profile.bumpers, False)
        self.battery_v = profile.motors.nominal_v
        self.stalled = False
        self.lifted = False
        self.pose = (0.0, 0.0, 0.0)
        self.wheel_travel_m = (0.0, 0.0)

    def _speed_mps(self, duty: float) -> float:
        motors = self._profile.motors
        effort = abs(duty) * self.battery_v / motors.nominal_v
        share = max(0.0, effort - motors.dead_band) / (1 - motors.dead_band)
        return math.copysign(share * self._profile.chassis.top_speed_mps, duty)

    def advance(self, left_duty: float, right_duty: float, seconds: float) -> None:
        if self.stalled:
            return
        left, right = self._speed_mps(left_duty) * seconds, self._speed_mps(right_duty) * seconds
        self.wheel_travel_m = (self.wheel_travel_m[0] + left, self.wheel_travel_m[1] + right)
        if not self.lifted:
            x, y, heading = self.pose
            ahead, turn = (left + right) / 2, (right - left) / self._profile.chassis.track_m
            midway = heading + turn / 2
            self.pose = (x + ahead * math.cos(midway), y + ahead * math.sin(midway), heading + turn)

    def echo_m(self, name: str) -> float | None:
        return self.echoes_m[name]

    def darkness(self, name: str) -> float:
        return self.floor[name]

    def brightness(self, name: str) -> float:
        return self.light[name]

    def bumper(self, name: str) -> bool:
        return self.bumpers[name]

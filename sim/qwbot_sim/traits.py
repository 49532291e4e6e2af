"""How one robot and its room differ from the next. Every episode draws its own traits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from qwbot_firmware.core.trims import UNIT_GAIN
from qwbot_firmware.core.values import FULL_SCALE
from qwbot_sim.errors import InputError, unknown
from qwbot_sim.profile import Profile

Range = tuple[float, float]
Trims = tuple[tuple[int, int], ...]

# All assumed, not measured. A mismatch m makes the left side 1 + m and the right side 1 - m.
RANGES: dict[str, Range] = {
    "speed": (0.9, 1.1),  # Times the profile's top speed
    "mismatch": (-0.05, 0.05),
    "dead_band": (0.05, 0.25),  # Of full effort; moved to centre on the profile's
    "dead_band_mismatch": (-0.1, 0.1),
    "lag_s": (0.05, 0.15),
    "latency_s": (0.002, 0.014),
    "charge": (0.2, 1.0),  # From the profile's flat voltage to its fresh one
    "wall_friction": (0.6, 1.2),
    "sonar_half_angle_deg": (10, 25),
    "sonar_slant_deg": (20, 45),  # A wall met at more than this returns no echo
    "sonar_noise_m": (0.003, 0.010),
    "sonar_dropouts": (0.01, 0.05),
    "sonar_bursts": (0.0, 0.02),  # Pings that are up to 20 cm out
    "floor_white": (0.05, 0.2),
    "floor_black": (0.82, 0.95),
    "patch_grey": (0.42, 0.55),  # From white to black
    "floor_noise": (0.005, 0.02),
    "ambient_lux": (10, 40),
    "lamp_lux": (500, 900),
    "light_mismatch": (-0.08, 0.08),
}
_SIGNED = ("mismatch", "dead_band_mismatch", "light_mismatch")
STRESS = 1.5


def nominal_trims(profile: Profile) -> Trims:
    """(offset, gain) for the left and right motor, three floor sensors and two light sensors."""
    return ((round(profile.motors.dead_band * FULL_SCALE), UNIT_GAIN),) * 2 + ((0, UNIT_GAIN),) * 5


@dataclass(frozen=True)
class RobotModel:
    """A profile, with what calibration has found: other ranges, and the board's trims."""

    profile: Profile
    overrides: Mapping[str, Range] = field(default_factory=dict)
    trims: Trims | None = None

    def ranges(self, widening: float = 1.0) -> dict[str, Range]:
        shift = self.profile.motors.dead_band - sum(RANGES["dead_band"]) / 2
        low, high = RANGES["dead_band"]
        given = {
            "dead_band": (low + shift, high + shift),
            **self.profile.variation,
            **self.overrides,
        }
        for name in given.keys() - RANGES.keys():
            raise InputError(f"variation: {unknown('trait', name, RANGES)}")
        widened = {}
        for name, (low, high) in (RANGES | given).items():
            extra = (high - low) * (widening - 1) / 2
            floor = -math.inf if name in _SIGNED else 0
            widened[name] = (max(floor, low - extra), high + extra)
        return widened


def draw_traits(ranges: Mapping[str, Range], rng: Random, favour_ends: bool) -> dict[str, float]:
    """Evenly within each range or, to `favour_ends`, as a swinging pendulum would be found."""

    def share() -> float:
        even = rng.random()
        return math.sin(even * math.pi / 2) ** 2 if favour_ends else even

    return {name: low + (high - low) * share() for name, (low, high) in ranges.items()}

"""A robot's pins, geometry and sensors: the one source for drivers, simulator and diagram."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from qwbot_sim.errors import InputError, unknown
from qwbot_sim.profile_checks import problems
from qwbot_sim.settings import Section, fold, parse_settings, read_text

FORMAT = 1

# The upper limits are far above any small robot, and catch millimetres typed as metres.
Metres = Annotated[float, Field(ge=0.005, le=0.5)]
Offset = Annotated[float, Field(ge=-0.5, le=0.5)]
Volts = Annotated[float, Field(ge=1, le=30)]
Pin = Annotated[int, Field(strict=True)]  # Lax parsing would take `true` for GPIO 1.
UsbId = Annotated[str, StringConstraints(to_upper=True, pattern=r"(?i)^[0-9a-f]{4}:[0-9a-f]{4}$")]
Side = Literal["left", "right"]


class Board(Section):
    chip: Literal["rp2040", "rp2350a", "rp2350b"]
    machine: str  # As sys.implementation._machine has it
    usb_ids: Annotated[list[UsbId], Field(min_length=1)]
    storage_kib: Annotated[int, Field(ge=256)]
    max_table_kib: Annotated[int, Field(gt=0)] = 48
    heap_kib: Annotated[int, Field(ge=128)] = 197  # A Pico W's, the smallest of any Pico
    button_pin: Pin
    led_pin: Pin | Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")] = "LED"


class Chassis(Section):
    radius_m: Metres
    track_m: Metres
    wheel_diameter_m: Metres
    top_speed_mps: Annotated[float, Field(ge=0.02, le=2)]


class Motor(Section):
    pins: tuple[Pin, Pin]  # two-pwm: forward, then reverse. phase-enable: phase, then enable.
    reversed: bool = False
    # Going forward the first leads the second, unless the motor is reversed.
    encoder_pins: tuple[Pin, Pin] | None = None


class Motors(Section):
    driver: Literal["two-pwm", "phase-enable"]
    pwm_hz: Annotated[int, Field(ge=50, le=100_000)]  # At least one period in each 20 ms tick
    nominal_v: Volts  # The voltage that gives top_speed_mps
    dead_band: Annotated[float, Field(ge=0, le=0.8)] = 0.15
    sleep_pin: Pin | None = None
    counts_per_turn: Annotated[float, Field(ge=4, le=100_000)] | None = None  # Every edge counts
    left: Motor
    right: Motor


class Mount(Section):
    """Where a sensor sits, from the middle of the axle, and how far left it points."""

    ahead_m: Offset = 0
    left_m: Offset = 0
    angle_deg: Annotated[float, Field(ge=-180, le=180)] = 0


class Sonar(Mount):
    trigger_pin: Pin
    echo_pin: Pin


class FloorSensor(Mount):
    pin: Pin
    analog: bool
    black_is_high: bool = True


class LightSensor(Mount):
    pin: Pin


class Bumper(Section):
    pin: Pin


class Battery(Section):
    pin: Pin
    factor: Annotated[float, Field(ge=1, le=20)]
    fresh_v: Volts
    flat_v: Volts


class Profile(Section):
    format: int = FORMAT
    name: Annotated[str, Field(min_length=1, max_length=64)]
    description: str = ""
    board: Board
    chassis: Chassis
    motors: Motors
    battery: Battery
    sonars: dict[Literal["left", "front", "right"], Sonar] = Field(default_factory=dict)
    floor: dict[Literal["left", "centre", "right"], FloorSensor] = Field(default_factory=dict)
    light: dict[Side, LightSensor] = Field(default_factory=dict)
    bumpers: dict[Side, Bumper] = Field(default_factory=dict)
    # Overrides the ranges in qwbot_sim.traits.
    variation: dict[str, tuple[float, float]] = Field(default_factory=dict)

    @field_validator("sonars", "floor", "light", "bumpers", mode="before")
    @classmethod
    def _fold_places(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        folded = {fold(place).replace("center", "centre"): each for place, each in table.items()}
        if len(folded) < len(table):
            raise ValueError("a place is given twice. Keep one.")
        return folded

    @model_validator(mode="after")
    def _check(self) -> Self:
        if problem := next(problems(self), None):
            raise ValueError(problem)
        return self


def shipped_robots() -> list[str]:
    names = (entry.name for entry in files("qwbot_profiles").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def profile_text(robot: str, folder: Path = Path()) -> str:
    """`robot` is a shipped robot's name, or the path of a .toml file from `folder`."""
    if robot.casefold().endswith(".toml"):
        return read_text(folder / robot)
    name = fold(robot).replace("_", "-")
    if name not in shipped_robots():
        raise InputError(unknown("robot", robot, shipped_robots()))
    return files("qwbot_profiles").joinpath(f"{name}.toml").read_text(encoding="utf-8")


def load_profile(robot: str, folder: Path = Path()) -> Profile:
    return parse_settings(profile_text(robot, folder), Profile, robot)

"""A robot's pins, geometry and sensors: the one source for drivers, simulator and diagram."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from qwbot_sim.errors import InputError, unknown
from qwbot_sim.settings import Section, fold, parse_settings, read_text

Positive = Annotated[float, Field(gt=0)]
Side = Literal["left", "right"]


class Board(Section):
    chip: Literal["rp2040", "rp2350a", "rp2350b"]
    machine: str  # As sys.implementation._machine has it
    usb_ids: list[str]
    storage_kib: int
    max_table_kib: int = 48
    button_pin: int
    led_pin: int | str = "LED"


class Chassis(Section):
    radius_m: Positive
    track_m: Positive
    wheel_diameter_m: Positive
    top_speed_mps: Positive


class Motor(Section):
    pins: tuple[int, int]  # two-pwm: forward, then reverse. phase-enable: phase, then enable.
    reversed: bool = False
    encoder_pins: tuple[int, int] | None = None


class Motors(Section):
    driver: Literal["two-pwm", "phase-enable"]
    pwm_hz: int
    nominal_v: Positive  # The voltage that gives top_speed_mps
    dead_band: Annotated[float, Field(ge=0, le=0.8)] = 0.15
    sleep_pin: int | None = None
    counts_per_turn: float | None = None
    left: Motor
    right: Motor


class Mount(Section):
    """Where a sensor sits, from the middle of the axle, and how far left it points."""

    ahead_m: float = 0
    left_m: float = 0
    angle_deg: float = 0


class Sonar(Mount):
    trigger_pin: int
    echo_pin: int


class FloorSensor(Mount):
    pin: int
    analog: bool
    black_is_high: bool = True


class LightSensor(Mount):
    pin: int


class Bumper(Section):
    pin: int


class Battery(Section):
    pin: int
    factor: Positive
    fresh_v: Positive
    flat_v: Positive


class Profile(Section):
    format: Literal[1] = 1
    name: str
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

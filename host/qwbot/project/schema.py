"""The keys of qwbot.toml. docs/project-file.md describes each."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from qwbot_firmware.core import image
from qwbot_firmware.core.values import TICK_MS
from qwbot_sim.errors import unknown
from qwbot_sim.quantities import NUMERIC, Seconds, Share, between
from qwbot_sim.rooms import Room
from qwbot_sim.settings import Section, fold

FORMAT = 1
TASKS = ("patrol", "forage", "line")
RESPONSES = ("no_forward", "no_reverse", "stop")  # In the order of the firmware's numbers
MAX_NAME_CHARS = 64

Item = TypeVar("Item")


def _distinct(table: dict[str, Item]) -> dict[str, Item]:
    seen: dict[str, str] = {}
    for name in table:
        if not 0 < len(name.strip()) <= MAX_NAME_CHARS:
            raise ValueError(
                f'"{name[:70]}" must have 1 to {MAX_NAME_CHARS} characters. Rename it.'
            )
        if seen.setdefault(fold(name), name) != name:
            raise ValueError(f'"{seen[fold(name)]}" and "{name}" are the same name. Rename one.')
    return {name.strip(): item for name, item in table.items()}


def _one_of(kind: str, choices: tuple[str, ...]) -> AfterValidator:
    def match(name: str) -> str:
        if fold(name) not in choices:
            raise ValueError(unknown(kind, name, choices))
        return fold(name)

    return AfterValidator(match)


def _percent(given: Any) -> Any:
    return given.strip().removesuffix("%") if isinstance(given, str) else given


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


Named = Annotated[dict[str, Item], AfterValidator(_distinct)]
Condition = Annotated[str, Field(min_length=1, max_length=400)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Weights = Annotated[
    dict[str, Annotated[float, Field(ge=-1e6, le=1e6), NUMERIC]], Field(max_length=32)
]
WheelPct = Annotated[float, Field(ge=-100, le=100), BeforeValidator(_percent), NUMERIC]


class Sense(Section):
    """At most one recipe. With none, it gives bins to the built-in sense of its name."""

    edges: Annotated[list[Any], BeforeValidator(_as_list), Field(max_length=63)] | None = None
    of: str | None = None
    lowest: Annotated[Names, Field(min_length=1, max_length=16)] | None = None
    highest: Annotated[Names, Field(min_length=1, max_length=16)] | None = None
    difference: tuple[str, str] | None = None
    contrast: tuple[str, str] | None = None
    previous: str | None = None
    trend: str | None = None
    when: Condition | None = None
    since: Condition | None = None
    held: Condition | None = None
    side: tuple[Condition, Condition] | None = None
    latch: tuple[Condition, Condition] | None = None
    kept: tuple[str, Condition] | None = None
    total: tuple[str, Condition] | None = None
    peak: tuple[str, Condition] | None = None
    average: tuple[str, Annotated[Seconds, between("20 ms", "1000 s", "time")]] | None = None
    clock: Annotated[Seconds, between("20 ms", "1000 s", "time")] | None = None

    @property
    def recipe(self) -> str | None:
        return next(iter(self.model_fields_set - {"edges"}), None)

    @model_validator(mode="after")
    def _one_recipe(self) -> Self:
        recipes = sorted(self.model_fields_set - {"edges"})
        if len(recipes) > 1:
            raise ValueError(f"it has both {recipes[0]} and {recipes[1]}. Make it two senses.")
        return self


class Behaviour(Section):
    senses: Annotated[Names, Field(max_length=16)]
    reward: Weights = Field(default_factory=dict)
    when: Condition | None = None
    hold: Annotated[Seconds, between("0 s", "10 min", "time")] = 0.0


class Reflex(Section):
    when: Condition
    do: Annotated[str, _one_of("response", RESPONSES)] = "no_forward"


class Safety(Section):
    speed_cap: Annotated[Share, between("10%", "100%", "share")] = 1.0
    longest_run: Annotated[Seconds, between("1 s", f"{image.MAX_RUN_S // 3600} h", "time")] = 600.0


class Training(Section):
    effort: Annotated[float, Field(ge=0.001, le=100), NUMERIC] = 1.0


class Settings(Section):
    format: int = FORMAT
    robot: str
    task: Annotated[str, _one_of("task", TASKS)] | None = None
    period: Seconds = 0.1
    episode: Annotated[Seconds, between("10 s", "20 min", "time")] = 120.0
    safety: Safety = Safety()
    training: Training = Training()
    room: Room = Room()
    actions: Annotated[
        Named[tuple[WheelPct, WheelPct]], Field(min_length=2, max_length=image.MAX_ACTIONS)
    ]
    senses: Annotated[Named[Sense], Field(max_length=128)] = Field(default_factory=dict)
    behaviours: Annotated[Named[Behaviour], Field(min_length=1, max_length=image.MAX_BEHAVIOURS)]
    reflexes: Annotated[Named[Reflex], Field(max_length=8)] = Field(default_factory=dict)
    score: Annotated[Weights, Field(min_length=1)]

    @field_validator("actions")
    @classmethod
    def _in_percent(cls, actions: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        if all(abs(pct) <= 1 for wheels in actions.values() for pct in wheels):
            raise ValueError("none would move the robot. Speeds are in percent: 100 is full speed.")
        return actions

    @field_validator("period")
    @classmethod
    def _whole_ticks(cls, seconds: float) -> float:
        ticks = seconds * 1000 / TICK_MS
        if (
            abs(ticks - round(ticks)) > 1e-6
            or not TICK_MS <= round(seconds * 1000) <= image.MAX_PERIOD_MS
        ):
            raise ValueError(f"use a multiple of {TICK_MS} ms, up to {image.MAX_PERIOD_MS} ms.")
        return seconds

"""Puts a task's controller, with its tuned parameters, into a project's world."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from qwbot.evaluation.outcomes import Outcome, drive
from qwbot.hand.forage import FORAGE
from qwbot.hand.line import LINE
from qwbot.hand.parts import Setup, records
from qwbot.hand.patrol import PATROL
from qwbot.project.loading import Project
from qwbot.project.schema import Behaviour
from qwbot.project.signals import readings_of
from qwbot_firmware.core.values import NEVER
from qwbot_sim.errors import InputError
from qwbot_sim.profile import load_profile
from qwbot_sim.terms import Term
from qwbot_sim.wheeled import Steer, WheeledWorld

CONTROLLERS = {"patrol": PATROL, "forage": FORAGE, "line": LINE}
TUNED_FILE = Path(__file__).with_name("tuned.json")


def read_tuned(path: Path = TUNED_FILE) -> dict[str, dict[str, dict[str, float]]]:
    """Parameters by task, then by robot."""
    return dict(json.loads(path.read_text(encoding="utf-8")))


def nearest_knobs(project: Project) -> dict[str, float]:
    """Those of the shipped robot with as many floor sensors and the most similar track."""
    own = project.profile

    def unlikeness(robot: str) -> tuple[bool, float]:
        shipped = load_profile(robot)
        return len(shipped.floor) != len(own.floor), abs(
            shipped.chassis.track_m - own.chassis.track_m
        )

    by_robot = read_tuned()[str(project.settings.task)]
    return by_robot[min(by_robot, key=unlikeness)]


def steered_world(project: Project, period_s: float, widening: float = 1.0) -> WheeledWorld:
    """The project's room, reflexes and score. Its behaviours' senses may not suit this period."""
    settings = project.settings.model_copy(update={"behaviours": {"hand": Behaviour(senses=[])}})
    return replace(project, settings=settings).with_period(period_s).world(widening=widening)


def rest_slot(world: WheeledWorld) -> int:
    """The slot that holds while a steered world's score pays for resting, or NEVER."""
    return next((each.gate for each in world.rewards.payments if each.term == Term.RESTING), NEVER)


def can_drive(project: Project) -> bool:
    """It needs a task, that task's sensors, and a score that can be kept at its own period."""
    task, readings = project.settings.task, readings_of(project.profile)
    if not task or not all(readings[name] for name in CONTROLLERS[task].needs):
        return False
    try:
        world = steered_world(project, nearest_knobs(project)["period_s"])
    except InputError as error:  # The score rests on a long average, which needs a long period.
        logging.getLogger("qwbot").info("`hand` decides too often to be scored here. %s", error)
        return False
    if task == "forage":
        return all(project.profile.floor[side].analog for side in ("left", "right"))
    return task != "patrol" or rest_slot(world) != NEVER


def new_steer(project: Project, world: WheeledWorld, knobs: Mapping[str, float]) -> Steer:
    """For one batch of the project's steered world."""
    controller = CONTROLLERS[str(project.settings.task)]
    setup = Setup(100.0 * project.settings.safety.speed_cap, rest_slot(world))
    fixed = records({name: knobs[name] for name in controller.knobs})
    memory = records(controller.memory)
    return lambda values: controller.steer(values, fixed, memory, setup)


def hand_outcome(
    project: Project, name: str, episodes: int, widening: float = 1.0
) -> Outcome | None:
    """None unless it `can_drive` this project."""
    if not can_drive(project):
        return None
    knobs = nearest_knobs(project)
    world = steered_world(project, knobs["period_s"], widening)
    return drive(world, lambda: new_steer(project, world, knobs), name, episodes)

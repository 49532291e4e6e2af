"""Puts a task's controller, with its tuned parameters, into a project's world."""

import json
from collections.abc import Mapping
from pathlib import Path

from qwbot.evaluation.outcomes import Outcome, drive
from qwbot.hand.forage import FORAGE
from qwbot.hand.line import LINE
from qwbot.hand.parts import Setup, records
from qwbot.hand.patrol import PATROL
from qwbot.project.loading import Project
from qwbot.project.signals import readings_of
from qwbot_firmware.core.values import NEVER
from qwbot_sim.profile import load_profile
from qwbot_sim.terms import Term
from qwbot_sim.wheeled import Steer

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


def rest_slot(project: Project) -> int:
    """The slot that holds while the score pays for resting, or NEVER."""
    score = len(project.settings.behaviours)
    payments = project.world().rewards.payments
    return next((p.gate for p in payments if (p.earner, p.term) == (score, Term.RESTING)), NEVER)


def can_drive(project: Project) -> bool:
    task, readings = project.settings.task, readings_of(project.profile)
    if not task or not all(readings[name] for name in CONTROLLERS[task].needs):
        return False
    if task == "forage":
        return all(project.profile.floor[side].analog for side in ("left", "right"))
    return task != "patrol" or rest_slot(project) != NEVER


def new_steer(project: Project, knobs: Mapping[str, float]) -> Steer:
    """For one batch of a project whose period is already the controller's."""
    controller = CONTROLLERS[str(project.settings.task)]
    setup = Setup(100.0 * project.settings.safety.speed_cap, rest_slot(project))
    fixed = records({name: knobs[name] for name in controller.knobs})
    memory = records(controller.memory)
    return lambda values: controller.steer(values, fixed, memory, setup)


def hand_outcome(
    project: Project, name: str, episodes: int, widening: float = 1.0
) -> Outcome | None:
    """None if the project names no task, or lacks a sense that the task's controller needs."""
    if not can_drive(project):
        return None
    knobs = nearest_knobs(project)
    paced = project.with_period(knobs["period_s"])
    return drive(paced.world(widening=widening), lambda: new_steer(paced, knobs), name, episodes)

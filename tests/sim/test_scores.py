"""No task's score can be farmed."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from qwbot.evaluation.outcomes import drive
from qwbot.tasks import task_project
from qwbot_sim.rooms import Room
from qwbot_sim.terms import Term
from qwbot_sim.traits import RobotModel
from tests.sim.rigs import FLAWLESS, recorded, scripted


def flawless_world(task, room=None, episode_s=60):
    project = task_project(task).with_period(0.1)
    traits = FLAWLESS | {"dead_band": project.profile.motors.dead_band}
    model = RobotModel(project.profile, {name: (value, value) for name, value in traits.items()})
    world = replace(project.world(), model=model, episode_s=episode_s)
    return replace(world, room=Room.model_validate(room)) if room else world


def shuttle(leg_steps, pause_steps=0):
    legs = [[wheels] * leg_steps + [(0, 0)] * pause_steps for wheels in ((50, 50), (-50, -50))]
    cycle = legs[0] + legs[1]
    return scripted(lambda step: cycle[step % len(cycle)])


@pytest.mark.parametrize("task", ["patrol", "forage", "line"])
@pytest.mark.parametrize("wheels", [(0, 0), (-100, 100)], ids=["standing", "spinning"])
def test_staying_in_one_place_soon_stops_paying(task, wheels):
    world = replace(task_project(task).world(), episode_s=30)
    terms = recorded(world, scripted(lambda _: wheels)()).terms
    later = terms[len(terms) // 3 :].sum(axis=0).mean(axis=-1)
    # Unequal motors make a spinning robot drift by a few millimetres.
    assert later[Term.NEW_GROUND] < 0.05
    assert later[Term.NEW_LINE] < 0.01
    assert later[Term.PATCH_VISITS] == 0


def test_a_patch_pays_once_and_only_for_a_pause():
    middle = ["1 m", "1 m"]
    world = flawless_world("forage", {"patch": [{"at": middle}], "start_at": middle})
    assert set(drive(world, shuttle(20, 10), "test", 64).terms[Term.PATCH_VISITS]) == {1}
    assert set(drive(world, shuttle(20, 3), "test", 64).terms[Term.PATCH_VISITS]) == {0}


def test_ground_pays_once_and_only_inside_the_border():
    world = flawless_world("forage", {"width": "4 m", "depth": "4 m", "border": "1.5 m"})
    record = recorded(world, scripted(lambda step: (-100, -100 + step // 20 % 2 * 60))())
    squares = np.floor((record.poses[1:, :2] - 1.5) / 0.2)
    inside = ((squares >= 0) & (squares < 5)).all(axis=1)
    for lane in range(64):
        visited = np.unique(squares[inside[:, lane], :, lane], axis=0)
        assert record.terms[:-1, Term.NEW_GROUND, lane].sum() == len(visited)
    assert record.terms[:-1, Term.OUTSIDE] == approx(0.1 * ~inside)
    assert not inside.all()


@pytest.mark.parametrize("leg_steps", [10, 60])
def test_shuttling_along_the_line_stops_paying_even_at_its_end(leg_steps):
    course = {"through": [["1 m", "2 m"], ["1.4 m", "2 m"], ["4 m", "2 m"]]}
    world = flawless_world("line", {"width": "5 m", "depth": "4 m", "course": course})
    paid_m = recorded(world, shuttle(leg_steps)()).terms[:, Term.NEW_LINE]
    assert paid_m[:leg_steps].sum(axis=0).max() == approx(leg_steps * 0.014, abs=0.03)
    assert paid_m[4 * leg_steps :].sum() == 0


def test_whole_passes_of_the_line_pay_each_time():
    course = {"through": [["1 m", "2 m"], ["1.2 m", "2 m"], ["2.5 m", "2 m"]]}
    world = flawless_world("line", {"width": "5 m", "depth": "4 m", "course": course})
    paid_m = recorded(world, shuttle(80)()).terms[:, Term.NEW_LINE]
    assert paid_m[320:480].sum(axis=0).max() > 1.5


def test_resting_pays_only_when_still_under_the_lamp_at_rest_time():
    def score(start_x, wheels):
        room = {"lamp_at": ["1 m", "1 m"], "start_at": [start_x, "1 m"]}
        outcome = drive(flawless_world("patrol", room), scripted(lambda _: wheels), "test", 2)
        return outcome.scores.mean() - 1  # The square that it starts on

    assert score("1.3 m", (0, 0)) == approx(2 * 20, abs=0.3)
    assert score("1.4 m", (0, 0)) == 0
    assert score("1.3 m", (-100, 100)) <= 3

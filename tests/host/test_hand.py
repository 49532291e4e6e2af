"""The hand-written baseline: strong, tunable, and bound by the project's rules."""

import json
from dataclasses import replace

import numpy as np
import pytest

from qwbot.hand import hand_outcome
from qwbot.hand.__main__ import tune
from qwbot.hand.driving import CONTROLLERS, nearest_knobs, new_steer, read_tuned, steered_world
from qwbot.project.loading import parse_project
from qwbot.tasks import task_project
from qwbot_firmware.core import values as slots
from qwbot_sim.terms import Term
from tests.sim.rigs import recorded

SHORT_AVERAGE, LONG_AVERAGE = '["last_turn", "0.18 s"]', '["last_turn", "10 s"]'


def edited(project, old="", new="", robot_text=None):
    assert old in project.text
    return parse_project(project.text.replace(old, new), project.path, robot_text)


@pytest.mark.parametrize(
    ("task", "robot", "least"),
    [
        ("patrol", "pico", 140),
        ("forage", "xrp", 108),
        ("line", "xrp-beta", 140),
        ("line", "pico", 126),
    ],
)
def test_the_baseline_keeps_its_strength(task, robot, least):
    """If a change to the simulator or a task fails this, retune with `python -m qwbot.hand`."""
    outcome = hand_outcome(task_project(task, robot), "test", 128)
    assert outcome.scores.mean() > least
    assert outcome.stuck_pct < 1
    assert outcome.terms[Term.BUMPS].mean() < 1.5


def test_the_tuned_file_has_each_controllers_knobs():
    for task, by_robot in read_tuned().items():
        assert all(knobs.keys() == CONTROLLERS[task].knobs.keys() for knobs in by_robot.values())


def test_it_keeps_to_the_speed_cap():
    project = edited(task_project("line"), 'speed_cap = "100%"', 'speed_cap = "60%"')
    knobs = nearest_knobs(project)
    world = replace(steered_world(project, knobs["period_s"]), episode_s=10)
    values = recorded(world, new_steer(project, world, knobs)).values
    assert abs(values[:, [slots.WISH_LEFT, slots.WISH_RIGHT]]).max() == 60


def test_stress_changes_the_episodes():
    scores = [hand_outcome(task_project("line"), "test", 8, wide).scores for wide in (1, 1, 1.5)]
    assert np.array_equal(scores[0], scores[1])
    assert not np.array_equal(scores[0], scores[2])


def test_there_is_no_baseline_without_a_task_or_the_senses_that_it_needs():
    patrol, line = task_project("patrol"), task_project("line")
    for project in (
        edited(patrol, 'task = "patrol"'),
        edited(patrol, '\n"resting when rest_time" = 2'),
        edited(line, 'task = "line"', 'task = "patrol"'),
        edited(task_project("line", "pico"), 'task = "line"', 'task = "forage"'),
    ):
        assert hand_outcome(project, "test", 1) is None


def test_it_rests_when_the_score_pays_for_that_whatever_the_senses_are_called():
    patrol = task_project("patrol")
    scores = [
        hand_outcome(project, "test", 4).scores
        for project in (patrol, edited(patrol, "rest_time", "siesta"))
    ]
    assert np.array_equal(*scores)


def test_a_behaviours_sense_that_needs_the_projects_slower_period_changes_nothing():
    patrol = task_project("patrol")
    slow = edited(patrol, SHORT_AVERAGE, LONG_AVERAGE)
    assert np.array_equal(*(hand_outcome(each, "test", 4).scores for each in (patrol, slow)))


def test_a_score_that_needs_the_projects_slower_period_leaves_no_baseline(caplog):
    caplog.set_level("INFO", "qwbot")
    patrol = edited(task_project("patrol"), SHORT_AVERAGE, LONG_AVERAGE)
    project = edited(patrol, "\nreversals =", '\n"reversals when turning > 0%" =')
    assert hand_outcome(project, "test", 1) is None
    assert "senses.turning" in caplog.text


@pytest.mark.parametrize("robot", ["pico", "xrp"])
def test_a_users_robot_gets_the_nearest_shipped_parameters(robot):
    project = task_project("line", robot)
    text = project.robot_text.replace(f'name = "{robot}"', 'name = "mine"')
    own = edited(project, robot_text=text.replace("track_m = 0.1", "track_m = 0.12"))
    assert nearest_knobs(own) == read_tuned()["line"][robot]


def test_tuning_improves_a_poor_start_and_keeps_the_other_entries(tmp_path):
    file, tuned = tmp_path / "tuned.json", read_tuned()
    tuned["forage"]["xrp"] |= {"period_s": 0.1, "pause_s": 0.75, "glance_spin_s": 0.4}
    file.write_text(json.dumps(tuned), encoding="utf-8")
    tune("forage", "xrp", generations=3, step=0.2, file=file)
    after = read_tuned(file)
    assert after["forage"]["xrp"]["glance_spin_s"] < 0.4
    assert after["line"] == tuned["line"]

import pytest

from qwbot.project.loading import parse_project
from tests.floor.helpers import qwbot

LARGE = """
format = 1
robot = "%s"
period = "%s"
actions = { stop = [0, 0], go = [50, 50], left = [0, 50], right = [50, 0] }
senses = { front = { edges = %s }, floor_left = { edges = %s } }
behaviours.roam = { senses = ["front", "floor_left", "last_action"], reward = { forward = 1 } }
score = { forward = 1 }
"""
EDGES = [[f"{n} {unit}" for n in range(10, 51)] for unit in ("cm", "%")]


@pytest.mark.parametrize(
    ("robot", "period", "status"),
    [("xrp-beta", "20 ms", 2), ("xrp-beta", "100 ms", 0), ("xrp", "20 ms", 0)],
)
def test_check_refuses_tables_that_leave_no_room_for_the_black_box(tmp_path, robot, period, status):
    (tmp_path / "qwbot.toml").write_text(LARGE % (robot, period, *EDGES), encoding="utf-8")
    done = qwbot("check", tmp_path)
    assert (done.status, "lengthen `period`" in done.err) == (status, bool(status)), done.err


def test_a_baseline_may_be_simulated_at_a_period_that_would_not_fit_the_board(tmp_path):
    project = parse_project(LARGE % ("xrp-beta", "100 ms", *EDGES), tmp_path / "qwbot.toml")
    assert project.with_period(0.02).blueprint.layout["period_ms"] == 20

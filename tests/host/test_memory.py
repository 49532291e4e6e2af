import pytest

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


@pytest.mark.parametrize(
    ("robot", "period", "status"),
    [("xrp-beta", "20 ms", 2), ("xrp-beta", "100 ms", 0), ("xrp", "20 ms", 0)],
)
def test_check_refuses_tables_that_leave_no_room_for_the_black_box(tmp_path, robot, period, status):
    edges = ([f"{n} {unit}" for n in range(10, 51)] for unit in ("cm", "%"))
    (tmp_path / "qwbot.toml").write_text(LARGE % (robot, period, *edges), encoding="utf-8")
    done = qwbot("check", tmp_path)
    assert (done.status, "lengthen `period`" in done.err) == (status, bool(status)), done.err

import time

import pytest

from tests.virtual.helpers import boot, evaluate, expect, open_port

# Answers each byte 60 ms later, and lights the LED if the host is ever silent for 200 ms.
TETHERED = """
poll = select.poll(); poll.register(sys.stdin, select.POLLIN)
sys.stdin.read(1)
while True:
    time.sleep_ms(60); print(time.ticks_ms())
    if not poll.poll(140): break
    sys.stdin.read(1)
Pin("LED", Pin.OUT, value=1)
"""


def exchange(line):
    line.write(b"?")
    return int(expect(line, b"\r\n"))


def test_a_slow_host_is_never_silent_in_board_time(virtual_robot):
    boot(virtual_robot, TETHERED)
    with open_port(virtual_robot) as line:
        for delay_s in [0] * 500 + [0.3, 0.3, 0]:
            time.sleep(delay_s)
            board_ms = exchange(line)
        assert board_ms > 30_000
        assert not virtual_robot.pin("LED")
    assert virtual_robot.wait_until(lambda: virtual_robot.pin("LED"), within_s=1)


def test_run_for_is_silence_of_an_exact_length(make_robot):
    robot = make_robot(pace="stepped")
    boot(robot, TETHERED)
    with open_port(robot) as line:
        exchange(line)
        robot.run_for(1)
    assert robot.pin_log[0][0] - robot.last_heard_s == pytest.approx(0.2, abs=0.001)


def test_stepped_time_moves_only_when_asked(make_robot):
    robot = make_robot(pace="stepped")
    boot(robot, "while True: time.sleep_ms(20)")
    start_s, seen = robot.now_s, []
    robot.at(start_s + 12.345, lambda: seen.append(robot.now_s))
    time.sleep(0.1)
    robot.run_for(60)
    assert [robot.now_s, *seen] == pytest.approx([start_s + 60, start_s + 12.345], abs=0.001)


@pytest.mark.parametrize("pace", ["fast", "stepped", "real"])
def test_an_unattended_board_never_outruns_real_time(make_robot, pace):
    robot = make_robot(pace=pace)
    boot(robot, "while True: time.sleep_ms(20)")
    real_s, board_s = time.monotonic(), robot.now_s
    robot.wait_for(0.3)
    assert 0.3 <= robot.now_s - board_s <= time.monotonic() - real_s + 0.15


def test_code_from_the_repl_runs_in_virtual_time(make_robot):
    robot = make_robot(pace="stepped")
    evaluate(robot, "print(end=''); time.sleep(9)")
    assert 9 < robot.now_s < 10.5

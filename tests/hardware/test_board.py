"""Holds for any shipped task's tables. On a real board: pytest tests/hardware --qwbot-port PORT"""

import pytest

from qwbot_firmware.core.values import STALL_LIMIT_MS, TICK_MS


def needs(fitted, what):
    if not fitted:
        pytest.skip(f"this robot, or its tables, has no {what}")


def test_with_a_wall_10_cm_ahead_avoiding_wins_and_the_robot_does_not_advance(robot):
    avoiders = {"avoid", "turn_back"} & set(robot.behaviours)
    needs(avoiders, "behaviour that avoids walls")
    robot.wall("10 cm")
    trip = robot.run("0.4 s")
    assert avoiders & set(trip.winners)
    assert trip.advance_m < 0.02


def test_in_the_open_it_decides_as_the_host_does_and_keeps_its_period(robot):
    trip = robot.run("10 s")
    assert len(trip.winners) == -(-10_000 // robot.tables.image.period_ms)
    assert trip.distance_m > 0.1
    assert max(trip.tick_us) < TICK_MS * 1000  # By the board's own clock


@pytest.mark.parametrize("sonar", ["left", "front", "right"])
def test_a_sonar_unplugged_at_3_s_stops_the_run_and_is_named(robot, sonar):
    needs(sonar in robot.profile.sonars, f"{sonar} sonar")
    robot.unplug(sonar, at="3 s")
    robot.expect_fault(f"sonar_{sonar}")
    assert robot.run("4 s").seconds == 3


def test_a_flat_battery_stops_the_run(robot):
    robot.hold("battery", f"{robot.profile.battery.flat_v - 0.1:.2f} V", at="1 s")
    robot.expect_fault("flat_battery")
    assert robot.run("2 s").seconds == 1


def test_a_lasting_stall_stops_the_run(robot):
    needs(robot.profile.motors.right.encoder_pins, "encoders")
    robot.hold("stall_right", f"{STALL_LIMIT_MS} ms", at="0.5 s")
    robot.expect_fault("stall_right")
    assert robot.run("1 s").seconds == 0.5


def test_it_never_drives_on_into_a_pressed_bumper(robot):
    needs("left" in robot.profile.bumpers and "bumper" in robot.tables.labels.reflexes, "bumper")
    robot.run("0.52 s")  # So that the press comes between two decisions
    robot.hold("bumper_left", "yes")
    assert all(left + right <= 0 for left, right in robot.run("2 s").wheels)


def test_a_run_leaves_the_memory_as_it_found_it(robot):
    robot.run("1 s")
    before = robot.link.info()["free_bytes"]
    robot.run("10 s")
    assert robot.link.info()["free_bytes"] > before - 1024

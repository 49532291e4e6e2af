"""The ways in which a real rp2 board catches programs out."""

import pytest

from tests.virtual.helpers import (
    boot,
    enter_raw_repl,
    evaluate,
    expect,
    mpremote,
    open_port,
    run,
)

HALF_DUTY = "Pin(1, Pin.OUT, value=1); pwm = PWM(Pin(2), freq=50, duty_u16=32768)\n"
FED_LOOP = "dog = WDT(timeout=400)\nwhile True: dog.feed(); time.sleep_ms(20)\n"


@pytest.fixture
def robot(make_robot):
    return make_robot(pace="stepped")


def causes(robot):
    return [cause for _, cause in robot.resets]


def test_pwm_outlives_ctrl_c_and_freezes_on_soft_reset_until_a_hard_one(robot):
    boot(robot, HALF_DUTY + "time.sleep(1000)")
    evaluate(robot, "pass")
    assert robot.duties[0] == pytest.approx(0.5, abs=0.001)
    mpremote(robot, "exec", "pass")
    assert robot.duties == (1, 0)
    robot.power_cycle()
    assert [left for _, left, _ in robot.motor_log[-3:-1]] == [1, 0]


@pytest.mark.parametrize(
    ("stop", "level"),
    [
        ("pwm.deinit()", 1),
        ("pwm.duty_u16(0); pwm.deinit()", 1),
        ("pwm.duty_u16(0); time.sleep_ms(21); pwm.deinit()", 0),
        ("pwm.deinit(); Pin(2, Pin.OUT, value=0)", 0),
    ],
)
def test_deinit_freezes_pwm(robot, stop, level):
    evaluate(robot, HALF_DUTY + "time.sleep_ms(50)\n" + stop)
    assert robot.pin(2) == level


@pytest.mark.parametrize(("phase_ms", "level"), [(5, 1), (15, 0)])
def test_pwm_can_freeze_at_its_present_level(make_robot, phase_ms, level):
    robot = make_robot(pace="stepped", freeze_high=False)
    wait = f"while time.ticks_ms() % 20 != {phase_ms}: pass\n"
    evaluate(robot, HALF_DUTY + wait + "pwm.deinit()")
    assert robot.pin(2) == level


def test_the_two_pins_of_a_slice_share_a_frequency(robot):
    evaluate(robot, HALF_DUTY + "PWM(Pin(3), freq=1000); PWM(Pin(4), freq=99, duty_u16=1)")
    assert [robot.pwm_hz(pin) for pin in (2, 3, 4)] == [1000, 1000, 99]


def test_the_watchdog_outlives_ctrl_c_and_a_soft_reset(robot):
    boot(robot, FED_LOOP)
    robot.run_for(2)
    mpremote(robot, "exec", "pass")
    robot.run_for(0.4)
    assert causes(robot)[-3:] == ["power", "soft", "watchdog"]


def test_a_long_copy_meets_the_watchdog(robot):
    boot(robot, FED_LOOP)
    with open_port(robot) as line:
        enter_raw_repl(line)
        line.write(b"open('big', 'wb').write(bytes(50000))\x04")
        assert robot.wait_until(lambda: "watchdog" in causes(robot))


@pytest.mark.parametrize(
    ("name", "stop", "stops"),
    [
        ("pico", "mem32[0x40058000] &= ~(1 << 30)", True),
        ("pico", "mem32[0x4005B000] = 1 << 30", True),
        ("xrp", "mem32[0x400D8000] = 0", True),
        ("xrp", "mem32[0x40058000] = 0", False),
    ],
)
def test_only_its_control_register_stops_the_watchdog(make_robot, name, stop, stops):
    robot = make_robot(name, pace="stepped")
    evaluate(robot, f"dog = WDT(timeout=8388); machine.{stop}; dog.feed()")
    robot.run_for(9)
    assert ("watchdog" not in causes(robot)) == stops


def test_the_watchdog_has_a_longest_time_out(robot):
    with pytest.raises(AssertionError, match="timeout exceeds 8388"):
        evaluate(robot, "WDT(timeout=8389)")


def test_a_hung_program_is_reset_on_time_and_finds_its_scratch_register(robot):
    hang = "machine.mem32[0x4005800C] = 77; WDT(timeout=300)\nwhile True: pass"
    boot(robot, "if machine.reset_cause() == machine.WDT_RESET: 1 / 0\n" + HALF_DUTY + hang)
    robot.run_for(0.3)
    (started_s, _, _), (stopped_s, *duties) = robot.motor_log
    assert (stopped_s - started_s, *duties) == pytest.approx((0.3, 0, 0), abs=0.001)
    assert evaluate(robot, "print(machine.mem32[0x4005800C])") == 77
    robot.install({"main.py": ""})
    assert evaluate(robot, "print(machine.mem32[0x4005800C])") == 0


@pytest.mark.parametrize(("unit", "unit_us"), [("us", 1), ("ms", 1000)])
def test_ticks_wrap(make_robot, unit, unit_us):
    robot = make_robot(pace="stepped", ticks_start_us=2**30 * 1000 - 5_000_000)
    before, after, difference = evaluate(
        robot,
        f"a = time.ticks_{unit}(); time.sleep(6); b = time.ticks_{unit}()\n"
        "print((a, b, time.ticks_diff(b, a)))",
    )
    assert after < before < 2**30
    assert difference * unit_us == pytest.approx(6e6, abs=1000)


@pytest.mark.parametrize("write", ["print('x' * 2000)", "sys.stdout.buffer.write(bytes(2000))"])
def test_writes_block_only_while_the_port_is_open_and_unread(robot, write):
    boot(robot, f"led = Pin('LED', Pin.OUT)\nwhile True: {write}; led.toggle(); time.sleep_ms(20)")

    def period_s():
        robot.run_for(10)
        return robot.pin_log[-1][0] - robot.pin_log[-2][0]

    with open_port(robot):
        assert 0.5 <= period_s() <= 1.6
    assert period_s() == pytest.approx(0.02, abs=0.001)


def test_polling_promises_room_for_one_byte(robot):
    boot(
        robot,
        """
        led, poll = Pin("LED", Pin.OUT), select.poll(); poll.register(sys.stdout, select.POLLOUT)
        sys.stdin.read(1)
        while poll.poll(0): sys.stdout.write("x")
        led.on(); poll.poll(); led.off(); print("room")
        """,
    )
    with open_port(robot) as line:
        line.write(b"!")
        robot.run_for(5)
        assert robot.pin("LED") and robot.pin_log[0][0] < robot.last_heard_s + 0.5
        sent = robot.output.count(b"x")
        assert expect(line, b"room").count(b"x") == sent > 256


def test_a_full_input_buffer_hides_ctrl_c(robot):
    boot(robot, "time.sleep(3); sys.stdin.buffer.read(1); time.sleep(1000)")
    with open_port(robot) as line:
        line.write(b"x" * 512 + b"\x03")
        robot.run_for(1)
        assert robot.last_heard_s
        assert b"KeyboardInterrupt" not in robot.output
        robot.run_for(3)
        expect(line, b"KeyboardInterrupt")


def test_a_hard_interrupt_handler_may_not_allocate(robot):
    boot(robot, "Pin(0, Pin.IN, Pin.PULL_UP).irq(lambda pin: [pin], hard=True); time.sleep(9)")
    robot.press_button()
    robot.run_for(0.2)
    assert b"MemoryError" in robot.output


def test_a_board_that_resets_on_opening_hears_nothing_while_it_boots(make_robot):
    robot = make_robot(resets_on_open=True, boot_s=2)
    robot.run_for(2.1)
    with open_port(robot) as line:
        robot.wait_until(lambda: causes(robot) == ["power", "port"])
        line.write(b"lost\r")
        robot.run_for(2.1)
        expect(line, b">>> ")
        enter_raw_repl(line)
        assert run(line, "print(1)") == "1\r\n"
    assert b"lost" not in robot.output

import pytest

from tests.virtual.helpers import boot, evaluate, expect, mpremote, open_port


@pytest.mark.parametrize("name", ["pico", "xrp", "xrp-beta"])
def test_the_board_names_itself_and_has_its_storage(make_robot, name):
    robot = make_robot(name)
    code = "import os, sys; print(sys.implementation._machine, os.statvfs('/')[2] * 4, sep=';')"
    board = robot.profile.board
    assert mpremote(robot, "exec", code).stdout == f"{board.machine};{board.storage_kib}\n"


def test_every_byte_value_is_copied_there_and_back(virtual_robot, tmp_path):
    data = bytes(range(256)) * 20
    (tmp_path / "out").write_bytes(data)
    steps = ["cp", tmp_path / "out", ":a", "+", "cp", ":a", tmp_path / "back", "+", "ls"]
    assert "5120 a" in mpremote(virtual_robot, *steps).stdout
    assert (tmp_path / "back").read_bytes() == data == virtual_robot.files()["a"]


def test_run_and_mount(virtual_robot, tmp_path):
    (tmp_path / "local.py").write_text("WORD = 'é'\n" + "#" * 9000, encoding="utf-8")
    (tmp_path / "script.py").write_text("import local\nprint(local.WORD)\n" + "#" * 9000)
    assert "é" in mpremote(virtual_robot, "mount", tmp_path, "run", tmp_path / "script.py").stdout


def test_a_traceback_shows_only_the_programs_frames(virtual_robot):
    done = mpremote(virtual_robot, "exec", "import machine; machine.ADC(machine.Pin(5))")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "Traceback (most recent call last):",
        '  File "<stdin>", line 1, in <module>',
        "ValueError: Pin doesn't have ADC capabilities",
    ]


@pytest.mark.parametrize(
    "loop",
    [
        "pass",
        "time.sleep(1000)",
        "print(end='.'); sum(range(9999))",
        "time.ticks_ms()",
        "sys.stdout.write('.')",
    ],
)
def test_any_running_program_is_interrupted(virtual_robot, loop):
    boot(virtual_robot, f"while True: {loop}")
    assert mpremote(virtual_robot, "eval", "6 * 7").stdout == "42\n"


def test_main_runs_after_a_hard_reset_but_not_after_a_raw_soft_reset(virtual_robot):
    note = "with open('ran', 'a') as file: file.write('{}')"
    virtual_robot.install({"boot.py": note.format("b"), "main.py": note.format("m")})
    virtual_robot.run_for(1)
    mpremote(virtual_robot, "reset")
    assert virtual_robot.wait_until(lambda: virtual_robot.resets[-1][1] == "machine")
    virtual_robot.run_for(1)
    assert virtual_robot.files()["ran"] == b"bm" + b"b" + b"bm"
    assert evaluate(virtual_robot, "print(machine.reset_cause() == machine.WDT_RESET)")


def test_the_friendly_repl_evaluates_and_ctrl_d_runs_main_afresh(virtual_robot):
    virtual_robot.install(
        {"main.py": "import part\nprint('x' in globals())", "lib/part.py": "print(1)"}
    )
    with open_port(virtual_robot) as line:
        line.write(b"x = 20\rx + 23\x082\r")
        expect(line, b"\r\n42\r\n>>> ")
        line.write(b"\x04")
        expect(line, b"MPY: soft reboot\r\n1\r\nFalse\r\n")

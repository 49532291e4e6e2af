import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from qwbot_sim.virtual import VirtualUnavailableError, find_micropython
from tests.virtual.helpers import IMPORTS, PATIENCE_S, evaluate, expect, open_port

COMMAND = [sys.executable, "-m", "qwbot", "virtual"]


@contextmanager
def served(*arguments, stdin):
    with subprocess.Popen([*COMMAND, *arguments], stdin=stdin, stdout=subprocess.PIPE) as process:
        try:
            yield process, process.stdout.readline().decode().strip()
        finally:
            process.kill()


def interpreters():
    """The parent of each living one, by its process id."""
    command = ["ps", "-Aww", "-o", "pid=,ppid=,args="]
    rows = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.splitlines()
    return {int(row.split()[0]): int(row.split()[1]) for row in rows if "board.start" in row}


def interpreter_of(process):
    (pid,) = (pid for pid, parent in interpreters().items() if parent == process.pid)
    return pid


def test_it_serves_keeps_its_disk_and_leaves_nothing_behind(tmp_path):
    disk = tmp_path / "dïsk 1"
    main = IMPORTS + "print('on')\nwhile Pin(36, Pin.IN, Pin.PULL_UP).value(): time.sleep_ms(5)\n"
    main += "print('pressed')\nwhile True: pass"
    with served("--robot", "xrp", "--disk", disk, stdin=subprocess.DEVNULL) as (process, port):
        evaluate(SimpleNamespace(port=port), f"with open('main.py', 'w') as f: f.write({main!r})")
        pid = interpreter_of(process)
        process.terminate()
        assert process.wait(PATIENCE_S) == 0
    assert not Path(port).parent.exists()
    assert pid not in interpreters()

    arguments = ("--robot", "xrp", "--task", "Forage", "--disk", disk, "--json")
    with served(*arguments, stdin=subprocess.PIPE) as (process, first_line):
        with open_port(SimpleNamespace(**json.loads(first_line))) as line:
            os.write(process.stdin.fileno(), b"\n")
            expect(line, b"pressed")
        pid = interpreter_of(process)
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE_S), process.stdout.read()) == (0, b"")
    assert pid not in interpreters()


def test_a_hung_interpreter_does_not_outlive_a_killed_simulator(tmp_path):
    script = (
        "import pathlib, sys\n"
        "from qwbot_sim.profile import load_profile\n"
        "from qwbot_sim.virtual import VirtualRobot\n"
        "robot = VirtualRobot(load_profile('pico'), pathlib.Path(sys.argv[1]))\n"
        "robot.install({'main.py': 'while True: pass'})\n"
        "print(flush=True); sys.stdin.read()"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", script, tmp_path / "disk"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe) as process:
        process.stdout.readline()
        pid = interpreter_of(process)
        process.kill()
    deadline_s = time.monotonic() + PATIENCE_S
    while pid in interpreters():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def test_an_unknown_task_is_named():
    done = subprocess.run([*COMMAND, "--task", "patrl"], capture_output=True, encoding="utf-8")
    assert done.returncode == 2
    assert 'Did you mean "patrol"' in done.stderr


def test_two_first_uses_at_once_share_one_install(tmp_path):
    find_micropython()
    script = (
        "import pathlib, sys, qwbot_sim.virtual.micropython as m\n"
        "m.user_cache_path = lambda _: pathlib.Path(sys.argv[1])\n"
        "import os; os.execv(m.find_micropython(), ['micropython', '-c', 'print(6 * 7)'])"
    )
    environment = os.environ | {"QWBOT_MICROPYTHON": ""}
    command = [sys.executable, "-c", script, tmp_path]
    both = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in both] == [b"42\n"] * 2


def test_a_failed_install_says_what_to_do(monkeypatch, tmp_path):
    (tmp_path / "rattler.py").write_text("raise OSError('no route to the channel')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("QWBOT_MICROPYTHON", "")
    monkeypatch.setattr("qwbot_sim.virtual.micropython.user_cache_path", lambda _: tmp_path)
    with pytest.raises(VirtualUnavailableError, match=r"\(no route to the channel\)\. Connect"):
        find_micropython()


@pytest.mark.parametrize(("program", "cause"), [("absent", "not a program"), ("false", "stopped")])
def test_a_wrong_interpreter_is_named(make_robot, monkeypatch, program, cause):
    monkeypatch.setenv("QWBOT_MICROPYTHON", program)
    with pytest.raises(VirtualUnavailableError, match=cause):
        make_robot()


def test_windows_is_told_why_not(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(VirtualUnavailableError, match="Windows"):
        find_micropython()

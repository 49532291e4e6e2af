"""Puts the firmware on a virtual robot without going through the flasher."""

import hashlib
import json
from pathlib import Path

import qwbot_firmware
from qwbot.board_config import board_config
from qwbot.link import connect

FIRMWARE = Path(qwbot_firmware.__file__).parent
SLOT = "0123456789ab"
PATIENCE_S = 30


def boot(robot, tables=None, patch="", rewrite=bytes):
    """`patch` runs on the board before the firmware starts. `rewrite` may alter each source."""
    digest = hashlib.sha256(tables).hexdigest() if tables else ""
    release = {"firmware": SLOT, "tables": digest}
    files = {
        f"qwbot/{SLOT}/qwbot_firmware/{path.relative_to(FIRMWARE).as_posix()}": rewrite(path.read_bytes())
        for path in FIRMWARE.rglob("*.py")
    }
    files[f"qwbot/{SLOT}/config.json"] = json.dumps(board_config(robot.profile))
    files["qwbot/state.json"] = json.dumps({"current": release, "previous": release})
    files["main.py"] = (FIRMWARE / "loader.py").read_text(encoding="utf-8")
    if patch:
        prelude = f"import sys\nsys.path.insert(0, '/qwbot/{SLOT}')\n{patch}\n"
        files["main.py"] = prelude + files["main.py"]
    if tables:
        files[f"qwbot/{digest}.qwt"] = tables
    robot.install(files)
    robot.run_for(0.4)
    return robot


def status_of(robot):
    with connect(robot.port, PATIENCE_S) as link:
        return link.status()


def start_by_button(robot):
    robot.press_button()
    robot.run_for(1.3)
    assert robot.duties != (0, 0)


def stopped_at_s(robot):
    """When the motors last came to rest. They must be at rest now."""
    time_s, *duties = robot.motor_log[-1]
    assert duties == [0, 0]
    return time_s

"""Puts the firmware on a virtual robot without going through the flasher."""

import hashlib
import json
from pathlib import Path

import qwbot_firmware
from qwbot.board_config import board_config

FIRMWARE = Path(qwbot_firmware.__file__).parent
SLOT = "0123456789ab"


def boot(robot, tables=None, patch=""):
    """`patch` is code that runs on the board before the firmware starts."""
    digest = hashlib.sha256(tables).hexdigest() if tables else ""
    release = {"firmware": SLOT, "tables": digest}
    files = {
        f"qwbot/{SLOT}/qwbot_firmware/{path.relative_to(FIRMWARE).as_posix()}": path.read_bytes()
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

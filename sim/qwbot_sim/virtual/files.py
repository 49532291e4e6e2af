"""Reads and writes the files of a disk image, using MicroPython's own littlefs."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from qwbot_sim.errors import QwbotError
from qwbot_sim.virtual.interpreter import command_line


def _run(function: str, disk: Path, given: str = "") -> str:
    command = command_line(f"from board.files import {function}; {function}()", str(disk), "32M")
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8")
    if done.returncode:
        cause = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise QwbotError(f"cannot use the files on {disk}: {cause}")
    return done.stdout


def read_files(disk: Path) -> dict[str, bytes]:
    return {name: bytes.fromhex(data) for name, data in json.loads(_run("dump", disk)).items()}


def write_files(disk: Path, files: Mapping[str, bytes | str]) -> None:
    coded = {
        name.lstrip("/"): (data.encode() if isinstance(data, str) else data).hex()
        for name, data in files.items()
    }
    _run("store", disk, json.dumps(coded, ensure_ascii=False))

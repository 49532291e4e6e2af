"""Moves files between a disk image and JSON on stdio, with no board running."""

import json
import os
import sys

from .littlefs import BlockFile, mount
from .settings import settings

_FOLDER = 0x4000


def _collect(folder: str, files: "dict[str, str]") -> None:
    for entry in os.ilistdir("/" + folder):
        name = folder + entry[0]
        if entry[1] == _FOLDER:
            _collect(name + "/", files)
        else:
            with open("/" + name, "rb") as file:
                files[name] = file.read().hex()


def dump() -> None:
    mount(BlockFile(settings["disk"], "rb"))
    files: dict[str, str] = {}
    _collect("", files)
    print(json.dumps(files))


def store() -> None:
    mount(BlockFile(settings["disk"], "r+b"))
    for name, data in json.loads(sys.stdin.read()).items():
        folder = ""
        for part in name.split("/")[:-1]:
            if part not in os.listdir(folder + "/"):
                os.mkdir(folder + "/" + part)
            folder += "/" + part
        with open("/" + name, "wb") as file:
            file.write(bytes.fromhex(data))

"""The boot and soft-reset cycle of ports/rp2/main.c."""

import gc
import os

from . import chip, littlefs, modules, pins, repl, wire
from .console import stdout


class _Flash(littlefs.BlockFile):
    """Written by the simulator, which takes the time that it would and can cut the power."""

    def program(self, offset: int, data: bytearray) -> None:
        chip.ask(wire.PROGRAM, offset, data, len(data))

    def erase(self, offset: int) -> None:
        chip.ask(wire.ERASE, offset)


def _run_if_present(name: str) -> bool:
    try:
        with open(name, "rb") as file:
            source = file.read()
    except OSError:
        return True
    return repl.execute(source, name)


def _boot(disk: _Flash) -> None:
    modules.reset()
    littlefs.mount(disk)
    os.chdir("/")
    gc.enable()
    gc.collect()
    chip.sleep_us(1000)
    if _run_if_present("boot.py") and not repl.raw:
        _run_if_present("main.py")


def main() -> None:
    disk = _Flash(chip.settings["disk"], "rb")
    while True:
        try:
            _boot(disk)
            repl.serve()
        except SystemExit:
            stdout.send("MPY: soft reboot\n")
        pins.soft_reset()
        chip.tell(wire.ACTIVITY, wire.SOFT_RESET)

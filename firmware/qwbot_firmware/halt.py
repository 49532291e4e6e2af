"""Makes a board safe whatever it was running.

The host also runs this file at the REPL of boards that it has not met, so it assumes little.
"""

import sys

# The register that stops the watchdog, which machine.WDT cannot do.
WATCHDOG_CONTROL = {"RP2040": 0x40058000, "RP2350": 0x400D8000}
_WATCHDOG_ENABLE = 1 << 30


def machine_name() -> str:
    # _machine came with MicroPython 1.19.
    return str(getattr(sys.implementation, "_machine", "") or __import__("os").uname().machine)


def stop_watchdog() -> None:
    for chip, address in WATCHDOG_CONTROL.items():
        if chip in machine_name():
            from machine import mem32

            mem32[address] &= ~_WATCHDOG_ENABLE


def drive_low(pins: "list[int]") -> None:
    """Takes the pins away from PWM, which a soft reset would freeze at either level."""
    from machine import Pin

    for pin in pins:
        Pin(pin, Pin.OUT, value=0)


def _installed() -> "tuple[str, list[int]]":
    import json

    try:
        with open("/qwbot/state.json") as file:
            release = json.load(file)["current"]
        return release["robot"], release["motor_pins"]
    except (OSError, ValueError, KeyError, TypeError):
        return "", []


def halt(robot: str, pins_by_machine: "dict[str, list[int]]") -> "dict[str, object]":
    """A board flashed as another robot is wired as that one, so its own pins are used."""
    installed = ""
    if sys.implementation.name == "micropython":
        stop_watchdog()
        installed, pins = _installed()
        if installed in ("", robot):
            pins = pins_by_machine.get(machine_name(), pins)
        drive_low(pins)
    return {
        "interpreter": sys.implementation.name,
        "version": list(sys.implementation.version[:3]),
        "machine": machine_name(),
        "robot": installed,
    }


def runs_qwbot(path: str = "/main.py") -> bool:
    mark = b"# qwbot loader"
    try:
        with open(path, "rb") as file:
            return bool(file.read(len(mark)) == mark)
    except OSError:
        return False

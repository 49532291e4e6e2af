"""Stops a robot whoever holds its port, and whatever its board is running."""

import time
from contextlib import suppress

from qwbot.link import NoAnswer, Status, open_link, stop_request
from qwbot.ports import PortBusy

_ANSWER_S = 0.75
_HANDOVER_S = 5.0
_RECHECK_S = 0.02


def stop_robot(port: str) -> Status | None:
    """None if our firmware did not answer, and the board was interrupted instead."""
    try:
        return _stop(port)
    except PortBusy:
        return _stop_through_holder(port)


def _stop(port: str) -> Status | None:
    with suppress(NoAnswer), open_link(port) as link:
        link.stop(_ANSWER_S)
        return link.status()  # Waits for the black box to be saved, so power may then go off.
    from qwbot.flashing.halt import halt

    halt(port)
    return None


def _stop_through_holder(port: str) -> Status | None:
    """Windows lets one program open a port, so ask that one to stop and let go."""
    request = stop_request(port)
    request.parent.mkdir(parents=True, exist_ok=True)
    request.touch()
    deadline = time.monotonic() + _HANDOVER_S
    try:
        while time.monotonic() < deadline:
            time.sleep(_RECHECK_S)
            with suppress(PortBusy):
                return _stop(port)
        if request.exists():
            raise PortBusy(
                f"{port} is held by a program that does not answer. "
                "Press the robot's button or switch it off, then close that program."
            )
        raise PortBusy(f"the robot has stopped, but another program still holds {port}.")
    finally:
        request.unlink(missing_ok=True)

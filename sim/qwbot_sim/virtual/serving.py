"""Keeps a virtual robot on for a terminal, where Enter is its button."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from qwbot_sim.virtual.robot import VirtualRobot

_CHECK_S = 0.2


@contextmanager
def until_signalled() -> Iterator[list[int]]:
    """Yields a list that gains each signal to end, so that cleaning up is never cut short."""
    received: list[int] = []
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {each: signal.signal(each, lambda got, _: received.append(got)) for each in endings}
    # A background job that reads its terminal would otherwise be suspended.
    before[signal.SIGTTIN] = signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    try:
        yield received
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _press_on_enter(robot: VirtualRobot, keyboard: int) -> None:
    with suppress(OSError):
        while typed := os.read(keyboard, 1024):
            if b"\n" in typed:
                robot.press_button()


def serve(robot: VirtualRobot, signals: list[int]) -> None:
    if sys.stdin is not None:
        keyboard = sys.stdin.fileno()
        threading.Thread(target=_press_on_enter, args=(robot, keyboard), daemon=True).start()
    while not signals:
        robot.check()
        time.sleep(_CHECK_S)

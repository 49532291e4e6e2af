"""Resets a hung board. It runs only while the motors may, so it never meets a copy or a save."""

from machine import WDT, mem32

from ..core.constant import const

_TIMEOUT_MS = const(400)
_SCRATCH_OFFSET = const(12)  # SCRATCH0 survives a reset but not a power cut.
_ARMED_MARK = const(0x71776274 >> 2)


class Watchdog:
    def __init__(self, control_address: int) -> None:
        self._control = control_address
        self._scratch = control_address + _SCRATCH_OFFSET
        # The reset cause would not tell: machine.reset() reports the watchdog too.
        self.has_fired = mem32[self._scratch] == _ARMED_MARK
        self._timer: "WDT | None" = None
        self.disarm()

    def arm(self) -> None:
        mem32[self._scratch] = _ARMED_MARK
        self._timer = WDT(timeout=_TIMEOUT_MS)

    def feed(self) -> None:
        if self._timer is not None:
            self._timer.feed()

    def disarm(self) -> None:
        """MicroPython has no call for this, so clear the control register's enable bit."""
        mem32[self._control] = 0
        mem32[self._scratch] = 0
        self._timer = None

"""Every reading, taken once a tick, and the faults that they show."""

from machine import ADC, Pin

from ..core.constant import const
from ..core.supervisor import FLAT_BATTERY, USB_ONLY
from ..core.trims import trimmed_reading
from ..core.values import (
    BATTERY,
    DARKEST_LEFT,
    DRIVE_LEFT,
    FULL_SCALE,
    STALL_LEFT,
    stalled_ms,
)
from .motors import Encoder
from .sonars import Sonars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..core.hints import Ints, Rows

_LOW_TICKS = const(10)  # A motor's inrush pulls a sound battery down for less than this.


class Battery:
    def __init__(self, config: "Any") -> None:
        self._adc = ADC(Pin(config["pin"]))
        self._full_mv: int = config["full_mv"]
        self._flat_mv: int = config["flat_mv"]
        self._step_mv: int = config["step_mv"]
        self._report_ticks: int = config["report_ticks"]
        self._wait_ticks = 0
        self._low_ticks = _LOW_TICKS
        self.mv = 0

    def update(self, values: "Ints") -> int:
        """Returns a fault bit, or 0."""
        mv = (self._adc.read_u16() >> 4) * self._full_mv // 4095
        # Smoothed against ripple, but not across the power switch being thrown.
        self.mv = mv if abs(mv - self.mv) > mv >> 1 else (3 * self.mv + mv) >> 2
        if self._wait_ticks == 0:
            values[BATTERY] = self.mv - self.mv % self._step_mv
        self._wait_ticks = (self._wait_ticks + 1) % self._report_ticks
        if mv >= self._flat_mv:
            self._low_ticks = 0
        elif self._low_ticks < _LOW_TICKS:
            self._low_ticks += 1
        if self._low_ticks < _LOW_TICKS:
            return 0
        # Cells this low could not run the board, so something else does.
        return USB_ONLY if mv < self._flat_mv >> 1 else FLAT_BATTERY


class Sensors:
    def __init__(self, config: "Any") -> None:
        self.battery = Battery(config["battery"])
        self.sonars = Sonars(config["sonars"])
        self.encoders = [
            (side, Encoder(motor["encoder_pins"], motor["reversed"]))
            for side, motor in enumerate(config["motors"])
            if motor["encoder_pins"]
        ]
        self._um_per_edge: int = config["um_per_edge"]
        self._levels = [
            (slot, ADC(Pin(pin)), inverted, trim, step)
            for slot, pin, inverted, trim, step in config["levels"]
        ]
        self._switches = [
            (slot, Pin(pin, Pin.IN, Pin.PULL_UP), (when_low, when_high))
            for slot, pin, when_low, when_high in config["switches"]
        ]
        self._untrimmed = [-1] * DARKEST_LEFT

    def update(self, values: "Ints", trims: "Rows") -> int:
        """Returns the fault bits of the battery and the sonars."""
        for slot, adc, inverted, trim, step in self._levels:
            level = adc.read_u16() * FULL_SCALE // 65535
            self._untrimmed[slot] = level = FULL_SCALE - level if inverted else level
            level = trimmed_reading(level, trims[trim][0], trims[trim][1])
            values[slot] = level - level % step
        for slot, pin, readings in self._switches:
            values[slot] = readings[pin.value()]
        for side, encoder in self.encoders:
            travel_um = encoder.take() * self._um_per_edge
            slot = STALL_LEFT + side
            values[slot] = stalled_ms(values[slot], values[DRIVE_LEFT + side], travel_um)
        return self.battery.update(values) | self.sonars.update(values)

    def sample(self, values: "Ints", into: "Ints", at: int) -> None:
        """The readings before any trim, then the two encoder counts."""
        for slot in range(DARKEST_LEFT):
            level = self._untrimmed[slot]
            into[at + slot] = values[slot] if level < 0 else level
        into[at + BATTERY] = self.battery.mv
        into[at + DARKEST_LEFT] = into[at + DARKEST_LEFT + 1] = 0
        for side, encoder in self.encoders:
            into[at + DARKEST_LEFT + side] = encoder.count

    def release(self) -> None:
        for sonar in self.sonars.each:
            sonar.pin.irq(None)
        for _, encoder in self.encoders:
            encoder.pin.irq(None)

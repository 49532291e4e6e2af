"""The motor driver's pins, and the wheels' encoders."""

from machine import PWM, Pin

from ..core.constant import const
from ..core.values import FULL_SCALE
from ..halt import drive_low

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COUNT_MASK = const(0xFFFF)
_TOP_DUTY = const(65534)  # The XRP's library treats 65535 as a brake.


class TwoPwmMotor:
    def __init__(self, pins: "list[int]", pwm_hz: int) -> None:
        self._forward = PWM(Pin(pins[0]), freq=pwm_hz, duty_u16=0)
        self._reverse = PWM(Pin(pins[1]), freq=pwm_hz, duty_u16=0)

    def set(self, forward: bool, duty_u16: int) -> None:
        (self._reverse if forward else self._forward).duty_u16(0)
        (self._forward if forward else self._reverse).duty_u16(duty_u16)


class PhaseEnableMotor:
    def __init__(self, pins: "list[int]", pwm_hz: int) -> None:
        self._phase = Pin(pins[0], Pin.OUT, value=0)
        self._enable = PWM(Pin(pins[1]), freq=pwm_hz, duty_u16=0)

    def set(self, forward: bool, duty_u16: int) -> None:
        if duty_u16:
            self._phase.value(1 if forward else 0)
        self._enable.duty_u16(duty_u16)


class Motors:
    """They ignore `drive` unless enabled: a second guard behind the supervisor."""

    def __init__(self, config: "Any") -> None:
        self._pins = config["motor_pins"]
        drive_low(self._pins)
        kind = TwoPwmMotor if config["driver"] == "two-pwm" else PhaseEnableMotor
        self._motors = [kind(motor["pins"], config["pwm_hz"]) for motor in config["motors"]]
        self._reversed = [motor["reversed"] for motor in config["motors"]]
        sleep_pin = config["sleep_pin"]
        self._awake = None if sleep_pin is None else Pin(sleep_pin, Pin.OUT, value=0)
        self._duties = [0, 0]
        self._enabled = False

    def enable(self, enabled: bool) -> None:
        self._enabled = enabled
        if self._awake is not None:
            self._awake.value(1 if enabled else 0)
        self.drive(0, 0)
        self.drive(1, 0)

    def drive(self, side: int, duty: int) -> None:
        """`duty` is signed, out of FULL_SCALE."""
        if not self._enabled:
            duty = 0
        if duty != self._duties[side]:
            forward = (duty > 0) != self._reversed[side]
            self._motors[side].set(forward, abs(duty) * _TOP_DUTY // FULL_SCALE)
            self._duties[side] = duty

    def release(self) -> None:
        try:
            self.enable(False)
        finally:
            drive_low(self._pins)


class Encoder:
    """Counts both edges of one channel.

    That halves the interrupts of full quadrature, and a wheel that rocks in place still sums to 0.
    """

    def __init__(self, pins: "list[int]", reverse: bool) -> None:
        self.count = 0
        self._step = -1 if reverse else 1
        self._other = Pin(pins[1], Pin.IN, Pin.PULL_UP)
        self.pin = Pin(pins[0], Pin.IN, Pin.PULL_UP)
        self.pin.irq(self._on_edge, Pin.IRQ_RISING | Pin.IRQ_FALLING, hard=True)
        self._taken = 0

    def _on_edge(self, pin: Pin) -> None:
        # No branch: MicroPython raises a pending Ctrl-C at one, and here it would be lost.
        leads = pin.value() ^ self._other.value()
        self.count = self.count + (2 * leads - 1) * self._step & COUNT_MASK

    def take(self) -> int:
        """The edges since the last call, forward positive."""
        count = self.count
        edges = (count - self._taken + 0x8000 & COUNT_MASK) - 0x8000
        self._taken = count
        return edges

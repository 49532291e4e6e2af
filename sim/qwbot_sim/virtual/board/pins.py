"""Pin, PWM and ADC, after ports/rp2/machine_{pin,pwm,adc}.c."""

from . import chip, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_GPIO_COUNT: int = chip.settings["gpio_count"]
_FIRST_ADC_PIN: int = chip.settings["first_adc_pin"]
_INPUT, _OUTPUT, _PWM = range(3)

# Like the chip's registers, these outlive the objects and a soft reset.
_functions = bytearray(wire.LED_PIN + 1)
_latches = bytearray(wire.LED_PIN + 1)
_pulled_up = bytearray(wire.LED_PIN + 1)


def _number(pin: "int | str | Gpio") -> int:
    if isinstance(pin, Gpio):
        return pin.number
    if pin == "LED":
        return wire.LED_PIN
    if isinstance(pin, int) and 0 <= pin < _GPIO_COUNT:
        return pin
    raise ValueError("invalid pin")


class Gpio:
    IN = 0
    OUT = 1
    PULL_UP = 1
    PULL_DOWN = 2
    IRQ_FALLING = chip.IRQ_FALLING
    IRQ_RISING = chip.IRQ_RISING

    def __init__(self, number: int) -> None:
        self.number = number

    def init(
        self, mode: "int | None" = None, pull: "int | None" = None, *, value: "int | None" = None
    ) -> None:
        pin = self.number
        _pulled_up[pin] = pull == Gpio.PULL_UP
        if mode == Gpio.OUT and value is not None:
            _latches[pin] = bool(value)
        if mode is not None:
            _functions[pin] = _OUTPUT if mode == Gpio.OUT else _INPUT
            chip.output(pin, wire.FULL_DUTY if mode == Gpio.OUT and _latches[pin] else 0)
        chip.spend()

    def value(self, level: "int | None" = None) -> "int | None":
        chip.spend()
        pin = self.number
        if level is None:
            if _functions[pin] == _OUTPUT:
                return _latches[pin]
            if chip.state[wire.FLOATING] >> pin & 1:
                return _pulled_up[pin]
            return chip.levels >> pin & 1
        if _functions[pin] == _OUTPUT and _latches[pin] != bool(level):
            chip.output(pin, wire.FULL_DUTY if level else 0)
        _latches[pin] = bool(level)
        return None

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not _latches[self.number])

    __call__ = value
    high = on
    low = off

    def irq(
        self,
        handler: "Callable[[Gpio], None] | None" = None,
        trigger: int = IRQ_FALLING | IRQ_RISING,
        hard: bool = False,
    ) -> None:
        chip.set_handler(self.number, (handler, self, trigger, hard) if handler else None)


class PinMaker:
    """Stands for the class Pin. As on rp2 the pins already exist, so that none is allocated."""

    def __init__(self) -> None:
        self._pins = [Gpio(number) for number in range(wire.LED_PIN + 1)]
        for name in ("IN", "OUT", "PULL_UP", "PULL_DOWN", "IRQ_FALLING", "IRQ_RISING"):
            setattr(self, name, getattr(Gpio, name))

    def __call__(
        self,
        id: "int | str | Gpio",
        mode: "int | None" = None,
        pull: "int | None" = None,
        *,
        value: "int | None" = None,
    ) -> Gpio:
        pin = self._pins[_number(id)]
        if mode is not None or pull is not None or value is not None:
            pin.init(mode, pull, value=value)
        return pin


class _Slice:
    """One counter, with one frequency and two channels."""

    def __init__(self) -> None:
        self.pins: list[int] = []
        self.hz = 0
        self.running = False
        self.duties = [0, 0]
        # A new duty is taken up only when the counter wraps.
        self.old_duties = [0, 0]
        self.old_until_us = [0, 0]

    def set_duty(self, channel: int, duty: int) -> None:
        self.old_duties[channel] = self._duty_in_force(channel)
        self.old_until_us[channel] = chip.now_us + (1_000_000 // self.hz if self.running else 0)
        if duty != self.duties[channel] or not self.running:
            self.duties[channel] = duty
            self.start()

    def _duty_in_force(self, channel: int) -> int:
        waiting = chip.now_us < self.old_until_us[channel]
        return self.old_duties[channel] if waiting else self.duties[channel]

    def start(self) -> None:
        self.running = self.hz > 0
        for pin in self.pins:
            if self.running and _functions[pin] == _PWM:
                chip.output(pin, self.duties[pin & 1], self.hz)

    def freeze(self) -> None:
        phase = chip.now_us * self.hz % 1_000_000 * wire.FULL_DUTY // 1_000_000
        counter = 0 if chip.settings["freeze_high"] else phase
        for pin in self.pins:
            if self.running and _functions[pin] == _PWM:
                chip.output(pin, wire.FULL_DUTY if counter < self._duty_in_force(pin & 1) else 0)
        self.running = False


_slices = [_Slice() for _ in range(12)]


class PWM:
    def __init__(
        self, dest: "int | Gpio", *, freq: "int | None" = None, duty_u16: "int | None" = None
    ) -> None:
        pin = self._pin = _number(dest)
        if pin == wire.LED_PIN:
            raise ValueError("expecting a regular GPIO Pin")
        self._slice = _slices[pin // 2 % 8 if pin < 32 else 8 + pin // 2 % 4]
        if pin not in self._slice.pins:
            self._slice.pins.append(pin)
        _functions[pin] = _PWM
        self.init(freq=freq, duty_u16=duty_u16)

    def init(self, *, freq: "int | None" = None, duty_u16: "int | None" = None) -> None:
        if duty_u16 is not None:
            self.duty_u16(duty_u16)
        if freq is not None:
            self.freq(freq)
        self._slice.start()

    def freq(self, hz: "int | None" = None) -> "int | None":
        chip.spend()
        if hz is None:
            return self._slice.hz
        if hz < 8:
            raise ValueError("freq too small")
        self._slice.hz = hz
        self._slice.start()
        return None

    def duty_u16(self, duty: "int | None" = None) -> "int | None":
        chip.spend()
        if duty is None:
            return self._slice.duties[self._pin & 1]
        if not 0 <= duty <= wire.FULL_DUTY:
            raise ValueError("duty_u16 must be from 0 to 65535")
        self._slice.set_duty(self._pin & 1, duty)
        return None

    def deinit(self) -> None:
        chip.spend()
        self._slice.freeze()


class ADC:
    def __init__(self, source: "int | Gpio") -> None:
        channels = 8 if _GPIO_COUNT > 30 else 4
        is_channel = isinstance(source, int) and 0 <= source < channels
        channel = _number(source) - (0 if is_channel else _FIRST_ADC_PIN)
        if not 0 <= channel < channels:
            raise ValueError("Pin doesn't have ADC capabilities")
        self._word = wire.FIRST_ADC + channel

    def read_u16(self) -> int:
        chip.spend()
        raw: int = chip.state[self._word]
        return raw << 4 | raw >> 8


def soft_reset() -> None:
    """Plain outputs keep their level, PWM freezes, and handlers are dropped."""
    for each in _slices:
        each.freeze()
        each.hz = 0
    for pin, handler in enumerate(chip.handlers):
        if handler:
            chip.set_handler(pin, None)
    chip.interrupts_enabled = True

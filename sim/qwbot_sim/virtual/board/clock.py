"""The `time` module that programs import: virtual time, with ticks that wrap as on rp2."""

from time import gmtime as gmtime
from time import mktime as mktime

from . import chip

_TICKS_MASK = (1 << 30) - 1
_TICKS_HALF = 1 << 29
_RTC_START_S = 1609459200  # The chip's calendar starts at 2021-01-01 on every boot.
_BOOT_US: int = chip.settings["now_us"]
_TICKS_OFFSET_US: int = chip.settings["ticks_start_us"] - _BOOT_US


def ticks_us() -> int:
    chip.spend()
    return (chip.now_us + _TICKS_OFFSET_US) & _TICKS_MASK


def ticks_ms() -> int:
    chip.spend()
    return (chip.now_us + _TICKS_OFFSET_US) // 1000 & _TICKS_MASK


def ticks_add(ticks: int, delta: int) -> int:
    if not -_TICKS_HALF < delta < _TICKS_HALF:
        raise OverflowError("ticks interval overflow")
    return (ticks + delta) & _TICKS_MASK


def ticks_diff(end: int, start: int) -> int:
    return ((end - start + _TICKS_HALF) & _TICKS_MASK) - _TICKS_HALF


def sleep_us(duration: int) -> None:
    chip.sleep_us(max(duration, chip.CALL_US))


def sleep_ms(duration: int) -> None:
    sleep_us(duration * 1000)


def sleep(seconds: float) -> None:
    sleep_us(int(seconds * 1_000_000))


def time() -> int:
    chip.spend()
    return _RTC_START_S + (chip.now_us - _BOOT_US) // 1_000_000


def localtime(seconds: "int | None" = None) -> "tuple[int, ...]":
    return tuple(gmtime(time() if seconds is None else seconds))

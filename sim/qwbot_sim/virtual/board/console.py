"""The USB serial port as programs see it: standard input and output, and `select.poll`."""

import io
import select

import micropython

from . import chip, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IOCTL_POLL = 3
_EINVAL = 22
_PIECE_BYTES = 4096
_byte = bytearray(1)
_piece = bytearray(_PIECE_BYTES)
_counter: "Any" = micropython.RingIO(_PIECE_BYTES)


def read_byte() -> int:
    while not chip.received.readinto(_byte):
        chip.wait(chip.FOREVER_US)
    return _byte[0]


class Stream(io.IOBase):
    """Reads block until they are complete. Text turns CR into LF going in and LF into CR LF out."""

    def __init__(self, text: bool) -> None:
        self._text = text
        self.buffer: Stream = Stream(False) if text else self

    def _next(self) -> int:
        byte = read_byte()
        return 10 if self._text and byte == 13 else byte

    def readinto(self, into: "Any", size: int = -1) -> int:
        chip.spend()
        size = len(into) if size < 0 else min(size, len(into))
        for at in range(size):
            into[at] = self._next()
        return size

    def read(self, size: int) -> "str | bytes":
        data = bytearray(size)
        self.readinto(data)
        return data.decode() if self._text else bytes(data)

    def readline(self) -> "str | bytes":
        line = bytearray()
        while not line or line[-1] != 10:
            line.append(self._next())
        return line.decode() if self._text else bytes(line)

    def write(self, data: "Any", first: int = -1, second: int = -1) -> int:
        """Takes (data), (data, size) or (data, start, size)."""
        start = 0 if second < 0 else first
        size = first if second < 0 else second
        at, end = start, start + size if size >= 0 else 1 << 30
        # Copying is the one way to count the bytes in a string or an array without allocating.
        while count := _counter.write(data, at, min(end - at, _PIECE_BYTES)):
            _counter.readinto(_piece)
            chip.ask(wire.WRITE, self._text, _piece, count)
            at += count
        return at - start

    def ioctl(self, request: int, wanted: int) -> int:
        if request != _IOCTL_POLL:
            return -_EINVAL
        return wanted & (select.POLLOUT | (select.POLLIN if chip.received.any() else 0))


stdio = Stream(True)


class Poll:
    """The real poll object, made to wait in virtual time."""

    def __init__(self) -> None:
        self._poll: Any = select.poll()
        self.register = self._poll.register
        self.unregister = self._poll.unregister
        self.modify = self._poll.modify

    def _ready(self) -> bool:
        for _ in self._poll.ipoll(0):
            return True
        return False

    def _wait(self, timeout_ms: "int | None") -> None:
        chip.spend()
        if timeout_ms == 0:
            return
        endless = timeout_ms is None or timeout_ms < 0
        until_us = chip.FOREVER_US if endless else chip.now_us + (timeout_ms or 0) * 1000
        while chip.now_us < until_us and not self._ready():
            chip.wait(until_us)

    def poll(self, timeout_ms: "int | None" = -1) -> "Any":
        self._wait(timeout_ms)
        return self._poll.poll(0)

    def ipoll(self, timeout_ms: "int | None" = -1, flags: int = 0) -> "Any":
        self._wait(timeout_ms)
        return self._poll.ipoll(0, flags)


def kbd_intr(char: int) -> None:
    chip.tell(wire.INTERRUPT_CHAR, char)

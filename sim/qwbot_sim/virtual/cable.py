"""The USB cable: a pseudo-terminal behind a name that outlasts unplugging."""

import os
import select
from contextlib import suppress
from pathlib import Path

_WAITING_BYTES = 4096  # Beyond this the host's writes block, as they do in a USB driver.
_UNSENT_BYTES = 256  # The board's own USB output buffer


class Cable:
    def __init__(self, port: Path) -> None:
        self.port = port
        self.terminal: int | None = None
        self.is_open = False
        self.waiting = bytearray()  # Sent by the host, and not yet taken by the board
        self.unsent = bytearray()
        self.bytes_left: int | None = None
        self.frames_left: int | None = None
        self._blocked = False
        self._poll = select.poll()

    def plug_in(self) -> None:
        import tty

        if self.terminal is not None:
            return
        self.terminal, host_end = os.openpty()
        tty.setraw(host_end)
        self.port.symlink_to(os.ttyname(host_end))
        os.close(host_end)
        os.set_blocking(self.terminal, False)
        self._poll.register(self.terminal, select.POLLIN)

    def unplug(self) -> None:
        if self.terminal is not None:
            self._poll.unregister(self.terminal)
            self.port.unlink()
            os.close(self.terminal)
        self.terminal = self.bytes_left = self.frames_left = None
        self.is_open = False

    @property
    def listening(self) -> bool:
        """Whether waiting on the terminal makes sense. A closed one is always ready."""
        return self.is_open and len(self.waiting) < _WAITING_BYTES

    def _look(self) -> bool:
        """Bring `is_open` up to date, and return whether there is something to read."""
        ready = self._poll.poll(0)
        events = ready[0][1] if ready else 0
        self.is_open = self.terminal is not None and not events & select.POLLHUP
        return bool(events & select.POLLIN)

    def receive(self) -> bool:
        """Notice the port opening or closing, and return whether bytes came."""
        readable = self._look()
        self._flush()
        if not readable or self.terminal is None or len(self.waiting) >= _WAITING_BYTES:
            return False
        try:
            data = os.read(self.terminal, _WAITING_BYTES)
        except OSError:  # The port closed meanwhile.
            return False
        self.waiting += self._until_unplugged(data)
        return bool(data)

    def _until_unplugged(self, data: bytes) -> bytes:
        if self.frames_left is not None:
            lines = data.split(b"\n")
            if len(lines) > self.frames_left:
                self.bytes_left = sum(len(line) + 1 for line in lines[: self.frames_left])
            self.frames_left -= len(lines) - 1
        if self.bytes_left is not None:
            data = data[: self.bytes_left]
            self.bytes_left -= len(data)
            if self.bytes_left == 0:
                self.unplug()
        return data

    def send(self, data: bytes, timeout_s: float) -> bool:
        """False if the port is open and the host did not read in time, so that bytes were lost."""
        self._look()
        self.unsent += data
        self._flush()
        while len(self.unsent) > _UNSENT_BYTES and self.terminal is not None:
            # Only the first write waits in earnest, so that virtual time can outrun real.
            if not self._writable(self.terminal, 0 if self._blocked else timeout_s):
                self._blocked = self.is_open
                del self.unsent[_UNSENT_BYTES:]
                return not self.is_open
            self._flush()
        return True

    @property
    def has_room(self) -> bool:
        return len(self.unsent) < _UNSENT_BYTES

    def _flush(self) -> None:
        if not self.is_open or self.terminal is None:
            self.unsent.clear()
        elif self.unsent:
            with suppress(OSError):  # The host has not read yet, or has just closed the port.
                del self.unsent[: os.write(self.terminal, self.unsent)]
                self._blocked = False

    def _writable(self, terminal: int, timeout_s: float) -> bool:
        poll = select.poll()
        poll.register(terminal, select.POLLOUT)
        events = sum(events for _, events in poll.poll(timeout_s * 1000))
        self.is_open = not events & select.POLLHUP
        return bool(events & select.POLLOUT) and self.is_open

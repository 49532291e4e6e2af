"""The MicroPython process, and the messages that it sends."""

import json
import os
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from qwbot_sim.virtual.board import wire
from qwbot_sim.virtual.micropython import VirtualUnavailableError, find_micropython

PRINTED = -1  # The kind given to text that arrives between messages
_HEADER = struct.Struct(f"{wire.MESSAGE_WORDS}l")
_HEAP = "768K"  # Objects here are twice a Pico's size, and the faked modules take their share.


class Message(NamedTuple):
    kind: int
    time_us: int
    first: int
    second: int
    third: int
    payload: bytes


def launch(entry: str, settings: Mapping[str, object], heap: str) -> subprocess.Popen[bytes]:
    """Start MicroPython on `entry`, a module and a function of the package `board`."""
    module, _, function = entry.partition(".")
    code = f"from board.{module} import {function}; {function}()"
    environment = {
        "MICROPYPATH": "",
        wire.SETTINGS_VARIABLE: json.dumps(settings, ensure_ascii=False),
    }
    return subprocess.Popen(
        [find_micropython(), "-X", f"heapsize={heap}", "-c", code],
        env=os.environ | environment,
        cwd=Path(__file__).parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,  # Ctrl-C in the user's terminal is not meant for the board.
    )


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]


class Interpreter:
    def __init__(self, settings: Mapping[str, object]) -> None:
        self._process = launch("start.main", settings, _HEAP)
        assert self._process.stdin and self._process.stdout
        self._input, self.output = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._unparsed = b""
        self._last_words = b""

    def read(self) -> list[Message]:
        """Call when `output` is ready."""
        data = os.read(self.output, 1 << 16)
        if not data:
            said = last_line(self._last_words)
            raise VirtualUnavailableError(
                f"MicroPython stopped ({said or self._process.wait()}). The virtual robot needs "
                "its standard 64-bit unix port, 1.28 or later: check QWBOT_MICROPYTHON."
            )
        return self._parse(self._unparsed + data)

    def _parse(self, data: bytes) -> list[Message]:
        messages, at = [], 0
        while at < len(data):
            if data[at] != wire.MARK:
                self._last_words = data[at:].partition(bytes([wire.MARK]))[0]
                messages.append(Message(PRINTED, 0, 1, 0, 0, self._last_words))
                at += len(self._last_words)
                continue
            start = at + _HEADER.size
            if start > len(data):
                break
            mark, time_us, first, second, third, size = _HEADER.unpack_from(data, at)
            if start + size > len(data):
                break
            at = start + size
            messages.append(Message(mark >> 8, time_us, first, second, third, data[start:at]))
        self._unparsed = data[at:]
        return messages

    @property
    def between_messages(self) -> bool:
        return not self._unparsed

    def answer(self, words: list[int], payload: bytes = b"") -> None:
        os.write(self._input, struct.pack(f"{len(words)}l", *words) + payload)

    def busy_s(self) -> float:
        """Its processor time where that can be had, so that a loaded machine is not a hang."""
        if sys.platform == "linux":
            return time.clock_gettime(~self._process.pid << 3 | 2)  # clock_getcpuclockid(3)
        return time.monotonic()

    def pause(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)

    def resume(self, *, interrupt: bool) -> None:
        if interrupt:
            self._process.send_signal(signal.SIGINT)
        self._process.send_signal(signal.SIGCONT)

    def close(self) -> None:
        with self._process:
            self._process.kill()

"""MicroPython's raw REPL, entered without the soft reset that mpremote begins with."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import serial

from qwbot.ports import NO_MICROPYTHON_HINT, open_port
from qwbot_sim.errors import QwbotError

INTERRUPT, ENTER_RAW, LEAVE_RAW, END = b"\r\x03", b"\r\x01", b"\r\x02", b"\x04"
RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"
REPLY_MARK = "qwbot-reply "
INTERRUPT_TIMEOUT_S = 8.0
RETRY_S = 0.25
# Copying and compiling the whole firmware on an RP2040 is the longest job.
RUN_TIMEOUT_S = 90.0
# What the raw REPL takes without flow control.
PIECE_BYTES, PIECE_GAP_S = 256, 0.01


class BoardError(QwbotError):
    """Code that ran on the board raised an exception."""


class ConnectionLost(QwbotError):  # noqa: N818
    def __init__(self, port: str) -> None:
        super().__init__(
            f"{port} stopped answering. The board keeps a whole version, old or new. "
            "Check the cable and try again."
        )


def board_source(*modules: str) -> str:
    package = files("qwbot_firmware")
    return "\n".join(package.joinpath(f"{m}.py").read_text(encoding="utf-8") for m in modules)


def call_source(function: str, *arguments: Any) -> str:
    """Arguments travel as one JSON string, so users' text cannot become code."""
    return f"{function}(*__import__('json').loads({json.dumps(arguments)!r}))"


def explain_failure(output: str) -> BoardError:
    """`output` ends with an exception, as the board or mpremote prints it."""
    last = (output.strip().splitlines() or [""])[-1]
    if any(sign in last for sign in ("OSError: 28", "ENOSPC", "No space left")):
        return BoardError(
            "the board's disk is full. Nothing on it was lost. Delete some of your files "
            "(`mpremote tree` lists them) and flash again."
        )
    if last.startswith("ValueError: "):
        return BoardError(last.removeprefix("ValueError: "))
    return BoardError(f"the board failed: {last}. Switch it off and on, and try again.")


class Repl:
    def __init__(self, line: serial.Serial, port: str) -> None:
        self._line = line
        self.port = port
        self.has_flow_control = False
        self.silent_s = 0.0  # How long the board took to answer after the port opened

    def _read_until(self, ending: bytes, timeout_s: float) -> bytes | None:
        received = bytearray()
        deadline = time.monotonic() + timeout_s
        while ending not in received:
            if time.monotonic() > deadline:
                return None
            received += self._line.read(self._line.in_waiting or 1)
        return bytes(received[: received.index(ending)])

    def _expect(self, ending: bytes, timeout_s: float) -> bytes:
        received = self._read_until(ending, timeout_s)
        if received is None:
            raise ConnectionLost(self.port)
        return received

    def interrupt(self) -> None:
        """Keeps trying, as the board may be booting or its program may catch one Ctrl-C."""
        start = time.monotonic()
        self._line.reset_input_buffer()
        while self.silent_s < INTERRUPT_TIMEOUT_S:
            self._line.write(INTERRUPT)
            time.sleep(0.02)  # A program that is still running would swallow Ctrl-A.
            self._line.write(ENTER_RAW)
            if self._read_until(RAW_PROMPT, RETRY_S) is not None:
                while self.silent_s and self._read_until(RAW_PROMPT, 0.1) is not None:
                    pass  # Answers to the earlier tries
                return
            self.silent_s = time.monotonic() - start
        raise QwbotError(
            f"no MicroPython answers on {self.port}. If the board runs a program that ignores "
            f"Ctrl-C, switch it off and on. {NO_MICROPYTHON_HINT}"
        )

    def run(self, source: str) -> str:
        code = source.encode()
        for start in range(0, len(code), PIECE_BYTES):
            self._line.write(code[start : start + PIECE_BYTES])
            if not self.has_flow_control:
                time.sleep(PIECE_GAP_S)
        self._line.write(END)
        output, _, error = self._expect(END + b">", RUN_TIMEOUT_S).rpartition(END)
        if error:
            raise explain_failure(error.decode(errors="replace"))
        return output.decode(errors="replace")

    def call(self, function: str, *arguments: Any) -> Any:
        # The mark sets the reply apart from what a program's timers still print.
        reply = f"__import__('json').dumps({call_source(function, *arguments)})"
        output = self.run(f"print({REPLY_MARK!r} + {reply})")
        return json.JSONDecoder().raw_decode(output.rpartition(REPLY_MARK)[2])[0]

    def soft_reset(self) -> None:
        """Ends a program's timers and threads and frees its memory. main.py does not run."""
        self._line.write(END)
        self._expect(RAW_PROMPT, INTERRUPT_TIMEOUT_S)

    def leave(self) -> None:
        self._line.write(LEAVE_RAW)
        self._expect(b">>> ", INTERRUPT_TIMEOUT_S)

    def run_main(self) -> None:
        """A soft reset, because after a hard one the USB port may come back under a new name."""
        self.leave()
        self._line.write(END)
        self._expect(b"soft reboot", INTERRUPT_TIMEOUT_S)


@contextmanager
def interrupted(port: str) -> Iterator[Repl]:
    with open_port(port) as line:
        try:
            repl = Repl(line, port)
            repl.interrupt()
            yield repl
        except OSError:
            raise ConnectionLost(port) from None

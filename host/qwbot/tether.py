"""A tethered run: keep the robot going, and collect every decision that it makes."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from qwbot.faults import explain_fault
from qwbot.link import Link, Status, Stopped
from qwbot.logs.black_box import Unpacker
from qwbot.logs.trace import Trace, count_mismatches
from qwbot.tables import Tables
from qwbot_firmware.core.image import MAX_RUN_S
from qwbot_firmware.core.values import TICK_MS
from qwbot_sim.errors import InputError, QwbotError

Watch = Callable[[Trace], None]  # Given each batch of new decisions. It must return promptly.
CONNECTION_LOST = "host_silent"


@dataclass(frozen=True)
class Drive:
    trace: Trace
    status: Status | None  # After the run; None if the connection was lost
    mismatches: int

    @property
    def seconds(self) -> float:
        period_ms = self.trace.tables.image.period_ms
        return (self.status.ticks * TICK_MS if self.status else len(self.trace) * period_ms) / 1000


def ticks_in(seconds: float) -> int:
    if not 0 < seconds <= MAX_RUN_S:
        raise InputError(f"--seconds must be above 0 and at most {MAX_RUN_S}.")
    return math.ceil(round(seconds * 1000 / TICK_MS, 6)) or 1


def board_tables(link: Link) -> Tables:
    data = link.fetch_tables()
    if data is None:
        raise QwbotError(explain_fault("no_tables"))
    return Tables(data, "the robot")


def drive(
    link: Link, seconds: float, watch: Watch | None = None, tables: Tables | None = None
) -> Drive:
    """Drive for `seconds` by the board's clock. `tables` are the board's, if already fetched.

    Ctrl-C, `qwbot stop`, a fault or a pulled cable ends it early, and keeps what was decided.
    """
    ticks = ticks_in(seconds)
    unpacker = Unpacker(link.info()["fields"], tables or board_tables(link))
    received = bytearray()

    def collect() -> None:
        running, words = True, [0]
        while running or words:
            running, words = link.poll(len(received) // 2)
            received.extend(struct.pack(f"<{len(words)}H", *words))
            had = len(unpacker)
            unpacker.catch_up(received)
            if watch and len(unpacker) > had:
                watch(unpacker.trace("tethered", skip=had))

    link.start_drive(ticks)
    status = _see_through(link, collect)
    trace = unpacker.trace("tethered", status.fault if status else CONNECTION_LOST)
    return Drive(trace, status, count_mismatches(trace))


def _see_through(link: Link, collect: Callable[[], None]) -> Status | None:
    with suppress(QwbotError):
        with suppress(KeyboardInterrupt, Stopped):
            collect()
        status = link.stop()
        collect()
        return status
    return None

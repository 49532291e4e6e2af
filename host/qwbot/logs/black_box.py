"""Unpacks the firmware's records, whether they were polled or saved on the board."""

import json
from binascii import crc32
from collections.abc import Sequence

import numpy as np

from qwbot.logs.trace import Trace
from qwbot.tables import Tables
from qwbot_firmware.core.blackbox import FORMAT, record_bytes
from qwbot_firmware.core.values import ACTION, READING_COUNT, REFLEX, WINNER, blank_values
from qwbot_sim.errors import QwbotError

Fields = Sequence[Sequence[int]]
_CHECKSUM_BYTES = 4


def unpack_records(
    records: bytes,
    fields: Fields,
    tables: Tables,
    source: str,
    fault: str | None = None,
    first: int = 0,
    start: list[int] | None = None,
) -> Trace:
    """`first` is the first record's place in its run, and `start` the memory before it."""
    packed = np.frombuffer(records, np.uint8).reshape(-1, record_bytes(fields))
    bits = np.unpackbits(packed, axis=1, bitorder="little")
    values = np.tile(np.array(blank_values(), np.int32), (len(packed), 1))
    at = fields[-1][3]
    prior_reflex = bits[:, :at] @ (1 << np.arange(at)) - 1
    for slot, bias, step, width in fields:
        values[:, slot] = bits[:, at : at + width] @ (step << np.arange(width)) - bias
        at += width
    time_s = (first + np.arange(len(packed))) * tables.image.period_ms / 1000
    decided = (values[:, WINNER], values[:, ACTION], values[:, REFLEX], prior_reflex)
    return Trace(tables, source, time_s, values[:, :READING_COUNT], *decided, start, fault)


def read_black_box(data: bytes) -> Trace:
    content, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if not content or crc32(content) != int.from_bytes(checksum, "little"):
        raise QwbotError("the robot's black box is damaged. Make another run.")
    line, _, rest = content.partition(b"\n")
    heading = json.loads(line)
    if heading["format"] != FORMAT:
        raise QwbotError(f"the black box has format {heading['format']}. Update qwbot to read it.")
    split = heading["table_bytes"]
    tables = Tables(rest[:split], "the black box")
    run = (heading["fault"], heading["first"], heading["start"])
    return unpack_records(rest[split:], heading["fields"], tables, "untethered", *run)

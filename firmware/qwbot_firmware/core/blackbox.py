"""A ring of packed decisions. It feeds a tethered host, and is saved after a run on the floor.

A field `(slot, bias, step, bits)` stores `(values[slot] + bias) // step`. A record is the reflex of
the tick before, then the fields, lowest bits first, padded to whole 16-bit words.
"""

import json
from array import array
from binascii import crc32

from .constant import const
from .values import ACTION, FIRST_SENSE, READING_COUNT, REFLEX, WINNER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .hints import Ints, Rows
    from .image import Image

FORMAT = const(1)
KEPT_MS = const(180000)
BLOCK_RECORDS = const(256)  # Each block starts with a checkpoint of the senses' memory.
_SPARE_BYTES = const(24576)  # Slow or small robots keep more than KEPT_MS, up to this.


def bits_for(highest: int) -> int:
    bits = 0
    while highest >> bits:
        bits += 1
    return bits


def fields_of(readings: "Rows", image: "Image") -> "tuple[tuple[int, ...], ...]":
    """The reflex comes last, and gives the width of the reflex that opens a record."""
    reflex_count = max([0] + [reflex[0] + 1 for reflex in image.reflexes])
    return tuple(tuple(field) for field in readings) + (
        (WINNER, 1, 1, bits_for(len(image.behaviours))),
        (ACTION, 0, 1, bits_for(len(image.actions) - 1)),
        (REFLEX, 1, 1, bits_for(reflex_count)),
    )


def record_bytes(fields: "Rows") -> int:
    return (sum(field[3] for field in fields) + fields[-1][3] + 15) // 16 * 2


class BlackBox:
    def __init__(self, readings: "Rows", image: "Image") -> None:
        self.fields = fields_of(readings, image)
        self.width = record_bytes(self.fields)
        self._blocks = max(
            KEPT_MS // image.period_ms // BLOCK_RECORDS + 2,
            _SPARE_BYTES // (self.width * BLOCK_RECORDS),
        )
        self.capacity = self._blocks * BLOCK_RECORDS
        self.ring = bytearray(self.capacity * self.width)
        self._memory_slots = FIRST_SENSE + len(image.memory) - READING_COUNT
        self._checkpoints = array("i", range(self._blocks * self._memory_slots))
        self.count = 0

    def restart(self, values: "Ints") -> None:
        self.count = 0
        self._checkpoint(values)

    def record(self, values: "Ints", prior_reflex: int) -> None:
        ring = self.ring
        at = self.count % self.capacity * self.width
        packed = prior_reflex + 1
        filled = self.fields[-1][3]
        for slot, bias, step, bits in self.fields:
            packed |= (values[slot] + bias) // step << filled
            filled += bits
            if filled > 16:
                ring[at] = packed & 255
                ring[at + 1] = packed >> 8 & 255
                at += 2
                packed >>= 16
                filled -= 16
        ring[at] = packed & 255
        ring[at + 1] = packed >> 8
        self.count += 1
        if self.count % BLOCK_RECORDS == 0:
            self._checkpoint(values)

    def oldest(self) -> int:
        """The first decision that is still held together with its checkpoint."""
        block = self.count // BLOCK_RECORDS - self._blocks + 1
        return block * BLOCK_RECORDS if block > 0 else 0

    def pieces(self, tables: bytes, fault: "str | None") -> "Iterator[bytes | memoryview]":
        """The file: a line of JSON, the table image, the records from the oldest, a CRC-32."""
        check = 0
        for piece in self._contents(tables, fault):
            check = crc32(piece, check)
            yield piece
        yield check.to_bytes(4, "little")

    def _contents(self, tables: bytes, fault: "str | None") -> "Iterator[bytes | memoryview]":
        first = self.oldest()
        at = self._checkpoint_at(first)
        heading = {
            "format": FORMAT,
            "fields": self.fields,
            "first": first,
            "start": list(self._checkpoints[at : at + self._memory_slots]),
            "fault": fault,
            "table_bytes": len(tables),
        }
        yield json.dumps(heading).encode() + b"\n"
        yield tables
        for index in range(first, self.count, BLOCK_RECORDS):
            at = index % self.capacity * self.width
            yield memoryview(self.ring)[
                at : at + min(BLOCK_RECORDS, self.count - index) * self.width
            ]

    def _checkpoint_at(self, decision: int) -> int:
        return decision // BLOCK_RECORDS % self._blocks * self._memory_slots

    def _checkpoint(self, values: "Ints") -> None:
        checkpoints = self._checkpoints
        shift = self._checkpoint_at(self.count) - READING_COUNT
        for slot in range(READING_COUNT, len(values)):
            checkpoints[shift + slot] = values[slot]

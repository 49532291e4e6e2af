"""Traces as MCAP files. docs/logs.md defines the channels."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Attachment, Channel, Header, McapRecord, Message
from mcap.stream_reader import StreamReader
from mcap.writer import Writer
from zstandard import ZstdError

from qwbot.logs.trace import POSE_NAMES, READING_NAMES, Trace
from qwbot.new_files import require_new_file
from qwbot.tables import Tables
from qwbot_firmware.core.senses import VALUE_LIMIT
from qwbot_firmware.core.values import FIRST_SENSE, READING_COUNT
from qwbot_sim.errors import InputError, require_format

FORMAT = 1
# A damaged length makes the reader ask for terabytes.
_ABSURD_SIZE = (MemoryError, OverflowError)
_SIGNS_OF_DAMAGE = (McapError, ZstdError, ValueError, LookupError, TypeError, *_ABSURD_SIZE)
_LIBRARY = "qwbot"
_TABLES = "tables.qwt"
_CHOICES = ("winner", "action", "reflex", "prior_reflex")
_CHUNK_BYTES = 64 * 1024  # A file cut short loses its last chunk: about 150 decisions at most.
_MAX_RECORD_BYTES = 64 * 1024 * 1024
_BATCH_ROWS = 4096


def write_log(trace: Trace, path: Path) -> None:
    """Never replaces a file."""
    require_new_file(path)
    run = {
        "format": FORMAT,
        "source": trace.source,
        "start": trace.start,
        "fault": trace.fault,
        "arena": trace.arena,
    }
    with path.open("xb") as file:
        writer = Writer(file, chunk_size=_CHUNK_BYTES)
        writer.start(library=_LIBRARY)
        writer.add_attachment(0, 0, _TABLES, "application/octet-stream", trace.tables.data)
        writer.add_message(_channel(writer, "run", {}), 0, json.dumps(run).encode(), 0)
        _write_decisions(writer, trace)
        writer.finish()  # type: ignore[no-untyped-call]


def _channel(writer: Writer, name: str, types: dict[str, str]) -> int:
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in types.items()}}
    schema_id = writer.register_schema(f"qwbot.{name}", "jsonschema", json.dumps(schema).encode())
    return writer.register_channel(f"/{name}", "json", schema_id)


def _write_decisions(writer: Writer, trace: Trace) -> None:
    types = dict.fromkeys((*READING_NAMES, *_CHOICES), "integer")
    columns: list[Any] = [trace.readings, *(getattr(trace, name) for name in _CHOICES)]
    if trace.pose is not None:
        types |= dict.fromkeys(POSE_NAMES, "number")
        columns.append(trace.pose)
    channel = _channel(writer, "decisions", types)
    forms = (f'"{key}":{"%d" if kind == "integer" else "%.4f"}' for key, kind in types.items())
    template = ("{" + ",".join(forms) + "}").encode()
    times_ns = np.round(trace.time_s.astype(np.float64) * 1e6).astype(np.int64) * 1000
    for time_ns, row in zip(times_ns.tolist(), np.column_stack(columns), strict=True):
        writer.add_message(channel, time_ns, template % tuple(row.tolist()), time_ns)


def read_log(path: Path) -> Trace:
    """A file that was cut short gives the decisions that it still holds."""
    with path.open("rb") as file:
        try:
            return _read(_records(file, path), path)
        except _SIGNS_OF_DAMAGE:
            raise InputError(f"{path} is damaged, or is not a qwbot log. Check the file.") from None


def _records(file: BinaryIO, path: Path) -> Iterator[McapRecord]:
    reader = StreamReader(file, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES)
    try:
        yield from reader.records
    except (EndOfFile, struct.error, ZstdError, ValueError):
        if file.tell() < path.stat().st_size:
            raise


def _read(records: Iterator[McapRecord], path: Path) -> Trace:
    header = next(records, None)
    if not isinstance(header, Header) or header.library != _LIBRARY:
        raise ValueError
    topics: dict[int, str] = {}
    image = run = None
    rows = _Rows()
    for record in records:
        if isinstance(record, Message) and topics[record.channel_id] == "/decisions":
            rows.add(record)
        elif isinstance(record, Message) and topics[record.channel_id] == "/run":
            run = json.loads(record.data)
            require_format(run["format"], FORMAT, path)
        elif isinstance(record, Channel):
            topics[record.id] = record.topic
        elif isinstance(record, Attachment) and record.name == _TABLES:
            image = record.data
    if image is None or run is None:
        raise InputError(f"{path} was cut short before its first decision. Copy it again.")
    return _checked(rows.trace(Tables(image, path), run))


class _Rows:
    """Parses messages in batches: far faster than one by one, and in bounded memory."""

    def __init__(self) -> None:
        self._times_ns: list[int] = []
        self._waiting: list[bytes] = []
        self._batches: list[Any] = []

    def add(self, message: Message) -> None:
        self._times_ns.append(message.log_time)
        self._waiting.append(message.data)
        if len(self._waiting) == _BATCH_ROWS:
            self._parse()

    def _parse(self) -> None:
        if rows := json.loads(b"[" + b",".join(self._waiting) + b"]"):
            keys = (*READING_NAMES, *_CHOICES, *(POSE_NAMES if POSE_NAMES[0] in rows[0] else ()))
            self._batches.append(np.array([[row[key] for key in keys] for row in rows], float))
        self._waiting.clear()

    def trace(self, tables: Tables, run: dict[str, Any]) -> Trace:
        self._parse()
        width = READING_COUNT + len(_CHOICES)
        table = np.concatenate(self._batches or [np.empty((0, width))])
        if not (np.abs(table) <= VALUE_LIMIT).all():
            raise ValueError
        whole = table[:, :width].astype(np.int32)
        winner, action, reflex, prior_reflex = whole[:, READING_COUNT:].T
        return Trace(
            tables,
            str(run["source"]),
            np.array(self._times_ns, np.int64) / 1e9,
            whole[:, :READING_COUNT],
            winner,
            action,
            reflex,
            prior_reflex,
            start=run["start"],
            fault=run["fault"],
            pose=table[:, width:] if table.shape[1] > width else None,
            arena=run["arena"],
        )


def _checked(trace: Trace) -> Trace:
    """Every index in it must name something in its tables."""
    labels = trace.tables.labels
    ranges = (
        (trace.winner, -1, len(labels.behaviours)),
        (trace.action, 0, len(labels.actions)),
        (trace.reflex, -1, len(labels.reflexes)),
    )
    if any(((column < low) | (column >= end)).any() for column, low, end in ranges):
        raise ValueError
    slots = FIRST_SENSE + len(trace.tables.image.memory) - READING_COUNT
    if trace.start is not None and [type(value) for value in trace.start] != [int] * slots:
        raise ValueError
    return trace

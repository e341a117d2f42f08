"""Records what agents do to a board, as a log that boardwatch opens.

Save this file as boardwatch_recorder.py and add three lines to your program:

    from boardwatch_recorder import Recorder
    recorder = Recorder("run.jsonl")
    recorder.write(writer, field, value)  # in your write(), under its lock if it has one

To have lost writes proved, also pass base=, or call recorder.read() where agents read.
"""

from __future__ import annotations

import dataclasses
import json
import mmap
import os
import struct
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import IO, Literal

if sys.platform != "win32":
    import fcntl

Op = Literal["set", "append", "add", "merge", "reduce", "delete"]

MAX_DEPTH = 250  # boardwatch reads 256 levels, the line itself included.
COUNTERS = struct.Struct("q?64p")  # The last seq, whether the run has begun, and its `run` member.


class Recorder:
    """Appends one run to a log. Threads and forked processes may share it, and it never raises."""

    def __init__(self, path: str | os.PathLike[str], clock: Callable[[], object] | None = time.time) -> None:
        """`clock` gives each entry's time; None leaves times out."""
        self._path = os.path.abspath(path)
        self._clock = clock
        self._counters = mmap.mmap(-1, COUNTERS.size)  # Memory that forked processes share.
        self._warned = False

    def declare(self, fields: Iterable[str] | Mapping[str, Mapping[str, object]]) -> None:
        """Names the fields, once and first: ["a", "b"], or {"a": {"reducer": "append", "owner": "me"}}."""
        self._append(_json({"fields": fields if isinstance(fields, Mapping) else list(fields)}), numbered=False)

    def write(
        self,
        writer: str,
        field: str,
        value: object = None,
        *,
        op: Op | None = None,
        base: int | None = None,
        version: int | None = None,
        accepted: bool | Literal["pending"] | None = True,
        superstep: int | str | None = None,
        note: str | None = None,
        **more: object,
    ) -> None:
        """`base` is the version the writer had read, and `version` the one this write made."""
        entry: dict[str, object] = {"writer": _name(writer), "field": _name(field)}
        if op != "delete":
            entry["value"] = value
        if "result" in more:
            entry["result"] = more.pop("result")
        outcome = accepted if accepted in (None, "pending") else None if accepted else False
        self._entry(entry, dict(more, op=op, base=base, version=version, accepted=outcome, superstep=superstep), note)

    def read(self, writer: str, field: str | None = None, *, note: str | None = None) -> None:
        """With no field, the writer read the whole board."""
        self._entry({"writer": _name(writer), "op": "read"}, {"field": None if field is None else _name(field)}, note)

    def message(self, writer: str, to: str, message: object, *, note: str | None = None) -> None:
        self._entry({"writer": _name(writer), "to": _name(to), "message": message}, {}, note)

    def _entry(self, entry: dict[str, object], optional: dict[str, object], note: str | None) -> None:
        optional = {"ts": self._clock() if self._clock else None, **optional, "note": note}
        entry.update((key, value) for key, value in optional.items() if value is not None and key != "seq")
        self._append(_json(entry), numbered=True)

    def _append(self, members: str, *, numbered: bool) -> None:
        try:
            with _TURNS.take():
                count, has_begun, run = COUNTERS.unpack(self._counters)
                # Counted first, so that an entry that cannot be written leaves a gap.
                COUNTERS.pack_into(self._counters, 0, count + numbered, has_begun, run)
                last = _last_byte(self._path)
                if not has_begun:
                    # A name keeps this run apart from those already in the file.
                    name = f'"run": "{time.strftime("%Y%m%d-%H%M%S")}-{os.urandom(3).hex()}", ' if last else ""
                    COUNTERS.pack_into(self._counters, 0, count + numbered, True, run := name.encode())
                seq = f'"seq": {count + 1}, ' if numbered else ""
                fresh = "" if last in b"\n" else "\n"
                with open(self._path, "ab") as log:
                    log.write(f"{fresh}{{{seq}{run.decode()}{members[1:]}\n".encode(errors="backslashreplace"))
        except (OSError, ValueError) as error:
            if not self._warned:
                self._warned = True
                with suppress(Exception):
                    sys.stderr.write(f"boardwatch: entries are missing from {self._path}: {error}\n")


class _Turns:
    """Lets in one thread at a time and, after a fork, one process. A signal handler may come in on its own thread."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._file: IO[bytes] | None = None
        if sys.platform != "win32":
            release = self._lock.release
            os.register_at_fork(before=self._fork, after_in_parent=release, after_in_child=release)

    def _fork(self) -> None:
        self._lock.acquire()
        with suppress(OSError):
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the process.

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock, ExitStack() as held:
            if sys.platform != "win32" and self._file:
                fcntl.lockf(self._file, fcntl.LOCK_EX)
                held.callback(fcntl.lockf, self._file, fcntl.LOCK_UN)
            yield


_TURNS = _Turns()


def _last_byte(path: str) -> bytes:
    if not os.path.isfile(path) or os.path.getsize(path) == 0:
        return b""
    with open(path, "rb") as log:
        log.seek(-1, os.SEEK_END)
        return log.read(1)


def _name(key: object, parents: tuple[int, ...] = ()) -> str:
    if type(key) is str:
        return key
    text = _json(key, parents)
    return str(json.loads(text)) if text.startswith('"') else text


def _json(value: object, parents: tuple[int, ...] = ()) -> str:
    """Any value as JSON. What JSON cannot hold becomes text that describes it."""
    if id(value) in parents:
        return '"<cycle>"'
    if len(parents) > MAX_DEPTH:
        return '"<nested too deeply>"'
    inside = (*parents, id(value))
    try:
        if value is None or isinstance(value, (bool, float, str)):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, int) or (isinstance(value, Decimal) and value.is_finite()):
            return str(Decimal(value))  # str() refuses very long integers.
        if isinstance(value, Mapping):
            members: dict[str, str] = {}
            for key, item in list(value.items()):
                name = _name(key, inside)
                while name in members:  # 1 and "1" are different keys.
                    name += "'"
                members[name] = _json(item, inside)
            return "{" + ", ".join(f"{_json(name)}: {item}" for name, item in members.items()) + "}"
        if isinstance(value, (list, tuple, deque, AbstractSet)):
            items = [_json(item, inside) for item in list(value)]
            return "[" + ", ".join(sorted(items) if isinstance(value, AbstractSet) else items) + "]"
        return _json(_plain(value), inside)
    except Exception:  # noqa: BLE001 - the host's own methods run here, and may raise anything.
        return json.dumps(f"<unreadable {type(value).__name__}>")


def _plain(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            # repr=False is how a dataclass keeps a secret out of logs.
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
        if hasattr(type(value), "model_dump"):
            return value.model_dump()  # type: ignore[attr-defined]
    return repr(value)

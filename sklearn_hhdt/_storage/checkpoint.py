"""The log of what a run has scored. A seeded rerun replays through it. See docs/formats.md."""

import json
import os
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 4


class Checkpoint:
    """A store of results by name, which does nothing if it has no folder.

    Results depend on their names alone, so clones may append to one file, and a damaged record
    costs only the time to work it out again.
    """

    def __init__(self, folder: Any = None, run: str = "", format1_run: str | None = None) -> None:
        """A log that the first release wrote under ``format1_run`` is read too, but not changed."""
        self.known: dict[str, Any] = {}
        self.older: set[str] = set()  # the names whose results an earlier release wrote
        self.started_in = FORMAT_VERSION  # the oldest format among its results
        self._path = None
        if folder is None:
            return
        self._path = Path(folder, f"{run}.log").expanduser()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if format1_run and (older := self._path.with_name(f"{format1_run}.log")).exists():
                self._read(older)
            if self._path.exists():
                self._read(self._path)
            _append(self._path, {})
        except OSError as error:
            raise ValueError(f"checkpoint={str(folder)!r} cannot be written: {error}") from error

    @property
    def is_on(self) -> bool:
        return self._path is not None

    def record(self, results: dict[str, Any]) -> None:
        if self._path is None or not results:
            return
        try:
            _append(self._path, results)
        except OSError as error:
            message = f"The search goes on, but its checkpoint could not be written: {error}"
            warnings.warn(message, stacklevel=2)

    def _read(self, path: Path) -> None:
        for line in path.read_bytes().split(b"\n"):
            checksum, _, body = line.partition(b" ")
            if not body or checksum != b"%08x" % zlib.crc32(body):
                continue
            record = json.loads(body)
            if record["format"] not in range(1, FORMAT_VERSION + 1):
                raise ValueError(
                    f"The checkpoint {path} has format {record['format']}, but this release reads "
                    f"formats up to {FORMAT_VERSION}. Upgrade sklearn_hhdt, or use another folder."
                )
            self.known |= record["results"]
            is_older = record["format"] < FORMAT_VERSION
            (self.older.update if is_older else self.older.difference_update)(record["results"])
            if record["results"]:
                self.started_in = min(self.started_in, record["format"])


def padded(logged: Any, width: int) -> np.ndarray:
    """Logged lines of measures or objectives. Those that an older format lacks are NaN."""
    lines = np.array(logged, float)
    lacking = np.full((*lines.shape[:-1], width - lines.shape[-1]), np.nan)
    return np.concatenate([lines, lacking], -1)


def _append(path: Path, results: dict[str, Any]) -> None:
    body = json.dumps({"format": FORMAT_VERSION, "results": results}).encode()
    # The line break comes first, to close any record that was left half written.
    record = b"\n%08x %s" % (zlib.crc32(body), body)
    with path.open("ab", buffering=0) as file:
        if file.write(record) != len(record):
            raise OSError("the disk is full")
        os.fsync(file.fileno())

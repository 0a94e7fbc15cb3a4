"""Arrays parked in a temporary file, so that a long run needs no more memory than a short one."""

import io
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import OutputError


class Spool:
    """A list of records, each a dict of arrays. The file has no name, and goes when the spool does."""

    def __init__(self, folder: Path | None = None, *, squeeze: bool = True) -> None:
        self._folder, self._level = folder, int(squeeze)
        self._file = tempfile.SpooledTemporaryFile(4 << 20, dir=str(folder) if folder else None)  # noqa: SIM115
        self._lock = threading.Lock()
        self._ends = [0]
        weakref.finalize(self, self._file.close)

    def append(self, record: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **record)
        try:
            self._ends.append(self._ends[-1] + self._file.write(zlib.compress(buffer.getbuffer(), self._level)))
        except OSError as error:
            where, remedy = self._folder or "The temporary folder", "" if self._folder else ", or set TMPDIR"
            raise OutputError(f"{where} cannot hold the work so far ({error}). Free some space{remedy}.") from None

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        for begin, end in zip(self._ends[:-1], self._ends[1:], strict=True):
            with self._lock:
                self._file.seek(begin)
                packed = self._file.read(end - begin)
            yield dict(np.load(io.BytesIO(zlib.decompress(packed))))

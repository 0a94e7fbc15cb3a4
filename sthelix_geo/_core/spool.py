"""Arrays parked in a temporary file, so that a long run needs no more memory than a short one."""

import io
import itertools
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import OutputError

# A spool smaller than this stays in memory, so that a small job touches no disk.
_IN_MEMORY_BYTES = 4 * 2**20


class Spool:
    """A list of records, each a dict of arrays. The file has no name, and goes when the spool does.

    It lies in ``folder``, or else in the system's temporary folder. With ``squeeze`` the records are compressed.
    """

    def __init__(self, folder: Path | None = None, *, squeeze: bool = True) -> None:
        self._folder = folder
        self._level = zlib.Z_BEST_SPEED if squeeze else zlib.Z_NO_COMPRESSION
        directory = str(folder) if folder else None
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=directory)  # noqa: SIM115
        self._lock = threading.Lock()
        self._offsets = [0]
        weakref.finalize(self, self._file.close)

    def append(self, record: dict[str, Any]) -> None:
        """Add a record at the end."""
        buffer = io.BytesIO()
        np.savez(buffer, **record)
        packed = zlib.compress(buffer.getbuffer(), self._level)
        try:
            size = self._file.write(packed)
        except OSError as error:
            where = self._folder or "The temporary folder"
            remedy = "Free some space" if self._folder else "Free some space, or set TMPDIR"
            raise OutputError(f"{where} cannot hold the work so far ({error}). {remedy}.") from None
        self._offsets.append(self._offsets[-1] + size)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        for begin, end in itertools.pairwise(self._offsets.copy()):
            with self._lock:
                self._file.seek(begin)
                packed = self._file.read(end - begin)
            buffer = io.BytesIO(zlib.decompress(packed))
            yield dict(np.load(buffer))

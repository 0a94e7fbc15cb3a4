"""Arrays parked in a temporary file, so that a long clip needs no more memory than a short one."""

import io
import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from sthelix_geo.errors import OutputError


class Spool:
    """A list of records, each a dict of arrays. The file has no name, and goes when the spool does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(4 << 20)  # noqa: SIM115 (it lives as long as the result)
        self._lock = threading.Lock()
        self._ends = [0]
        weakref.finalize(self, self._file.close)

    def append(self, record: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, **record)
        try:
            self._ends.append(self._ends[-1] + self._file.write(zlib.compress(buffer.getbuffer(), 1)))
        except OSError as error:
            raise OutputError(
                f"The temporary folder cannot hold the clip's hierarchy ({error}). Free some space, or set TMPDIR."
            ) from None

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        for begin, end in zip(self._ends[:-1], self._ends[1:], strict=True):
            with self._lock:
                self._file.seek(begin)
                packed = self._file.read(end - begin)
            yield dict(np.load(io.BytesIO(zlib.decompress(packed))))

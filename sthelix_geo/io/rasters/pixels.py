"""One frame of a raster input, and its values."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError
from sthelix_geo.ground.grid import Grid

LIBRARY_LOCK = threading.RLock()  # netCDF-C and HDF5 allow one thread at a time


class UnreadableFrameError(InputError):
    """A file is damaged or cut short."""

    def __init__(self, name: str, cause: object = "") -> None:
        self.reason = f"{name} cannot be read ({cause})"
        super().__init__(f"{self.reason}. Replace it, or give `skip_unreadable`." if cause else name)


@dataclass(frozen=True)
class Pixels:
    """Values as stored. A physical value is ``raw × scale + offset``; NaN, ``fills`` and False in ``mask`` are unseen.

    ``quantum`` is the step between physical values that were once packed into integers, or else 0.
    """

    raw: np.ndarray
    scale: float = 1.0
    offset: float = 0.0
    fills: tuple[float, ...] = ()
    mask: np.ndarray | None = None
    quantum: float = 0.0

    def seen(self, where: Any = ...) -> np.ndarray:
        """Which pixels hold data, of all or of those that ``where`` indexes."""
        raw = self.raw[where]
        seen = np.isfinite(raw) if raw.dtype.kind == "f" else None
        for fill in self.fills:
            if raw.dtype.kind == "f" or (
                float(fill).is_integer() and np.iinfo(raw.dtype).min <= fill <= np.iinfo(raw.dtype).max
            ):
                with np.errstate(over="ignore"):
                    differs = raw != raw.dtype.type(fill)
                seen = differs if seen is None else np.logical_and(seen, differs, out=seen)
        if self.mask is not None:
            seen = self.mask[where].copy() if seen is None else np.logical_and(seen, self.mask[where], out=seen)
        return np.ones(raw.shape, bool) if seen is None else seen

    def physical(self, where: Any = ...) -> np.ndarray:
        """Physical values, with NaN where nothing was seen."""
        return np.where(self.seen(where), self.raw[where].astype(float) * self.scale + self.offset, np.nan)

    def within(self, mask: np.ndarray) -> "Pixels":
        return replace(self, mask=mask if self.mask is None else self.mask & mask)


@dataclass(frozen=True)
class Frame:
    """A frame that has not been read yet. ``time`` is in microseconds; ``tag`` is a time that may be only of saving.

    A frame in a model's ``calendar`` has the time on that calendar, and the real date that is nearest to it.
    """

    name: str
    grid: Grid
    load: Callable[[], Pixels]
    time: Any = None
    tag: str | None = None
    unit: str = ""
    variable: str = ""
    calendar: tuple[str, int] | None = None
    nodata: float | None = None

    def read(self) -> Pixels:
        try:
            pixels = self.load()
        except (OSError, RuntimeError) as error:
            raise UnreadableFrameError(self.name, error.__cause__ or error) from None
        raw, mask, columns = pixels.raw, pixels.mask, self.grid.columns
        if raw.dtype.kind not in "biuf":
            raise InputError(f"{self.name} holds {raw.dtype} values, and a threshold needs real numbers.")
        if columns is not None:
            raw, mask = raw.take(columns, axis=1), None if mask is None else mask.take(columns, axis=1)
        raw = np.ascontiguousarray(raw, np.uint8 if raw.dtype.kind == "b" else raw.dtype.newbyteorder("="))
        return replace(pixels, raw=raw, mask=mask, fills=pixels.fills + (() if self.nodata is None else (self.nodata,)))


class SharedFile:
    """A file of many frames. It stays open until the last is read, since its blocks may span several."""

    def __init__(self, opener: Callable[[], Any], frames: int, exclusive: bool = False) -> None:
        self._opener, self._frames, self._exclusive = opener, frames, exclusive
        self._lock = LIBRARY_LOCK if exclusive else threading.RLock()
        self._file: Any = None
        self._reads = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file for itself."""
        return SharedFile, (self._opener, self._frames, self._exclusive)

    def use(self, read: Callable[..., Pixels], *args: Any) -> Pixels:
        with self._lock:
            if self._file is None:
                self._file = self._opener()
                self._close = weakref.finalize(self, self._file.close)
            self._reads += 1
            try:
                return read(self._file, *args)
            finally:
                if self._reads % self._frames == 0:
                    self._file = self._close()

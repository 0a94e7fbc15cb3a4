"""One frame of a raster input, and its values."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sthelix_geo.errors import InputError
from sthelix_geo.ground.grid import Grid

LIBRARY_LOCK = threading.RLock()  # netCDF-C and HDF5 allow one thread at a time

GridCache = dict[Any, Grid]
"""The grids met so far in one input. Frames on the same grid share one object, and so all that is computed from it."""


class UnreadableFrameError(InputError):
    """A file is damaged or cut short."""

    def __init__(self, name: str, cause: object = "") -> None:
        self.reason = f"{name} cannot be read ({cause})"
        # When the error is unpickled, as from a worker, the whole message comes as the only argument.
        super().__init__(f"{self.reason}. Replace it, or give `skip_unreadable`." if cause else name)


@dataclass(frozen=True)
class Pixels:
    """Values as stored. A physical value is ``raw × scale + offset``."""

    raw: np.ndarray
    scale: float = 1.0
    offset: float = 0.0
    fills: tuple[float, ...] = ()
    """Stored values that mean not seen, as NaN always does."""
    mask: np.ndarray | None = None
    """False where nothing was seen."""
    quantum: float = 0.0
    """The step between physical values that were once packed into integers, or else 0."""

    def seen(self, where: Any = ...) -> np.ndarray:
        """Which pixels hold data, of all or of those that ``where`` indexes."""
        raw = self.raw[where]
        seen = np.isfinite(raw) if raw.dtype.kind == "f" else None
        for fill in self.fills:
            if _can_hold(raw.dtype, fill):
                with np.errstate(over="ignore"):
                    differs = raw != raw.dtype.type(fill)
                seen = differs if seen is None else np.logical_and(seen, differs, out=seen)
        if self.mask is not None:
            mask = self.mask[where]
            seen = mask.copy() if seen is None else np.logical_and(seen, mask, out=seen)
        return np.ones(raw.shape, bool) if seen is None else seen

    def physical(self, where: Any = ...) -> np.ndarray:
        """Physical values, with NaN where nothing was seen."""
        values = self.raw[where].astype(float) * self.scale + self.offset
        return np.where(self.seen(where), values, np.nan)

    def within(self, mask: np.ndarray) -> "Pixels":
        """The same pixels, of which those outside the mask are not seen."""
        return replace(self, mask=mask if self.mask is None else self.mask & mask)

    def with_fill(self, fill: float | None) -> "Pixels":
        """The same pixels, with one more stored value that means not seen. None adds nothing."""
        return self if fill is None else replace(self, fills=(*self.fills, fill))


def _can_hold(dtype: np.dtype, value: float) -> bool:
    if dtype.kind == "f":
        return True
    if not float(value).is_integer():
        return False
    limits = np.iinfo(dtype)
    return limits.min <= value <= limits.max


class ModelCalendar(NamedTuple):
    """How a frame on a model's calendar, such as 360_day, stands to the real one."""

    name: str
    micros: int
    """From a reader, the real date that is nearest to the frame's. From `open_frames`, how far its time was moved."""


@dataclass(frozen=True)
class Frame:
    """A frame that has not been read yet."""

    name: str
    grid: Grid
    load: Callable[[], Pixels]
    time: Any = None
    """Microseconds since 1970. A reader leaves it None unless the format defines it; `open_frames` fills it in."""
    tag: str | None = None
    """A time from the file's metadata, which may be only that of saving."""
    unit: str = ""
    variable: str = ""
    calendar: ModelCalendar | None = None
    nodata: float | None = None
    """The user's own fill value."""

    def read(self) -> Pixels:
        """The pixels, with the columns in the grid's order, in one block of memory and the machine's byte order."""
        try:
            pixels = self.load()
        except (OSError, RuntimeError) as error:
            raise UnreadableFrameError(self.name, error.__cause__ or error) from None
        dtype = pixels.raw.dtype
        if dtype.kind not in "biuf":
            raise InputError(f"{self.name} holds {dtype} values, and a threshold needs real numbers.")
        native_type = np.uint8 if dtype.kind == "b" else dtype.newbyteorder("=")
        raw = np.ascontiguousarray(self._in_grid_order(pixels.raw), native_type)
        mask = None if pixels.mask is None else self._in_grid_order(pixels.mask)
        return replace(pixels, raw=raw, mask=mask).with_fill(self.nodata)

    def _in_grid_order(self, values: np.ndarray) -> np.ndarray:
        columns = self.grid.columns
        return values if columns is None else values.take(columns, axis=1)


class SharedFile:
    """A file of many frames. It stays open until the last is read, since its blocks may span several.

    An ``exclusive`` file is read under `LIBRARY_LOCK`.
    """

    def __init__(self, opener: Callable[[], Any], frames: int, exclusive: bool = False) -> None:
        self._opener = opener
        self._frames = frames
        self._exclusive = exclusive
        self._lock = LIBRARY_LOCK if exclusive else threading.RLock()
        self._file: Any = None
        self._reads = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file for itself."""
        return SharedFile, (self._opener, self._frames, self._exclusive)

    def use(self, read: Callable[..., Pixels], *args: Any) -> Pixels:
        """Call ``read(file, *args)`` with the open file."""
        with self._lock:
            if self._file is None:
                self._file = self._opener()
                self._close = weakref.finalize(self, self._file.close)  # in case some frames are never read
            self._reads += 1
            try:
                return read(self._file, *args)
            finally:
                if self._reads % self._frames == 0:
                    self._close()
                    self._file = None

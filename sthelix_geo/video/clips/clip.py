"""Frames of any number of channels on one grid, read in order and a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground.grid import Grid
from sthelix_geo.video.clips.stretch import RGB_CHANNELS, WHITE, Stretch, fit_stretch

Loader = Callable[[np.ndarray], Iterator[np.ndarray]]
"""Reads some frames of a source, given their rising indexes from 0."""
FrameReader = Callable[[], np.ndarray]
"""Reads one frame."""

_STRETCH_FRAMES = 5  # the stretch is fitted to this many frames, spread over the clip, so that not all are read twice

# Reading backwards holds a batch of frames. A larger one takes more memory, and fewer seeks.
_BATCH_BYTES = 200_000_000
_MAX_BATCH_FRAMES = 64
_BYTES_PER_PIXEL = 4  # one float32, or about one 8-bit colour


@dataclass(frozen=True)
class Clip:
    """A series of frames that have not been read yet.

    A frame is an array of (row, column, channel). It is 8-bit, or else has floats with NaN in every channel of a pixel
    that was not seen. Methods count the clip's own frames from 0.
    """

    grid: Grid
    times: np.ndarray
    """In microseconds."""
    numbers: np.ndarray
    """Each frame's number in the source, as users count: from 1, and including the frames that were left out."""
    load: Loader
    eight_bit: bool
    """Whether values from 0 to 255 are the colours as they stand."""
    georeferenced: bool
    files: tuple[Path, ...] = ()

    @classmethod
    def whole(
        cls,
        grid: Grid,
        times: np.ndarray,
        load: Loader,
        *,
        eight_bit: bool,
        georeferenced: bool,
        files: Sequence[Path] = (),
    ) -> "Clip":
        """The clip of every frame in a source."""
        numbers = np.arange(1, len(times) + 1)
        return cls(grid, times, numbers, load, eight_bit, georeferenced, tuple(files))

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def step_s(self) -> float:
        """The usual time between frames, which is called a step."""
        if len(self) <= 1:
            return 1.0
        return float(np.median(np.diff(self.times))) / MICROS_PER_S

    @cached_property
    def steps(self) -> np.ndarray:
        """Each frame's time, in steps since the first."""
        seconds = (self.times - self.times[0]) / MICROS_PER_S
        return seconds / self.step_s

    def steps_between(self, frame: int, other: int) -> float:
        """The steps from one frame to another: negative if the other is earlier."""
        return float(self.steps[other] - self.steps[frame])

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """The frames from ``start`` to just before ``stop``."""
        return self._read_numbers(self.numbers[start:stop])

    def read_back(self, stop: int) -> Iterator[np.ndarray]:
        """The frames before ``stop``, last first. A video decodes forwards only, so they are read in batches."""
        height, width = self.grid.shape
        frame_bytes = _BYTES_PER_PIXEL * height * width
        batch_frames = int(np.clip(_BATCH_BYTES // frame_bytes, 1, _MAX_BATCH_FRAMES))
        for end in range(stop, 0, -batch_frames):
            begin = max(0, end - batch_frames)
            yield from reversed(list(self.read(begin, end)))

    def lonlat(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longitudes and latitudes of rows of (column, row)."""
        x, y = self.grid.xy(points[:, 0], points[:, 1])
        return self.grid.ground.lonlat(x, y)

    def colours(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """A frame as 8-bit RGB, and which of its pixels were seen: None if all were."""
        if self.eight_bit and values.dtype == np.uint8:
            return _as_rgb(values), None
        unseen = np.isnan(values[..., 0])
        seen = ~unseen if unseen.any() else None
        if not self.eight_bit:
            values = self._stretch.apply(values)
        values = np.nan_to_num(values).clip(0, WHITE)
        return _as_rgb(values.round().astype(np.uint8)), seen

    @cached_property
    def _stretch(self) -> Stretch:
        """There is one for the whole clip, so that a thing keeps its colour."""
        spread_out = np.linspace(0, len(self) - 1, _STRETCH_FRAMES)
        frames = np.unique(spread_out.astype(int))
        return fit_stretch(self._read_numbers(self.numbers[frames]))

    def _read_numbers(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        return self.load(numbers - 1) if len(numbers) else iter(())


def loader_of(readers: Sequence[FrameReader]) -> Loader:
    """The loader of a source whose frames can each be read alone."""

    def load(indexes: np.ndarray) -> Iterator[np.ndarray]:
        return (readers[index]() for index in indexes)

    return load


def _as_rgb(grey_or_rgb: np.ndarray) -> np.ndarray:
    if grey_or_rgb.shape[2] == RGB_CHANNELS:
        return np.ascontiguousarray(grey_or_rgb)
    return np.ascontiguousarray(grey_or_rgb.repeat(RGB_CHANNELS, axis=2))

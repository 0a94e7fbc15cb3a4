"""Frames of any number of channels on one grid, read in order and a few at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.surface import Pair

_SAMPLE_FRAMES = 5
_SAMPLE_PIXELS = 50_000
_EVEN_CONTRAST = np.array([[1], [0.3], [0.3]])  # in L*u*v*, a step in hue is about thrice one in lightness
_KEPT_BYTES = 200_000_000


@dataclass(frozen=True)
class Clip:
    """A frame is an array of (row, column, channel): 8-bit, or floats with NaN in every channel where unseen."""

    grid: Grid
    times: np.ndarray
    numbers: np.ndarray
    """Each frame's place in the source, from 0."""
    load: Callable[[np.ndarray], Iterator[np.ndarray]]
    """Reads the frames with some rising numbers."""
    eight_bit: bool
    """Whether values from 0 to 255 are the colours as they stand."""
    georeferenced: bool
    files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def step_s(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times))) / 1e6 if len(self) > 1 else 1.0

    @cached_property
    def steps(self) -> np.ndarray:
        """Each frame's time, in usual steps."""
        return (self.times - self.times[0]) / 1e6 / self.step_s

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        numbers = self.numbers[start:stop]
        return self.load(numbers) if len(numbers) else iter(())

    def read_back(self, stop: int) -> Iterator[np.ndarray]:
        """The frames before ``stop``, last first. A video decodes forwards only, so they are read in batches."""
        batch = int(np.clip(_KEPT_BYTES // (4 * self.grid.shape[0] * self.grid.shape[1]), 1, 64))
        for end in range(stop, 0, -batch):
            yield from reversed(list(self.read(max(0, end - batch), end)))

    def lonlat(self, points: np.ndarray) -> Pair:
        """Where rows of (column, row) are."""
        return self.grid.ground.lonlat(*self.grid.xy(points[:, 0], points[:, 1]))

    def colours(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """A frame as 8-bit RGB, and which of its pixels were seen, unless all were."""
        seen = None
        if values.dtype != np.uint8 or not self.eight_bit:
            if np.isnan(values[..., 0]).any():
                seen = ~np.isnan(values[..., 0])
            if not self.eight_bit:
                zero, mix = self._stretch
                values = (values - zero) @ mix + 127.5
            values = np.nan_to_num(values).clip(0, 255).round().astype(np.uint8)
        return np.ascontiguousarray(values if values.shape[2] == 3 else values.repeat(3, axis=2)), seen

    @cached_property
    def _stretch(self) -> Pair:
        """One linear map from values to colours for the whole clip, so that a thing keeps its colour."""
        picks = np.unique(np.linspace(0, len(self) - 1, _SAMPLE_FRAMES).astype(int))
        parts = []
        for values in self.load(self.numbers[picks]):
            rows = values[~np.isnan(values[..., 0])]
            parts.append(rows[:: len(rows) // _SAMPLE_PIXELS + 1].astype(float))
        sample = np.vstack(parts)
        channels = sample.shape[1]
        mix = np.ones((1, 3)) if channels == 1 else np.eye(3)
        if len(sample) < 2:
            return np.zeros(channels, np.float32), np.zeros((channels, 3), np.float32)
        mean = sample.mean(axis=0)
        if channels not in (1, 3):
            axes = np.linalg.eigh(np.cov(sample.T))[1][:, :-4:-1]
            # The strongest component becomes lightness and the next two become hue.
            opponents = np.array([[1, 1, 1] / np.sqrt(3), [1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])
            mix = axes * np.where(axes.sum(axis=0) < 0, -1, 1) @ (opponents * _EVEN_CONTRAST)[:channels]
        mixed = (sample - mean) @ mix
        low, high = np.percentile(mixed, [0.1, 99.9])
        low, high = (low, high) if high > low else (mixed.min(), mixed.max())
        zero = mean + np.full(3, (low + high) / 2) @ np.linalg.pinv(mix)
        return zero.astype(np.float32), (mix * 255 / ((high - low) or 1.0)).astype(np.float32)

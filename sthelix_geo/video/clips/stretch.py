"""The linear stretch that turns values of any range, in any number of bands, into 8-bit colours."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

RGB_CHANNELS = 3
WHITE = 255
"""The highest 8-bit value."""

_SAMPLE_PIXELS = 50_000  # from each frame at most: enough for the percentiles, and quick
_STRETCH_PERCENTILES = (0.1, 99.9)  # become black and white, so that a few extreme pixels do not flatten the rest

# The principal components become lightness, red against green, and yellow against blue.
_OPPONENT_COLOURS = np.array(
    [
        np.array([1, 1, 1]) / np.sqrt(3),
        np.array([1, -1, 0]) / np.sqrt(2),
        np.array([1, 1, -2]) / np.sqrt(6),
    ]
)
_OPPONENT_GAINS = np.array([[1], [0.3], [0.3]])  # in L*u*v*, a step in hue is about three times one in lightness


class Stretch(NamedTuple):
    mid_grey: np.ndarray
    """The value of each band that becomes the middle grey."""
    matrix: np.ndarray
    """A row for each band: the red, green and blue that one unit of it adds."""

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The colours of a frame, neither rounded nor clipped."""
        return (values - self.mid_grey) @ self.matrix + WHITE / 2


def is_grey_or_rgb(band_count: int) -> bool:
    """Whether this many bands can be shown without mixing them."""
    return band_count in (1, RGB_CHANNELS)


def fit_stretch(frames: Iterable[np.ndarray]) -> Stretch:
    """The stretch that spreads the values of these frames from black to white."""
    sample = np.vstack([_sample_of(frame) for frame in frames])
    pixel_count, band_count = sample.shape
    if pixel_count <= 1:
        return Stretch(np.zeros(band_count, np.float32), np.zeros((band_count, RGB_CHANNELS), np.float32))

    mean = sample.mean(axis=0)
    mixing = _mixing_matrix(sample)
    mixed = (sample - mean) @ mixing
    low, high = np.percentile(mixed, _STRETCH_PERCENTILES)
    if not high > low:  # nearly every pixel has the same value
        low = mixed.min()
        high = mixed.max()
    middle_colour = np.full(RGB_CHANNELS, (low + high) / 2)
    mid_grey = mean + middle_colour @ np.linalg.pinv(mixing)
    span = (high - low) or 1.0
    matrix = mixing * WHITE / span
    return Stretch(mid_grey.astype(np.float32), matrix.astype(np.float32))


def _sample_of(frame: np.ndarray) -> np.ndarray:
    """Some of the pixels that were seen, one to a row."""
    pixels = frame[~np.isnan(frame[..., 0])]
    stride = len(pixels) // _SAMPLE_PIXELS + 1
    return pixels[::stride].astype(float)


def _mixing_matrix(sample: np.ndarray) -> np.ndarray:
    """How the bands mix into red, green and blue, apart from the scale."""
    band_count = sample.shape[1]
    if band_count == 1:
        return np.ones((1, RGB_CHANNELS))
    if band_count == RGB_CHANNELS:
        return np.eye(RGB_CHANNELS)
    _, weakest_first = np.linalg.eigh(np.cov(sample.T))
    components = weakest_first[:, ::-1][:, :RGB_CHANNELS]
    # A component's sign is arbitrary. This choice makes higher values lighter.
    signs = np.where(components.sum(axis=0) < 0, -1, 1)
    colours = _OPPONENT_COLOURS * _OPPONENT_GAINS
    return (components * signs) @ colours[:band_count]

"""Generated clips whose truth is known. Positions are (column, row) in pixels, from the frame's top left corner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_CHANNELS = 3
_BRIGHTEST = 255

# A texture is a sum of plane waves, with wavelengths of about 7 to 40 pixels.
_WAVES = 12
_WAVENUMBER_RAD_PER_PIXEL = (0.15, 0.9)

# The blob.
_BLOB_FRAME_SHAPE = (160, 240)
_BLOB_START = (60, 55)
_BLOB_RADIUS_PIXELS = 26
_BLOB_EDGE_PIXELS = 1.5
_BULGES = 3
_BULGE_RAD_PER_FRAME = (0.08, 0.2)
# What hides it from a threshold, in units of its own contrast: a slope across the frame, a coarse texture, and light
# whose gain and offset swing at different rates.
_SLOPE = 3
_MOTTLE = 0.12
_MOTTLE_ENLARGEMENT = 4
_GAIN_SWING = 0.35
_GAIN_FRAMES_PER_RAD = 4
_OFFSET_SWING = 1.2
_OFFSET_FRAMES_PER_RAD = 7


class Patch(NamedTuple):
    """A disc that moves through a clip of `moving_patches`.

    Parameters
    ----------
    centre : tuple of float
        Its column and row in the first frame.
    velocity : tuple of float
        The columns and rows that it moves in a frame.
    radius : float
        In pixels.
    colour : tuple of int
        Its red, green and blue, from 0 to 255.
    """

    centre: tuple[float, float]
    velocity: tuple[float, float]
    radius: float = 14.0
    colour: tuple[int, int, int] = (210, 60, 50)


_PATCHES = (
    Patch(centre=(40, 40), velocity=(3, 0.5)),
    Patch(centre=(120, 90), velocity=(-2, -1), radius=11, colour=(60, 90, 220)),
)


def moving_patches(
    patches: Sequence[Patch] = _PATCHES,
    *,
    frames: int = 12,
    shape: tuple[int, int] = (120, 160),
    pan: tuple[float, float] = (0, 0),
    ground: tuple[int, int, int] = (110, 135, 100),
    texture: float = 8.0,
    noise: float = 2.0,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """A colour clip of textured discs over a textured ground, for trying out strands.

    Parameters
    ----------
    patches : sequence of Patch
        The discs. A later one covers an earlier one. By default a red one and a blue one.
    frames : int
        The number of frames.
    shape : tuple of int
        The rows and columns of a frame.
    pan : tuple of float
        The columns and rows that the ground slides in a frame, as when the camera pans.
    ground : tuple of int
        The ground's red, green and blue, from 0 to 255.
    texture : float
        The standard deviation of the pattern that moves with each disc and with the ground, in grey levels.
    noise : float
        The standard deviation of the noise in each frame, in grey levels.
    seed : int
        The same seed gives the same clip.

    Returns
    -------
    pictures : numpy.ndarray
        RGB bytes, by frame, row, column and channel.
    truth : numpy.ndarray
        Which patch each pixel shows, counted from 1. The ground is 0.

    Examples
    --------
    >>> pictures, truth = moving_patches(frames=3)
    >>> pictures.shape, int(truth.max())
    ((3, 120, 160, 3), 2)
    """
    random = np.random.default_rng(seed)
    ground_waves = _waves(random)
    patch_waves = [_waves(random) for _ in patches]
    y, x = np.indices(shape) + 0.5
    pictures = np.empty((frames, *shape, _CHANNELS), np.uint8)
    truth = np.zeros((frames, *shape), np.uint8)
    for frame in range(frames):
        pattern = _texture(ground_waves, x - pan[0] * frame, y - pan[1] * frame)
        picture = np.add(ground, texture * pattern[..., None])
        for index, patch in enumerate(patches):
            dx = x - patch.centre[0] - patch.velocity[0] * frame
            dy = y - patch.centre[1] - patch.velocity[1] * frame
            # The share of each pixel that the disc covers, so that its edge moves smoothly.
            cover = np.clip(patch.radius + 0.5 - np.hypot(dx, dy), 0, 1)
            touched = cover > 0
            pattern = _texture(patch_waves[index], dx[touched], dy[touched])
            paint = np.add(patch.colour, texture * pattern[:, None])
            picture[touched] += cover[touched, None] * (paint - picture[touched])
            truth[frame, cover >= 0.5] = index + 1
        noisy = picture + random.normal(0, noise, picture.shape)
        pictures[frame] = np.clip(noisy, 0, _BRIGHTEST).round()
    return pictures, truth


def drifting_blob(
    *,
    frames: int = 50,
    velocity: tuple[float, float] = (2.2, 0.9),
    deform: float = 0.2,
    noise: float = 0.3,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """A grey clip of a blob that no threshold finds, for trying out `follow`.

    The blob is brighter than its surroundings by about 1, on a slope of 3, under changing light. It starts at column
    60 and row 55, with a radius of 26 pixels.

    Parameters
    ----------
    frames : int
        The number of frames.
    velocity : tuple of float
        The columns and rows that the blob moves in a frame.
    deform : float
        The share of its radius by which it bulges, back and forth.
    noise : float
        The standard deviation of the noise in each frame.
    seed : int
        The same seed gives the same clip.

    Returns
    -------
    pictures : numpy.ndarray
        Frames of 160 rows and 240 columns.
    truth : numpy.ndarray
        The blob's mask in each frame.

    Examples
    --------
    >>> pictures, truth = drifting_blob(frames=2)
    >>> pictures.shape, bool(truth[0, 55, 60])
    ((2, 160, 240), True)
    """
    random = np.random.default_rng(seed)
    y, x = np.indices(_BLOB_FRAME_SHAPE) + 0.5
    mottle = _texture(_waves(random), x / _MOTTLE_ENLARGEMENT, y / _MOTTLE_ENLARGEMENT)
    ground = _SLOPE * x / _BLOB_FRAME_SHAPE[1] + _MOTTLE * mottle
    phases = random.uniform(0, 2 * np.pi, _BULGES)
    rates = random.uniform(*_BULGE_RAD_PER_FRAME, _BULGES)

    pictures = np.empty((frames, *_BLOB_FRAME_SHAPE), np.float32)
    truth = np.empty((frames, *_BLOB_FRAME_SHAPE), bool)
    for frame in range(frames):
        dx = x - _BLOB_START[0] - velocity[0] * frame
        dy = y - _BLOB_START[1] - velocity[1] * frame
        bulge = _bulge(np.arctan2(dy, dx), phases, rates * frame)
        depth = _BLOB_RADIUS_PIXELS * (1 + deform * bulge) - np.hypot(dx, dy)
        unlit = ground + 0.5 + 0.5 * np.tanh(depth / _BLOB_EDGE_PIXELS)
        gain = 1 + _GAIN_SWING * np.sin(frame / _GAIN_FRAMES_PER_RAD)
        offset = _OFFSET_SWING * np.sin(frame / _OFFSET_FRAMES_PER_RAD)
        pictures[frame] = unlit * gain + offset + random.normal(0, noise, _BLOB_FRAME_SHAPE)
        truth[frame] = depth >= 0
    return pictures, truth


def _bulge(angle: np.ndarray, phases: np.ndarray, swings: np.ndarray) -> np.ndarray:
    """Standing waves round the blob, of two lobes and more. Those with more lobes are weaker."""
    bulge = np.zeros(angle.shape)
    for wave in range(_BULGES):
        lobes = wave + 2
        form = np.cos(lobes * angle + phases[wave])
        bulge += form * np.sin(swings[wave] + wave) / (wave + 1)
    return bulge


def _waves(random: np.random.Generator) -> np.ndarray:
    """Random plane waves: a row for each, of its wavenumbers along x and y and its phase."""
    wavenumber = random.uniform(*_WAVENUMBER_RAD_PER_PIXEL, _WAVES)
    direction = random.uniform(0, np.pi, _WAVES)
    phase = random.uniform(0, 2 * np.pi, _WAVES)
    return np.column_stack([wavenumber * np.cos(direction), wavenumber * np.sin(direction), phase])


def _texture(waves: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A pattern with a standard deviation of 1 that can be shifted by any fraction of a pixel."""
    total = np.zeros(x.shape, np.float32)
    for along_x, along_y, phase in waves:
        angle = along_x * x + along_y * y + phase
        total += np.cos(angle.astype(np.float32))
    return total / np.sqrt(len(waves) / 2)

"""Generated clips whose truth is known. Positions are (column, row) in pixels, from the frame's top left corner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Patch(NamedTuple):
    """A disc: where it starts, its pixels a frame, its radius, and its red, green and blue."""

    centre: tuple[float, float]
    velocity: tuple[float, float]
    radius: float = 14.0
    colour: tuple[int, int, int] = (210, 60, 50)


_PATCHES = (Patch((40, 40), (3, 0.5)), Patch((120, 90), (-2, -1), 11, (60, 90, 220)))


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
    """Textured discs over a ground that slides by ``pan`` pixels a frame.

    Returns RGB frames, and which patch each pixel shows, counted from 1.

    >>> pictures, truth = moving_patches(frames=3)
    >>> pictures.shape, int(truth.max())
    ((3, 120, 160, 3), 2)
    """
    random = np.random.default_rng(seed)
    waves = [_waves(random) for _ in range(len(patches) + 1)]
    y, x = np.indices(shape) + 0.5
    pictures, truth = np.empty((frames, *shape, 3), np.uint8), np.zeros((frames, *shape), np.uint8)
    for t in range(frames):
        picture = np.add(ground, texture * _texture(waves[0], x - pan[0] * t, y - pan[1] * t)[..., None])
        for number, patch in enumerate(patches, 1):
            dx, dy = x - patch.centre[0] - patch.velocity[0] * t, y - patch.centre[1] - patch.velocity[1] * t
            cover = np.clip(patch.radius + 0.5 - np.hypot(dx, dy), 0, 1)
            on = cover > 0
            paint = np.add(patch.colour, texture * _texture(waves[number], dx[on], dy[on])[:, None])
            picture[on] += cover[on, None] * (paint - picture[on])
            truth[t, cover >= 0.5] = number
        pictures[t] = np.clip(picture + random.normal(0, noise, picture.shape), 0, 255).round()
    return pictures, truth


def drifting_blob(
    *,
    frames: int = 50,
    velocity: tuple[float, float] = (2.2, 0.9),
    deform: float = 0.2,
    noise: float = 0.3,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """A blob, brighter than its surroundings by about 1, on a slope of 3 under changing light: no threshold finds it.

    Returns grey frames of 160 by 240 pixels, and the blob's mask in each. ``deform`` is the share of its radius by
    which it bulges, back and forth.
    """
    random = np.random.default_rng(seed)
    y, x = np.indices((160, 240)) + 0.5
    ground = 3 * x / 240 + 0.12 * _texture(_waves(random), x / 4, y / 4)
    phases, paces = random.uniform(0, 2 * np.pi, 3), random.uniform(0.08, 0.2, 3)
    pictures, truth = np.empty((frames, *x.shape), np.float32), np.empty((frames, *x.shape), bool)
    for t in range(frames):
        dx, dy = x - 60 - velocity[0] * t, y - 55 - velocity[1] * t
        angle = np.arctan2(dy, dx)
        bulge = sum(np.cos((k + 2) * angle + phases[k]) * np.sin(paces[k] * t + k) / (k + 1) for k in range(3))
        depth = 26 * (1 + deform * bulge) - np.hypot(dx, dy)
        lit = (ground + 0.5 + 0.5 * np.tanh(depth / 1.5)) * (1 + 0.35 * np.sin(t / 4)) + 1.2 * np.sin(t / 7)
        pictures[t], truth[t] = lit + random.normal(0, noise, x.shape), depth >= 0
    return pictures, truth


def _waves(random: np.random.Generator) -> np.ndarray:
    number, angle = random.uniform(0.15, 0.9, 12), random.uniform(0, np.pi, 12)
    return np.column_stack([number * np.cos(angle), number * np.sin(angle), random.uniform(0, 2 * np.pi, 12)])


def _texture(waves: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A pattern with a deviation of 1 that can be shifted by any fraction of a pixel."""
    return sum(np.cos((kx * x + ky * y + phase).astype(np.float32)) for kx, ky, phase in waves) / np.sqrt(
        len(waves) / 2
    )

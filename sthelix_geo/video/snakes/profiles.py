"""What a snake sees along the normal at each vertex, and what that says about its edge.

Vertices move along their normals only. So what is known of the picture is a table, with a row for each vertex and a
column for each offset along its normal.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo.video.snakes.crop import Crop
from sthelix_geo.video.snakes.snake import Snake

TINY = 1e-300
"""Keeps a blank picture from dividing by 0. It is far below any contrast, whatever the picture's units."""

# Gaussian smoothing along the ring, in vertices. More withstands noise, and rounds off corners.
_NORMAL_SMOOTHING = 1.5
_SIDE_SMOOTHING = 3
_EDGE_SMOOTHING = 0.7
_SIGMA_SMOOTHING = 1

_EDGE_HALF_WIDTH = 2  # zoomed pixels: nearer to the ring than this, values are a blend of inside and outside
_INSIDE_DEPTH_RADII = 0.7  # deeper than this, a normal comes near the far side of a small object

# Where the contrast is low, it is raised to these shares. Else noise would be magnified into edges.
_LEAST_RISE_SHARE = 0.5  # of the median round the ring
_LEAST_CONTRAST_SHARE = 0.3  # of the contrast that the snake remembers

# A value is neither inside nor outside if it is within this share of the way from the level to either side's value.
_UNDECIDED_SHARE = 0.4
_DECIDED_SHARE = 0.6  # the rest of the way
_DECISION_RAMP = 0.1  # of the contrast: half the width over which a decision fades in

# An edge's odds are exp(strength / temperature), where a usual edge has a strength of about 1.
_CLEAN_TEMPERATURE = 0.09
_TEMPERATURE_PER_CLUTTER = 0.6
_MAX_CLUTTER = 0.2

# These also keep a division from 0.
_LEAST_TANGENT_PIXELS = 1e-12
_LEAST_SAMPLES = 1e-9
_LEAST_RISE = 1e-30


class Profiles(NamedTuple):
    normals: np.ndarray
    """The outward unit vector at each vertex."""
    offsets: np.ndarray
    """Pixels along a normal, from inside to outside, a zoomed pixel apart."""
    values: np.ndarray
    """The picture by vertex, offset and channel, with NaN where it was not seen."""
    inside: np.ndarray
    """At each vertex, the mean channels inside the ring."""
    outside: np.ndarray
    """The same outside it."""

    @property
    def on_ring(self) -> np.ndarray:
        """The channels at each vertex."""
        return self.values[:, len(self.offsets) // 2]

    @property
    def is_seen(self) -> np.ndarray:
        """Whether the picture shows each vertex."""
        return np.isfinite(self.on_ring[:, 0])

    @property
    def contrast(self) -> np.ndarray:
        return self.inside - self.outside


def sample_profiles(snake: Snake, crop: Crop) -> Profiles:
    normals = _outward_normals(snake.ring)
    length = snake.search_length
    offsets = np.arange(-length, length + 1.0) * crop.zoom
    points = snake.ring[:, None] + offsets[:, None] * normals[:, None]
    values = crop.sample(points).astype(float)

    ring_column = length
    depth = min(length, round(_INSIDE_DEPTH_RADII * snake.radius / crop.zoom))
    depth = max(_EDGE_HALF_WIDTH, depth)
    inside_columns = slice(ring_column - depth, ring_column - _EDGE_HALF_WIDTH + 1)
    outside_columns = slice(ring_column + _EDGE_HALF_WIDTH, None)
    inside = _side_mean(values[:, inside_columns])
    outside = _side_mean(values[:, outside_columns])
    return Profiles(normals, offsets, values, inside, outside)


def edge_strengths(snake: Snake, profiles: Profiles) -> np.ndarray:
    """A table of how steeply the object's own contrast falls outward. It counts most at the level that was drawn."""
    contrast_lengths = np.linalg.norm(snake.contrast, axis=1, keepdims=True)
    direction = snake.contrast / (contrast_lengths + TINY)
    # A height is how far a colour lies from the outside's, towards the inside's.
    heights = np.einsum("vok,vk->vo", profiles.values - profiles.outside[:, None], direction)
    rise = np.abs((profiles.contrast * direction).sum(axis=1, keepdims=True))
    rise = np.maximum(rise, _LEAST_RISE_SHARE * np.median(rise)) + _LEAST_RISE

    to_nearer_side = min(snake.level, 1 - snake.level)
    off_level = (heights / rise - snake.level) / to_nearer_side
    fall = -np.gradient(heights, axis=1)
    strengths = np.nan_to_num(fall / (1 + off_level**2))
    return _smooth_along_ring(strengths, _EDGE_SMOOTHING)


def insideness(snake: Snake, profiles: Profiles) -> np.ndarray:
    """A table with 1 where a value is clearly the object's and −1 where it is clearly not, by one rule for the ring."""
    is_seen = profiles.is_seen
    if not is_seen.any():
        return np.zeros(profiles.values.shape[:2])
    direction = snake.contrast.mean(axis=0)
    outside = np.median(profiles.outside[is_seen] @ direction)
    inside = np.mean(profiles.inside[is_seen] @ direction)
    least_rise = (_LEAST_CONTRAST_SHARE * direction) @ direction
    rise = max(inside - outside, least_rise, TINY)
    levels = (profiles.values @ direction - outside) / rise

    low = _DECIDED_SHARE * snake.level
    high = _UNDECIDED_SHARE + low
    knots = [low - _DECISION_RAMP, low + _DECISION_RAMP, high - _DECISION_RAMP, high + _DECISION_RAMP]
    return np.nan_to_num(np.interp(levels, knots, [-1, 0, 0, 1]))


def vertex_sigmas(edges: np.ndarray, offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each vertex's standard deviation: the spread, about its ``chosen`` offset, of where its edge might be."""
    # Only noise and clutter slope the wrong way, and half of them do. So they tell how far an edge can be believed.
    wrong_way = np.minimum(edges, 0)
    clutter = np.sqrt(2 * np.mean(wrong_way**2))
    temperature = _CLEAN_TEMPERATURE + _TEMPERATURE_PER_CLUTTER * min(clutter, _MAX_CLUTTER)
    odds = np.exp(_smooth_along_ring(edges, _SIGMA_SMOOTHING) / temperature)
    squared_errors = (offsets - chosen[:, None]) ** 2
    variances = (odds * squared_errors).sum(axis=1) / odds.sum(axis=1)
    return np.sqrt(variances)


def _outward_normals(ring: np.ndarray) -> np.ndarray:
    smooth = _smooth_along_ring(ring, _NORMAL_SMOOTHING)
    tangents = np.roll(smooth, -1, axis=0) - np.roll(smooth, 1, axis=0)
    dx, dy = tangents.T
    lengths = np.hypot(dx, dy) + _LEAST_TANGENT_PIXELS
    return np.column_stack([dy, -dx]) / lengths[:, None]


def _side_mean(values: np.ndarray) -> np.ndarray:
    """The mean of what was seen on one side of each vertex and of its neighbours."""
    sums = np.nan_to_num(values).sum(axis=1)
    counts = np.isfinite(values).astype(float).sum(axis=1)
    smooth_sums = _smooth_along_ring(sums, _SIDE_SMOOTHING)
    smooth_counts = _smooth_along_ring(counts, _SIDE_SMOOTHING)
    return smooth_sums / np.maximum(smooth_counts, _LEAST_SAMPLES)


def _smooth_along_ring(values: np.ndarray, sigma_vertices: float) -> np.ndarray:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(values, sigma_vertices, axis=0, mode="wrap")

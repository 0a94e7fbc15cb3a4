"""The places of many vertices, with few calls to PROJ.

PROJ costs more than all else that is done to a vertex. So over the box of a small outline of many vertices, places are
interpolated from a quadratic patch, which is checked against PROJ.
"""

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import take_groups
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.surface import PLACE_AXES

# Points of a box that runs from -1 to 1 each way. A lattice of nine fixes the patch.
_LATTICE = [(u, v) for u in (-1.0, 0.0, 1.0) for v in (-1.0, 0.0, 1.0)]
# Two more check it. They lie near 1 / √3, where a cubic term gives the greatest error.
_CHECKS = [(0.58, 0.58), (-0.58, 0.58)]
_SAMPLES = np.array(_LATTICE + _CHECKS)

# An outline with no more vertices than this would save too little.
_FEW_VERTICES = 2 * len(_SAMPLES)
# A box that reaches farther from its middle is not tried, since it would seldom pass the check.
_HALF_SIZE_LIMIT_M = 30_000
# The error allowed: a share of the box's diagonal, and the rounding error of a place.
_RELATIVE_TOLERANCE = 2e-7
_ROUNDING_M = 1e-8


def vertex_places(rings: Rings, boxes: np.ndarray, ground: Ground) -> np.ndarray:
    """The place of every vertex. ``boxes`` holds the west, south, east and north of each shape."""
    places = np.empty((len(rings.xy), PLACE_AXES))
    needs_proj = np.ones(len(rings), bool)
    if not ground.local:
        needs_proj[_fill_from_patches(rings, boxes, ground, places)] = False
    rows: slice | np.ndarray = slice(None)
    if not needs_proj.all():
        rows, _ = take_groups(rings.offsets, np.flatnonzero(needs_proj))
    places[rows] = ground.places(*rings.xy[rows].T)
    return places


def _fill_from_patches(rings: Rings, boxes: np.ndarray, ground: Ground, places: np.ndarray) -> np.ndarray:
    """Fill in the ``places`` of the shapes that a patch fits, and return which those are."""
    offsets = rings.offsets
    middles = (boxes[:, 2:] + boxes[:, :2]) / 2
    half_sizes = (boxes[:, 2:] - boxes[:, :2]) / 2
    has_many_vertices = np.diff(offsets) > _FEW_VERTICES
    is_small = half_sizes.max(axis=1) * ground.unit_m < _HALF_SIZE_LIMIT_M
    shapes = np.flatnonzero(has_many_vertices & is_small)
    if not len(shapes):
        return shapes

    samples, fits = _sample(middles[shapes], half_sizes[shapes], ground)
    shapes = shapes[fits]
    if len(shapes):
        begins = offsets[shapes]
        ends = offsets[shapes + 1]
        _interpolate(rings.xy, begins, ends, middles[shapes], half_sizes[shapes], samples[fits], places)
    return shapes


def _sample(middles: np.ndarray, half_sizes: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The true places of the samples of each box, and whether its patch passes the check."""
    count = len(middles)
    sample_xy = middles[:, None] + half_sizes[:, None] * _SAMPLES
    samples = ground.try_places(*sample_xy.reshape(-1, 2).T).reshape(count, -1, PLACE_AXES)
    lattice = samples[:, : len(_LATTICE)]
    true_checks = samples[:, len(_LATTICE) :]

    check_xy = sample_xy[:, len(_LATTICE) :].reshape(-1, 2)
    offsets = len(_CHECKS) * np.arange(count + 1)
    checks = np.empty((len(check_xy), PLACE_AXES))
    _interpolate(check_xy, offsets[:-1], offsets[1:], middles, half_sizes, samples, checks)

    errors = np.linalg.norm(checks.reshape(true_checks.shape) - true_checks, axis=2)
    diagonals = np.linalg.norm(lattice[:, 0] - lattice[:, -1], axis=1)
    return samples, errors.max(axis=1) <= _RELATIVE_TOLERANCE * diagonals + _ROUNDING_M


# The rows of the lattice: the west, the middle and the east of a box, each from south to north.
_SW, _W, _NW, _S, _MIDDLE, _N, _SE, _E, _NE = range(len(_LATTICE))


@kernel(cost_us=6)
def _interpolate(
    xy: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    middles: np.ndarray,
    half_sizes: np.ndarray,
    samples: np.ndarray,
    places: np.ndarray,
) -> None:
    """Fill in each shape's ``places`` by biquadratic Lagrange interpolation."""
    for shape in range(len(begins)):
        known = samples[shape]
        middle_x, middle_y = middles[shape, 0], middles[shape, 1]
        half_x, half_y = half_sizes[shape, 0], half_sizes[shape, 1]
        for i in range(begins[shape], ends[shape]):
            u = (xy[i, 0] - middle_x) / half_x
            v = (xy[i, 1] - middle_y) / half_y
            # The weights of the lattice's three columns and three rows.
            west = u * (u - 1) / 2
            mid_x = 1 - u * u
            east = u * (u + 1) / 2
            south = v * (v - 1) / 2
            mid_y = 1 - v * v
            north = v * (v + 1) / 2
            for axis in range(PLACE_AXES):
                on_west = south * known[_SW, axis] + mid_y * known[_W, axis] + north * known[_NW, axis]
                on_middle = south * known[_S, axis] + mid_y * known[_MIDDLE, axis] + north * known[_N, axis]
                on_east = south * known[_SE, axis] + mid_y * known[_E, axis] + north * known[_NE, axis]
                places[i, axis] = west * on_west + mid_x * on_middle + east * on_east

"""Where the pixels of a frame lie."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.units import QUARTER_TURN_DEG
from sthelix_geo.errors import InputError, LimitError
from sthelix_geo.ground.crs import LONGITUDE_LIMIT_DEG, LONLAT_CRS, Ground
from sthelix_geo.ground.surface import PLACE_AXES, Pair

MOST_PIXELS = 2_000_000_000

HALF_PIXEL = 0.5
"""From the edge of a pixel to its centre."""

_AFFINE_TERMS = 6
# Axes stored in single precision are a little off. An error under this share of a pixel is taken for that.
_ROUNDING_PIXELS = 0.01
# The same for the width of a grid that goes round the world, over which the error of the pixel size adds up.
_WRAP_TOLERANCE_PIXELS = 0.05
# A centre this little west of the seam, as a share of a turn, is on the seam, and so begins the grid.
_ON_SEAM_TURNS = 1e-9
# A row whose outer edge comes this near to a pole ends in it.
_POLE_TOLERANCE_PIXELS = 0.3
# The largest pixel is looked for on a lattice of this many points each way.
_SIZE_SAMPLES = 33

# With a smaller share of valid positions than this, the arrays are not longitudes and latitudes at all.
_LEAST_KNOWN_SHARE = 0.05
# A curvilinear grid wraps if its last column lies about one pixel from its first: within these bounds, in pixels.
_WRAP_GAP_PIXELS = (0.5, 1.5)
# At a pole the pixels have no width, so the bounds get this much slack.
_WRAP_GAP_SLACK_M = 1
# In a narrower grid the last column is near the first anyway.
_LEAST_WRAPPING_COLUMNS = 4


@dataclass(eq=False)
class Grid:
    """Pixel (row, col) has its corners at ``col`` to ``col + 1`` and ``row`` to ``row + 1``.

    The corners are given by ``affine`` (a, b, c, d, e, f, as in rasterio), by ``edges`` (the x of each column's edge
    and the y of each row's), or by ``corners`` (a place for each). A grid that ``wraps`` goes right round the world,
    and its frames take the file's ``columns`` in that order, so that the seam is always at 180°.
    """

    ground: Ground
    shape: tuple[int, int]
    affine: tuple[float, ...] | None = None
    edges: Pair | None = None
    corners: np.ndarray | None = None
    wraps: bool = False
    columns: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        height, width = self.shape
        if height * width > MOST_PIXELS:
            raise LimitError(
                f"A frame of {width:,} × {height:,} pixels is past the limit of {MOST_PIXELS:,}. Crop it, or make it "
                "coarser."
            )

    @classmethod
    def regular(cls, ground: Ground, shape: tuple[int, int], affine: tuple[float, ...]) -> "Grid":
        """From an affine transform."""
        affine = tuple(affine[:_AFFINE_TERMS])
        dx, skew_x, origin_x, skew_y, dy, origin_y = affine
        if not np.isfinite(affine).all() or dx * dy == skew_x * skew_y:
            raise InputError(f"The georeferencing {affine} gives pixels no area. Correct it.")
        if not ground.has_seam or skew_x or skew_y:
            return cls(ground, shape, affine)

        height, width = shape
        columns_around = round(ground.period / abs(dx))
        misfit = abs(columns_around * abs(dx) - ground.period)
        if columns_around <= width and misfit < _WRAP_TOLERANCE_PIXELS * abs(dx):
            return cls._round_the_world(ground, (height, columns_around), affine)

        west = min(origin_x, origin_x + dx * width)
        origin_x = float(origin_x)
        if west >= ground.period / 2:  # all of it lies past 180°, as where longitudes run to 360°
            origin_x -= ground.period
        return cls(ground, shape, (dx, 0.0, origin_x, 0.0, dy, origin_y))

    @classmethod
    def _round_the_world(cls, ground: Ground, shape: tuple[int, int], affine: tuple[float, ...]) -> "Grid":
        """A regular grid whose columns make exactly one turn, put in order from the seam eastwards."""
        dx, _, origin_x, _, dy, origin_y = affine
        width = shape[1]
        dx = np.sign(dx) * ground.period / width
        half_pixels = 2 * origin_x / dx
        if abs(half_pixels - round(half_pixels)) < _ROUNDING_PIXELS:
            origin_x = round(half_pixels) * dx / 2

        centres = origin_x + dx * (np.arange(width) + HALF_PIXEL)
        turns = np.floor(centres / ground.period + 0.5 + _ON_SEAM_TURNS)
        centres = centres - ground.period * turns
        columns = np.argsort(centres)
        west = centres[columns[0]] - abs(dx) / 2
        return cls(ground, shape, (abs(dx), 0.0, west, 0.0, dy, origin_y), wraps=True, columns=columns)

    @classmethod
    def from_axes(cls, ground: Ground, x: np.ndarray, y: np.ndarray) -> "Grid":
        """From the coordinates of the pixels' centres. They need not be evenly spaced."""
        if ground.has_seam:
            x = np.unwrap(x, period=ground.period)
        dx = _mean_spacing(x)
        dy = _mean_spacing(y)
        shape = (len(y), len(x))
        grid = cls.regular(ground, shape, (dx, 0.0, x[0] - dx / 2, 0.0, dy, y[0] - dy / 2))
        if not _is_even(x, dx):
            return cls(ground, shape, edges=(_edges_of(x), _edges_of(y)))
        if not _is_even(y, dy):  # as on a Gaussian grid, which may still wrap
            edge_count = grid.shape[1] + 1
            x_edges, _ = grid.xy(np.arange(edge_count), np.zeros(edge_count))
            grid.affine = None
            grid.edges = (x_edges, _edges_of(y))
        return grid

    @classmethod
    def curvilinear(cls, lon: np.ndarray, lat: np.ndarray) -> "Grid":
        """From the longitude and latitude of each pixel's centre."""
        ground = Ground(LONLAT_CRS)
        known = (np.abs(lon) <= LONGITUDE_LIMIT_DEG) & (np.abs(lat) <= QUARTER_TURN_DEG)
        if min(lon.shape) < 2 or known.mean() < _LEAST_KNOWN_SHARE:
            raise InputError("The longitude and latitude arrays are not a grid of degrees. Correct them.")
        known_lon = np.where(known, lon, np.nan).ravel()
        known_lat = np.where(known, lat, np.nan).ravel()
        centres = ground.surface.places(known_lon, known_lat).reshape(*lon.shape, PLACE_AXES)
        if not known.all():
            centres = _extrapolated(centres, known)
        wraps = _columns_wrap(centres)
        height, width = lon.shape
        return cls(ground, (height, width), corners=_corners_of(centres, wraps), wraps=wraps)

    def xy(self, col: np.ndarray, row: np.ndarray) -> Pair:
        """Coordinates in the ground's CRS. The centre of a pixel is at ``col + 0.5``, ``row + 0.5``."""
        if self.corners is not None:
            return self.ground.surface.lonlat(_bilinear(self.corners, col, row))
        if self.edges is not None:
            x_edges, y_edges = self.edges
            x = np.interp(col, np.arange(len(x_edges)), x_edges)
            y = np.interp(row, np.arange(len(y_edges)), y_edges)
        else:
            dx, skew_x, origin_x, skew_y, dy, origin_y = self.affine or ()
            x = dx * col + skew_x * row + origin_x
            y = skew_y * col + dy * row + origin_y
        pole = self.ground.quarter_turn if self.ground.crs.is_geographic else np.inf
        return x, np.clip(y, -pole, pole)

    def middle(self) -> Pair:
        """The x and the y of the middle of the grid, each in an array of one."""
        height, width = self.shape
        return self.xy(np.array([width / 2]), np.array([height / 2]))

    def place_rings(self, rings: Rings) -> Rings:
        """Rings in columns and rows, moved to the ground's CRS with as many vertices as their edges need there."""
        if self.corners is not None or self.ground.has_seam:
            rings = rings.densified(np.full(len(rings), self._longest_edge_pixels))
        return rings.at(np.column_stack(self.xy(*rings.xy.T)))

    @property
    def _longest_edge_pixels(self) -> float:
        if self.corners is not None:  # a curvilinear grid bends at every pixel
            return 1.0
        width = self.shape[1]
        x, _ = self.xy(np.array([0.0, width]), np.zeros(2))
        if np.ptp(x) >= self.ground.period / 2:  # an edge that long would be taken to run the other way round
            return max(1.0, width / 4)
        return np.inf

    def pixel_sizes(self, col: np.ndarray, row: np.ndarray) -> Pair:
        """The longer side in metres, and the area, of the pixels at these centres."""
        side_cols = [col - HALF_PIXEL, col + HALF_PIXEL, col, col]
        side_rows = [row, row, row - HALF_PIXEL, row + HALF_PIXEL]
        x, y = self.xy(np.concatenate(side_cols), np.concatenate(side_rows))
        left, right, top, bottom = self.ground.try_places(x, y).reshape(len(side_cols), -1, PLACE_AXES)
        across = np.nan_to_num(right - left)
        down = np.nan_to_num(bottom - top)
        longer_side = np.maximum(np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1))
        area = np.linalg.norm(np.cross(across, down), axis=1)
        return longer_side, area

    @cached_property
    def largest_pixel_m2(self) -> float:
        """The greatest area among a sample of the pixels."""
        self.ground.lonlat(*self.middle())  # refuses a CRS that puts the grid off the Earth
        height, width = self.shape
        rows = np.linspace(HALF_PIXEL, height - HALF_PIXEL, _SIZE_SAMPLES)
        cols = np.linspace(HALF_PIXEL, width - HALF_PIXEL, _SIZE_SAMPLES)
        row, col = np.meshgrid(rows, cols)
        _, areas = self.pixel_sizes(col.ravel(), row.ravel())
        return float(areas.max())

    @cached_property
    def poles(self) -> tuple[bool, bool]:
        """Whether the first and the last row end in a pole, where all their pixels meet."""
        if not (self.wraps and self.ground.crs.is_geographic) or self.corners is not None:
            return False, False
        rows = np.array([0.0, 1, self.shape[0]])
        _, (top, below_top, bottom) = self.xy(np.zeros_like(rows), rows)
        near_pole = self.ground.quarter_turn - _POLE_TOLERANCE_PIXELS * abs(below_top - top)
        return bool(abs(top) > near_pole), bool(abs(bottom) > near_pole)


def _mean_spacing(axis: np.ndarray) -> float:
    steps = np.diff(axis)
    is_monotonic = (steps > 0).all() or (steps < 0).all()
    if len(axis) < 2 or not is_monotonic:
        raise InputError(f"An axis runs {axis[:4].tolist()}…: it must have two or more values, in order. Sort it.")
    return (axis[-1] - axis[0]) / (len(axis) - 1)


def _is_even(axis: np.ndarray, spacing: float) -> bool:
    errors = axis - axis[0] - spacing * np.arange(len(axis))
    return np.abs(errors).max() < _ROUNDING_PIXELS * abs(spacing)


def _edges_of(centres: np.ndarray) -> np.ndarray:
    """Along the first axis, the edges half way between the centres, and as far again beyond the first and the last."""
    between = (centres[1:] + centres[:-1]) / 2
    first = 2 * centres[:1] - between[:1]
    last = 2 * centres[-1:] - between[-1:]
    return np.concatenate([first, between, last])


def _columns_wrap(centres: np.ndarray) -> bool:
    """Whether the last column of a curvilinear grid lies next to its first."""
    if centres.shape[1] < _LEAST_WRAPPING_COLUMNS:
        return False
    gap = np.linalg.norm(centres[:, 0] - centres[:, -1], axis=1)
    pixel = np.linalg.norm(centres[:, 0] - centres[:, 1], axis=1)
    narrowest, widest = _WRAP_GAP_PIXELS
    not_too_far = gap < widest * pixel + _WRAP_GAP_SLACK_M
    not_too_near = gap > narrowest * pixel - _WRAP_GAP_SLACK_M
    return bool((not_too_far & not_too_near).all())


def _corners_of(centres: np.ndarray, wraps: bool) -> np.ndarray:
    row_edges = _edges_of(centres)
    if not wraps:
        return _edges_of(row_edges.swapaxes(0, 1)).swapaxes(0, 1)
    padded = np.concatenate([row_edges[:, -1:], row_edges, row_edges[:, :1]], axis=1)
    return (padded[:, 1:] + padded[:, :-1]) / 2


def _bilinear(corners: np.ndarray, col: np.ndarray, row: np.ndarray) -> np.ndarray:
    """The places at fractional columns and rows, between the four corners of each one's pixel."""
    height = corners.shape[0] - 1
    width = corners.shape[1] - 1
    top = np.clip(row.astype(np.int64), 0, height - 1)
    left = np.clip(col.astype(np.int64), 0, width - 1)
    down = (row - top)[:, None]
    across = (col - left)[:, None]
    on_top = (1 - across) * corners[top, left] + across * corners[top, left + 1]
    on_bottom = (1 - across) * corners[top + 1, left] + across * corners[top + 1, left + 1]
    return (1 - down) * on_top + down * on_bottom


def _extrapolated(centres: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Ocean models leave the places over land blank. The grid runs on straight into them, from the nearest known."""
    nearest = _nearest_where(known)
    result = centres[nearest]
    for axis, index in enumerate(np.indices(known.shape)):
        steps = np.diff(centres, axis=axis, append=np.nan)
        nearest_step = steps[_nearest_where(np.isfinite(steps[..., 0]))]
        pixels_away = index - nearest[axis]
        result += pixels_away[..., None] * np.nan_to_num(nearest_step)
    return result


def _nearest_where(mask: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pixel, the row and the column of the nearest pixel of the mask."""
    from scipy.ndimage import distance_transform_edt

    return tuple(distance_transform_edt(~mask, return_distances=False, return_indices=True))

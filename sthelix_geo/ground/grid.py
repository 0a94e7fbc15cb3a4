"""Where the pixels of a frame lie."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.errors import InputError, LimitError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.surface import Pair

MOST_PIXELS = 2_000_000_000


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
        if self.shape[0] * self.shape[1] > MOST_PIXELS:
            raise LimitError(
                f"A frame of {self.shape[1]:,} × {self.shape[0]:,} pixels is past the limit of {MOST_PIXELS:,}. Crop "
                "it, or make it coarser."
            )

    @classmethod
    def regular(cls, ground: Ground, shape: tuple[int, int], affine: tuple[float, ...]) -> "Grid":
        dx, skew_x, west, skew_y, dy, north = affine[:6]
        if not np.isfinite(affine[:6]).all() or dx * dy == skew_x * skew_y:
            raise InputError(f"The georeferencing {tuple(affine[:6])} gives pixels no area. Correct it.")
        period = ground.period
        if not period or skew_x or skew_y:
            return cls(ground, shape, tuple(affine[:6]))
        around = round(period / abs(dx))
        if not (around <= shape[1] and abs(around * abs(dx) - period) < 0.05 * abs(dx)):
            west -= period * (min(west, west + dx * shape[1]) >= period / 2)
            return cls(ground, shape, (dx, 0.0, west, 0.0, dy, north))
        dx = np.sign(dx) * period / around
        halves = 2 * west / dx  # single-precision axes put the first edge a hair off
        west = round(halves) * dx / 2 if abs(halves - round(halves)) < 0.01 else west
        columns, centres = _from_the_seam(west + dx * (np.arange(around) + 0.5), period)
        affine = (abs(dx), 0.0, centres[0] - abs(dx) / 2, 0.0, dy, north)
        return cls(ground, (shape[0], around), affine, wraps=True, columns=columns)

    @classmethod
    def from_axes(cls, ground: Ground, x: np.ndarray, y: np.ndarray) -> "Grid":
        """From the coordinates of the pixels' centres. They need not be evenly spaced."""
        x = np.unwrap(x, period=ground.period) if ground.period else x
        for axis in (x, y):
            if len(axis) < 2 or not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()):
                raise InputError(
                    f"An axis runs {axis[:4].tolist()}…: it must have two or more values, in order. Sort it."
                )
        dx, dy = ((axis[-1] - axis[0]) / (len(axis) - 1) for axis in (x, y))
        even_x, even_y = (np.abs(a - a[0] - d * np.arange(len(a))).max() < 0.01 * abs(d) for a, d in ((x, dx), (y, dy)))
        grid = cls.regular(ground, (len(y), len(x)), (dx, 0.0, x[0] - dx / 2, 0.0, dy, y[0] - dy / 2))
        if not (even_x and even_y):
            x_edges = grid.xy(np.arange(grid.shape[1] + 1), np.zeros(grid.shape[1] + 1))[0] if even_x else _edges(x)
            grid = grid if even_x else cls(ground, (len(y), len(x)))
            grid.affine, grid.edges = None, (x_edges, _edges(y))
        return grid

    @classmethod
    def curvilinear(cls, lon: np.ndarray, lat: np.ndarray) -> "Grid":
        """From the longitude and latitude of each pixel's centre."""
        ground = Ground("EPSG:4326")
        known = (np.abs(lon) <= 720) & (np.abs(lat) <= 90)
        if min(lon.shape) < 2 or known.mean() < 0.05:
            raise InputError("The longitude and latitude arrays are not a grid of degrees. Correct them.")
        places = ground.surface.places(*(np.where(known, a, np.nan).ravel() for a in (lon, lat))).reshape(*lon.shape, 3)
        places = places if known.all() else _continued(places, known)
        across, step = (np.linalg.norm(places[:, 0] - places[:, column], axis=1) for column in (-1, 1))
        wraps = lon.shape[1] > 3 and bool((across < 1.5 * step + 1).all() and (across > 0.5 * step - 1).all())
        places = _edges(places)
        if wraps:
            places = np.concatenate([places[:, -1:], places, places[:, :1]], axis=1)
            corners = (places[:, 1:] + places[:, :-1]) / 2
        else:
            corners = _edges(places.swapaxes(0, 1)).swapaxes(0, 1)
        return cls(ground, (lon.shape[0], lon.shape[1]), corners=corners, wraps=wraps)

    def xy(self, col: np.ndarray, row: np.ndarray) -> Pair:
        """Coordinates in the ground's CRS. The centre of a pixel is at ``col + 0.5``, ``row + 0.5``."""
        if self.corners is not None:
            r, c = (np.clip(a.astype(np.int64), 0, n - 1) for a, n in zip((row, col), self.shape, strict=True))
            down, across, at = (row - r)[:, None], (col - c)[:, None], self.corners
            top, bottom = ((1 - across) * at[k, c] + across * at[k, c + 1] for k in (r, r + 1))
            return self.ground.surface.lonlat((1 - down) * top + down * bottom)
        if self.edges is not None:
            x, y = (np.interp(a, np.arange(len(edges)), edges) for a, edges in zip((col, row), self.edges, strict=True))
        else:
            xx, xy, west, yx, yy, north = self.affine or ()
            x, y = xx * col + xy * row + west, yx * col + yy * row + north
        pole = self.ground.period / 4 if self.ground.crs.is_geographic else np.inf
        return x, np.clip(y, -pole, pole)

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
        cols, rows = np.concatenate([col - 0.5, col + 0.5, col, col]), np.concatenate([row, row, row - 0.5, row + 0.5])
        ends = self.ground.surface.places(*self.ground.try_lonlat(*self.xy(cols, rows))).reshape(4, -1, 3)
        across, down = np.nan_to_num(ends[1] - ends[0]), np.nan_to_num(ends[3] - ends[2])
        side = np.maximum(np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1))
        return side, np.linalg.norm(np.cross(across, down), axis=1)

    @cached_property
    def largest_pixel_m2(self) -> float:
        row, col = np.meshgrid(*(np.linspace(0.5, size - 0.5, 33) for size in self.shape))
        self.ground.lonlat(*self.xy(np.array([self.shape[1] / 2]), np.array([self.shape[0] / 2])))  # names a wrong CRS
        return float(self.pixel_sizes(col.ravel(), row.ravel())[1].max())

    @cached_property
    def poles(self) -> tuple[bool, bool]:
        """Whether the first and the last row end in a pole, where all their pixels meet."""
        if not (self.wraps and self.ground.crs.is_geographic) or self.corners is not None:
            return False, False
        y = self.xy(np.zeros(3), np.array([0.0, self.shape[0], 1]))[1]
        first, last = np.abs(y[:2]) > self.ground.period / 4 - 0.3 * abs(y[2] - y[0])
        return bool(first), bool(last)


def _continued(places: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Ocean models leave the places over land blank. The grid runs on straight into them, from the nearest known."""
    from scipy.ndimage import distance_transform_edt

    def nearest(where: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(distance_transform_edt(~where, return_distances=False, return_indices=True))

    source, result = nearest(known), places[nearest(known)]
    for axis, index in enumerate(np.indices(known.shape)):
        steps = np.diff(places, axis=axis, append=np.nan)
        result += (index - source[axis])[..., None] * np.nan_to_num(steps[nearest(np.isfinite(steps[..., 0]))])
    return result


def _edges(centres: np.ndarray) -> np.ndarray:
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([2 * centres[:1] - middles[:1], middles, 2 * centres[-1:] - middles[-1:]])


def _from_the_seam(centres: np.ndarray, period: float) -> Pair:
    """The columns in order from west to east, and their centres."""
    wrapped = centres - period * np.floor(centres / period + 0.5 + 1e-9)
    order = np.argsort(wrapped)
    return order, wrapped[order]

"""From coordinates back to the pixels of a grid."""

import numpy as np

from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.surface import Pair


def pixels_at(grid: Grid, x: np.ndarray, y: np.ndarray) -> Pair:
    """The column and row of points in the grid's CRS: the inverse of `Grid.xy`."""
    if grid.corners is not None:
        return _search(grid, grid.corners, grid.ground.surface.places(x, y))
    x = grid.ground.near(x, grid.xy(np.array([grid.shape[1] / 2]), np.array([grid.shape[0] / 2]))[0][0])
    if grid.edges is not None:
        return _along(grid.edges[0], x), _along(grid.edges[1], y)
    a, b, c, d, e, f = grid.affine or ()
    return (e * (x - c) - b * (y - f)) / (a * e - b * d), (a * (y - f) - d * (x - c)) / (a * e - b * d)


def resample(values: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """A frame of (row, column, channel) on another grid, by nearest pixel, with NaN where it does not reach."""
    rows, columns = (axis.ravel() + 0.5 for axis in np.indices(target.shape))
    x, y = target.xy(columns, rows)
    if source.ground != target.ground:
        x, y = source.ground.xy(*target.ground.lonlat(x, y))
    columns, rows = np.floor(pixels_at(source, x, y))
    inside = (rows >= 0) & (rows < source.shape[0]) & (columns >= 0) & (columns < source.shape[1])
    result = np.full((len(rows), values.shape[2]), np.nan, np.float32)
    result[inside] = values[rows[inside].astype(int), columns[inside].astype(int)]
    return result.reshape(*target.shape, -1)


def _along(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    sign = np.sign(edges[-1] - edges[0])
    cell = np.clip(np.searchsorted(sign * edges, sign * values) - 1, 0, len(edges) - 2)
    return cell + (values - edges[cell]) / (edges[cell + 1] - edges[cell])


def _search(grid: Grid, corners: np.ndarray, places: np.ndarray) -> Pair:
    """The nearest pixel of a curvilinear grid, and the offset within it along its two sides."""
    from scipy.spatial import KDTree

    centres = (corners[:-1, :-1] + corners[1:, 1:] + corners[:-1, 1:] + corners[1:, :-1]) / 4
    row, column = np.divmod(KDTree(centres.reshape(-1, 3)).query(places)[1], grid.shape[1])
    falling, rising = (
        corners[row + 1, column + 1] - corners[row, column],
        corners[row, column + 1] - corners[row + 1, column],
    )
    sides = np.stack([falling + rising, falling - rising], axis=2) / 2
    offsets = (np.linalg.pinv(sides) @ (places - centres[row, column])[..., None])[..., 0]
    return column + 0.5 + offsets[:, 0], row + 0.5 + offsets[:, 1]

"""From coordinates back to the pixels of a grid."""

import numpy as np

from sthelix_geo.ground.grid import HALF_PIXEL, Grid
from sthelix_geo.ground.surface import PLACE_AXES, Pair


def pixels_at(grid: Grid, x: np.ndarray, y: np.ndarray) -> Pair:
    """The column and row of points in the grid's CRS: the inverse of `Grid.xy`."""
    if grid.corners is not None:
        return _on_curvilinear(grid.corners, grid.ground.surface.places(x, y))
    middle_x, _ = grid.middle()
    x = grid.ground.near(x, middle_x[0])
    if grid.edges is not None:
        x_edges, y_edges = grid.edges
        return _along_axis(x_edges, x), _along_axis(y_edges, y)
    return _by_affine(grid.affine or (), x, y)


def resample(values: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """A frame of (row, column, channel) on another grid, by nearest pixel, with NaN where it does not reach."""
    target_rows, target_columns = np.indices(target.shape).reshape(2, -1) + HALF_PIXEL
    x, y = target.xy(target_columns, target_rows)
    if source.ground != target.ground:
        x, y = source.ground.xy(*target.ground.lonlat(x, y))

    columns, rows = np.floor(pixels_at(source, x, y))
    height, width = source.shape
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    channels = values.shape[2]
    result = np.full((len(rows), channels), np.nan, np.float32)
    result[inside] = values[rows[inside].astype(int), columns[inside].astype(int)]
    return result.reshape(*target.shape, -1)


def _by_affine(affine: tuple[float, ...], x: np.ndarray, y: np.ndarray) -> Pair:
    dx, skew_x, origin_x, skew_y, dy, origin_y = affine
    determinant = dx * dy - skew_x * skew_y
    x = x - origin_x
    y = y - origin_y
    column = (dy * x - skew_x * y) / determinant
    row = (dx * y - skew_y * x) / determinant
    return column, row


def _along_axis(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Positions in pixels along an uneven axis. Beyond its ends, the first and the last pixel are repeated."""
    direction = np.sign(edges[-1] - edges[0])
    pixel = np.searchsorted(direction * edges, direction * values) - 1
    pixel = np.clip(pixel, 0, len(edges) - 2)
    size = edges[pixel + 1] - edges[pixel]
    return pixel + (values - edges[pixel]) / size


def _on_curvilinear(corners: np.ndarray, places: np.ndarray) -> Pair:
    """The nearest pixel of a curvilinear grid, and the offset within it along its two sides."""
    from scipy.spatial import KDTree

    top_left = corners[:-1, :-1]
    top_right = corners[:-1, 1:]
    bottom_left = corners[1:, :-1]
    bottom_right = corners[1:, 1:]
    centres = (top_left + bottom_right + top_right + bottom_left) / 4
    _, nearest = KDTree(centres.reshape(-1, PLACE_AXES)).query(places)
    row, column = np.divmod(nearest, centres.shape[1])

    falling_diagonal = bottom_right[row, column] - top_left[row, column]
    rising_diagonal = top_right[row, column] - bottom_left[row, column]
    sides = np.stack([falling_diagonal + rising_diagonal, falling_diagonal - rising_diagonal], axis=2) / 2
    from_centre = places - centres[row, column]
    offsets = np.linalg.pinv(sides) @ from_centre[..., None]
    across, down = offsets[..., 0].T
    return column + HALF_PIXEL + across, row + HALF_PIXEL + down

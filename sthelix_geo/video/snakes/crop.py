"""The part of a picture round an outline, zoomed out and smoothed."""

from typing import NamedTuple

import numpy as np

_BLUR_CUTOFF_SIGMAS = 3  # the Gaussian has almost no weight beyond this


class Crop(NamedTuple):
    """A smoothed part of a picture, with NaN where nothing was seen."""

    values: np.ndarray
    corner: np.ndarray
    """The picture's column and row at its top left corner."""
    zoom: int
    """How many of the picture's pixels lie along one of its own."""

    def sample(self, points: np.ndarray) -> np.ndarray:
        """The channels, interpolated at points of the picture. The last axis of ``points`` is column and row."""
        from scipy.ndimage import map_coordinates

        indexes = (points - self.corner) / self.zoom - 0.5
        rows_and_columns = np.moveaxis(indexes, -1, 0)[::-1]
        channels = np.moveaxis(self.values, -1, 0)
        samples = [map_coordinates(channel, rows_and_columns, order=1, cval=np.nan) for channel in channels]
        return np.stack(samples, axis=-1)


def crop_round(picture: np.ndarray, points: np.ndarray, *, margin: float, zoom: int, blur: float) -> Crop:
    """The box round some points, which may run off the picture. ``margin`` is in pixels and ``blur`` in zoomed ones."""
    low = points.min(axis=0) - margin
    high = points.max(axis=0) + margin
    corner = np.floor(low / zoom).astype(int) * zoom
    size = np.ceil((high - corner) / zoom).astype(int)
    width, height = size
    values = np.full((height, width, picture.shape[2]), np.nan, np.float32)

    corner_in_view = np.maximum(corner, 0)
    left, top = corner_in_view
    right, bottom = np.maximum(corner + zoom * size, 0)
    in_view = picture[top:bottom, left:right]
    rows = in_view.shape[0] // zoom
    columns = in_view.shape[1] // zoom
    if rows and columns:
        first_column, first_row = (corner_in_view - corner) // zoom
        target = values[first_row : first_row + rows, first_column : first_column + columns]
        _blur_into(target, _block_means(in_view, rows, columns, zoom), blur)
    return Crop(values, corner, zoom)


def _block_means(picture: np.ndarray, rows: int, columns: int, zoom: int) -> np.ndarray:
    """The mean of each square of ``zoom`` pixels a side."""
    whole_blocks = picture[: rows * zoom, : columns * zoom]
    row_means = whole_blocks.reshape(rows, zoom, -1).mean(axis=1, dtype=np.float32)
    return row_means.reshape(rows, columns, zoom, -1).mean(axis=2)


def _blur_into(target: np.ndarray, values: np.ndarray, sigma: float) -> None:
    """A Gaussian blur by normalised convolution, so that unseen pixels neither darken nor spread."""
    from scipy.ndimage import gaussian_filter

    seen = np.isfinite(values).all(axis=2, keepdims=True)
    values_and_weights = np.dstack([np.where(seen, values, 0), seen])
    blurred = gaussian_filter(values_and_weights, (sigma, sigma, 0), mode="constant", truncate=_BLUR_CUTOFF_SIGMAS)
    sums = blurred[..., :-1]
    weights = blurred[..., -1:]
    np.divide(sums, weights, out=target, where=seen)

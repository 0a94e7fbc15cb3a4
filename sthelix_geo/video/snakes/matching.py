"""Parts of a picture, and where a part of one picture lies in the next. Pictures are (row, column, channel)."""

from typing import NamedTuple

import numpy as np
import shapely


class Crop(NamedTuple):
    """A smoothed part of a picture, with NaN where nothing was seen."""

    values: np.ndarray
    corner: np.ndarray
    """The column and row of its top left corner."""
    zoom: int
    """How many of the picture's pixels lie along one of its own."""

    def sample(self, points: np.ndarray) -> np.ndarray:
        """The channels at points of the picture, in an array of any shape."""
        from scipy.ndimage import map_coordinates

        where = np.moveaxis((points - self.corner) / self.zoom - 0.5, -1, 0)[::-1]
        channels = np.moveaxis(self.values, -1, 0)
        return np.stack([map_coordinates(one, where, order=1, cval=np.nan) for one in channels], axis=-1)


def crop_round(picture: np.ndarray, points: np.ndarray, margin: float, zoom: int, blur: float) -> Crop:
    """The box round some points, which may run off the picture. ``margin`` is in pixels and ``blur`` in zoomed ones."""
    from scipy.ndimage import gaussian_filter

    corner = np.floor((points.min(axis=0) - margin) / zoom).astype(int) * zoom
    width, height = np.ceil((points.max(axis=0) + margin - corner) / zoom).astype(int)
    left, top = np.maximum(corner, 0)
    right, bottom = np.maximum(corner + zoom * np.array([width, height]), 0)
    part = picture[top:bottom, left:right]
    rows, columns = part.shape[0] // zoom, part.shape[1] // zoom
    values = np.full((height, width, picture.shape[2]), np.nan, np.float32)
    if rows and columns:
        part = part[: rows * zoom, : columns * zoom].reshape(rows, zoom, -1).mean(axis=1, dtype=np.float32)
        part = part.reshape(rows, columns, zoom, -1).mean(axis=2)
        seen = np.isfinite(part).all(axis=2, keepdims=True)
        sums = gaussian_filter(np.dstack([np.where(seen, part, 0), seen]), (blur, blur, 0), mode="constant", truncate=3)
        column, row = (np.array([left, top]) - corner) // zoom
        np.divide(sums[..., :-1], sums[..., -1:], values[row : row + rows, column : column + columns], where=seen)
    return Crop(values, corner, zoom)


def best_shift(
    before: np.ndarray, after: np.ndarray, ring: np.ndarray, expected: np.ndarray, reach: float, zoom: int
) -> np.ndarray:
    """The shift, within ``reach`` of the expected one, at which the ring's contents and rim correlate best.

    Correlation takes no notice of a change in brightness or contrast.
    """
    shape = shapely.Polygon(ring)
    rim = max(4.0 * zoom, 0.25 * np.sqrt(shape.area / np.pi))
    old = crop_round(before, ring, rim, zoom, 1)
    new = crop_round(after, ring + expected, rim + reach + 2 * zoom, zoom, 1)
    rows, columns = (np.indices(old.values.shape[:2]) + 0.5) * zoom
    mask = shapely.contains_xy(shape.buffer(rim, quad_segs=2), columns + old.corner[0], rows + old.corner[1])
    mask &= np.isfinite(old.values[..., 0])
    if not mask.any() or not np.isfinite(new.values).any():
        return expected
    scores = _correlations(old.values, mask, new.values)
    shifts = np.moveaxis(np.indices(scores.shape)[::-1], 0, -1) * zoom + (new.corner - old.corner)
    astray = np.linalg.norm(shifts - expected, axis=-1) / (reach + zoom)
    # Of two places that match about equally, the one on course wins.
    scores = np.where(astray <= 1, scores - 0.1 * astray**2, -np.inf)
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    return shifts[row, column] + zoom * np.array([_summit(scores[row], column), _summit(scores[:, column], row)])


def _correlations(old: np.ndarray, mask: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Normalised correlation at every placing of ``old`` within ``new``, over the pixels that both show."""
    from scipy.fft import irfft2, next_fast_len, rfft2

    size = [next_fast_len(n, real=True) for n in new.shape[:2]]
    valid = tuple(slice(n - m + 1) for n, m in zip(new.shape[:2], old.shape[:2], strict=True))

    def spectra(values: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
        centred = np.where(seen[..., None], values - values[seen].mean(axis=0, dtype=float), 0)
        parts = (seen[..., None].astype(float), centred, (centred**2).sum(axis=2, keepdims=True))
        return [rfft2(part, size, axes=(0, 1)) for part in parts]

    def sums(product: np.ndarray) -> np.ndarray:
        return irfft2(product, size, axes=(0, 1))[valid]

    a0, a1, a2 = (np.conj(part) for part in spectra(old, mask))
    b0, b1, b2 = spectra(new, np.isfinite(new[..., 0]))
    count, a, b = np.maximum(sums(a0 * b0)[..., 0], 1), sums(a1 * b0), sums(a0 * b1)
    covariance = sums((a1 * b1).sum(axis=2)) - (a * b).sum(axis=2) / count
    spread_a = sums(a2 * b0)[..., 0] - (a * a).sum(axis=2) / count
    spread_b = sums(a0 * b2)[..., 0] - (b * b).sum(axis=2) / count
    spread = np.sqrt(np.abs(spread_a * spread_b))
    return covariance / (spread + 1e-4 * spread.max() + 1e-300) * np.minimum(1, 3 * count / mask.sum())


def _summit(scores: np.ndarray, best: np.intp) -> float:
    """How far from the best score a parabola through its neighbours peaks."""
    if not 0 < best < len(scores) - 1 or not np.isfinite(scores[best - 1] + scores[best + 1]):
        return 0.0
    low, top, high = scores[best - 1 : best + 2]
    return (high - low) / (2 * (2 * top - low - high) + 1e-12)

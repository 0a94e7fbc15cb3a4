"""How far an object shifted between two pictures, by masked normalised cross-correlation.

Correlation takes no notice of a change in brightness or contrast.
"""

from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo.video.snakes.crop import Crop, crop_round

# The template has a rim of ground round the object, without which a plain object would have nothing to match.
_RIM_RADII = 0.25
_LEAST_RIM_ZOOMED_PIXELS = 4.0
_RIM_CORNER_SEGMENTS = 2  # the rim need not be round

_BLUR_ZOOMED_PIXELS = 1  # against noise
_SEARCH_SLACK_ZOOMED_PIXELS = 2  # so that a match at the limit of reach still has neighbours
_OFF_COURSE_PENALTY = 0.1  # of correlation, at the limit of reach: of two equal matches, the one on course wins
_FULL_SCORE_OVERLAP_RATIO = 3  # a placing that shows under a third of the template may match by chance, so counts less
_FLAT_SPREAD_SHARE = 1e-4  # of the greatest spread: keeps rounding noise in a blank area from correlating
# These two keep a blank picture from dividing by 0.
_LEAST_SPREAD = 1e-300
_LEAST_CURVATURE = 1e-12


class _Spectra(NamedTuple):
    """Fourier transforms of a picture, with 0 wherever it is masked out."""

    mask: np.ndarray
    values: np.ndarray
    """Of each channel, less its mean."""
    squares: np.ndarray
    """Of the sum of their squares."""


def best_shift(
    before: np.ndarray, after: np.ndarray, ring: np.ndarray, *, expected: np.ndarray, reach: float, zoom: int
) -> np.ndarray:
    """The shift, within ``reach`` pixels of the ``expected`` one, at which the ring's contents match best."""
    shape = shapely.Polygon(ring)
    radius = np.sqrt(shape.area / np.pi)
    rim = max(_LEAST_RIM_ZOOMED_PIXELS * zoom, _RIM_RADII * radius)
    search_margin = rim + reach + _SEARCH_SLACK_ZOOMED_PIXELS * zoom
    template = crop_round(before, ring, margin=rim, zoom=zoom, blur=_BLUR_ZOOMED_PIXELS)
    search_area = crop_round(after, ring + expected, margin=search_margin, zoom=zoom, blur=_BLUR_ZOOMED_PIXELS)
    mask = _seen_within(template, shape.buffer(rim, quad_segs=_RIM_CORNER_SEGMENTS))
    if not mask.any() or not np.isfinite(search_area.values).any():
        return expected

    scores = _correlations(template.values, mask, search_area.values)
    rows, columns = np.indices(scores.shape)
    shifts = np.dstack([columns, rows]) * zoom + (search_area.corner - template.corner)
    off_course = np.linalg.norm(shifts - expected, axis=-1) / (reach + zoom)
    scores = np.where(off_course <= 1, scores - _OFF_COURSE_PENALTY * off_course**2, -np.inf)
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    fraction_x = _peak_offset(scores[row], column)
    fraction_y = _peak_offset(scores[:, column], row)
    return shifts[row, column] + zoom * np.array([fraction_x, fraction_y])


def _seen_within(crop: Crop, shape: shapely.Geometry) -> np.ndarray:
    """Which pixels of the crop hold data and have their centres in the shape."""
    rows, columns = (np.indices(crop.values.shape[:2]) + 0.5) * crop.zoom
    left, top = crop.corner
    is_inside = shapely.contains_xy(shape, columns + left, rows + top)
    return is_inside & np.isfinite(crop.values[..., 0])


def _correlations(template: np.ndarray, mask: np.ndarray, search_area: np.ndarray) -> np.ndarray:
    """The correlation at every placing of the template within the search area, over the pixels that both show."""
    from scipy.fft import irfft2, next_fast_len

    height, width = search_area.shape[:2]
    fft_shape = (next_fast_len(height, real=True), next_fast_len(width, real=True))
    placing_rows = height - template.shape[0] + 1
    placing_columns = width - template.shape[1] + 1

    def sum_at_each_placing(product: np.ndarray) -> np.ndarray:
        return irfft2(product, fft_shape, axes=(0, 1))[:placing_rows, :placing_columns]

    old = _Spectra._make(np.conj(spectrum) for spectrum in _spectra(template, mask, fft_shape))
    new = _spectra(search_area, np.isfinite(search_area[..., 0]), fft_shape)
    count = np.maximum(sum_at_each_placing(old.mask * new.mask)[..., 0], 1)
    old_sums = sum_at_each_placing(old.values * new.mask)
    new_sums = sum_at_each_placing(old.mask * new.values)
    old_squares = sum_at_each_placing(old.squares * new.mask)[..., 0]
    new_squares = sum_at_each_placing(old.mask * new.squares)[..., 0]
    products = sum_at_each_placing((old.values * new.values).sum(axis=2))

    # These three are sums over the pixels, and not means.
    covariance = products - (old_sums * new_sums).sum(axis=2) / count
    old_variance = old_squares - (old_sums * old_sums).sum(axis=2) / count
    new_variance = new_squares - (new_sums * new_sums).sum(axis=2) / count
    spread = np.sqrt(np.abs(old_variance * new_variance))
    correlation = covariance / (spread + _FLAT_SPREAD_SHARE * spread.max() + _LEAST_SPREAD)
    overlap_weight = np.minimum(1, _FULL_SCORE_OVERLAP_RATIO * count / mask.sum())
    return correlation * overlap_weight


def _spectra(values: np.ndarray, mask: np.ndarray, fft_shape: tuple[int, int]) -> _Spectra:
    from scipy.fft import rfft2

    mean = values[mask].mean(axis=0, dtype=float)
    centred = np.where(mask[..., None], values - mean, 0)
    squares = (centred**2).sum(axis=2, keepdims=True)
    return _Spectra(
        mask=rfft2(mask[..., None].astype(float), fft_shape, axes=(0, 1)),
        values=rfft2(centred, fft_shape, axes=(0, 1)),
        squares=rfft2(squares, fft_shape, axes=(0, 1)),
    )


def _peak_offset(scores: np.ndarray, best: np.intp) -> float:
    """How far from the ``best`` score a parabola through it and its neighbours peaks."""
    if best in (0, len(scores) - 1):
        return 0.0
    before, peak, after = scores[best - 1 : best + 2]
    if not np.isfinite(before + after):
        return 0.0
    curvature = 2 * peak - before - after
    return (after - before) / (2 * curvature + _LEAST_CURVATURE)

"""The forms of a frame from which optical flow is measured and judged.

Colours are CIE L*u*v*, in which equal distances look about equally different. Lengths are in working pixels. The sizes
of the filters were found by trial: a wider one withstands more noise, and loses more of the small objects.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo.video.clips.movie import opencv
from sthelix_geo.video.clips.stretch import WHITE

EDGE_LUV = 4.0
"""A difference of colour between neighbours that marks the edge of a patch."""

_SMOOTHING_WINDOW = (3, 3)
_NOISE_STRIDE = 2  # every second row and column is enough for a median

# Some chroma goes into the grey, so that a patch as light as its ground is still seen to move.
_GREY_PER_LUV = np.array([1.7, 0.35, 0.15], np.float32)
_GREY_OFFSET = 40  # leaves room for negative chroma

_SOBEL_SCALE = 1 / 8  # turns the filter's sum into a slope per pixel
_VISIBLE_SLOPE_LUV = 0.4  # per pixel: motion begins to show at this slope, and shows fully at twice it
_VISIBLE_SLOPE_PER_NOISE = 0.4  # in a noisy frame, the slope must be this many times the noise
_NODATA_MARGIN = np.ones((5, 5), np.uint8)  # the edge of nodata is steep, but shows no motion
_TEXTURE_WINDOW = 11  # a median this wide removes a lone edge

_DENOISE_WINDOW = 5
_DENOISE_SIGMA_PIXELS = 2
_DENOISE_SIGMA_LUV = 2 * EDGE_LUV
_DENOISE_SIGMA_PER_NOISE = 3  # raises that in a noisy frame

_GRAIN_WINDOW = 9
_GRAIN_LEVELS_PER_LUV = 8  # OpenCV's wide median filters take only 8-bit values


class FlowPicture(NamedTuple):
    """A frame at the working size."""

    luv: np.ndarray
    """Its colours, with noise removed and edges kept."""
    smooth: np.ndarray
    """Its colours, slightly blurred, for comparing with another frame's."""
    grey: np.ndarray
    """The 8-bit picture that the flow solver reads."""
    steepness: np.ndarray
    """From 0 where the colour is too even for motion to be seen, to 1 where it can be."""
    texture: np.ndarray
    """The same without lone edges, which do not say which of their two sides moves."""
    grain: np.ndarray
    """How much colour varies round each pixel, not counting edges."""


def flow_picture(rgb: np.ndarray, seen: np.ndarray) -> FlowPicture:
    """Prepare an 8-bit sRGB picture, of which only the ``seen`` pixels hold data."""
    cv2 = opencv()
    luv = _to_luv(rgb)
    smooth = cv2.GaussianBlur(luv, _SMOOTHING_WINDOW, 0)
    noise = _noise(luv, smooth)
    grey = np.clip(luv @ _GREY_PER_LUV + _GREY_OFFSET, 0, WHITE)
    steepness = _steepness(smooth, seen, noise)
    steepness_8_bit = (steepness * WHITE).astype(np.uint8)
    sigma_luv = max(_DENOISE_SIGMA_LUV, _DENOISE_SIGMA_PER_NOISE * noise)
    return FlowPicture(
        luv=cv2.bilateralFilter(luv, _DENOISE_WINDOW, sigma_luv, _DENOISE_SIGMA_PIXELS),
        smooth=smooth,
        grey=grey.astype(np.uint8),
        steepness=steepness,
        texture=cv2.medianBlur(steepness_8_bit, _TEXTURE_WINDOW) / np.float32(WHITE),
        grain=_grain(rgb, luv),
    )


def colour_distance(differences: np.ndarray) -> np.ndarray:
    """The length of each difference of colour in an array of (row, column, channel)."""
    return np.sqrt(np.einsum("ijk,ijk->ij", differences, differences))


def _to_luv(rgb: np.ndarray) -> np.ndarray:
    cv2 = opencv()
    return cv2.cvtColor(rgb / np.float32(WHITE), cv2.COLOR_RGB2Luv)


def _noise(luv: np.ndarray, smooth: np.ndarray) -> float:
    """How far smoothing usually moves a colour."""
    sample = np.s_[::_NOISE_STRIDE, ::_NOISE_STRIDE]
    residuals = colour_distance(luv[sample] - smooth[sample])
    return float(np.median(residuals))


def _steepness(smooth: np.ndarray, seen: np.ndarray, noise: float) -> np.ndarray:
    cv2 = opencv()
    slope_x = cv2.Sobel(smooth, ddepth=-1, dx=1, dy=0, scale=_SOBEL_SCALE)
    slope_y = cv2.Sobel(smooth, ddepth=-1, dx=0, dy=1, scale=_SOBEL_SCALE)
    slope = np.hypot(colour_distance(slope_x), colour_distance(slope_y))
    visible_slope = max(_VISIBLE_SLOPE_LUV, _VISIBLE_SLOPE_PER_NOISE * noise)
    steepness = np.clip(slope / visible_slope - 1, 0, 1)
    steepness *= cv2.erode(seen.astype(np.uint8), _NODATA_MARGIN)
    return steepness


def _grain(rgb: np.ndarray, luv: np.ndarray) -> np.ndarray:
    """The local median of how far a colour is from the local median colour."""
    cv2 = opencv()
    median_colour = _to_luv(cv2.medianBlur(rgb, _GRAIN_WINDOW))
    deviation = colour_distance(luv - median_colour)
    levels = np.minimum(_GRAIN_LEVELS_PER_LUV * deviation, WHITE).astype(np.uint8)
    return cv2.medianBlur(levels, _GRAIN_WINDOW) / np.float32(_GRAIN_LEVELS_PER_LUV)

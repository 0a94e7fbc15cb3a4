"""Optical flow from one frame to another, by OpenCV's dense inverse search (DIS), and how well it explains them."""

from typing import NamedTuple

import numpy as np

from sthelix_geo.video.clips.movie import opencv
from sthelix_geo.video.flow_picture import FlowPicture, colour_distance

FLAT_PIXEL_VOTE = 0.2
"""How much a pixel without texture counts for standing still, where a textured pixel's vote counts 1."""
MEDIAN_SAMPLE = np.s_[::3, ::3]
"""Every third row and column, which is enough for a median over a frame."""

_SMALLEST_SIDE_PIXELS = 48  # the solver needs room for its pyramid
# These two trade the solver's time against its accuracy.
_PATCH_STRIDE_PIXELS = 4
_DESCENT_ITERATIONS = 12

_EXPOSURE_SAMPLE = np.s_[::4, ::4, 0]  # the lightness of every fourth row and column
_MAX_EXPOSURE_RATIO = 1.6  # a greater change of brightness in one step is a change of scene
_ERROR_WINDOW = (3, 3)  # a single pixel may match by chance


class RawFlow(NamedTuple):
    """The displacement from one picture to another, in columns and rows, as the solver found it."""

    flow: np.ndarray
    """That of each pixel."""
    camera: np.ndarray
    """The median flow, which is taken for the camera's."""
    exposure: float
    """How many times brighter the other picture is."""
    flow_error: np.ndarray
    """How far each pixel's colour is from the colour at the end of its own flow, in L*u*v*."""
    camera_error: np.ndarray
    """The same at the end of the camera's flow."""


def raw_flow(picture: FlowPicture, other: FlowPicture) -> RawFlow:
    flow = _dense_inverse_search(picture.grey, other.grey)
    camera = _median_flow(flow[MEDIAN_SAMPLE], picture.texture[MEDIAN_SAMPLE])
    warped_by_flow = _warp_back(other, flow)
    warped_by_camera = _warp_back(other, camera)
    exposure = _exposure_ratio(picture, warped_by_flow)
    return RawFlow(
        flow=flow,
        camera=camera,
        exposure=exposure,
        flow_error=_colour_error(picture, warped_by_flow, exposure),
        camera_error=_colour_error(picture, warped_by_camera, exposure),
    )


def _dense_inverse_search(grey: np.ndarray, other_grey: np.ndarray) -> np.ndarray:
    cv2 = opencv()
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)  # the pictures are small already
    solver.setPatchStride(_PATCH_STRIDE_PIXELS)
    solver.setGradientDescentIterations(_DESCENT_ITERATIONS)
    solver.setVariationalRefinementIterations(0)  # the vote in `flow` does the smoothing

    height, width = grey.shape
    missing_rows = max(0, _SMALLEST_SIDE_PIXELS - height)
    missing_columns = max(0, _SMALLEST_SIDE_PIXELS - width)
    padding = ((0, missing_rows), (0, missing_columns))
    flow = solver.calc(np.pad(grey, padding, "edge"), np.pad(other_grey, padding, "edge"), None)
    return flow[:height, :width]


def _median_flow(flow: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """The weighted median along each axis. Textured pixels vote for their flow, and the others for none."""
    texture = texture.ravel()
    no_flow = [0, 0]
    candidates = np.vstack([flow.reshape(-1, 2), no_flow])
    weights = np.append(texture, FLAT_PIXEL_VOTE * (1 - texture).sum())
    medians = []
    for values in candidates.T:
        order = np.argsort(values)
        middle = np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)
        medians.append(values[order[middle]])
    return np.array(medians, np.float32)


def _warp_back(other: FlowPicture, flow: np.ndarray) -> np.ndarray:
    """For each pixel, the colour that the flow takes it to in the other picture."""
    cv2 = opencv()
    rows, columns = np.indices(other.grey.shape, np.float32)
    to_columns = columns + flow[..., 0]
    to_rows = rows + flow[..., 1]
    return cv2.remap(other.smooth, to_columns, to_rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _exposure_ratio(picture: FlowPicture, warped: np.ndarray) -> float:
    # Adding 1 gives black pixels a ratio too.
    lightness = picture.smooth[_EXPOSURE_SAMPLE] + 1
    other_lightness = warped[_EXPOSURE_SAMPLE] + 1
    ratio = np.median(other_lightness / lightness)
    return float(np.clip(ratio, 1 / _MAX_EXPOSURE_RATIO, _MAX_EXPOSURE_RATIO))


def _colour_error(picture: FlowPicture, warped: np.ndarray, exposure: float) -> np.ndarray:
    error = colour_distance(warped / exposure - picture.smooth)
    return opencv().blur(error, _ERROR_WINDOW)

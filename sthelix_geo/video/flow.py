"""Optical flow between frames, kept inside colour edges, and split into the camera's and each pixel's own."""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo.video.clips.movie import opencv

_SMALLEST = 48  # pixels: OpenCV's flow needs room for its pyramid
_FLAT_VOTE = 0.2  # a featureless pixel's vote for standing still, against a textured pixel's vote
_MOST_EXPOSURE = 1.6  # a greater change of brightness in one step is a change of scene
# In L*u*v* units:
_EDGE = 4.0  # a difference between neighbours that flow hardly crosses
_TEXTURED = 0.4  # a slope, per pixel, that shows motion
# In frame sizes:
_NEAR = 0.025
_FAR = 0.4


class Picture(NamedTuple):
    """A frame at the working size."""

    luv: np.ndarray
    smooth: np.ndarray
    grey: np.ndarray
    steep: np.ndarray
    """From 0 where motion could not be seen to 1 where it could."""
    texture: np.ndarray
    """The same without lone edges, which do not say which of their two sides moves."""
    grain: np.ndarray
    """How much colour varies round each pixel, not counting edges."""


class Motion(NamedTuple):
    """The way from one picture to another, in columns and rows, and each pixel's mismatch of colour on arriving."""

    flow: np.ndarray
    camera: np.ndarray
    """The median flow."""
    exposure: float
    """How many times brighter the other picture is."""
    flow_error: np.ndarray
    camera_error: np.ndarray


class Flow(NamedTuple):
    """A picture's motion, in columns and rows a step."""

    camera: np.ndarray
    own: np.ndarray
    """Each pixel's, beside the camera's."""
    proof: np.ndarray
    """From 0 to 1: how plainly the texture round a pixel shows that it does not move with the camera."""
    dimming: float = 1.0
    """How many times brighter the frame before was."""


def prepare(rgb: np.ndarray, seen: np.ndarray) -> Picture:
    """The forms of an 8-bit sRGB picture that flow needs."""
    cv2 = opencv()
    luv, plain = (cv2.cvtColor(one / np.float32(255), cv2.COLOR_RGB2Luv) for one in (rgb, cv2.medianBlur(rgb, 9)))
    smooth = cv2.GaussianBlur(luv, (3, 3), 0)
    noise = float(np.median(_length(luv[::2, ::2] - smooth[::2, ::2])))
    # Some chroma goes into the grey, so that a patch as light as its ground is still seen to move.
    grey = np.clip(luv @ np.array([1.7, 0.35, 0.15], np.float32) + 40, 0, 255).astype(np.uint8)
    slope = np.hypot(*(_length(cv2.Sobel(smooth, -1, *order, scale=1 / 8)) for order in ((1, 0), (0, 1))))
    steep = np.clip(slope / max(_TEXTURED, 0.4 * noise) - 1, 0, 1)
    steep *= cv2.erode(seen.astype(np.uint8), np.ones((5, 5), np.uint8))
    texture = cv2.medianBlur((steep * 255).astype(np.uint8), 11) / np.float32(255)
    denoised = cv2.bilateralFilter(luv, 5, max(2 * _EDGE, 3 * noise), 2)
    grain = cv2.medianBlur(np.minimum(8 * _length(luv - plain), 255).astype(np.uint8), 9) / np.float32(8)
    return Picture(denoised, smooth, grey, steep, texture, grain)


def motion_between(picture: Picture, other: Picture) -> Motion:
    cv2 = opencv()
    height, width = picture.grey.shape
    padding = ((0, max(0, _SMALLEST - height)), (0, max(0, _SMALLEST - width)))
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    solver.setPatchStride(4)
    solver.setGradientDescentIterations(12)
    solver.setVariationalRefinementIterations(0)
    flow = solver.calc(*(np.pad(one.grey, padding, "edge") for one in (picture, other)), None)[:height, :width]
    camera = _median_flow(flow[::3, ::3].reshape(-1, 2), picture.texture[::3, ::3].ravel())
    fetched = _fetch(other, flow), _fetch(other, camera)
    ratios = (fetched[0][::4, ::4, 0] + 1) / (picture.smooth[::4, ::4, 0] + 1)
    exposure = float(np.clip(np.median(ratios), 1 / _MOST_EXPOSURE, _MOST_EXPOSURE))
    flow_error, camera_error = (cv2.blur(_length(one / exposure - picture.smooth), (3, 3)) for one in fetched)
    return Motion(flow, camera, exposure, flow_error, camera_error)


def steady_flow(picture: Picture, motions: list[Motion], steps: list[float]) -> Flow:
    """One flow from the motions to the frames that are ``steps`` away, before (negative) and after.

    Raw flow spills over an object's edge, and is noise where there is no texture. So pixels vote, within their patch
    of colour: for their own flow where it explains them better than the camera's does, and else for the camera's.
    """
    cv2 = opencv()
    votes = np.zeros((*picture.grey.shape, 4))  # own flow times its weight, that weight, and the camera's weight
    if not motions:
        return Flow(np.zeros(2), votes[..., :2], votes[..., 2])
    # Ground that is about to be covered, or was just uncovered, matches in one direction only.
    matched = np.min([motion.camera_error for motion in motions], axis=0)
    usual = np.median(matched[::3, ::3]) + 0.3
    for motion, step in zip(motions, steps, strict=True):
        gain = _gain(motion.camera_error, motion.flow_error)
        moving = gain * _trust(motion.flow_error / usual) * picture.steep
        votes[..., :2] += (motion.flow - motion.camera) * (moving / step)[..., None]
        votes[..., 2] += moving
        votes[..., 3] += (1 - gain) * _trust(motion.camera_error / usual) * picture.texture
    proof = _gain(matched, np.min([motion.flow_error for motion in motions], axis=0)) * picture.texture
    return Flow(
        np.mean([motion.camera / step for motion, step in zip(motions, steps, strict=True)], axis=0),
        _count(votes / len(motions), picture),
        cv2.erode(cv2.medianBlur(proof.astype(np.float32), 5), np.ones((7, 7), np.uint8)),
        motions[0].exposure if steps[0] < 0 else 1.0,
    )


def _count(votes: np.ndarray, picture: Picture) -> np.ndarray:
    """The flow that wins at each pixel. Nearby texture decides; failing that, the whole patch of colour."""
    across, down = (np.exp(-0.5 * (_length(np.diff(picture.luv, axis=a)) / _EDGE) ** 2).astype(float) for a in (1, 0))
    size = np.sqrt(picture.grey.size)
    near = _gather(votes * picture.texture[..., None], across, down, np.exp(-1 / (_NEAR * size)))
    votes[..., 3] += _FLAT_VOTE * (1 - picture.texture) + 1e-9
    far = _gather(votes, across, down, np.exp(-1 / (_FAR * size)))
    votes = near + far * (0.5 * (_NEAR * size) ** 2 / (far[..., 2:3] + far[..., 3:]))
    share = votes[..., 2] / (votes[..., 2] + votes[..., 3])
    return votes[..., :2] * (np.clip(share / 0.15 - 1, 0, 1) / (votes[..., 2] + 1e-9))[..., None]


def _gain(camera_error: np.ndarray, flow_error: np.ndarray) -> np.ndarray:
    """0 up to a ratio of 1.3, which flow can reach by fitting noise, and 1 from 1.8."""
    return np.clip(2 * (camera_error + 0.2) / (flow_error + 0.2) - 2.6, 0, 1)


def _trust(error: np.ndarray) -> np.ndarray:
    return 1 / (1 + (error / 3) ** 2)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ijk,ijk->ij", vectors, vectors))


def _median_flow(flow: np.ndarray, texture: np.ndarray) -> np.ndarray:
    weights = np.append(texture, _FLAT_VOTE * (1 - texture).sum())
    medians = []
    for values in np.vstack([flow, [0, 0]]).T:
        order = np.argsort(values)
        medians.append(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])
    return np.array(medians, np.float32)


def _fetch(other: Picture, flow: np.ndarray) -> np.ndarray:
    """The colour that the flow takes each pixel to."""
    cv2 = opencv()
    rows, columns = np.indices(other.grey.shape, np.float32)
    places = (columns + flow[..., 0], rows + flow[..., 1])
    return cv2.remap(other.smooth, *places, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


@kernel(cost_us=10_000)
def _gather(values: np.ndarray, across: np.ndarray, down: np.ndarray, fade: float) -> np.ndarray:
    """Sum each pixel's surroundings, along rows and then columns. What passes between two pixels fades."""
    height, width, channels = values.shape
    for rows, columns, passing in ((0, 1, across), (1, 0, down)):
        ahead, behind = values.copy(), values.copy()
        for row in range(height - rows):
            for column in range(width - columns):
                back_row, back_column = height - rows - 1 - row, width - columns - 1 - column
                forth, back = fade * passing[row, column], fade * passing[back_row, back_column]
                for k in range(channels):
                    ahead[row + rows, column + columns, k] += forth * ahead[row, column, k]
                    behind[back_row, back_column, k] += back * behind[back_row + rows, back_column + columns, k]
        values = ahead + behind - values
    return values

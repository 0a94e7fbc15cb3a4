"""Between a frame's full size and the working size: pictures are shrunk, and labels are enlarged along colour edges.

Labels are enlarged by joint bilateral upsampling. Each full-size pixel takes the label that wins a vote among the
3 × 3 working pixels round it, in which those that are nearer, and more like it in colour, count for more.
"""

import numpy as np

from sthelix_geo._core.compiled import innermost, kernel
from sthelix_geo.video.clips.movie import opencv
from sthelix_geo.video.clips.stretch import RGB_CHANNELS

_COLOUR_SCALE = 20.0  # 8-bit RGB: a voter whose colour is this far off counts a quarter
_REACH_SQUARED = 2.5  # working pixels squared: a vote fades out at about the edge of the 3 × 3 block
_LEAST_CLOSENESS = 0.01  # above 0, so that some voter wins even where all are far away
_BLUR_RADII_PER_WORKING_PIXEL = 4  # so the blur before the vote is about half a working pixel wide

# The table of voters has a row for each, whose first columns are its red, green and blue.
_VOTER_ROW = 3
_VOTER_COLUMN = 4
_VOTER_CHOICE = 5  # an index into the candidate labels
_VOTER_TABLE_WIDTH = 6
_BLOCK_PIXELS = 9


def shrink(picture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The picture averaged down to ``shape``, which is rows and columns."""
    cv2 = opencv()
    if picture.shape[:2] == shape:
        return picture
    height, width = shape
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)


def enlarge(labels: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Labels of the working size at the size of the frame ``rgb``. Label 0 has no vote."""
    if labels.shape == rgb.shape[:2]:
        return labels
    cv2 = opencv()
    # Detail that the clustering never saw would only fray the borders.
    zoom = rgb.shape[1] / labels.shape[1]
    blur_width = 2 * int(zoom / _BLUR_RADII_PER_WORKING_PIXEL) + 1
    blurred = cv2.blur(rgb, (blur_width, blur_width))
    small_rgb = shrink(rgb, labels.shape)
    return _upsample(blurred, small_rgb, labels.astype(np.int32))


@innermost
def _first_covered(index: int, small_length: int, full_length: int) -> int:
    """Along one axis, the first full-size pixel whose centre lies in the working pixel ``index``."""
    return (2 * index * full_length + small_length - 1) // (2 * small_length)


@innermost
def _list_voters(
    small_rgb: np.ndarray, labels: np.ndarray, row: int, column: int, voters: np.ndarray, candidates: np.ndarray
) -> tuple[int, int]:
    """Fill in the ``voters`` round a working pixel, and their distinct labels as ``candidates``. Count both."""
    rows, columns = labels.shape
    voter_count = 0
    candidate_count = 0
    for voter_row in range(max(row - 1, 0), min(row + 2, rows)):
        for voter_column in range(max(column - 1, 0), min(column + 2, columns)):
            label = labels[voter_row, voter_column]
            if label == 0:
                continue
            candidates[candidate_count] = label  # the search ends here if the label is new
            choice = 0
            while candidates[choice] != label:
                choice += 1
            if choice == candidate_count:
                candidate_count += 1
            for channel in range(RGB_CHANNELS):
                voters[voter_count, channel] = small_rgb[voter_row, voter_column, channel]
            voters[voter_count, _VOTER_ROW] = voter_row + 0.5
            voters[voter_count, _VOTER_COLUMN] = voter_column + 0.5
            voters[voter_count, _VOTER_CHOICE] = choice
            voter_count += 1
    return voter_count, candidate_count


@innermost
def _count_votes(
    rgb: np.ndarray, y: int, x: int, row: float, column: float, voters: np.ndarray, voter_count: int, votes: np.ndarray
) -> None:
    """Add up the ``votes`` for the full-size pixel (``y``, ``x``), whose centre is at ``row`` and ``column``."""
    for voter in range(voter_count):
        colour_squared = 0.0
        for channel in range(RGB_CHANNELS):
            colour_squared += (float(rgb[y, x, channel]) - voters[voter, channel]) ** 2
        distance_squared = (row - voters[voter, _VOTER_ROW]) ** 2
        distance_squared += (column - voters[voter, _VOTER_COLUMN]) ** 2
        closeness = max(_REACH_SQUARED - distance_squared, _LEAST_CLOSENESS)
        unlikeness = 1 + colour_squared / _COLOUR_SCALE**2
        choice = int(voters[voter, _VOTER_CHOICE])
        votes[choice] += closeness**2 / unlikeness**2


@kernel(cost_us=10_000)
def _upsample(rgb: np.ndarray, small_rgb: np.ndarray, labels: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    rows, columns = labels.shape
    enlarged = np.empty((height, width), np.int32)
    voters = np.empty((_BLOCK_PIXELS, _VOTER_TABLE_WIDTH))
    candidates = np.empty(_BLOCK_PIXELS, np.int64)
    votes = np.empty(_BLOCK_PIXELS)
    for row in range(rows):
        top = _first_covered(row, rows, height)
        bottom = _first_covered(row + 1, rows, height)
        for column in range(columns):
            left = _first_covered(column, columns, width)
            right = _first_covered(column + 1, columns, width)
            voter_count, candidate_count = _list_voters(small_rgb, labels, row, column, voters, candidates)
            if candidate_count <= 1:
                enlarged[top:bottom, left:right] = candidates[0] if candidate_count else 0
                continue
            for y in range(top, bottom):
                centre_row = (y + 0.5) * (rows / height)
                for x in range(left, right):
                    centre_column = (x + 0.5) * (columns / width)
                    votes[:] = 0.0
                    _count_votes(rgb, y, x, centre_row, centre_column, voters, voter_count, votes)
                    winner = np.argmax(votes[:candidate_count])
                    enlarged[y, x] = candidates[winner]
    return enlarged

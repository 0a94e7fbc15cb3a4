"""One frame's strands at full size: their labels, outlines and measures."""

import numpy as np

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.detect.trace import label_outlines, lines_on
from sthelix_geo.ground.grid import Grid
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.enlarge import enlarge

MEASURES = ["column", "row", "flow_x", "flow_y"]
_NOISE = 1.5  # working pixels


def trace_frame(
    clip: Clip, frame: int, values: np.ndarray, small: np.ndarray, ids: np.ndarray, flow: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The frame's table of outlines, and its label image, which counts that table's rows from 1.

    ``small`` is the label image at the working size, and ``flow`` holds that of each of its ``ids``.
    """
    rgb, seen = clip.colours(values)
    labels = enlarge(np.searchsorted(ids, small, side="right"), rgb)
    labels = labels if seen is None else labels * seen
    present, outlines = label_outlines(labels, clip.grid)
    present, outlines = present[present > 0], outlines[present > 0]
    pixels, column, row = _moments(labels, len(ids) + 1)[:, present]
    zoom = np.divide(labels.shape, small.shape)[::-1]
    flow_x, flow_y = (flow[present - 1] * zoom).T
    rows = {
        "id": ids[present - 1].astype(np.int64),
        "time": np.full(len(present), clip.times[frame]),
        "geometry": outlines,
        "cut": _cuts(labels, seen, clip.grid, len(ids) + 1)[present],
        "resolution": _NOISE * zoom.max() * clip.grid.pixel_sizes(column, row)[0],
        "pixels": pixels,
        "frame": np.full(len(present), frame),
    }
    renumbered = np.zeros(len(ids) + 1, np.min_scalar_type(len(present)))
    renumbered[present] = np.arange(1, len(present) + 1)
    return renumbered[labels], rows | dict(zip(MEASURES, (column, row, flow_x, flow_y), strict=True))


def _moments(labels: np.ndarray, count: int) -> np.ndarray:
    """Each label's pixels, and their mean column and row. Runs along the rows are far fewer than pixels."""
    begins = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], begins[:, 1:])
    starts = np.flatnonzero(begins)
    lengths, owner = np.diff(starts, append=labels.size), labels.ravel()[starts]
    rows, columns = np.divmod(starts, labels.shape[1])
    pixels = np.bincount(owner, lengths, count)
    sums = [np.bincount(owner, lengths * middle, count) for middle in (columns + lengths / 2, rows + 0.5)]
    return np.vstack([pixels, sums / np.maximum(pixels, 1)])


def _cuts(labels: np.ndarray, seen: np.ndarray | None, grid: Grid, count: int) -> np.ndarray:
    """For each label, the lines along which it meets the frame's edge or nodata, or None."""
    shown = np.pad(np.ones(labels.shape, bool) if seen is None else seen, 1)
    owners, sides = [], []
    for down, across, edge in (
        (0, 1, shown[1:-1, 1:] != shown[1:-1, :-1]),
        (1, 0, shown[1:, 1:-1] != shown[:-1, 1:-1]),
    ):
        rows, columns = np.divmod(np.flatnonzero(edge), edge.shape[1])
        behind = ~shown[rows + 1, columns + 1]
        owner = labels[rows - down * behind, columns - across * behind]
        line, along = (rows, columns) if down else (columns, rows)
        order = np.lexsort((along, line))
        runs = group_offsets(owner[order], line[order], along[order] - np.arange(len(order)))
        first, last = order[runs[:-1]], order[runs[1:] - 1]
        owners.append(owner[first])
        sides.append(np.column_stack([columns[first], rows[first], columns[last] + down, rows[last] + across]))
    owner, side = np.concatenate(owners), np.concatenate(sides)
    order = np.argsort(owner, kind="stable")
    return lines_on(grid, side[order], owner[order], count)

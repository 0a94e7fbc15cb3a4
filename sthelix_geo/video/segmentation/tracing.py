"""One frame's strands at full size: their labels, outlines and measures."""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.detect.trace import label_outlines, lines_on
from sthelix_geo.ground.grid import Grid
from sthelix_geo.schema.outline_table import RESOLUTION_PIXELS
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.enlarge import enlarge
from sthelix_geo.video.segmentation.window_links import FrameStrands


class StrandOutlines(NamedTuple):
    """A row for each strand in each frame. Places and flows are in pixels of the full size."""

    id: np.ndarray
    frame: np.ndarray
    """The frame's place in the clip, from 0."""
    geometry: np.ndarray
    cut: np.ndarray
    """The lines along which the frame's edge or nodata cuts it, or None."""
    resolution_m: np.ndarray
    pixels: np.ndarray
    centre: np.ndarray
    """The mean column and row."""
    flow: np.ndarray
    """In columns and rows a step."""


def by_strand(frames: list[StrandOutlines]) -> StrandOutlines:
    """The outlines of all frames, in order of id and then of time."""
    columns = [np.concatenate(parts) for parts in zip(*frames, strict=True)]
    outlines = StrandOutlines(*columns)
    order = np.lexsort((outlines.frame, outlines.id))
    return StrandOutlines._make(column[order] for column in outlines)


def trace_frame(clip: Clip, frame: int, values: np.ndarray, strands: FrameStrands) -> tuple[np.ndarray, StrandOutlines]:
    """A frame's label image at full size, and its outlines. The labels count those outlines from 1."""
    rgb, seen = clip.colours(values)
    label_count = len(strands.ids) + 1
    small_labels = np.searchsorted(strands.ids, strands.labels, side="right")
    labels = enlarge(small_labels, rgb)
    if seen is not None:
        labels = labels * seen

    # A strand may have lost all its pixels in being enlarged.
    present, polygons = label_outlines(labels, clip.grid)
    is_strand = present > 0
    present = present[is_strand]
    pixels, column, row = _moments(labels, label_count)[:, present]
    zoom_xy = np.divide(labels.shape, small_labels.shape)[::-1]
    pixel_m = clip.grid.pixel_sizes(column, row)[0]
    outlines = StrandOutlines(
        id=strands.ids[present - 1].astype(np.int64),
        frame=np.full(len(present), frame),
        geometry=polygons[is_strand],
        cut=_cut_lines(labels, seen, clip.grid, label_count)[present],
        resolution_m=RESOLUTION_PIXELS * zoom_xy.max() * pixel_m,  # the border was found in working pixels
        pixels=pixels,
        centre=np.column_stack([column, row]),
        flow=strands.flow[present - 1] * zoom_xy,
    )

    outline_of_label = np.zeros(label_count, np.min_scalar_type(len(present)))
    outline_of_label[present] = np.arange(1, len(present) + 1)
    return outline_of_label[labels], outlines


def _moments(labels: np.ndarray, count: int) -> np.ndarray:
    """Three rows: each label's number of pixels, their mean column, and their mean row."""
    # The sums go over runs of equal labels along the rows, which are far fewer than pixels.
    begins_run = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=begins_run[:, 1:])
    starts = np.flatnonzero(begins_run)
    lengths = np.diff(starts, append=labels.size)
    label_of_run = labels.ravel()[starts]
    rows, first_columns = np.divmod(starts, labels.shape[1])

    pixels = np.bincount(label_of_run, lengths, count)
    column_sums = np.bincount(label_of_run, lengths * (first_columns + lengths / 2), count)
    row_sums = np.bincount(label_of_run, lengths * (rows + 0.5), count)
    divisor = np.maximum(pixels, 1)
    return np.vstack([pixels, column_sums / divisor, row_sums / divisor])


def _cut_lines(labels: np.ndarray, seen: np.ndarray | None, grid: Grid, count: int) -> np.ndarray:
    """For each label, the lines along which it meets the frame's edge or nodata, or None."""
    if seen is None:
        seen = np.ones(labels.shape, bool)
    padded = np.pad(seen, 1)  # what lies round the frame is not seen
    vertical_labels, vertical = _cut_segments(labels, padded, vertical=True)
    horizontal_labels, horizontal = _cut_segments(labels, padded, vertical=False)
    segment_labels = np.concatenate([vertical_labels, horizontal_labels])
    segments = np.concatenate([vertical, horizontal])
    order = np.argsort(segment_labels, kind="stable")
    return lines_on(grid, segments[order], segment_labels[order], count)


def _cut_segments(labels: np.ndarray, padded_seen: np.ndarray, *, vertical: bool) -> tuple[np.ndarray, np.ndarray]:
    """The straight stretches, in one direction, of the edge of what was seen.

    Each has the label on its seen side, and a row with the column and row of its start and then of its end.
    """
    if vertical:
        is_edge = padded_seen[1:-1, 1:] != padded_seen[1:-1, :-1]
    else:
        is_edge = padded_seen[1:, 1:-1] != padded_seen[:-1, 1:-1]
    # Each edge is the left or the top side of the pixel at this row and column. Either that pixel was seen, or else
    # the one before it.
    rows, columns = np.divmod(np.flatnonzero(is_edge), is_edge.shape[1])
    steps_back = ~padded_seen[rows + 1, columns + 1]
    if vertical:
        edge_labels = labels[rows, columns - steps_back]
        line = columns
        along = rows
    else:
        edge_labels = labels[rows - steps_back, columns]
        line = rows
        along = columns

    order = np.lexsort((along, line))
    stretch = along[order] - np.arange(len(order))  # stays the same while edges follow each other without a gap
    offsets = group_offsets(edge_labels[order], line[order], stretch)
    first = order[offsets[:-1]]
    last = order[offsets[1:] - 1]
    end_columns = columns[last] if vertical else columns[last] + 1
    end_rows = rows[last] + 1 if vertical else rows[last]
    return edge_labels[first], np.column_stack([columns[first], rows[first], end_columns, end_rows])

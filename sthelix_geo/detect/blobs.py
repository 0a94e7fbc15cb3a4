"""The objects, or blobs, of one raster frame: their outlines, their values, and their cuts."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from sthelix_geo._core.ragged import group_offsets, offsets_of, owners, ranges
from sthelix_geo.detect.cuts import IsUnseen, find_cuts
from sthelix_geo.detect.detector import Detector, ValueRange
from sthelix_geo.detect.fills import refuse_undeclared_nodata
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.detect.snapshot import Owner, Snapshot
from sthelix_geo.detect.trace import lines_on, polygons_on, trace
from sthelix_geo.errors import LimitError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.pixels import Frame, Pixels
from sthelix_geo.schema.outline_table import RESOLUTION_PIXELS, Columns, observed_columns

MOST_OBJECTS = 100_000
_DEFAULT_MIN_PIXELS = 9  # 3 × 3 is the least that has a shape
_LARGEST_PIXEL_MARGIN = 1.1  # the grid's largest pixel is known only from a sample
_AREA_ROUNDING = 1e-6  # relative: an object of just `min_area` is kept, in any CRS


@dataclass(frozen=True)
class Detection:
    """What is kept of a frame: the ``columns`` of its objects, and only those pixels that dividing one would need."""

    columns: Columns
    runs: Runs  # in order of object
    offsets: np.ndarray  # of each object among the runs
    values: Pixels  # those of the runs, as one row
    unseen_pixels: np.ndarray  # the flat index of each pixel without data that lies beside an object
    value_range: ValueRange | None  # only of a frame without objects, or without background


@dataclass
class Blobs(Snapshot):
    """A snapshot whose outlines are divided pixel by pixel."""

    grid: Grid
    detection: Detection

    def share(self, index: int, owner: Owner) -> tuple[np.ndarray, Columns]:
        detection = self.detection
        blob_runs = detection.runs.take(slice(detection.offsets[index], detection.offsets[index + 1]))
        row, column = blob_runs.pixels()
        pixel_owner = owner(self._pixel_centres(row, column))
        runs, first_pixel = Runs.of_pixels(row, column, pixel_owner)
        present, label = np.unique(pixel_owner[first_pixel], return_inverse=True)
        order = np.argsort(label, kind="stable")
        runs = runs.take(order)

        pixels_before = int(detection.columns["pixels"][:index].sum())
        raw = detection.values.raw[pixels_before + ranges(first_pixel[order], runs.lengths)]
        values = replace(detection.values, raw=raw)
        columns, _ = _measure(runs, label[order], values, self._is_unseen, self.grid, self.ground)
        return present, columns

    def _pixel_centres(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        x, y = self.grid.xy(column + 0.5, row + 0.5)
        if self.grid.ground != self.ground:
            x, y = self.ground.xy(*self.grid.ground.lonlat(x, y))
        return np.column_stack([x, y])

    def _is_unseen(self, flat_index: np.ndarray) -> np.ndarray:
        return np.isin(flat_index, self.detection.unseen_pixels)


def detect(frame: Frame, detector: Detector, ground: Ground, inside: np.ndarray | None) -> Detection:
    """The frame's objects in the CRS of ``ground``. Only the pixels ``inside`` an area of interest are seen."""
    grid = frame.grid
    width = grid.shape[1]
    pixels = frame.read()
    if frame.nodata is None:
        refuse_undeclared_nodata(pixels, lambda raw: detector.selects(raw, pixels), frame.name)
    if inside is not None:
        pixels = pixels.within(inside)

    runs, label = detector.label(pixels, grid)
    kept = _large_enough(runs, label, grid, detector.options.min_area)
    kept = kept[np.argsort(label[kept], kind="stable")]
    runs = runs.take(kept)
    offsets = group_offsets(label[kept])
    count = len(offsets) - 1
    if count > MOST_OBJECTS:
        raise LimitError(
            f"{frame.name} has {count:,} objects at {detector.setting}, and the limit is {MOST_OBJECTS:,} a frame. "
            "They look like noise: raise `min_area`, smooth with `median` 5, or choose a stricter `threshold`."
        )

    def is_unseen(flat_index: np.ndarray) -> np.ndarray:
        return ~pixels.seen(np.divmod(flat_index, width))

    object_pixels = ranges(runs.row * width + runs.start, runs.lengths)
    values = Pixels(pixels.raw.ravel()[object_pixels], pixels.scale, pixels.offset)
    columns, unseen_pixels = _measure(runs, owners(offsets), values, is_unseen, grid, ground)
    is_suspect = not count or detector.lacks_background(pixels)
    return Detection(columns, runs, offsets, values, unseen_pixels, _value_range(pixels) if is_suspect else None)


def _value_range(pixels: Pixels) -> ValueRange:
    raw = pixels.raw[pixels.seen()]
    if not len(raw):
        return ValueRange(np.nan, np.nan)
    ends = [float(end) * pixels.scale + pixels.offset for end in (raw.min(), raw.max())]
    return ValueRange(min(ends), max(ends))  # a negative scale swaps them


def _large_enough(runs: Runs, label: np.ndarray, grid: Grid, min_area: float | None) -> np.ndarray:
    """The runs of the objects that reach the minimum area."""
    pixel_count = np.bincount(label, runs.lengths)
    if min_area is None:
        return np.flatnonzero(pixel_count[label] >= _DEFAULT_MIN_PIXELS)
    # Measuring a pixel on the ground is slow, so the many specks are ruled out by the largest that there is.
    most_area = pixel_count * grid.largest_pixel_m2 * _LARGEST_PIXEL_MARGIN
    is_large = (pixel_count > 0) & (most_area >= min_area)
    if min_area and is_large.any():
        _, pixel_area = grid.pixel_sizes(*_mean_position(runs, label, is_large))
        is_large[is_large] = pixel_count[is_large] * pixel_area >= min_area * (1 - _AREA_ROUNDING)
    return np.flatnonzero(is_large[label])


def _mean_position(runs: Runs, label: np.ndarray, which: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
    """The mean column and row of some labels' pixels."""
    lengths = runs.lengths
    pixel_count = np.bincount(label, lengths)[which]
    column_sum = np.bincount(label, lengths * ((runs.start + runs.end) / 2))[which]
    row_sum = np.bincount(label, lengths * (runs.row + 0.5))[which]
    return column_sum / pixel_count, row_sum / pixel_count


def _measure(
    runs: Runs, label: np.ndarray, values: Pixels, is_unseen: IsUnseen, grid: Grid, ground: Ground
) -> tuple[Columns, np.ndarray]:
    """All that is known of each label, whose runs and ``values`` are in order of label; and the unseen pixels met."""
    if not len(runs):
        return observed_columns(geometry=np.empty(0, object)), np.zeros(0, np.int64)
    rings, is_shell = trace(runs, label)
    cuts = find_cuts(rings, is_unseen, grid)
    geometry = polygons_on(grid, rings, is_shell)
    cut_lines = lines_on(grid, cuts.ends, cuts.label, len(geometry))
    if grid.ground != ground:
        geometry = ground.convert(geometry, grid.ground)
        cut_lines = ground.convert(cut_lines, grid.ground)
    folded = shapely.is_missing(geometry).sum()  # pixels of a curved grid may have no area
    if folded:
        raise LimitError(f"{folded} objects lie where the grid folds onto itself. Crop the grid, or give an `aoi`.")

    pixel_side, _ = grid.pixel_sizes(*_mean_position(runs, label, slice(None)))
    pixel_offsets = offsets_of(runs.lengths)[group_offsets(label)]
    columns = observed_columns(
        geometry=geometry,
        cut=cut_lines,
        resolution=RESOLUTION_PIXELS * pixel_side,
        **_intensity(values, pixel_offsets),
    )
    return columns, cuts.unseen_pixels


def _intensity(values: Pixels, offsets: np.ndarray) -> Columns:
    """The count, and the least, mean and greatest physical value, of each group of pixels."""

    def physical(raw: np.ndarray) -> np.ndarray:
        return raw.astype(float) * values.scale + values.offset

    first = offsets[:-1]
    pixel_count = np.diff(offsets)
    of_least_raw = physical(np.minimum.reduceat(values.raw, first))
    of_greatest_raw = physical(np.maximum.reduceat(values.raw, first))
    return {
        "pixels": pixel_count.astype(float),
        "v_min": np.minimum(of_least_raw, of_greatest_raw),
        "v_mean": physical(np.add.reduceat(values.raw, first, dtype=float) / pixel_count),
        "v_max": np.maximum(of_least_raw, of_greatest_raw),
    }

"""The objects of one raster frame: their outlines, their values, and where the edge of the data cuts them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from sthelix_geo._core.ragged import group_offsets, offsets_of, owners, ranges
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.detect.mask import all_pass, object_runs, passes, refuse_undeclared_nodata
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.detect.snapshot import Owner, Snapshot
from sthelix_geo.detect.trace import lines_on, polygons_on, trace
from sthelix_geo.errors import LimitError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.pixels import Frame, Pixels
from sthelix_geo.options.helixes import DetectOptions
from sthelix_geo.schema.outline_table import Columns, observed_columns

MOST_OBJECTS = 100_000
_FEWEST_PIXELS = 9
_RESOLUTION_PIXELS = 1.5
Unseen = Callable[[np.ndarray], np.ndarray]  # which of some flat pixel indices hold no data


@dataclass(frozen=True)
class Found:
    """What is kept of a frame: the ``columns`` of its objects, and only those pixels that dividing one would need.

    ``values`` has the object pixels as one row, and ``blind`` the flat index of each unseen pixel beside them.
    """

    columns: Columns
    runs: Runs
    offsets: np.ndarray
    values: Pixels
    blind: np.ndarray
    value_range: tuple[float, float] | None  # of a frame without objects, or without background


@dataclass
class Blobs(Snapshot):
    """A snapshot whose outlines are divided pixel by pixel."""

    grid: Grid
    found: Found

    def share(self, index: int, owner: Owner) -> tuple[np.ndarray, Columns]:
        found, grid = self.found, self.grid
        row, col = found.runs.take(slice(found.offsets[index], found.offsets[index + 1])).pixels()
        x, y = grid.xy(col + 0.5, row + 0.5)
        if grid.ground != self.ground:
            x, y = self.ground.xy(*grid.ground.lonlat(x, y))
        label = owner(np.column_stack([x, y]))
        runs, first = Runs.of_pixels(row, col, label)
        present, label = np.unique(label[first], return_inverse=True)
        order, before = np.argsort(label, kind="stable"), int(found.columns["pixels"][:index].sum())
        values = replace(found.values, raw=found.values.raw[before + ranges(first[order], runs.lengths[order])])
        return present, _columns(
            runs.take(order), label[order], values, lambda at: np.isin(at, found.blind), grid, self.ground
        )[0]


def detect(frame: Frame, options: DetectOptions, ground: Ground, inside: np.ndarray | None) -> Found:
    """The frame's objects in the CRS of ``ground``. Only the pixels ``inside`` an area of interest are seen."""
    pixels, grid, threshold = frame.read(), frame.grid, options.threshold or 0.0
    if frame.nodata is None:
        refuse_undeclared_nodata(pixels, threshold, options.below, frame.name)
    if inside is not None:
        pixels = pixels.within(inside)
    runs = object_runs(pixels, threshold, options.below, options.median, grid.wraps)
    blob = runs.pieces(corners=True, links=runs.links_round_the_world(grid.shape, grid.poles) if grid.wraps else None)
    kept = _large_enough(runs, blob, grid, options.min_area)
    if options.core is not None:
        row, col = runs.take(kept).pixels()
        strong = passes(pixels.raw[row, col], pixels, options.core, options.below)
        kept = kept[np.isin(blob[kept], np.repeat(blob[kept], runs.lengths[kept])[strong])]
    kept = kept[np.argsort(blob[kept], kind="stable")]
    runs, offsets = runs.take(kept), group_offsets(blob[kept])
    if len(offsets) - 1 > MOST_OBJECTS:
        raise LimitError(
            f"{frame.name} has {len(offsets) - 1:,} objects at `threshold` {threshold:g}, and the limit is "
            f"{MOST_OBJECTS:,} a frame. They look like noise: raise `min_area`, smooth with `median` 5, or choose a "
            "stricter `threshold`."
        )
    values = Pixels(
        pixels.raw.ravel()[ranges(runs.row * grid.shape[1] + runs.start, runs.lengths)], pixels.scale, pixels.offset
    )
    columns, blind = _columns(
        runs, owners(offsets), values, lambda at: ~pixels.seen(np.divmod(at, grid.shape[1])), grid, ground
    )
    parted = len(runs) and not all_pass(pixels, threshold, options.below)
    return Found(columns, runs, offsets, values, blind, None if parted else value_range(pixels))


def value_range(pixels: Pixels) -> tuple[float, float]:
    """The least and greatest physical value, or NaN if nothing was seen."""
    values = pixels.raw[pixels.seen()]
    ends = (
        sorted(float(end(values)) * pixels.scale + pixels.offset for end in (np.min, np.max))
        if len(values)
        else [np.nan] * 2
    )
    return ends[0], ends[1]


def _middles(runs: Runs, label: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean column and row of some labels' pixels."""
    lengths = runs.lengths
    count, col, row = (np.bincount(label, lengths * v)[which] for v in (1, (runs.start + runs.end) / 2, runs.row + 0.5))
    return col / count, row / count


def _large_enough(runs: Runs, blob: np.ndarray, grid: Grid, min_area: float | None) -> np.ndarray:
    """The runs of the blobs that reach the minimum area."""
    count = np.bincount(blob, runs.lengths)
    if min_area is None:
        return np.flatnonzero(count[blob] >= _FEWEST_PIXELS)
    large = (count > 0) & (count * grid.largest_pixel_m2 * 1.1 >= min_area)
    if min_area and large.any():
        large[large] = count[large] * grid.pixel_sizes(*_middles(runs, blob, large))[1] >= min_area * (1 - 1e-6)
    return np.flatnonzero(large[blob])


def _columns(
    runs: Runs, label: np.ndarray, pixels: Pixels, unseen: Unseen, grid: Grid, ground: Ground
) -> tuple[Columns, np.ndarray]:
    """All that is known of each label, whose runs and ``pixels`` are in order of label; and the unseen pixels met."""
    if not len(runs):
        return observed_columns(geometry=np.empty(0, object)), np.zeros(0, np.int64)
    count = int(label[-1]) + 1
    rings, is_shell = trace(runs, label)
    ends, cut_label, blind = _cuts(rings, unseen, grid)
    geometry, cut = polygons_on(grid, rings, is_shell), lines_on(grid, ends, cut_label, count)
    if grid.ground != ground:
        geometry, cut = (ground.convert(shapes, grid.ground) for shapes in (geometry, cut))
    first = offsets_of(runs.lengths)[group_offsets(label)]
    raw, sizes = pixels.raw, np.diff(first)
    low, high = (
        end.reduceat(raw, first[:-1]).astype(float) * pixels.scale + pixels.offset for end in (np.minimum, np.maximum)
    )
    columns = {
        "geometry": geometry,
        "cut": cut,
        "resolution": _RESOLUTION_PIXELS * grid.pixel_sizes(*_middles(runs, label, np.arange(count)))[0],
        "pixels": sizes.astype(float),
        "v_min": np.minimum(low, high),
        "v_mean": np.add.reduceat(raw, first[:-1], dtype=float) / sizes * pixels.scale + pixels.offset,
        "v_max": np.maximum(low, high),
    }
    if (flat := shapely.is_missing(geometry)).any():  # pixels of a curved grid that have no area
        raise LimitError(f"{flat.sum()} objects lie where the grid folds onto itself. Crop the grid, or give an `aoi`.")
    return observed_columns(**columns), blind


def _cuts(rings: Rings, is_unseen: Unseen, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stretches with nothing seen beyond them, as (column, row, column, row); their labels; and those pixels."""
    corners = rings.xy.astype(np.int64)
    steps = np.diff(corners, axis=0)
    steps[rings.starts[1:-1] - 1] = 0
    lengths = np.abs(steps[:, 0] + steps[:, 1])
    edge, along = owners(offsets_of(lengths)), ranges(np.zeros_like(lengths), lengths)
    dx, dy = np.sign(steps[:, 0])[edge], np.sign(steps[:, 1])[edge]
    x, y = corners[edge, 0] + dx * along, corners[edge, 1] + dy * along
    col, row = x - ((dx < 0) | (dy > 0)), y - ((dy < 0) | (dx < 0))  # the pixel on the right
    height, width = grid.shape
    col = col % width if grid.wraps else col
    beyond = (row < 0) | (row >= height) | (col < 0) | (col >= width)
    beside = np.clip(row, 0, height - 1) * width + np.clip(col, 0, width - 1)
    unseen = beyond | is_unseen(beside)
    unseen &= ~((row < 0) & grid.poles[0]) & ~((row >= height) & grid.poles[1])
    cut = np.flatnonzero(unseen)
    stretches = group_offsets(edge[cut], cut - np.arange(len(cut)))
    begin, end = cut[stretches[:-1]], cut[stretches[1:] - 1]
    ends = np.column_stack([x[begin], y[begin], x[end] + dx[end], y[end] + dy[end]])
    return ends, np.searchsorted(rings.offsets, edge[begin], "right") - 1, beside[unseen & ~beyond]

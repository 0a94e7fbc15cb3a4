"""Which pixels pass a threshold, before or after a median filter."""

import math

import numpy as np

from sthelix_geo.detect.fills import GLANCE_SIDE, sample_values
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.errors import LimitError
from sthelix_geo.io.rasters.pixels import Pixels

MOST_RUNS = 30_000_000
_STRIP_PIXELS = 1 << 19  # at a time: the masks stay in the processor's cache, and take no memory to speak of
_STRIP_HALOS = 4  # a strip is at least this many halos high, so that most of its rows are its own
_EQUAL_STEPS = 1e-3  # 0.1 × 3 is not quite 0.3, so a packed value this near the threshold, in steps, equals it
_PAST_ANY_INTEGER = 1e30  # stands in for infinity, which cannot be rounded


def passes(raw: np.ndarray, pixels: Pixels, threshold: float, below: bool) -> np.ndarray:
    """Whether stored values are at or past a physical threshold. The threshold is packed, not every pixel unpacked."""
    slack = _EQUAL_STEPS * pixels.quantum
    lenient = threshold + slack if below else threshold - slack
    limit = (lenient - pixels.offset) / pixels.scale
    at_most = below != (pixels.scale < 0)
    if raw.dtype.kind == "f":
        with np.errstate(over="ignore"):
            bound = raw.dtype.type(limit)
    else:
        limit = min(max(limit, -_PAST_ANY_INTEGER), _PAST_ANY_INTEGER)
        whole = math.floor(limit) if at_most else math.ceil(limit)
        span = np.iinfo(raw.dtype)
        if whole > span.max:
            return np.full(raw.shape, at_most)
        if whole < span.min:
            return np.full(raw.shape, not at_most)
        bound = raw.dtype.type(whole)
    return raw <= bound if at_most else raw >= bound


def all_pass(pixels: Pixels, threshold: float, below: bool) -> bool:
    """Whether every pixel that was seen is beyond the threshold, which then parts nothing from anything."""

    def has_background(raw: np.ndarray) -> bool:
        return bool(passes(raw, pixels, threshold, not below).any())

    if has_background(sample_values(pixels, GLANCE_SIDE)):  # which spares reading every pixel of most frames
        return False
    return not has_background(pixels.raw[pixels.seen()])


def object_runs(pixels: Pixels, threshold: float, below: bool, median: int | None, wraps: bool) -> Runs:
    """The pixels that were seen and pass the threshold, after a median filter of that width."""
    height, width = pixels.raw.shape
    halo = (median or 1) // 2
    strip_rows = max(1, _STRIP_PIXELS // width, _STRIP_HALOS * halo)
    strips = []
    count = 0
    for top in range(0, height, strip_rows):
        rows = slice(top, min(top + strip_rows, height))
        if halo:
            mask = _median_passes(pixels, rows, threshold, below, halo, wraps)
        else:
            mask = _seen_and_passes(pixels, rows, threshold, below)
        strips.append(Runs.of_mask(mask, top))
        count += len(strips[-1])
        if count > MOST_RUNS:
            raise LimitError(
                f"`threshold` {threshold:g} cuts a frame into more than {MOST_RUNS:,} runs of pixels, which is the "
                "limit. It looks like noise: choose a stricter `threshold`, or smooth with `median` 5."
            )
    return Runs.concat(strips)


def _seen_and_passes(pixels: Pixels, rows: slice, threshold: float, below: bool) -> np.ndarray:
    mask = passes(pixels.raw[rows], pixels, threshold, below)
    may_have_gaps = pixels.fills or pixels.mask is not None or pixels.raw.dtype.kind == "f"
    if may_have_gaps:
        mask &= pixels.seen(rows)
    return mask


def _median_passes(pixels: Pixels, rows: slice, threshold: float, below: bool, halo: int, wraps: bool) -> np.ndarray:
    """A median passes a threshold exactly where most of its window does, so it is found by counting votes."""
    top = max(rows.start - halo, 0)
    bottom = min(rows.stop + halo, len(pixels.raw))
    rows_above = rows.start - top
    rows_below = bottom - rows.stop
    missing_rows = (halo - rows_above, halo - rows_below)

    seen = pixels.seen(slice(top, bottom))
    passing = passes(pixels.raw[top:bottom], pixels, threshold, below) & seen
    votes = _window_sums(passing, halo, missing_rows, wraps)
    voters = (2 * halo + 1) ** 2 if seen.all() else _window_sums(seen, halo, missing_rows, wraps)
    return (votes > voters // 2) & seen[rows_above : rows.stop - top]


def _window_sums(mask: np.ndarray, halo: int, missing_rows: tuple[int, int], wraps: bool) -> np.ndarray:
    """How many pixels are set in the window round each. Past the frame's edge, the window sees a mirror image."""
    size = 2 * halo + 1
    padded = np.pad(mask, (missing_rows, (0, 0)), "symmetric")
    padded = np.pad(padded, ((0, 0), (halo, halo)), "wrap" if wraps else "symmetric")
    sums: np.ndarray = padded.astype(np.min_scalar_type(size**2))
    for _ in ("down the columns", "along the rows"):
        total = sums[: len(sums) - size + 1].copy(order="K")
        for shift in range(1, size):
            total += sums[shift : shift + len(total)]
        sums = total.T
    return sums

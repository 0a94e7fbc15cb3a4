"""Which pixels pass the threshold."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from sthelix_geo.detect.runlength import Runs
from sthelix_geo.errors import InputError, LimitError
from sthelix_geo.io.rasters.pixels import Pixels

MOST_RUNS = 30_000_000
_STRIP = 1 << 19  # pixels at a time: the masks stay in the processor's cache, and take no memory to speak of
_SENTINELS = {127, 254, 255, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1}
_NINES = re.compile(r"9{3,}(\.9+)?|99\.9+")
_SIDES: tuple[Any, ...] = (0, -1, (slice(None), 0), (slice(None), -1))
_GLANCE = 96  # pixels along each side of the sample that every frame gets


def passes(raw: np.ndarray, pixels: Pixels, threshold: float, below: bool) -> np.ndarray:
    """Whether stored values are at or past a physical threshold. The threshold is packed, not every pixel unpacked."""
    # 0.1 × 3 is not quite 0.3, so a packed value within a thousandth of a step counts as equal.
    limit = (threshold + (1e-3 if below else -1e-3) * pixels.quantum - pixels.offset) / pixels.scale
    at_most = below != (pixels.scale < 0)
    if raw.dtype.kind == "f":
        with np.errstate(over="ignore"):
            bound = raw.dtype.type(limit)
    else:
        span = np.iinfo(raw.dtype)
        whole = (math.floor if at_most else math.ceil)(min(max(limit, -1e30), 1e30))
        if not span.min <= whole <= span.max:
            return np.full(raw.shape, at_most == (whole > span.max))
        bound = raw.dtype.type(whole)
    return raw <= bound if at_most else raw >= bound


def object_runs(pixels: Pixels, threshold: float, below: bool, median: int | None, wraps: bool) -> Runs:
    """The pixels that were seen and pass the threshold, after a median filter."""
    height, width = pixels.raw.shape
    halo, parts, found = (median or 1) // 2, [], 0
    rows = max(1, _STRIP // width, 4 * halo)
    for top in range(0, height, rows):
        low, high = max(top - halo, 0), min(top + rows + halo, height)
        mask = passes(pixels.raw[low:high], pixels, threshold, below)
        if pixels.fills or pixels.mask is not None or halo or pixels.raw.dtype.kind == "f":
            seen = pixels.seen(slice(low, high))
            mask &= seen
        if halo:
            # The median passes a threshold exactly where most of its window does.
            margins = halo - (top - low), halo - (high - min(top + rows, height))
            voters = (2 * halo + 1) ** 2 if seen.all() else _window_sums(seen, halo, margins, wraps)
            mask = (_window_sums(mask, halo, margins, wraps) > voters // 2) & seen[top - low : top - low + rows]
        parts.append(Runs.of_mask(mask, top))
        if (found := found + len(parts[-1])) > MOST_RUNS:
            raise LimitError(
                f"`threshold` {threshold:g} cuts a frame into more than {MOST_RUNS:,} runs of pixels, which is the "
                "limit. It looks like noise: choose a stricter `threshold`, or smooth with `median` 5."
            )
    return Runs.joined(parts)


def _window_sums(mask: np.ndarray, halo: int, margins: tuple[int, int], wraps: bool) -> np.ndarray:
    size = 2 * halo + 1
    padded = np.pad(
        np.pad(mask, (margins, (0, 0)), "symmetric"), ((0, 0), (halo, halo)), "wrap" if wraps else "symmetric"
    )
    sums: np.ndarray = padded.astype(np.uint8 if size < 16 else np.uint16)
    for _ in range(2):
        total = sums[: len(sums) - size + 1].copy(order="K")
        for shift in range(1, size):
            total += sums[shift : shift + len(total)]
        sums = total.T
    return sums


def _sample(pixels: Pixels, side: int) -> np.ndarray:
    every = tuple(slice(None, None, max(1, size // side)) for size in pixels.raw.shape)
    return pixels.raw[every][pixels.seen(every)]


def undeclared_nodata(pixels: Pixels, passing: Callable[[np.ndarray], np.ndarray] | None = None) -> list[float]:
    """The stored values, at either extreme, that look like a fill, of all or of those that are ``passing``."""
    glance = _sample(pixels, _GLANCE)
    ends = np.unique([glance.min(), glance.max()])[::-1] if len(glance) else glance
    ends = ends if passing is None else ends[passing(ends)]
    return [float(str(value)) for value in ends if (glance == value).mean() >= 0.01 and _is_a_fill(pixels, value)]


def _is_a_fill(pixels: Pixels, value: np.generic) -> bool:
    """A fill is a customary number along the border, or a plateau far from all other values. A mask is neither."""
    sample = _sample(pixels, 500)
    number, others = float(str(value)), sample[sample != value].astype(float)
    border = sum((pixels.raw[side][pixels.seen(side)] == value).sum() for side in _SIDES) / (2 * sum(pixels.raw.shape))
    customary = abs(number) in _SENTINELS or abs(number) > 1e19 or bool(_NINES.fullmatch(f"{abs(number):g}"))
    if not len(others) or others.min() == others.max():
        return border > 0.9 and (customary or (number < 0 and number.is_integer()))
    gap = max(others.min() - number, number - others.max()) / np.ptp(others)
    if gap <= 0 or len(others) > 0.99 * len(sample):
        return False
    if border >= 0.1 and len(others) < 0.97 * len(sample) and (customary or (number < 0 and number.is_integer())):
        return True
    return gap > 1 and (customary or (border >= 0.1 and gap > 3 and len(np.unique(others[:10_000])) > 16))


def refuse_undeclared_nodata(pixels: Pixels, threshold: float, below: bool, name: str) -> None:
    for value in undeclared_nodata(pixels, lambda raw: passes(raw, pixels, threshold, below)):
        raise InputError(
            f"{name}: the value {value:.10g} fills much of the frame, and would be one giant object. If it means not "
            f"seen, give `nodata` {value:.10g}. If it is data, give `nodata` any unused value."
        )


def all_pass(pixels: Pixels, threshold: float, below: bool) -> bool:
    """Whether every pixel that was seen is beyond the threshold, which then parts nothing from anything."""
    return not any(
        passes(raw(), pixels, threshold, not below).any()
        for raw in (lambda: _sample(pixels, _GLANCE), lambda: pixels.raw[pixels.seen()])
    )

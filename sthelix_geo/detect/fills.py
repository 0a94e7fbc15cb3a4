"""Fill values that a file does not declare as nodata, such as 255 over all the sea."""

import re
from collections.abc import Callable

import numpy as np

from sthelix_geo.errors import InputError
from sthelix_geo.io.rasters.pixels import Pixels

GLANCE_SIDE = 96  # pixels along each side of the sample that every frame gets
_CLOSE_LOOK_SIDE = 500  # and of the sample that a suspect value gets

# The numbers that writers of rasters use for "no data", without their sign.
_INTEGER_LIMITS = {127, 254, 255, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1}
_NINES = re.compile(r"9{3,}(\.9+)?|99\.9+")
_HUGE = 1e19  # 1e20 and the largest float32 lie above it

_LEAST_SHARE = 0.01  # of the frame: a rarer value makes no giant object
_WHOLE_BORDER = 0.9  # share of the border that a fill covers where the frame has at most one other value
_SOME_BORDER = 0.1  # share of the border that shows a value to lie round the data
_MOST_DATA = 0.99  # share of the frame: with more other values than this, the suspect is a rare extreme
_MOST_DATA_ON_BORDER = 0.97  # the same, where only its number and its place speak against it
_APART = 1  # a customary number is a fill this far from all other values, in widths of their range
_FAR_APART = 3  # any other number must be this far
_MOST_CLASSES = 16  # with so few other values, the frame is a map of classes, in which a plateau is normal
_CLASS_SAMPLE = 10_000  # values in which to count them

Selection = Callable[[np.ndarray], np.ndarray]


def sample_values(pixels: Pixels, side: int) -> np.ndarray:
    """The stored values that were seen on a coarse grid of about ``side`` × ``side`` pixels."""
    coarse = tuple(slice(None, None, max(1, size // side)) for size in pixels.raw.shape)
    return pixels.raw[coarse][pixels.seen(coarse)]


def refuse_undeclared_nodata(pixels: Pixels, selects: Selection, name: str) -> None:
    """Stop where a detector ``selects`` a fill, which would be one giant object."""
    for value in undeclared_nodata(pixels, selects):
        raise InputError(
            f"{name}: the value {value:.10g} fills much of the frame, and would be one giant object. If it means not "
            f"seen, give `nodata` {value:.10g}. If it is data, give `nodata` any unused value."
        )


def undeclared_nodata(pixels: Pixels, selects: Selection | None = None) -> list[float]:
    """The stored values, at either extreme, that look like a fill: of all, or of those that a detector ``selects``."""
    glance = sample_values(pixels, GLANCE_SIDE)
    if not len(glance):
        return []
    extremes = np.unique([glance.min(), glance.max()])[::-1]
    if selects is not None:
        extremes = extremes[selects(extremes)]
    common = [value for value in extremes if (glance == value).mean() >= _LEAST_SHARE]
    return [_as_typed(value) for value in common if _is_a_fill(pixels, value)]


def _as_typed(value: np.generic) -> float:
    """A float32 -999.9 as -999.9, and not as -999.9000244."""
    return float(str(value))


def _is_a_fill(pixels: Pixels, value: np.generic) -> bool:
    """A fill is a customary number along the border, or a plateau far from all other values. A mask is neither."""
    number = _as_typed(value)
    sample = sample_values(pixels, _CLOSE_LOOK_SIDE)
    others = sample[sample != value].astype(float)
    border_share = _border_share(pixels, value)
    is_customary = _is_customary(abs(number))
    is_likely_number = is_customary or (number < 0 and number.is_integer())
    if not len(others) or others.min() == others.max():
        return border_share > _WHOLE_BORDER and is_likely_number

    gap = max(others.min() - number, number - others.max()) / np.ptp(others)
    if gap <= 0 or len(others) > _MOST_DATA * len(sample):
        return False
    on_border = border_share >= _SOME_BORDER
    if on_border and is_likely_number and len(others) < _MOST_DATA_ON_BORDER * len(sample):
        return True
    if is_customary:
        return gap > _APART
    return on_border and gap > _FAR_APART and len(np.unique(others[:_CLASS_SAMPLE])) > _MOST_CLASSES


def _is_customary(magnitude: float) -> bool:
    return magnitude in _INTEGER_LIMITS or magnitude > _HUGE or bool(_NINES.fullmatch(f"{magnitude:g}"))


def _border_share(pixels: Pixels, value: np.generic) -> float:
    sides = np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]
    count = sum((pixels.raw[side][pixels.seen(side)] == value).sum() for side in sides)
    return count / (2 * sum(pixels.raw.shape))

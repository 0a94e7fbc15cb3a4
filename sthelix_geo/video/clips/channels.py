"""Which bands of a source are read, and how they become the channels of one frame."""

import re

import numpy as np

from sthelix_geo.errors import OptionError
from sthelix_geo.io.rasters.pixels import Pixels
from sthelix_geo.options.video import ClipOptions

_BAND_LIST = re.compile(r"\d{1,6}([,\s]+\d{1,6})*")


def all_bands(count: int) -> list[int]:
    """Bands are counted from 1."""
    return list(range(1, count + 1))


def chosen_bands(options: ClipOptions, count: int, source_name: str, default: list[int] | None = None) -> list[int]:
    """The bands that ``bands`` or ``band`` chooses among ``count``. Without either, the ``default`` or else all.

    >>> chosen_bands(ClipOptions(bands="4,3,2"), 6, "The file"), chosen_bands(ClipOptions(), 2, "The file")
    ([4, 3, 2], [1, 2])
    """
    given = options.bands or options.band or ""
    text = str(given).strip("[]() ")  # in Python it may be a list or a tuple
    if not text:
        return default or all_bands(count)
    if _BAND_LIST.fullmatch(text):
        bands = [int(digits) for digits in re.findall(r"\d+", text)]
        if all(1 <= band <= count for band in bands):
            return bands
    option = "`bands`" if options.bands else "`band`"
    raise OptionError(f"{option} cannot be {text}: {source_name} has bands 1 to {count}. Give numbers such as 3,2,1.")


def stack_bands(bands: list[Pixels]) -> np.ndarray:
    """Bands as the channels of one frame.

    A pixel is unseen if any band lacks it. In 8-bit colour it is unseen only if all do: with nodata 0, pure red would
    otherwise be lost.
    """
    raw = np.dstack([band.raw for band in bands])
    is_unscaled = all(band.scale == 1 and band.offset == 0 for band in bands)
    if raw.dtype == np.uint8 and is_unscaled:
        seen = np.any([band.seen() for band in bands], axis=0)
        return raw if seen.all() else np.where(seen[..., None], raw, np.float32(np.nan))
    with np.errstate(over="ignore"):  # a value too large for float32 becomes infinite, and so unseen
        values = np.dstack([band.physical().astype(np.float32) for band in bands])
    seen = np.isfinite(values).all(axis=2)
    values[~seen] = np.nan
    return values


def pick_channels(picture: np.ndarray, bands: list[int], nodata: float | None) -> np.ndarray:
    """A frame from some bands of a plain array of (row, column, band)."""
    if picture.dtype == np.uint8 and nodata is None and bands == all_bands(picture.shape[2]):
        return picture
    chosen = [Pixels(picture[..., band - 1]) for band in bands]
    return stack_bands([band.with_fill(nodata) for band in chosen])

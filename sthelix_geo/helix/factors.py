"""Which neighbouring sectors can be one prong, and the factor that they then share.

The guarantee is that, after its prongs, every sector of the model is within ``change`` of the observed radius. So each
sector that has changed allows an interval of factors. A prong is a run of sectors whose intervals have a common part.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, innermost

_TOTAL_COLLAPSE = -1.0  # the factor that empties any sector
_MARGIN_SHARE = 1e-3  # of the interval: a factor at its very end could break the guarantee by rounding


class Changes(NamedTuple):
    """For each sector of one outline: the ``sign`` of its change, or 0; and the least and greatest factor allowed."""

    sign: np.ndarray
    low: np.ndarray
    high: np.ndarray


class SharedRun(NamedTuple):
    """The ``span`` sectors from ``first`` on, which all allow the factors from ``low`` to ``high``."""

    first: int
    span: int
    low: float
    high: float


@inner
def allowed_factors(radius: float, model: float, floor: float, change: float, resolution: float) -> tuple[float, float]:
    """The least and greatest factor that keep the guarantee, whether it is judged by the old model or by the new.

    ``radius`` is what was observed in a sector, and ``model`` what the helix has said of it so far.
    """
    base = max(model, floor)
    old_tolerance = max(change * base, resolution)
    least_new_tolerance = max(change * floor, resolution)

    least_by_new = min(radius / (1 + change), radius - least_new_tolerance)
    least_radius = max(radius - old_tolerance, least_by_new)
    greatest_radius = radius + old_tolerance
    if change < 1:  # from 100% on, no new radius is too great by its own measure
        greatest_by_new = max(radius / (1 - change), radius + least_new_tolerance)
        greatest_radius = min(greatest_radius, greatest_by_new)

    low = (least_radius - model) / base if least_radius > 0 else _TOTAL_COLLAPSE
    high = (greatest_radius - model) / base
    return low, high


@innermost
def longest_run(changes: Changes, first: int, max_span: int) -> SharedRun:
    """The sectors from ``first`` on that have changed the same way, and can share a factor."""
    sign, lows, highs = changes
    low = lows[first]
    high = highs[first]
    span = 1
    while span < max_span:
        sector = (first + span) % len(sign)
        if sign[sector] != sign[first]:
            break
        new_low = max(low, lows[sector])
        new_high = min(high, highs[sector])
        if new_low > new_high:
            break
        low = new_low
        high = new_high
        span += 1
    return SharedRun(first, span, low, high)


@innermost
def opening_sector(changes: Changes) -> int:
    """Where to begin going round, so that no run is cut in two at north.

    That is where the sign changes or, if it never does, where the longest run begins.
    """
    sign = changes.sign
    sectors = len(sign)
    for sector in range(sectors):
        if sign[sector] != sign[sector - 1]:
            return sector
    if sign[0] == 0:
        return 0

    opening = 0
    longest = 0
    for sector in range(sectors):
        span = longest_run(changes, sector, sectors).span
        if span > longest:
            opening = sector
            longest = span
        if span == sectors:
            break
    return opening


@innermost
def shared_factor(run: SharedRun, radii: np.ndarray, model: np.ndarray, floor: float) -> float:
    """The factor that takes ``model`` nearest to ``radii`` by least squares, kept within what the run allows."""
    sectors = len(model)
    products = 0.0
    squares = 0.0
    for position in range(run.first, run.first + run.span):
        sector = position % sectors
        base = max(model[sector], floor)
        products += base * (radii[sector] - model[sector])
        squares += base * base

    margin = _MARGIN_SHARE * (run.high - run.low)
    low = run.low + margin if run.low > _TOTAL_COLLAPSE else run.low
    high = run.high - margin
    return min(max(products / squares, low), high)

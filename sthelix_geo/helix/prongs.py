"""Prongs: the runs of sectors whose radius has left the model's."""

import math
from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import offsets_of, owners, ranges
from sthelix_geo.helix.sectors import HIDDEN, NEW


@dataclass(frozen=True)
class Prongs:
    """Each prong's outline ``row``, first sector and fields; and by ``offsets``, its sectors' old and new radii."""

    row: np.ndarray
    sector: np.ndarray
    offsets: np.ndarray
    old: np.ndarray
    new: np.ndarray
    fields: dict[str, np.ndarray]


@inner
def floor_of(model: np.ndarray) -> float:
    """A quarter of the model's equivalent radius: what growth into an empty sector is measured against."""
    total = 0.0
    for radius in model:
        total += radius * radius
    return math.sqrt(total / len(model)) / 4


def find_prongs(
    radii: np.ndarray,
    state: np.ndarray,
    whole: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    *,
    change: float,
    resolution: np.ndarray,
    against: str,
) -> Prongs:
    """Compare each outline's ``radii`` with the model of its object, whose outlines are a group of ``offsets``."""
    count = radii.shape[1]
    spans, (factor, old, pace), floor = (
        np.zeros(radii.shape, np.int64),
        np.zeros((3, *radii.shape)),
        np.zeros(len(radii)),
    )
    history = (radii.ravel(), count, state, whole, seconds, offsets)
    _compare(*history, change / 100, resolution, against == "previous", spans, factor, old, pace, floor)
    row, sector = np.nonzero(spans)
    span, factors = spans[row, sector], factor[row, sector]
    cuts = offsets_of(span)
    prong = owners(cuts)
    cells = row[prong], ranges(sector, span) % count
    base = np.maximum(old[cells], floor[cells[0]])
    new = np.maximum(0, old[cells] + factors[prong] * base)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(prong, values, len(row))

    fields = {
        "r_pct": 100 * factors,
        "az_from": sector * 360 / count,
        "az_to": ((sector + span - 1) % count + 1) * 360 / count,
        "dr_m": total(new - old[cells]) / span,
        "rate_m_s": total(pace[cells]) / span,
        "area_pct": 100 * total(new**2 - old[cells] ** 2) / total(base**2),
    }
    return Prongs(row, sector, cuts, old[cells], new, fields)


@inner
def _allowed(radius: float, model: float, floor: float, change: float, noise: float) -> tuple[float, float]:
    """The least and greatest factor that keep the guarantee, whether it is judged by the old model or the new."""
    base, slack = max(model, floor), max(change * floor, noise)
    low = max(radius - max(change * base, noise), min(radius / (1 + change), radius - slack))
    high = radius + max(change * base, noise)
    if change < 1:
        high = min(high, max(radius / (1 - change), radius + slack))
    return ((low - model) / base if low > 0 else -1.0), (high - model) / base


@inner
def _reach(sign: np.ndarray, low: np.ndarray, high: np.ndarray, first: int, most: int) -> tuple[int, float, float]:
    """How many sectors from ``first`` on can share a factor, and its least and greatest value."""
    least, greatest, span = low[first], high[first], 1
    while span < most:
        s = (first + span) % len(sign)
        if sign[s] != sign[first] or max(least, low[s]) > min(greatest, high[s]):
            break
        least, greatest, span = max(least, low[s]), min(greatest, high[s]), span + 1
    return span, least, greatest


@inner
def _opening(sign: np.ndarray, low: np.ndarray, high: np.ndarray) -> int:
    """North is no border: going round begins where the sign changes or, if it never does, at the longest run."""
    count = len(sign)
    for s in range(count):
        if sign[s] != sign[s - 1]:
            return s
    opening = longest = 0
    for s in range(count if sign[0] else 0):
        span = _reach(sign, low, high, s, count)[0]
        if span > longest:
            opening, longest = s, span
        if span == count:
            break
    return opening


@kernel(cost_us=5)
def _compare(
    flat_radii: np.ndarray,
    count: int,
    state: np.ndarray,
    whole: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    change: float,
    resolution: np.ndarray,
    previous: bool,
    spans: np.ndarray,
    factor: np.ndarray,
    old: np.ndarray,
    pace: np.ndarray,
    floors: np.ndarray,
) -> None:
    sign, low, high = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    # While an outline is cut, ``model`` may take on radii that no prong reports. ``replayed`` never does.
    model, replayed, last, last_time = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    for k in range(len(offsets) - 1):
        was_whole = False
        for row in range(offsets[k], offsets[k + 1]):
            radii = flat_radii[row * count : (row + 1) * count]
            replay = whole[row] and was_whole and not previous
            for s in range(count):
                if replay:
                    model[s] = replayed[s]
                elif row == offsets[k] or state[row, s] == NEW:
                    model[s] = radii[s]
            floor = floors[row] = max(floor_of(model), 1e-9)
            replayed_floor = floor if replay else floor_of(replayed)
            for s in range(count):
                sign[s], old[row, s] = 0, model[s]
                if state[row, s] == HIDDEN:
                    continue
                if abs(radii[s] - model[s]) > max(change * max(model[s], floor), resolution[row]):
                    sign[s] = 1 if radii[s] > model[s] else -1
                    low[s], high[s] = _allowed(radii[s], model[s], floor, change, resolution[row])
                    pace[row, s] = (radii[s] - last[s]) / (seconds[row] - last_time[s])
                last[s], last_time[s] = radii[s], seconds[row]
            opening, done = _opening(sign, low, high), 0
            while done < count:
                first, span = (opening + done) % count, 1
                if sign[first]:
                    span, least, greatest = _reach(sign, low, high, first, count - done)
                    fitted = weight = 0.0  # least squares, kept inside what every sector allows
                    for i in range(first, first + span):
                        base = max(model[i % count], floor)
                        fitted, weight = fitted + base * (radii[i % count] - model[i % count]), weight + base * base
                    margin = 1e-3 * (greatest - least)
                    shared = min(max(fitted / weight, least + margin if least > -1 else least), greatest - margin)
                    spans[row, first], factor[row, first] = span, shared
                    for i in range(first, first + span):
                        s = i % count
                        model[s] = max(0.0, model[s] + shared * max(model[s], floor))
                        replayed[s] = max(0.0, replayed[s] + shared * max(replayed[s], replayed_floor))
                done += span
            for s in range(count):
                if previous and state[row, s] != HIDDEN:
                    model[s] = radii[s]
                if whole[row]:
                    replayed[s] = model[s]
            was_whole = was_whole or whole[row]

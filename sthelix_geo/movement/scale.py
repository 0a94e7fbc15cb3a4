"""The lengths and times at which movement is read, and their defaults from the data."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from sthelix_geo.ground.steps import steps_between
from sthelix_geo.options.movement import ScaleOptions

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes

PEDESTRIAN_M = 0.71
_PEDESTRIAN_STOP_S = 2.0
_SAMPLE = 5_000


@dataclass(frozen=True)
class Scale:
    """The values of `ScaleOptions` that a run used, in metres, seconds and degrees."""

    corridor: float
    min_stop: float
    turn_angle: float
    turn_length: float
    max_gap: float

    def keywords(self) -> dict[str, float]:
        return asdict(self)


def fixed_scale(options: ScaleOptions, corridor: float = PEDESTRIAN_M, stop: float = 0, step_s: float = 0) -> Scale:
    """The user's values, and for the rest those that follow from the corridor."""
    corridor = options.corridor or corridor
    # A wide corridor must not make a stop of a walk, so the time grows with it, up to a minute.
    usual = _rounded(min(_PEDESTRIAN_STOP_S * corridor / PEDESTRIAN_M, 60.0))
    min_stop = options.min_stop.seconds if options.min_stop else _rounded(stop) if stop > 2 * usual else usual
    min_stop = max(min_stop, 1e-6)
    max_gap = options.max_gap.seconds if options.max_gap else max(10 * step_s, 5 * min_stop)
    return Scale(corridor, min_stop, options.turn_angle, options.turn_length or 30 * corridor, max_gap)


def scale_of(fixes: "Fixes", options: ScaleOptions) -> tuple[Scale, str]:
    """The scale for some data, and a sentence that says so if the corridor followed them."""
    step_m, step_s = _pairs(fixes, 1)
    if not len(step_s):
        return fixed_scale(options), ""
    step = float(np.median(step_m[step_m > 0])) if step_m.any() else 0.0
    corridor, note = options.corridor or PEDESTRIAN_M, ""
    if options.corridor is None and ((noise := _noise_m(fixes)) > PEDESTRIAN_M / 11 or step > 3 * PEDESTRIAN_M):
        corridor = _rounded(max(13 * noise, step / 2))
        note = f"The corridor follows the data, whose noise is {_rounded(noise):,g} m and step {_rounded(step):,g} m."
    interval = float(np.median(step_s))
    stop = max(1.5 * interval, 4 * corridor / _travel_speed(fixes, corridor))
    return fixed_scale(options, corridor, stop, interval), note


def median_step_s(fixes: "Fixes") -> float:
    """The usual time between fixes, or 0 if no track has two."""
    seconds = _pairs(fixes, 1)[1]
    return float(np.median(seconds)) if len(seconds) else 0.0


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _starts(fixes: "Fixes", lag: int) -> np.ndarray:
    """A sample of the rows whose track goes on for ``lag`` more."""
    before = np.concatenate([[0], np.cumsum(np.maximum(np.diff(fixes.offsets) - lag, 0))])
    total = int(before[-1])
    picks = np.arange(total) if total <= _SAMPLE else np.sort(np.random.default_rng(0).integers(total, size=_SAMPLE))
    track = np.searchsorted(before, picks, "right") - 1
    return fixes.offsets[track] + picks - before[track]


def _between(fixes: "Fixes", a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return steps_between(fixes.ground.surface, fixes.lon[a], fixes.lat[a], fixes.lon[b], fixes.lat[b])


def _pairs(fixes: "Fixes", lag: int) -> tuple[np.ndarray, np.ndarray]:
    rows = _starts(fixes, lag)
    return _between(fixes, rows, rows + lag)[2], (fixes.time[rows + lag] - fixes.time[rows]) / 1e6


def _noise_m(fixes: "Fixes") -> float:
    """The standard deviation of white noise that would put fixes as far beside their neighbours' chord."""
    rows = _starts(fixes, 2)
    chord, _, _ = _between(fixes, rows, rows + 2)
    heading, _, length = _between(fixes, rows, rows + 1)
    beside = np.abs(length * np.sin(np.radians(heading - chord)))[length > 0]
    # Among a handful of fixes, corners cannot be told from noise.
    return float(np.median(beside)) / (0.6745 * 1.5**0.5) if len(beside) >= 10 else 0.0


def _travel_speed(fixes: "Fixes", corridor: float) -> float:
    """The speed of what moves, over a distance that noise cannot fake. It is infinite if next to nothing moves."""
    for power in range(0, 20):
        metres, seconds = _pairs(fixes, 2**power)
        moved = metres > 2 * corridor
        if not len(moved):
            break
        if moved.mean() > 0.05:
            return float(np.median(metres[moved] / seconds[moved]))
    return np.inf

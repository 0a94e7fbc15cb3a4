"""The lengths and times at which movement is read, and their defaults from the data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.options.movement import ScaleOptions

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes

# The corridor of Kuntzsch and Sester, "Pattern recognition in pedestrian movement trajectories", 2011.
PEDESTRIAN_CORRIDOR_M = 0.71

# The default `min_stop`. A wide corridor must not make a stop of a walk, so the time grows with the corridor.
_PEDESTRIAN_STOP_S = 2.0
_LONGEST_DEFAULT_STOP_S = 60.0
_SHORTEST_STOP_S = 1e-6  # times have no finer resolution
# The data may ask for more: a stop must outlast a time step, and the time that it takes to cross a few corridors.
_STOP_TIME_STEPS = 1.5
_STOP_CORRIDORS = 4
_STOP_OVERRIDE_RATIO = 2  # the default gives way only if they ask for so many times as much

_GAP_TIME_STEPS = 10  # the default `max_gap` is the longer of these two
_GAP_MIN_STOPS = 5
_TURN_LENGTH_CORRIDORS = 30  # the default `turn_length`

# The pedestrian corridor is given up where noise would often leave it, or where one step spans several corridors.
_MAX_PEDESTRIAN_NOISE_M = PEDESTRIAN_CORRIDOR_M / 11
_MAX_PEDESTRIAN_STEP_M = 3 * PEDESTRIAN_CORRIDOR_M
_CORRIDOR_NOISES = 13  # a narrower corridor makes turns of noise, and a wider one misses small turns

_SAMPLE_SIZE = 5_000  # fixes; enough for a median, however large the input is
_MIN_NOISE_SAMPLES = 10  # among fewer fixes, corners cannot be told from noise
# The median distance of a fix from its neighbours' chord, under white noise of standard deviation 1. That distance has
# the variance 1 + 1/4 + 1/4, and half of a normal distribution lies within 0.6745 standard deviations.
_MEDIAN_OFFSET_PER_NOISE = 0.6745 * 1.5**0.5
_TRAVEL_CORRIDORS = 2  # a distance that noise cannot fake
_MIN_TRAVELLING_SHARE = 0.05  # fewer pairs of fixes that far apart may be wild fixes
_MAX_LAG_DOUBLINGS = 20  # pairs of fixes up to half a million rows apart are tried


@dataclass(frozen=True)
class Scale:
    """The values of `ScaleOptions` that a run used, in metres, seconds and degrees."""

    corridor: float
    min_stop: float
    turn_angle: float
    turn_length: float
    max_gap: float

    def keywords(self) -> dict[str, float]:
        """These values as options for another run.

        Returns
        -------
        dict
            ``corridor``, ``min_stop``, ``turn_angle``, ``turn_length`` and ``max_gap``. Files store the same keys.
        """
        return {
            "corridor": self.corridor,
            "min_stop": self.min_stop,
            "turn_angle": self.turn_angle,
            "turn_length": self.turn_length,
            "max_gap": self.max_gap,
        }

    @classmethod
    def from_keywords(cls, keywords: dict[str, float]) -> "Scale":
        """The scale that gave these keywords.

        Parameters
        ----------
        keywords : dict
            What `keywords` returned.

        Returns
        -------
        Scale
        """
        return cls(
            corridor=keywords["corridor"],
            min_stop=keywords["min_stop"],
            turn_angle=keywords["turn_angle"],
            turn_length=keywords["turn_length"],
            max_gap=keywords["max_gap"],
        )


class _Steps(NamedTuple):
    metres: np.ndarray
    seconds: np.ndarray


def scale_from_options(
    options: ScaleOptions, *, corridor_m: float = PEDESTRIAN_CORRIDOR_M, stop_s: float = 0, time_step_s: float = 0
) -> Scale:
    """The user's values, and defaults for the rest. The keywords are what the data suggest, where they are known."""
    corridor = options.corridor or corridor_m
    min_stop = options.min_stop.seconds if options.min_stop else _default_min_stop(corridor, stop_s)
    min_stop = max(min_stop, _SHORTEST_STOP_S)
    default_max_gap = max(_GAP_TIME_STEPS * time_step_s, _GAP_MIN_STOPS * min_stop)
    return Scale(
        corridor=corridor,
        min_stop=min_stop,
        turn_angle=options.turn_angle,
        turn_length=options.turn_length or _TURN_LENGTH_CORRIDORS * corridor,
        max_gap=options.max_gap.seconds if options.max_gap else default_max_gap,
    )


def scale_from_data(fixes: "Fixes", options: ScaleOptions) -> tuple[Scale, str]:
    """The scale for some fixes, and a sentence for the user if the corridor followed them."""
    steps = _sample_steps(fixes, lag=1)
    if not len(steps.seconds):
        return scale_from_options(options), ""
    if options.corridor is None:
        corridor, note = _default_corridor(fixes, steps.metres)
    else:
        corridor = options.corridor
        note = ""
    time_step_s = float(np.median(steps.seconds))
    crossing_s = _STOP_CORRIDORS * corridor / _travel_speed(fixes, corridor)
    stop_s = max(_STOP_TIME_STEPS * time_step_s, crossing_s)
    scale = scale_from_options(options, corridor_m=corridor, stop_s=stop_s, time_step_s=time_step_s)
    return scale, note


def median_step_s(fixes: "Fixes") -> float:
    """The median time between fixes, or 0 if no track has two."""
    seconds = _sample_steps(fixes, lag=1).seconds
    return float(np.median(seconds)) if len(seconds) else 0.0


def _default_corridor(fixes: "Fixes", steps_m: np.ndarray) -> tuple[float, str]:
    moving_steps_m = steps_m[steps_m > 0]
    step_m = float(np.median(moving_steps_m)) if len(moving_steps_m) else 0.0
    noise_m = _noise_m(fixes)
    if noise_m <= _MAX_PEDESTRIAN_NOISE_M and step_m <= _MAX_PEDESTRIAN_STEP_M:
        return PEDESTRIAN_CORRIDOR_M, ""
    corridor = _two_figures(max(_CORRIDOR_NOISES * noise_m, step_m / 2))
    note = (
        f"The corridor follows the data, whose noise is {_two_figures(noise_m):,g} m "
        f"and step {_two_figures(step_m):,g} m."
    )
    return corridor, note


def _default_min_stop(corridor: float, suggested_s: float) -> float:
    proportional_s = _PEDESTRIAN_STOP_S * corridor / PEDESTRIAN_CORRIDOR_M
    default_s = _two_figures(min(proportional_s, _LONGEST_DEFAULT_STOP_S))
    if suggested_s > _STOP_OVERRIDE_RATIO * default_s:
        return _two_figures(suggested_s)
    return default_s


def _two_figures(value: float) -> float:
    return float(f"{value:.2g}")


def _sample_rows(fixes: "Fixes", lag: int) -> np.ndarray:
    """A repeatable sample of the rows whose track goes on for ``lag`` more."""
    usable_counts = np.maximum(np.diff(fixes.offsets) - lag, 0)
    usable_offsets = offsets_of(usable_counts)
    total = int(usable_offsets[-1])
    if total <= _SAMPLE_SIZE:
        picks = np.arange(total)
    else:
        random = np.random.default_rng(0)
        picks = np.sort(random.integers(total, size=_SAMPLE_SIZE))
    track = np.searchsorted(usable_offsets, picks, "right") - 1
    return fixes.offsets[track] + picks - usable_offsets[track]


def _heading_and_length(fixes: "Fixes", starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lon, lat = fixes.lon, fixes.lat
    heading, _, length = steps_between(fixes.ground.surface, lon[starts], lat[starts], lon[ends], lat[ends])
    return heading, length


def _sample_steps(fixes: "Fixes", lag: int) -> _Steps:
    """The distance and the time between a sample of fixes and those ``lag`` rows later."""
    starts = _sample_rows(fixes, lag)
    ends = starts + lag
    _, metres = _heading_and_length(fixes, starts, ends)
    seconds = (fixes.time[ends] - fixes.time[starts]) / MICROS_PER_S
    return _Steps(metres, seconds)


def _noise_m(fixes: "Fixes") -> float:
    """The standard deviation of white noise that would put fixes as far beside their neighbours' chord."""
    rows = _sample_rows(fixes, lag=2)
    chord_heading, _ = _heading_and_length(fixes, rows, rows + 2)
    heading, length = _heading_and_length(fixes, rows, rows + 1)
    offset_m = np.abs(length * np.sin(np.radians(heading - chord_heading)))
    offset_m = offset_m[length > 0]
    if len(offset_m) < _MIN_NOISE_SAMPLES:
        return 0.0
    return float(np.median(offset_m)) / _MEDIAN_OFFSET_PER_NOISE


def _travel_speed(fixes: "Fixes", corridor: float) -> float:
    """The speed of what moves, over a distance that noise cannot fake. It is infinite if next to nothing moves."""
    for doublings in range(_MAX_LAG_DOUBLINGS):
        steps = _sample_steps(fixes, lag=2**doublings)
        if not len(steps.metres):
            break
        travelled = steps.metres > _TRAVEL_CORRIDORS * corridor
        if travelled.mean() > _MIN_TRAVELLING_SHARE:
            speeds = steps.metres[travelled] / steps.seconds[travelled]
            return float(np.median(speeds))
    return np.inf

"""The times that `outlines_at` is asked for, and which objects exist at each. Times are in microseconds."""

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import offsets_of, owners, ranges
from sthelix_geo._core.times import MISSING, span_text, time_text, to_micros
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import LimitError, counted, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.timestamps import parse_time, stepped
from sthelix_geo.options import Duration
from sthelix_geo.options.inputs import InputOptions
from sthelix_geo.options.uses import OutlineOptions
from sthelix_geo.reconstruct.rebuild import Spines

MOST_OUTLINES = 1_000_000
MOST_TIMES = 10_000_000
MOST_RUNS_AHEAD = 100

_OVERDUE_STEPS = 2  # an object with an id of its own has ended once it is unseen for this many of its mean steps

# The count of steps is rounded down after one of these is added, and a time past the end is then dropped.
_CALENDAR_SLACK_STEPS = 0.5  # months differ from their mean length
_ROUNDING_SLACK_STEPS = 1e-9


def output_times(spines: Spines, options: OutlineOptions) -> np.ndarray:
    """The times that `at`, `every` and `ahead` ask for, in order. There are none if there are no objects."""
    times = _parse_at(options)
    if not len(spines.first):
        return times[:0]
    first = int(spines.first.min())
    last = int(spines.last.max())
    end = last
    if options.ahead:
        end = int(stepped(last, options.ahead, np.ones(1))[0])
    if options.every:
        times = _regular_times(first, end, options.every)
    steps_reach_ahead = options.every and times[-1] > last
    if options.ahead and not steps_reach_ahead:
        times = np.union1d(times, end)
    _check_range(times, first, last)
    return times


def objects_at_times(helixes: HelixSet, spines: Spines, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of an object's index and a time, for each time of its life. One that has not ended also gets later ones."""
    begins = np.searchsorted(times, spines.first)
    ends_of_life = np.searchsorted(times, spines.last, "right")
    ends = np.where(_is_alive(helixes, spines), len(times), ends_of_life)
    counts = ends - begins
    if counts.sum() > MOST_OUTLINES:
        raise LimitError(
            f"That is {counts.sum():,} outlines, past the limit of {MOST_OUTLINES:,}. Give fewer times or `ids`."
        )
    return owners(offsets_of(counts)), times[ranges(begins, counts)]


def _is_alive(helixes: HelixSet, spines: Spines) -> np.ndarray:
    """Which objects have not ended by the run's last observation.

    A tracked object has ended if that observation lacks it. Objects with ids of their own are each observed at their
    own times, so one of them has ended only when it is overdue.
    """
    alive_until = spines.last
    build_options = helixes.meta.get("options", {})
    if build_options.get("id_field"):
        mean_step = spines.even_steps(helixes.spines["n_obs"].to_numpy())
        alive_until = spines.last + _OVERDUE_STEPS * mean_step
    return alive_until >= spines.last.max(initial=MISSING)


def _parse_at(options: OutlineOptions) -> np.ndarray:
    """The times of `at`, in order and each once. A timestamp that has a zone keeps it."""
    reading = InputOptions(timezone=options.timezone)
    with_zone = []
    others = []
    for value in options.at:
        if getattr(value, "tzinfo", None):
            with_zone.append(pd.Timestamp(value).tz_convert(None).to_datetime64())
        else:
            others.append(parse_time(value, reading, "at"))
    zoned_times = to_micros(np.array(with_zone, "datetime64[us]"))
    return np.union1d(zoned_times, np.array(others, np.int64))


def _regular_times(first: int, end: int, every: Duration) -> np.ndarray:
    steps = (end - first) / MICROS_PER_S / every.seconds
    if steps > MOST_TIMES:
        raise LimitError(f"`every` {every} gives {steps:,.0f} times, past the limit of {MOST_TIMES:,}. Lengthen it.")
    slack = _CALENDAR_SLACK_STEPS if every.months else _ROUNDING_SLACK_STEPS
    whole_steps = int(steps + slack)
    times = stepped(first, every, np.arange(whole_steps + 1))
    return times[times <= end]


def _check_range(times: np.ndarray, first: int, last: int) -> None:
    """Refuse or warn of times that lie far outside the observations, from ``first`` to ``last``."""
    lead_s = (times.max() - last) / MICROS_PER_S
    run_s = (last - first) / MICROS_PER_S
    if run_s > 0 and lead_s > MOST_RUNS_AHEAD * run_s:
        raise LimitError(
            f"{time_text(times.max())} is {span_text(lead_s)} after the last observation, {time_text(last)}. A "
            f"forecast reaches at most {MOST_RUNS_AHEAD} times the {span_text(run_s)} that were observed. Ask for less."
        )
    if lead_s > run_s:
        warn(f"The forecast goes {span_text(lead_s)} ahead from {span_text(run_s)} of observations. Trust it little.")
    early = int((times < first).sum())
    if early:
        warn(f"There is no outline for {counted(early, 'time')} before the first observation, {time_text(first)} UTC.")

"""`outlines_at`: which object is wanted at which time, and on what basis."""

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import batches, bracket, group_offsets, offsets_of, owners, ranges
from sthelix_geo._core.times import MISSING, span_text, time_text, to_micros, to_stamps
from sthelix_geo.errors import InputError, LimitError, counted, warn
from sthelix_geo.ground import spacetime
from sthelix_geo.ground.measure import Draped
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.timestamps import parse_time, stepped
from sthelix_geo.options.inputs import InputOptions
from sthelix_geo.options.uses import OutlineOptions
from sthelix_geo.reconstruct.forecast import RECENT, forecast
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.rebuild import Model, Spines

MOST_OUTLINES, MOST_TIMES = 1_000_000, 10_000_000
MOST_RUNS_AHEAD = 100
_BATCH = 16


def with_outlines(helixes: HelixSet, ids: tuple) -> HelixSet:
    """The chosen helixes, which must have been built from outlines."""
    helixes = helixes.select(ids) if ids else helixes
    if len(bare := helixes.spines["id"][~helixes.spines["id"].isin(helixes.outlines["id"])]):
        raise InputError(
            f"The helix {bare.iloc[0]} has no outlines, as when it is built from points. Build from outlines or "
            "frames, or use `sthelix predict` for tracks."
        )
    return helixes


def outlines_at(helixes: HelixSet, options: OutlineOptions) -> gpd.GeoDataFrame:
    helixes = with_outlines(helixes, options.ids)
    history, spines = History.of(helixes), Spines.of(helixes)
    times = _times(helixes, spines, options)
    owner, time = _wanted(helixes, spines, times)
    shapes, basis, error = (
        np.empty(len(time), object),
        np.full(len(time), "forecast", object),
        np.full(len(time), np.nan),
    )
    seen, later = np.flatnonzero(time <= spines.last[owner]), np.flatnonzero(time > spines.last[owner])
    if (options.compact or helixes.is_compact) and len(time):
        model = Model(helixes, history, spines)
        basis[seen] = np.where(time[seen] == spines.first[owner[seen]], "observed", "rebuilt")
        _fill(shapes, seen, seen // 256, lambda rows: model.outlines(owner[rows], time[rows]), options.threads)
        needed = np.isin(np.arange(len(helixes)), owner[later])
        history = model.imagined(needed * np.minimum(helixes.spines["n_obs"].to_numpy(), RECENT), model.step)
    elif len(seen):
        shapes[seen], basis[seen] = _from_observations(history, owner[seen], time[seen], options.threads)
    groups = np.split(later, group_offsets(owner[later])[1:-1]) if len(later) else []
    for rows in progress.steps(groups, "Forecasting", len(groups)):
        shapes[rows], error[rows] = forecast(history, owner[rows[0]], time[rows])
    drawn = ~shapely.is_missing(shapes)
    owner, time, shapes = owner[drawn], time[drawn], shapes[drawn]
    columns = {
        "id": helixes.spines["id"].array.take(owner),
        "time": to_stamps(time),
        "t_s": (time - helixes.meta["epoch_us"]) / 1e6,
        "t_next": to_stamps(np.append(times, MISSING)[np.searchsorted(times, time, "right")]),
        "basis": pd.Series(basis[drawn], dtype=pd.Series([""]).dtype),
        "area_m2": _areas(shapes, history),
        "err_m": error[drawn],
    }
    return spacetime.layer(columns, shapes, helixes.ground)


def _times(helixes: HelixSet, spines: Spines, options: OutlineOptions) -> np.ndarray:
    reading = InputOptions(timezone=options.timezone)
    zoned = [pd.Timestamp(value).tz_convert(None) for value in options.at if getattr(value, "tzinfo", None)]
    typed = [parse_time(value, reading, "at") for value in options.at if not getattr(value, "tzinfo", None)]
    times = np.union1d(
        to_micros(np.array([stamp.to_datetime64() for stamp in zoned], "datetime64[us]")), np.array(typed, np.int64)
    )
    if not len(helixes):
        return times[:0]
    first, last = int(spines.first.min()), int(spines.last.max())
    end = int(stepped(last, options.ahead, np.ones(1))[0]) if options.ahead else last
    if options.every:
        count = (end - first) / 1e6 / options.every.seconds
        if count > MOST_TIMES:
            raise LimitError(
                f"`every` {options.every} gives {count:,.0f} times, past the limit of {MOST_TIMES:,}. Lengthen it."
            )
        times = stepped(first, options.every, np.arange(int(count + (0.5 if options.every.months else 1e-9)) + 1))
        times = times[times <= end]
    if options.ahead and not (options.every and times[-1] > last):
        times = np.union1d(times, end)
    _check_range(times, first, last)
    return times


def _check_range(times: np.ndarray, first: int, last: int) -> None:
    lead, span = (times.max() - last) / 1e6, (last - first) / 1e6
    if lead > MOST_RUNS_AHEAD * span > 0:
        raise LimitError(
            f"{time_text(times.max())} is {span_text(lead)} after the last observation, {time_text(last)}. A forecast "
            f"reaches at most {MOST_RUNS_AHEAD} times the {span_text(span)} that were observed. Ask for less."
        )
    if lead > span:
        warn(f"The forecast goes {span_text(lead)} ahead from {span_text(span)} of observations. Trust it little.")
    if early := int((times < first).sum()):
        warn(f"There is no outline for {counted(early, 'time')} before the first observation, {time_text(first)} UTC.")


def _wanted(helixes: HelixSet, spines: Spines, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each object at each time of its life. One that has ended is not forecast.

    A tracked object has ended if the last observation lacks it. Named objects are each seen at their own times, so one
    of them has ended only when it is overdue.
    """
    settings = helixes.meta.get("options", {})
    steps = (spines.last - spines.first) / np.maximum(helixes.spines["n_obs"].to_numpy() - 1, 1)
    alive = spines.last + (2 * steps if settings.get("id_field") else 0) >= spines.last.max(initial=MISSING)
    begins = np.searchsorted(times, spines.first)
    counts = np.where(alive, len(times), np.searchsorted(times, spines.last, "right")) - begins
    if counts.sum() > MOST_OUTLINES:
        raise LimitError(
            f"That is {counts.sum():,} outlines, past the limit of {MOST_OUTLINES:,}. Give fewer times or `ids`."
        )
    return owners(offsets_of(counts)), times[ranges(begins, counts)]


def _from_observations(
    history: History, owner: np.ndarray, time: np.ndarray, threads: int | None
) -> tuple[np.ndarray, np.ndarray]:
    before, _, share = bracket(history.time, history.offsets, owner, time)
    shapes, between = history.shapes[before], np.flatnonzero(share > 0)
    if len(between):
        from sthelix_geo.reconstruct.between import interpolated

        _fill(shapes, between, before[between], lambda rows: interpolated(history, before[rows], share[rows]), threads)
    return shapes, np.where(share > 0, "interpolated", "observed")


def _fill(
    shapes: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    draw: Callable[[np.ndarray], np.ndarray],
    threads: int | None,
) -> None:
    """Draw ``rows`` in batches that keep equal keys together."""
    offsets = group_offsets(keys)
    groups = [rows[offsets[part.start] : offsets[part.stop]] for part in batches(offsets, _BATCH)]
    drawn = progress.steps(in_order(draw, groups, threads), "Drawing outlines", len(groups))
    for group, found in zip(groups, drawn, strict=True):
        shapes[group] = found


def _areas(shapes: np.ndarray, history: History) -> np.ndarray:
    work = offsets_of(shapely.get_num_coordinates(shapes))
    parts = [Draped.polygons(shapes[part], history.ground).centres()[0] for part in batches(work, 150_000)]
    return np.concatenate([np.zeros(0), *parts])

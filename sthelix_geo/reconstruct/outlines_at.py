"""`HelixSet.outlines_at`: each object's outline at each time, observed, interpolated, rebuilt or forecast."""

from collections.abc import Callable
from itertools import pairwise

import geopandas as gpd
import numpy as np
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import batches, bracket, group_offsets, offsets_of
from sthelix_geo._core.times import MISSING, to_stamps
from sthelix_geo.ground import Ground
from sthelix_geo.ground.measure import Draped
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options.uses import OutlineOptions
from sthelix_geo.reconstruct.forecast import RECENT_OUTLINES, forecast
from sthelix_geo.reconstruct.history import History, run_seconds, select_with_outlines
from sthelix_geo.reconstruct.output_times import objects_at_times, output_times
from sthelix_geo.reconstruct.rebuild import HelixModel, Spines
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.reconstruct import OUTLINES_AT

# The size of one task for a thread. Rebuilding an outline is far quicker than morphing one.
_MORPHS_PER_BATCH = 16
_REBUILDS_PER_BATCH = 256

_VERTICES_PER_BATCH = 150_000  # bounds the memory that measuring the areas takes


def outlines_at(helixes: HelixSet, options: OutlineOptions) -> gpd.GeoDataFrame:
    """The layer `OUTLINES_AT`, for the objects and times that the options ask for."""
    if not options.at:
        options.refuse_chosen(["timezone"], "times from `every` or `ahead`, only to those of `at`")
    helixes = select_with_outlines(helixes, options.ids)
    history = History.of(helixes)
    spines = Spines.of(helixes)
    times = output_times(spines, options)
    owner, time = objects_at_times(helixes, spines, times)

    result = _Result(owner, time, options.threads)
    is_future = time > spines.last[owner]
    past_rows = np.flatnonzero(~is_future)
    future_rows = np.flatnonzero(is_future)
    from_helix_alone = options.compact or helixes.is_compact
    if from_helix_alone and len(time):
        model = HelixModel(helixes, history, spines)
        result.rebuild(past_rows, model, spines)
        history = _recent_rebuilt_history(helixes, model, owner[future_rows])
    else:
        result.interpolate(past_rows, history)
    result.forecast(future_rows, history)
    return result.to_layer(helixes, times)


def _recent_rebuilt_history(helixes: HelixSet, model: HelixModel, objects: np.ndarray) -> History:
    """What a forecast looks at in place of observations. Objects that are not forecast get no outlines."""
    counts = np.zeros(len(helixes), np.int64)
    observations = helixes.spines["n_obs"].to_numpy()
    counts[objects] = np.minimum(observations[objects], RECENT_OUTLINES)
    return model.resample(counts, model.mean_step)


class _Result:
    """The rows of the result, each an object's index and a time. Each method fills in the rows that it is given."""

    def __init__(self, owner: np.ndarray, time: np.ndarray, threads: int | None) -> None:
        self._owner = owner
        self._time = time
        self._threads = threads
        self._shapes = np.empty(len(time), object)
        self._basis = np.empty(len(time), object)
        self._error_m = np.full(len(time), np.nan)

    def interpolate(self, rows: np.ndarray, history: History) -> None:
        """Take the observed outline at a time that has one, and morph between the nearest two at any other."""
        before, _, share = bracket(history.time, history.offsets, self._owner[rows], self._time[rows])
        is_between = share > 0
        self._shapes[rows] = history.shapes[before]
        self._basis[rows] = np.where(is_between, "interpolated", "observed")
        if not is_between.any():
            return

        from sthelix_geo.reconstruct.interpolation import interpolate  # it loads scipy, which is slow

        before = before[is_between]
        share = share[is_between]
        # All times within one step go to one thread, so that they share its morph.
        steps = group_offsets(before)
        parts = [slice(steps[batch.start], steps[batch.stop]) for batch in batches(steps, _MORPHS_PER_BATCH)]
        self._draw(rows[is_between], parts, lambda part: interpolate(history, before[part], share[part]))

    def rebuild(self, rows: np.ndarray, model: HelixModel, spines: Spines) -> None:
        owner = self._owner[rows]
        time = self._time[rows]
        self._basis[rows] = np.where(time == spines.first[owner], "observed", "rebuilt")
        blocks = group_offsets(rows // _REBUILDS_PER_BATCH)
        parts = [slice(start, end) for start, end in pairwise(blocks)]
        self._draw(rows, parts, lambda part: model.outlines(owner[part], time[part]))

    def forecast(self, rows: np.ndarray, history: History) -> None:
        self._basis[rows] = "forecast"
        offsets = group_offsets(self._owner[rows])
        rows_by_object = [rows[start:end] for start, end in pairwise(offsets)]
        for own_rows in progress.steps(rows_by_object, "Forecasting", len(rows_by_object)):
            found = forecast(history, self._owner[own_rows[0]], self._time[own_rows])
            self._shapes[own_rows] = found.shapes
            self._error_m[own_rows] = found.error_m

    def to_layer(self, helixes: HelixSet, times: np.ndarray) -> gpd.GeoDataFrame:
        """The layer, without the rows whose outline has no area. ``times`` are all that were asked for."""
        has_area = ~shapely.is_missing(self._shapes)
        shapes = self._shapes[has_area]
        time = self._time[has_area]
        next_index = np.searchsorted(times, time, "right")
        next_time = np.append(times, MISSING)[next_index]
        columns = {
            "id": helixes.spines["id"].array.take(self._owner[has_area]),
            "time": to_stamps(time),
            "t_s": run_seconds(helixes, time),
            "t_next": to_stamps(next_time),
            "basis": self._basis[has_area],
            "area_m2": _areas_m2(shapes, helixes.ground),
            "err_m": self._error_m[has_area],
        }
        return make_layer(OUTLINES_AT, columns, shapes, helixes.ground.crs)

    def _draw(self, rows: np.ndarray, parts: list[slice], draw: Callable[[slice], np.ndarray]) -> None:
        """Draw the outlines of ``rows`` on several threads, a part at a time."""
        drawn = progress.steps(in_order(draw, parts, self._threads), "Drawing outlines", len(parts))
        for part, shapes in zip(parts, drawn, strict=True):
            self._shapes[rows[part]] = shapes


def _areas_m2(shapes: np.ndarray, ground: Ground) -> np.ndarray:
    areas = np.zeros(len(shapes))
    vertex_offsets = offsets_of(shapely.get_num_coordinates(shapes))
    for batch in batches(vertex_offsets, _VERTICES_PER_BATCH):
        areas[batch], _, _ = Draped.polygons(shapes[batch], ground).centres()
    return areas

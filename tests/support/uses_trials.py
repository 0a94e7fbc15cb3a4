"""Trials of rebuilding, interpolating, forecasting and matching, which the tests and the benchmark share."""

import math
import warnings
from contextlib import contextmanager
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import shapely.affinity

import sthelix_geo
from sthelix_geo import synthetic

START = pd.Timestamp("2024-01-01", tz="UTC")

PUBLISHED = {"spine": "som", "sectors": 4, "origin": "centre", "against": "previous", "change": 9.5}
"""The options that give the method of the 2004 paper."""

REAL = {
    "Katrina": ("outline-katrina/katrina.shp", {}),
    "Crooks fire": ("outline-fire-crooks", {"time_field": "poly_DateCurrent"}),
    "Black fire": ("outline-fire-black", {"time_field": "poly_DateCurrent"}),
}
"""Real sets of one object each: the path in the folder of data, and the options that read it."""

_NUMBERS_PER_NODE = 3  # a time, x and y
_NUMBERS_PER_PRONG = 4  # a time, a percentage and two azimuths
_NUMBERS_PER_POINT = 2

_SIMPLIFY_RATIO = 50  # an edge is simplified to this many times less than err_m, since a wide buffer of it is slow
_ERROR_SLACK_M = 1  # so that an err_m of 0 still holds an edge that has not moved


class RebuildingScore(NamedTuple):
    """The mean IoU of the outlines from the compact form, and how many times fewer numbers that form has."""

    iou: float
    saving: float


class InterpolationErrors(NamedTuple):
    """The mean of 1 − IoU, of interpolating and of taking the nearest outline."""

    ours: float
    nearest: float

    @property
    def ratio(self):
        return self.ours / self.nearest


class ForecastScores(NamedTuple):
    """The mean IoU of the forecast, of standing still and of drifting; and the share of the edge within ``err_m``."""

    ours: float
    still: float
    drifting: float
    within_error: float


def hours(*counts):
    """The times so many hours after `START`."""
    return START + pd.to_timedelta(counts, "h")


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=32)


def seen(geometries, *, step=1, times=None, crs="local", **options):
    """The helix of one object, seen at ``times`` or else every ``step`` hours."""
    if times is None:
        counts = step * np.arange(len(geometries))
        times = hours(*counts)
    table = gpd.GeoDataFrame({"time": times}, geometry=list(geometries))
    return sthelix_geo.build(table, single=True, input_crs=crs, **options)


def real(data, name, **options):
    """The helix of one of the `REAL` sets."""
    path, reading = REAL[name]
    with _without_warnings():
        return sthelix_geo.build(data / path, single=True, **reading, **options)


def shapes(layer):
    return np.asarray(layer.geometry.array)


def iou(first, second):
    intersection = shapely.area(shapely.intersection(first, second))
    union = shapely.area(first) + shapely.area(second) - intersection
    return intersection / union


def rebuilding(helixes):
    """Rebuild one object's outlines from its compact form."""
    truth = shapes(helixes.outlines)
    rebuilt = helixes.compacted().outlines_at(helixes.outlines["time"])
    outline_numbers = 1 + _NUMBERS_PER_POINT * shapely.get_num_coordinates(truth)  # a time and the vertices
    compact_numbers = (
        outline_numbers[0]
        + _NUMBERS_PER_NODE * len(helixes.nodes)
        + _NUMBERS_PER_PRONG * len(helixes.prongs)
        + _NUMBERS_PER_POINT  # a fixed origin
    )
    return RebuildingScore(iou(shapes(rebuilt), truth).mean(), outline_numbers.sum() / compact_numbers)


def interpolating(helixes, every=4, first=0):
    """Keep one in ``every`` of one object's outlines, beginning at ``first``, and guess those between."""
    outlines = helixes.outlines
    kept = outlines.iloc[first::every]
    hidden = outlines.loc[kept.index[0] : kept.index[-1]].drop(kept.index)
    truth = shapes(hidden)
    interpolated = shapes(_build_from(kept).outlines_at(hidden["time"]))
    apart_s = np.subtract.outer(hidden["t_s"].to_numpy(), kept["t_s"].to_numpy())
    nearest = shapes(kept)[np.abs(apart_s).argmin(axis=1)]
    return InterpolationErrors(ours=1 - iou(interpolated, truth).mean(), nearest=1 - iou(nearest, truth).mean())


def forecasting(helixes, max_trials=400):
    """Forecast outlines one step ahead, each from its object's earlier ones, of which there must be two."""
    outlines = helixes.outlines
    earlier_counts = outlines.groupby("id").cumcount().to_numpy()
    targets = np.flatnonzero(earlier_counts >= 2)
    stride = math.ceil(len(targets) / max_trials)
    ious = []
    shares_within = []
    for row in targets[::stride]:
        earlier = outlines.iloc[row - earlier_counts[row] : row]
        target = outlines.iloc[[row]]
        with _without_warnings():
            forecast = _build_from(earlier).outlines_at(target["time"])
        guesses = [shapes(forecast)[0], shapes(earlier)[-1], _drifted(earlier, target["t_s"].item())]
        ious.append(iou(guesses, shapes(target)[0]))
        if np.isfinite(forecast["err_m"].item()):
            shares_within.append(_share_within_error(forecast, target))
    ours, still, drifting = np.mean(ious, axis=0)
    return ForecastScores(ours, still, drifting, np.mean(shares_within))


def matching(count, seed, *, turned=False, **options):
    """How often the nearest helix shares the behaviour."""
    helixes = sthelix_geo.build(synthetic.behaviours(count, seed=seed, turned=turned), id_field="name")
    matches = sthelix_geo.compare(helixes, top=1, **options)
    behaviour = helixes.spines.set_index("id")["behaviour"]
    own = behaviour[matches["id"]].to_numpy()
    nearest = behaviour[matches["other_id"]].to_numpy()
    return (own == nearest).mean()


@contextmanager
def _without_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sthelix_geo.SthelixWarning)
        yield


def _build_from(outlines):
    """Helixes of some rows of a layer of outlines."""
    return sthelix_geo.build(outlines[["id", "time", "geometry"]], id_field="id")


def _drifted(earlier, target_s):
    """The last outline, moved on at the velocity of the last step."""
    older, last = shapes(earlier)[-2:]
    older_s, last_s = earlier["t_s"].iloc[-2:]
    older_centre, last_centre = shapely.get_coordinates([older.centroid, last.centroid])
    drift = (last_centre - older_centre) * (target_s - last_s) / (last_s - older_s)
    return shapely.affinity.translate(last, *drift)


def _share_within_error(forecast, target):
    """The share of the true edge that lies within ``err_m`` of the forecast one. Each layer has one row."""
    plane = f"+proj=aeqd +lon_0={target['lon'].item()} +lat_0={target['lat'].item()}"
    forecast_edge = shapes(forecast.to_crs(plane))[0].boundary
    true_edge = shapes(target.to_crs(plane))[0].boundary
    error_m = forecast["err_m"].item()
    margin = forecast_edge.simplify(error_m / _SIMPLIFY_RATIO).buffer(error_m + _ERROR_SLACK_M)
    return true_edge.intersection(margin).length / true_edge.length

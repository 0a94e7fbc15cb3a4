"""Trials of rebuilding, interpolating, forecasting and matching, which the tests and the benchmark share."""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import shapely.affinity

import sthelix_geo
from sthelix_geo import synthetic

START = pd.Timestamp("2024-01-01", tz="UTC")
PUBLISHED = {"spine": "som", "sectors": 4, "origin": "centre", "against": "previous", "change": 9.5}
REAL = {
    "Katrina": ("outline-katrina/katrina.shp", {}),
    "Crooks fire": ("outline-fire-crooks", {"time_field": "poly_DateCurrent"}),
    "Black fire": ("outline-fire-black", {"time_field": "poly_DateCurrent"}),
}


def hours(*counts):
    return START + pd.to_timedelta(counts, "h")


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=32)


def seen(geometries, *, step=1, times=None, crs="local", **options):
    """The helix of one object, seen every ``step`` hours."""
    times = hours(*step * np.arange(len(geometries))) if times is None else times
    table = gpd.GeoDataFrame({"time": times}, geometry=list(geometries))
    return sthelix_geo.build(table, single=True, input_crs=crs, **options)


def real(data, name, **options):
    path, reading = REAL[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sthelix_geo.SthelixWarning)
        return sthelix_geo.build(data / path, single=True, **reading, **options)


def shapes(layer):
    return np.asarray(layer.geometry.array)


def iou(first, second):
    both = shapely.area(shapely.intersection(first, second))
    return both / (shapely.area(first) + shapely.area(second) - both)


def of_rows(outlines):
    return sthelix_geo.build(outlines[["id", "time", "geometry"]], id_field="id")


def rebuilding(helixes):
    """One object's mean IoU from its compact form, and how many times fewer numbers that has.

    An outline is a time and two numbers a vertex, a node is three, a prong four, and a fixed origin two.
    """
    truth = shapes(helixes.outlines)
    rebuilt = helixes.compacted().outlines_at(helixes.outlines["time"])
    sizes = 1 + 2 * shapely.get_num_coordinates(truth)
    kept = sizes[0] + 3 * len(helixes.nodes) + 4 * len(helixes.prongs) + 2
    return iou(shapes(rebuilt), truth).mean(), sizes.sum() / kept


def interpolating(helixes, every=4, first=0):
    """The mean error, 1 − IoU, on one object's outlines that were left out: interpolated, and taking the nearest."""
    outlines = helixes.outlines
    kept = outlines.iloc[first::every]
    hidden = outlines.loc[kept.index[0] : kept.index[-1]].drop(kept.index)
    nearest = np.abs(np.subtract.outer(hidden["t_s"].to_numpy(), kept["t_s"].to_numpy())).argmin(axis=1)
    guesses = shapes(of_rows(kept).outlines_at(hidden["time"])), shapes(kept)[nearest]
    return tuple(1 - iou(guess, shapes(hidden)).mean() for guess in guesses)


def forecasting(helixes, most=400):
    """Mean IoU one step ahead of the forecast, standing still and drifting; and how often ``err_m`` held the edge."""
    outlines = helixes.outlines
    rank = outlines.groupby("id").cumcount().to_numpy()
    targets = np.flatnonzero(rank >= 2)
    targets = targets[:: -(-len(targets) // most)]
    scores, held = [], []
    for row in targets:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sthelix_geo.SthelixWarning)
            ahead = of_rows(outlines.iloc[row - rank[row] : row]).outlines_at(outlines["time"].iloc[row])
        older, last, truth = shapes(outlines)[row - 2 : row + 1]
        before, step = np.diff(outlines["t_s"].to_numpy()[row - 2 : row + 1])
        drift = np.diff(shapely.get_coordinates([older.centroid, last.centroid]), axis=0)[0] * step / before
        scores.append(iou([shapes(ahead)[0], last, shapely.affinity.translate(last, *drift)], truth))
        if np.isfinite(error := ahead["err_m"].iloc[0]):
            plane = f"+proj=aeqd +lon_0={outlines['lon'].iloc[row]} +lat_0={outlines['lat'].iloc[row]}"
            guess, seen = (shapes(layer.to_crs(plane))[0] for layer in (ahead, outlines.iloc[[row]]))
            edge = seen.boundary
            held.append(edge.intersection(guess.boundary.simplify(error / 50).buffer(error + 1)).length / edge.length)
    return (*np.mean(scores, axis=0), np.mean(held))


def matching(count, seed, *, turned=False, **options):
    """How often the nearest helix shares the behaviour."""
    helixes = sthelix_geo.build(synthetic.behaviours(count, seed=seed, turned=turned), id_field="name")
    matches = sthelix_geo.compare(helixes, top=1, **options)
    behaviour = helixes.spines.set_index("id")["behaviour"]
    return (behaviour[matches["id"]].to_numpy() == behaviour[matches["other_id"]].to_numpy()).mean()

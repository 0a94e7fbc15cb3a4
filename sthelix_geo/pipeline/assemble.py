"""From identified outlines or fixes to a `HelixSet`."""

from functools import lru_cache
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import group_offsets, median_by, owners
from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo._core.times import shortest_steps
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground import Ground, spacetime
from sthelix_geo.helix.spine import Centres
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.options.helixes import HelixOptions
from sthelix_geo.pipeline import helix_layers
from sthelix_geo.pipeline.attributes import with_attributes
from sthelix_geo.pipeline.measuring import OutlineSeries, measure_outlines
from sthelix_geo.pipeline.observations import Observations
from sthelix_geo.schema import Field
from sthelix_geo.schema.dataframes import empty_layer
from sthelix_geo.schema.helixes import HELIXES, NODES, SPINES

# The default tolerances, which the manual states: a spine that errs by less looks right beside its object or track.
_TOLERANCES_IN_A_RADIUS = 10
_TOLERANCES_IN_A_DIAGONAL = 100

# A centre that moves less than this is at rest: the difference is rounding, and would give a random heading.
_REST_RADII = 1e-4
_REST_M = 1e-6


def helixes_from_outlines(
    table: pd.DataFrame,
    ground: Ground,
    options: HelixOptions,
    *,
    fields: tuple[Field, ...] = (),
    events: pd.DataFrame | None = None,
    attributes: pd.DataFrame | None = None,
    epoch: int | None = None,
) -> HelixSet:
    """Build a helix for each object in a table of outlines (see `sthelix_geo.schema.outline_table`).

    ``fields`` are the optional fields of the layer ``outlines`` to take from the table. ``events`` has ``id``,
    ``other_id``, ``time`` and ``kind``, and ``attributes`` is indexed by id. ``epoch`` is the time from which ``t_s``
    counts: by default, the first.
    """
    output = ground.for_output(options.crs)
    table = table.sort_values(["id", "time"], kind="stable")
    ids = table["id"].to_numpy()
    time = table["time"].to_numpy(np.int64)
    epoch = _first_time(time) if epoch is None else epoch
    series = _series(table, (time - epoch) / MICROS_PER_S, group_offsets(ids), options)
    measured = measure_outlines(series, ground, options)

    lon = measured.of_outlines("lon")
    lat = measured.of_outlines("lat")
    centres = Centres(lon, lat, series.seconds, series.offsets, ground.surface)
    radius_m = np.sqrt(measured.of_outlines("area_m2") / np.pi)
    polygons = output.convert(series.outlines, ground)
    west, _, east, _ = shapely.bounds(polygons).T
    observed = Observations(
        ids=ids,
        time=time,
        centres=centres,
        at_edge=~shapely.is_missing(series.cuts),
        rest_m=np.maximum(_REST_RADII * radius_m, _REST_M),
        shortest_step_s=shortest_steps(series.seconds, series.offsets),
        near_x=(west + east) / 2,
        output=output,
        epoch=epoch,
        z_per_s=_z_per_s(centres, output, options, margin_m=radius_m.max(initial=0)),
    )

    fit = helix_layers.fit_spines(observed, _outline_tolerance(series, radius_m, options), options)
    origin = np.where(measured.has_fixed_origin, "fixed", "centre")
    n_prongs = np.bincount(centres.owner[measured.prong_rows], minlength=len(origin))
    legs = helix_layers.legs_between(observed, slice(None), observed.offsets)
    causes = table["cause"].to_numpy(object, na_value=None)
    optional = {field.name: table[field.name].array for field in fields}
    return HelixSet(
        spines=with_attributes(helix_layers.spines_layer(observed, fit, origin, n_prongs), attributes),
        nodes=helix_layers.nodes_layer(observed, fit),
        prongs=helix_layers.prongs_layer(observed, measured, legs, causes, options),
        outlines=helix_layers.outlines_layer(observed, measured, legs, polygons, optional),
        events=helix_layers.events_layer(observed, events),
        meta=_meta(observed, options),
    )


def helixes_from_fixes(fixes: Fixes, options: HelixOptions) -> HelixSet:
    """Build a spine and its nodes for each track. The other layers are empty."""
    output = fixes.ground.for_output(options.crs)
    fix_count = len(fixes.time)
    track_count = len(fixes.ids)
    epoch = _first_time(fixes.time)
    seconds = (fixes.time - epoch) / MICROS_PER_S
    centres = Centres(fixes.lon, fixes.lat, seconds, fixes.offsets, fixes.ground.surface)
    observed = Observations(
        ids=fixes.ids[owners(fixes.offsets)],
        time=fixes.time,
        centres=centres,
        at_edge=np.zeros(fix_count, bool),
        rest_m=np.full(fix_count, _REST_M),
        shortest_step_s=shortest_steps(seconds, fixes.offsets),
        near_x=fixes.x if output is fixes.ground else np.zeros(fix_count),
        output=output,
        epoch=epoch,
        z_per_s=_z_per_s(centres, output, options, margin_m=0),
    )
    if options.tolerance is None:
        tolerance_m = centres.diagonals() / _TOLERANCES_IN_A_DIAGONAL
    else:
        tolerance_m = np.full(track_count, options.tolerance)
    fit = helix_layers.fit_spines(observed, tolerance_m, options)
    no_origin = np.full(track_count, None)
    spines = helix_layers.spines_layer(observed, fit, no_origin, n_prongs=np.zeros(track_count, np.int64))
    empty = _layers_without_rows(output.crs.srs, spines["id"].dtype)
    return HelixSet(
        spines=with_attributes(spines, fixes.attributes.set_axis(fixes.ids)),
        nodes=helix_layers.nodes_layer(observed, fit),
        **{name: layer.copy() for name, layer in empty.items()},
        meta=_meta(observed, options),
    )


def _series(table: pd.DataFrame, seconds: np.ndarray, offsets: np.ndarray, options: HelixOptions) -> OutlineSeries:
    resolution = table["resolution"].to_numpy(float, copy=True)
    if options.resolution is not None:
        resolution[:] = options.resolution
    return OutlineSeries(
        outlines=as_multipolygons(np.asarray(table["geometry"], object)),
        cuts=np.asarray(table["cut"], object),
        seconds=seconds,
        resolution=resolution,
        offsets=offsets,
    )


def _outline_tolerance(series: OutlineSeries, radius_m: np.ndarray, options: HelixOptions) -> np.ndarray:
    if options.tolerance is not None:
        return np.full(len(series.offsets) - 1, options.tolerance)
    by_size = median_by(radius_m, series.offsets) / _TOLERANCES_IN_A_RADIUS
    return np.maximum(by_size, median_by(series.resolution, series.offsets))


def _first_time(time: np.ndarray) -> int:
    return int(time.min()) if len(time) else 0


def _z_per_s(centres: Centres, output: Ground, options: HelixOptions, margin_m: float) -> float:
    if options.z_scale:
        return options.z_scale
    duration_s = centres.seconds.max(initial=0)
    return spacetime.default_z_per_s(output, centres.lon, centres.lat, duration_s, margin_m)


def _meta(observed: Observations, options: HelixOptions) -> dict[str, Any]:
    return {"epoch_us": observed.epoch, "z_per_s": observed.z_per_s, "options": options.stored()}


@lru_cache
def _layers_without_rows(crs: str, id_type: Any) -> dict[str, gpd.GeoDataFrame]:
    """The layers that points leave empty. They are kept, since making them takes longer than a long track's spine."""
    unfilled = [layer for layer in HELIXES.required_layers if layer not in (SPINES, NODES)]
    return {layer.name: empty_layer(layer, crs, id_type) for layer in unfilled}

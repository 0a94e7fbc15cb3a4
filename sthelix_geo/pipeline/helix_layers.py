"""One function for each layer of a set of helixes. `sthelix_geo.schema.helixes` declares their fields."""

from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.times import MISSING, to_stamps
from sthelix_geo.ground import spacetime
from sthelix_geo.helix.legs import Legs, node_fields
from sthelix_geo.helix.spine import choose_nodes
from sthelix_geo.helix.wedges import wedge_polygons
from sthelix_geo.options.helixes import HelixOptions
from sthelix_geo.pipeline.measuring import Batch, Measurements
from sthelix_geo.pipeline.observations import Observations
from sthelix_geo.schema.helixes import EVENTS, NODES, OUTLINES, PRONGS, SPINES


class SpineFit(NamedTuple):
    """The observations that were kept as nodes, where they are drawn, and how well each spine fits."""

    rows: np.ndarray
    offsets: np.ndarray  # of each object among the nodes
    legs: Legs
    xyz: tuple[np.ndarray, np.ndarray, np.ndarray]
    tolerance_m: np.ndarray
    max_error_m: np.ndarray


def legs_between(observed: Observations, rows: np.ndarray | slice, offsets: np.ndarray) -> Legs:
    shortest_s = observed.shortest_step_s[rows]
    return Legs.of(observed.centres, rows, offsets, rest_m=observed.rest_m[rows], shortest_s=shortest_s)


def fit_spines(observed: Observations, tolerance_m: np.ndarray, options: HelixOptions) -> SpineFit:
    is_node, max_error_m = choose_nodes(
        observed.centres, tolerance_m, spine=options.spine, nodes=options.nodes, threads=options.threads
    )
    rows = np.flatnonzero(is_node)
    offsets = np.searchsorted(rows, observed.offsets)
    x, y = observed.centre_xy(rows)
    return SpineFit(
        rows=rows,
        offsets=offsets,
        legs=legs_between(observed, rows, offsets),
        xyz=(observed.output.unbroken(x, offsets), y, observed.z(rows)),
        tolerance_m=tolerance_m if options.nodes is None else np.full(len(tolerance_m), np.nan),
        max_error_m=max_error_m,
    )


def spines_layer(observed: Observations, fit: SpineFit, origin: np.ndarray, n_prongs: np.ndarray) -> gpd.GeoDataFrame:
    first = observed.offsets[:-1]
    last = observed.offsets[1:] - 1
    columns = {
        "id": observed.ids[first],
        "t_start": to_stamps(observed.time[first]),
        "t_end": to_stamps(observed.time[last]),
        "n_obs": np.diff(observed.offsets),
        "n_nodes": np.diff(fit.offsets),
        "n_prongs": n_prongs,
        "length_m": np.add.reduceat(np.nan_to_num(fit.legs.length), fit.offsets[:-1]),
        "tol_m": fit.tolerance_m,
        "max_err_m": fit.max_error_m,
        "origin": origin,
        "z_per_s": np.full(len(first), observed.z_per_s),
    }
    return observed.layer(SPINES, columns, spacetime.lines(observed.output, *fit.xyz, fit.offsets))


def nodes_layer(observed: Observations, fit: SpineFit) -> gpd.GeoDataFrame:
    columns = {
        **observed.keys(fit.rows),
        **node_fields(fit.legs, fit.offsets),
        "at_edge": observed.at_edge[fit.rows],
    }
    return observed.layer(NODES, columns, spacetime.points(*fit.xyz))


def prongs_layer(
    observed: Observations, measured: Measurements, legs: Legs, causes: np.ndarray, options: HelixOptions
) -> gpd.GeoDataFrame:
    """``legs`` and ``causes`` have a row for each observation."""
    rows = measured.prong_rows
    r_pct = measured.of_prongs("r_pct")
    columns = {
        **observed.keys(rows),
        "kind": np.array(["collapse", "expansion"], object)[(r_pct > 0).astype(int)],
        "cause": causes[rows],
        "r_pct": r_pct,
        "az_from": measured.of_prongs("az_from"),
        "az_to": measured.of_prongs("az_to"),
        "dr_m": measured.of_prongs("dr_m"),
        "rate_m_s": np.where(legs.too_brief[rows], np.nan, measured.of_prongs("rate_m_s")),
        "area_pct": measured.of_prongs("area_pct"),
        "origin_lon": measured.of_prongs("origin_lon"),
        "origin_lat": measured.of_prongs("origin_lat"),
    }
    return observed.layer(PRONGS, columns, _wedges(observed, measured, options))


def _wedges(observed: Observations, measured: Measurements, options: HelixOptions) -> np.ndarray:
    def draw(batch: Batch) -> np.ndarray:
        growth = batch.growth
        rows = batch.prong_rows
        return wedge_polygons(
            growth.wedges,
            growth.prongs["origin_lon"],
            growth.prongs["origin_lat"],
            observed.near_x[rows],
            observed.z(rows),
            observed.output,
            band=options.wedge == "band",
        )

    # A polygon costs more to send than to draw, so this work stays off any cluster.
    with_prongs = [batch for batch in measured.batches if len(batch.growth.wedges)]
    return np.concatenate([np.empty(0, object), *in_order(draw, with_prongs, options.threads)])


def outlines_layer(
    observed: Observations, measured: Measurements, legs: Legs, polygons: np.ndarray, optional: dict[str, Any]
) -> gpd.GeoDataFrame:
    """``polygons`` are in the CRS of the result, and ``optional`` has the optional fields that the source gives."""
    next_time = np.roll(observed.time, -1)
    next_time[observed.offsets[1:] - 1] = MISSING
    columns = {
        **observed.keys(slice(None)),
        "t_next": to_stamps(next_time),
        "area_m2": measured.of_outlines("area_m2"),
        "lon": observed.centres.lon,
        "lat": observed.centres.lat,
        "speed_m_s": legs.per_second(legs.length),
        "heading": legs.arriving,
        "spread_az": measured.of_outlines("spread_az"),
        "spread_m_s": legs.per_second(measured.of_outlines("advance_m")),
        "at_edge": observed.at_edge,
        **optional,
    }
    return observed.layer(OUTLINES, columns, polygons)


def events_layer(observed: Observations, events: pd.DataFrame | None) -> gpd.GeoDataFrame:
    """Each event lies at the centre of the object that goes on. Those of other objects are left out."""
    rows = np.zeros(0, np.int64)
    other_id = observed.ids[:0]
    kind = np.empty(0, object)
    if events is not None and len(events):
        events = events.sort_values(["id", "time", "other_id"])
        observations = pd.MultiIndex.from_arrays([observed.ids, observed.time])
        rows = observations.get_indexer(pd.MultiIndex.from_frame(events[["id", "time"]]))
        is_ours = rows >= 0
        rows = rows[is_ours]
        other_id = events["other_id"].to_numpy()[is_ours]
        kind = events["kind"].to_numpy(object)[is_ours]
    columns = {**observed.keys(rows), "other_id": other_id, "kind": kind}
    x, y = observed.centre_xy(rows)
    return observed.layer(EVENTS, columns, spacetime.points(x, y, observed.z(rows)))

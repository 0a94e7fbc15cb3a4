"""From identified outlines or fixes to the layers of a `HelixSet`."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import batches, group_offsets, median_by, offsets_of, owners
from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo._core.times import MISSING, shortest_steps, to_stamps
from sthelix_geo._core.workers import spread
from sthelix_geo.errors import LimitError
from sthelix_geo.ground import Ground, spacetime
from sthelix_geo.helix.growth import Growth, measure_growth
from sthelix_geo.helix.legs import Legs, node_fields
from sthelix_geo.helix.spine import Centres, choose_nodes
from sthelix_geo.helix.wedges import wedge_polygons
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.options.helixes import HelixOptions, ProngOptions
from sthelix_geo.pipeline.attributes import carried_names
from sthelix_geo.schema import Field
from sthelix_geo.schema.helixes import PRONGS, SPINES
from sthelix_geo.schema.outline_table import outline_table

MOST_SECTOR_CELLS = 200_000_000
_BATCH = 150_000  # vertices: a batch's arrays stay in the processor's cache


@dataclass(frozen=True)
class _Run:
    """Observations in order of object and time, and where the result stands in space and time."""

    ids: np.ndarray
    time: np.ndarray
    offsets: np.ndarray
    epoch: int
    output: Ground
    z_per_s: float = 1.0

    @property
    def seconds(self) -> np.ndarray:
        return (self.time - self.epoch) / 1e6

    def stamped(self, rows: np.ndarray | slice) -> dict[str, Any]:
        return {"id": _labels(self.ids[rows]), "time": to_stamps(self.time[rows]), "t_s": self.seconds[rows]}

    def scaled(self, given: float | None, centres: Centres, margin_m: float) -> "_Run":
        duration = self.seconds.max(initial=0)
        z_per_s = given or spacetime.default_z_per_s(self.output, centres.lon, centres.lat, duration, margin_m)
        return replace(self, z_per_s=z_per_s)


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
    """Build a helix for each ``id``.

    ``table`` has one row for each id and ``time`` (microseconds), with a valid ``geometry``. It may have a ``cut``
    (lines where the edge of the data cuts the outline, else None), a ``resolution`` (metres) and a ``cause``
    (for its prongs). Other columns pass through to the outlines.

    ``events`` has ``id``, ``other_id``, ``time`` and ``kind``; ``attributes`` is indexed by id.
    """
    table = table.sort_values(["id", "time"], kind="stable")
    ids, time = table["id"].to_numpy(), table["time"].to_numpy(np.int64)
    run = _Run(ids, time, group_offsets(ids), _epoch(time, epoch), ground.for_output(options.crs))
    outlines = as_multipolygons(np.asarray(table["geometry"], object))
    cuts = np.asarray(table["cut"], object)
    resolution = np.asarray(table["resolution"], float)
    if options.resolution is not None:
        resolution = np.full(len(table), options.resolution)
    pieces = _measure(outlines, cuts, resolution, run, ground, options)
    measured = _joined([growth.outlines for _, growth in pieces], "area_m2 lon lat advance_m spread_az")

    radius, at_edge = np.sqrt(measured["area_m2"] / np.pi), ~shapely.is_missing(cuts)
    centres = Centres(measured["lon"], measured["lat"], run.seconds, run.offsets, ground.surface)
    run = run.scaled(options.z_scale, centres, radius.max(initial=0))
    shown = run.output.convert(outlines, ground)
    near_x = shapely.bounds(shown)[:, ::2].mean(axis=1)
    rest_m, shortest_s = np.maximum(1e-4 * radius, 1e-6), shortest_steps(run.seconds, run.offsets)
    legs = Legs.of(centres, slice(None), run.offsets, rest_m=rest_m, shortest_s=shortest_s)

    tolerance = np.maximum(median_by(radius, run.offsets) / 10, median_by(resolution, run.offsets))
    spines, nodes = _spines_and_nodes(run, centres, tolerance, options, rest_m, at_edge, near_x)
    events_layer = _events(events, run, centres, near_x)
    causes = table["cause"].to_numpy(object, na_value=None)
    prongs, prong_rows = _prongs(pieces, run, legs, causes, near_x, options)
    spines["n_prongs"] = np.bincount(centres.owner[prong_rows], minlength=len(spines))
    fixed = np.concatenate([np.zeros(0, bool), *(growth.fixed for _, growth in pieces)])
    spines["origin"] = _text(np.where(fixed, "fixed", "centre"))

    following = np.roll(time, -1)
    following[run.offsets[1:] - 1] = MISSING
    columns = run.stamped(slice(None)) | {
        "t_next": to_stamps(following),
        **{name: measured[name] for name in ("area_m2", "lon", "lat")},
        "speed_m_s": legs.per_second(legs.length),
        "heading": legs.arriving,
        "spread_az": measured["spread_az"],
        "spread_m_s": legs.per_second(measured["advance_m"]),
        "at_edge": at_edge,
        **{field.name: table[field.name].array for field in fields},
    }
    layers = _with(spines, attributes), nodes, prongs, spacetime.layer(columns, shown, run.output), events_layer
    return HelixSet(*layers, meta=_meta(run, options))


def helixes_from_fixes(fixes: Fixes, options: HelixOptions) -> HelixSet:
    """Build a spine, without prongs, for each track."""
    ground, ids = fixes.ground, fixes.ids[owners(fixes.offsets)]
    run = _Run(ids, fixes.time, fixes.offsets, _epoch(fixes.time, None), ground.for_output(options.crs))
    centres = Centres(fixes.lon, fixes.lat, run.seconds, run.offsets, ground.surface)
    run = run.scaled(options.z_scale, centres, 0)
    tolerance = centres.diagonals() / 100 if options.tolerance is None else np.zeros(len(fixes.ids))
    near_x = fixes.x if run.output is ground else np.zeros(len(ids))
    spines, nodes = _spines_and_nodes(
        run, centres, tolerance, options, np.full(len(ids), 1e-6), np.zeros(len(ids), bool), near_x
    )
    empty = _no_helixes(run.output.crs.srs, ids.dtype)
    spines = _with(spines, fixes.attributes.set_axis(fixes.ids))
    return HelixSet(spines, nodes, empty.prongs.copy(), empty.outlines.copy(), empty.events.copy(), _meta(run, options))


@lru_cache(8)
def _no_helixes(crs: str, id_type: np.dtype) -> HelixSet:
    """Empty, typed layers. They are kept, since making them takes longer than the spine of a long track."""
    nothing = outline_table(id=np.empty(0, id_type), geometry=np.empty(0, object))
    return helixes_from_outlines(nothing, Ground(crs), HelixOptions())


def _epoch(time: np.ndarray, given: int | None) -> int:
    return given if given is not None else int(time.min()) if len(time) else 0


def _meta(run: _Run, options: HelixOptions) -> dict[str, Any]:
    return {"epoch_us": run.epoch, "z_per_s": run.z_per_s, "options": options.stored()}


def _text(values: np.ndarray) -> pd.Series:
    """A column of text that is typed as such even when it is empty or all null."""
    return pd.Series(values, dtype=pd.Series([""]).dtype)


def _labels(ids: np.ndarray) -> np.ndarray | pd.Series:
    return _text(ids) if ids.dtype.kind == "O" else ids


def _joined(parts: list[dict[str, np.ndarray]], names: str) -> dict[str, np.ndarray]:
    return {name: np.concatenate([np.zeros(0), *(part[name] for part in parts)]) for name in names.split()}


def _measure(
    outlines: np.ndarray, cuts: np.ndarray, resolution: np.ndarray, run: _Run, ground: Ground, options: HelixOptions
) -> list[tuple[int, Growth]]:
    """The growth of batches of whole objects, each with its first row."""
    if len(outlines) * options.sectors > MOST_SECTOR_CELLS:
        raise LimitError(
            f"{len(outlines):,} outlines of {options.sectors:,} `sectors` are past the limit of {MOST_SECTOR_CELLS:,} "
            "in all. Use fewer `sectors`, or a shorter run."
        )
    seconds, work = run.seconds, offsets_of(shapely.get_num_coordinates(outlines) + options.sectors)

    groups = [run.offsets[objects.start : objects.stop + 1] for objects in batches(work[run.offsets], _BATCH)]
    given = outlines, cuts, seconds, resolution
    tasks: list[Any] = [(*(values[at[0] : at[-1]] for values in given), at - at[0]) for at in groups]
    shaping = ProngOptions.within(options)
    found = spread(lambda task: measure_growth(*task, ground=ground, options=shaping), tasks, options.threads)
    return list(zip((at[0] for at in groups), progress.steps(found, "Measuring outlines", len(groups)), strict=True))


def _spines_and_nodes(
    run: _Run,
    centres: Centres,
    default_tolerance: np.ndarray,
    options: HelixOptions,
    rest_m: np.ndarray,
    at_edge: np.ndarray,
    near_x: np.ndarray,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    tolerance = default_tolerance if options.tolerance is None else np.full(len(default_tolerance), options.tolerance)
    keep, worst = choose_nodes(centres, tolerance, spine=options.spine, nodes=options.nodes, threads=options.threads)
    rows, first, last = np.flatnonzero(keep), run.offsets[:-1], run.offsets[1:] - 1
    offsets = np.searchsorted(rows, run.offsets)
    shortest_s = shortest_steps(centres.seconds, run.offsets)
    legs = Legs.of(centres, rows, offsets, rest_m=rest_m[rows], shortest_s=shortest_s[rows])
    x, y = run.output.xy(centres.lon[rows], centres.lat[rows])
    x, z = run.output.unbroken(run.output.near(x, near_x[rows]), offsets), centres.seconds[rows] * run.z_per_s
    fields = node_fields(legs, offsets)
    nodes = run.stamped(rows) | fields | {"qualifier": _text(fields["qualifier"]), "at_edge": at_edge[rows]}
    spines = {
        "id": _labels(run.ids[first]),
        "t_start": to_stamps(run.time[first]),
        "t_end": to_stamps(run.time[last]),
        "n_obs": np.diff(run.offsets),
        "n_nodes": np.diff(offsets),
        "n_prongs": np.zeros(len(first), np.int64),
        "length_m": np.add.reduceat(np.nan_to_num(legs.length), offsets[:-1]),
        "tol_m": tolerance if options.nodes is None else np.full(len(first), np.nan),
        "max_err_m": worst,
        "origin": _text(np.full(len(first), None)),
        "z_per_s": np.full(len(first), run.z_per_s),
    }
    return (
        spacetime.layer(spines, spacetime.lines(run.output, x, y, z, offsets), run.output),
        spacetime.layer(nodes, spacetime.points(x, y, z), run.output),
    )


def _prongs(
    pieces: list[tuple[int, Growth]],
    run: _Run,
    legs: Legs,
    causes: np.ndarray,
    near_x: np.ndarray,
    options: HelixOptions,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The layer, and the observation that each prong belongs to."""
    z = run.seconds * run.z_per_s

    def draw(piece: tuple[int, Growth]) -> np.ndarray:
        fields, rows = piece[1].prongs, piece[0] + piece[1].prongs["row"]
        place = fields["origin_lon"], fields["origin_lat"], near_x[rows], z[rows]
        return wedge_polygons(piece[1].wedges, *place, run.output, options.wedge == "band")

    # A polygon costs more to send than to draw, so this work stays off any cluster.
    pieces = [piece for piece in pieces if len(piece[1].wedges)]
    polygons = np.concatenate([np.empty(0, object), *in_order(draw, pieces, options.threads)])
    rows = np.concatenate([np.zeros(0, np.int64), *(first + growth.prongs["row"] for first, growth in pieces)])
    fields = _joined([growth.prongs for _, growth in pieces], " ".join(PRONGS.field_names[5:]))
    fields["rate_m_s"][legs.too_brief[rows]] = np.nan
    kinds = np.array(["collapse", "expansion"], object)[(fields["r_pct"] > 0).astype(int)]
    columns = run.stamped(rows) | {"kind": _text(kinds), "cause": _text(causes[rows])} | fields
    return spacetime.layer(columns, polygons, run.output), rows


def _events(events: pd.DataFrame | None, run: _Run, centres: Centres, near_x: np.ndarray) -> pd.DataFrame:
    """Each event at the centre of the object that goes on."""
    rows, other, kinds = np.zeros(0, np.int64), run.ids[:0], np.empty(0, object)
    if events is not None and len(events):
        events = events.sort_values(["id", "time", "other_id"])
        rows = pd.MultiIndex.from_arrays([run.ids, run.time]).get_indexer(
            pd.MultiIndex.from_frame(events[["id", "time"]])
        )
        found = rows >= 0
        rows, other, kinds = rows[found], events["other_id"].to_numpy()[found], events["kind"].to_numpy(object)[found]
    x, y = run.output.xy(centres.lon[rows], centres.lat[rows])
    points = spacetime.points(run.output.near(x, near_x[rows]), y, centres.seconds[rows] * run.z_per_s)
    columns = {"id": None, "other_id": _labels(other)} | run.stamped(rows) | {"kind": _text(kinds)}
    return spacetime.layer(columns, points, run.output)


def _with(spines: pd.DataFrame, attributes: pd.DataFrame | None) -> pd.DataFrame:
    if attributes is None or not attributes.shape[1]:
        return spines
    carried = carried_names(attributes).reindex(spines["id"]).reset_index(drop=True).infer_objects()
    return spines.join(carried)[[*SPINES.field_names, *carried, "geometry"]]

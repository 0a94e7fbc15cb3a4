"""Everything that is read from the shapes of outlines: area, centre, origin, spread and prongs."""

from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, owners
from sthelix_geo._core.shapes.distance import farthest_advance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.ground.measure import Draped
from sthelix_geo.helix.origin import spreads_in_place
from sthelix_geo.helix.prongs import find_prongs
from sthelix_geo.helix.sectors import SEEN, sector_radii, see_past_cuts
from sthelix_geo.helix.wedges import wedge_rings
from sthelix_geo.options.helixes import ProngOptions


@dataclass(frozen=True)
class Growth:
    """Columns by outline and by prong, whether each object's origin is fixed, and the prongs' wedges in metres."""

    outlines: dict[str, np.ndarray]
    prongs: dict[str, np.ndarray]
    fixed: np.ndarray
    wedges: Rings


def measure_growth(
    outlines: np.ndarray,
    cuts: np.ndarray,
    seconds: np.ndarray,
    resolution: np.ndarray,
    offsets: np.ndarray,
    *,
    ground: Ground,
    options: ProngOptions,
) -> Growth:
    """Measure whole objects, whose outlines are the groups of ``offsets``. ``cuts`` is None for a whole outline."""
    draped, owner, surface = Draped.polygons(outlines, ground), owners(offsets), ground.surface
    area, lon, lat = draped.centres()
    if options.origin == "auto":
        fixed = spreads_in_place(outlines, area, lon, lat, offsets, ground)
    else:
        fixed = np.full(len(offsets) - 1, options.origin == "fixed")
    # Areas are rounded, so that which of several equal outlines is the smallest does not hang on the CRS.
    smallest = argmax_by(-np.round(area / np.minimum.reduceat(area, offsets[:-1])[owner], 5), offsets)
    source = np.where(fixed[owner], smallest[owner], np.arange(len(area)))
    origin = lon[source], lat[source]
    rings, whole = draped.about(*origin), shapely.is_missing(cuts)
    radii = sector_radii(rings, options.sectors, area)
    state, shift = np.full(radii.shape, SEEN, np.int64), np.zeros((len(area), 2))
    if not whole.all():
        cut_lines = Draped.lines(cuts, ground, outlines).about(*origin)
        radii, state, shift = see_past_cuts(rings, cut_lines, radii, offsets, fixed, resolution)
    noise = np.where(shift.any(axis=1), 2 * resolution, resolution)  # an origin that was fitted errs as much again
    prongs = find_prongs(
        radii, state, whole, seconds, offsets, change=options.change, resolution=noise, against=options.against
    )
    origin_lon, origin_lat = origin[0][prongs.row], origin[1][prongs.row]
    if len(moved := np.flatnonzero(shift[prongs.row].any(axis=1))):
        planes = surface.planes(origin_lon[moved], origin_lat[moved])
        origin_lon[moved], origin_lat[moved] = surface.from_planes(
            shift[prongs.row[moved]], np.arange(len(moved) + 1), planes
        )
    spreading = np.flatnonzero(fixed[owner] & (np.arange(len(area)) > offsets[owner]))
    advance, azimuth = np.full((2, len(area)), np.nan)
    if len(spreading):
        advance[spreading], azimuth[spreading] = _spread(rings, spreading, area, resolution, origin, ground)
    return Growth(
        {"area_m2": area, "lon": lon, "lat": lat, "advance_m": advance, "spread_az": azimuth},
        {"row": prongs.row, **prongs.fields, "origin_lon": origin_lon, "origin_lat": origin_lat},
        fixed,
        wedge_rings(prongs, options.sectors, options.wedge == "band"),
    )


def _spread(
    rings: Rings,
    rows: np.ndarray,
    area: np.ndarray,
    resolution: np.ndarray,
    origin: tuple[np.ndarray, np.ndarray],
    ground: Ground,
) -> tuple[np.ndarray, np.ndarray]:
    """The length and true azimuth of the farthest advance of each of ``rows`` from the outline before it."""
    needed = np.union1d(rows - 1, rows)
    rings = rings.take(needed)
    low, high = rings.bounds()
    # The farthest point may lie along an edge, as where an outline closes over a bay.
    rings = rings.densified(np.maximum(np.sqrt(area[needed]) / 40, (high - low).max(axis=1) / 400))
    length, ends = farthest_advance(rings, np.searchsorted(needed, rows), resolution[rows] / 1.5)
    aimed, azimuth = np.flatnonzero(~np.isnan(ends).any(axis=1)), np.full(len(rows), np.nan)
    planes = ground.surface.planes(origin[0][rows[aimed]], origin[1][rows[aimed]])
    lon, lat = ground.surface.from_planes(ends[aimed].reshape(-1, 2), np.arange(0, 2 * len(aimed) + 1, 2), planes)
    azimuth[aimed], _, length[aimed] = ground.surface.between(lon[::2], lat[::2], lon[1::2], lat[1::2])
    return length, azimuth

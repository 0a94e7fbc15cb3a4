"""Everything that is read from the shapes of outlines: area, centre, origin, spread and prongs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.shapes.distance import farthest_advance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground, Surface
from sthelix_geo.ground.measure import Draped
from sthelix_geo.helix.origin import origin_rows, spreads_in_place
from sthelix_geo.helix.prongs import OutlineFacts, find_prongs
from sthelix_geo.helix.sectors import sector_radii
from sthelix_geo.helix.visibility import SectorView, see_past_cuts
from sthelix_geo.helix.wedges import wedge_rings
from sthelix_geo.options.helixes import ProngOptions
from sthelix_geo.schema.outline_table import RESOLUTION_PIXELS

_FITTED_ORIGIN_RESOLUTIONS = 2  # an origin that was fitted errs by as much again as the outline

# The farthest point of an advance may lie along an edge, as where an outline closes over a bay. So edges are cut into
# pieces: shorter ones find it more exactly, and take longer.
_PIECES_PER_ROOT_AREA = 40
_MAX_PIECES_PER_EXTENT = 400  # for a long, thin outline


@dataclass(frozen=True)
class Growth:
    """Columns by outline and by prong, whether each object's origin is fixed, and the prongs' wedges in metres."""

    outlines: dict[str, np.ndarray]
    prongs: dict[str, np.ndarray]
    fixed: np.ndarray
    wedges: Rings


class _Origins(NamedTuple):
    """The points that growth is measured from. Each is the centre of an equal-area plane."""

    lon: np.ndarray
    lat: np.ndarray

    def take(self, rows: np.ndarray) -> "_Origins":
        return _Origins(self.lon[rows], self.lat[rows])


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
    draped = Draped.polygons(outlines, ground)
    area, lon, lat = draped.centres()
    if options.origin == "auto":
        fixed = spreads_in_place(outlines, area, lon, lat, offsets, ground)
    else:
        fixed = np.full(len(offsets) - 1, options.origin == "fixed")
    origins = _Origins(lon, lat).take(origin_rows(area, offsets, fixed))
    rings = draped.about(origins.lon, origins.lat)

    radii = sector_radii(rings, options.sectors, area)
    is_whole = shapely.is_missing(cuts)
    if is_whole.all():
        view = SectorView.unobstructed(radii)
    else:
        cut_lines = Draped.lines(cuts, ground, outlines).about(origins.lon, origins.lat)
        view = see_past_cuts(rings, cut_lines, radii, offsets, fixed=fixed, resolution=resolution)

    is_fitted = view.shift.any(axis=1)
    observed = OutlineFacts(
        state=view.state,
        is_whole=is_whole,
        seconds=seconds,
        resolution=np.where(is_fitted, _FITTED_ORIGIN_RESOLUTIONS * resolution, resolution),
        offsets=offsets,
    )
    prongs = find_prongs(view.radii, observed, change_pct=options.change, against=options.against)
    prong_origins = _shifted(origins.take(prongs.row), view.shift[prongs.row], ground.surface)

    spreading = _spreading_rows(offsets, fixed)
    advance_m, spread_az = _spread(rings, spreading, area, resolution, origins, ground.surface)
    return Growth(
        outlines={"area_m2": area, "lon": lon, "lat": lat, "advance_m": advance_m, "spread_az": spread_az},
        prongs={"row": prongs.row, **prongs.fields, "origin_lon": prong_origins.lon, "origin_lat": prong_origins.lat},
        fixed=fixed,
        wedges=wedge_rings(prongs, band=options.wedge == "band"),
    )


def _shifted(origins: _Origins, shift: np.ndarray, surface: Surface) -> _Origins:
    """The origins, each moved in place by its ``shift`` in metres east and north."""
    moved = np.flatnonzero(shift.any(axis=1))
    if len(moved):
        planes = surface.planes(origins.lon[moved], origins.lat[moved])
        one_point_each = np.arange(len(moved) + 1)
        origins.lon[moved], origins.lat[moved] = surface.from_planes(shift[moved], one_point_each, planes)
    return origins


def _spreading_rows(offsets: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The outlines that have a spread: all but the first of each object that has a fixed origin."""
    is_spreading = fixed[owners(offsets)]
    is_spreading[offsets[:-1]] = False
    return np.flatnonzero(is_spreading)


def _spread(
    rings: Rings, rows: np.ndarray, area: np.ndarray, resolution: np.ndarray, origins: _Origins, surface: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """The length and true azimuth of each outline's farthest advance from the one before. NaN but for ``rows``."""
    length_m = np.full(len(area), np.nan)
    azimuth = np.full(len(area), np.nan)
    if not len(rows):
        return length_m, azimuth

    needed = np.union1d(rows - 1, rows)
    dense = _with_short_edges(rings.take(needed), area[needed])
    pixel_m = resolution[rows] / RESOLUTION_PIXELS
    length_m[rows], ends = farthest_advance(dense, np.searchsorted(needed, rows), pixel_m)

    # An advance that has a direction is measured again on the ground, because the plane keeps only areas true.
    has_direction = ~np.isnan(ends).any(axis=1)
    directed = rows[has_direction]
    planes = surface.planes(origins.lon[directed], origins.lat[directed])
    pair_offsets = 2 * np.arange(len(directed) + 1)
    lon, lat = surface.from_planes(ends[has_direction].reshape(-1, 2), pair_offsets, planes)
    azimuth[directed], _, length_m[directed] = surface.between(lon[::2], lat[::2], lon[1::2], lat[1::2])
    return length_m, azimuth


def _with_short_edges(rings: Rings, area: np.ndarray) -> Rings:
    low, high = rings.bounds()
    extent = (high - low).max(axis=1)
    longest_edge = np.maximum(np.sqrt(area) / _PIECES_PER_ROOT_AREA, extent / _MAX_PIECES_PER_EXTENT)
    return rings.densified(longest_edge)

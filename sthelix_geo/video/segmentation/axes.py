"""The ``strands`` layer: each strand's straight axis through space and time, with its colour and size."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely

from sthelix_geo._core.ragged import group_offsets, median_by, owners
from sthelix_geo.ground import spacetime
from sthelix_geo.helixset import HelixSet
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.video import STRANDS
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.group_means import means_by
from sthelix_geo.video.segmentation.meanshift import build_hierarchy
from sthelix_geo.video.segmentation.tracing import StrandOutlines
from sthelix_geo.video.segmentation.traits import FLOW, LUV, RGB

# Strands are grouped by mean shift. A larger radius gives fewer and looser groups.
_COLOUR_GROUP_RADIUS = 2.0  # in the units of the features
_MOTION_GROUP_RADIUS = 0.6  # working pixels a step
_GROUP_PASS_SHARES = (0.64, 0.8, 1.0)  # of that radius: three passes that grow by 1.25, as for pixels
_GROUP_POOL_SHARE = 0.25  # of that radius: strands this close start as one

# A line is fitted to a strand's centres if it is seen whole in enough frames: in all of them, or in both of these.
_ENOUGH_WHOLE_FRAMES = 3
_ENOUGH_WHOLE_SHARE = 0.25
_FRAMES_FOR_A_LINE = 2
_HALF_WEIGHT_AREA_SHARE = 0.05  # a frame whose area is this far off the usual counts half: part of it may be hidden

_AT_REST_PIXELS_PER_STEP = 0.01  # a slower strand has no heading, since that would be noise
_PROBES_PER_PIXEL = 10  # ground speed is measured over a tenth of a pixel, where any grid is as good as flat
_LEAST_PROBES = 1e-9  # keeps a strand at rest from dividing by 0
_LEAST_VARIANCE = 1e-300  # does the same for a strand of one frame


class _PixelAxes(NamedTuple):
    """Each strand's axis in the frame."""

    middle: np.ndarray
    """The column and row half way through its life."""
    middle_step: np.ndarray
    """The time of that, in steps."""
    velocity: np.ndarray
    """In columns and rows a step."""


class _GroundAxes(NamedTuple):
    """The middle of each axis on the ground, and the motion there."""

    lon: np.ndarray
    lat: np.ndarray
    azimuth: np.ndarray
    speed_m_s: np.ndarray
    is_moving: np.ndarray


def strands_layer(outlines: StrandOutlines, traits: np.ndarray, helixes: HelixSet, clip: Clip) -> gpd.GeoDataFrame:
    """The layer for the ``helixes`` built from these ``outlines``. ``traits`` has a row for each id from 1."""
    spines = helixes.spines
    offsets = group_offsets(outlines.id)
    strand_of_outline = owners(offsets)
    traits = traits[spines["id"].to_numpy(int) - 1]
    steps = clip.steps[outlines.frame]

    pixel_axes = _fit_axes(outlines, steps, offsets)
    axes = _on_the_ground(pixel_axes, clip)
    start_from_middle_s = (steps[offsets[:-1]] - pixel_axes.middle_step) * clip.step_s
    lines = _axis_lines(axes, start_from_middle_s, offsets, helixes, clip)

    # A single frame shows no motion, not even rest.
    speed_m_s = axes.speed_m_s if len(clip) > 1 else np.full(len(spines), np.nan)
    azimuth_rad = np.radians(axes.azimuth)
    radii_m = np.sqrt(helixes.outlines["area_m2"] / np.pi)
    sizes = np.bincount(strand_of_outline, outlines.pixels)
    columns = {
        "id": spines["id"].array,
        "t_start": spines["t_start"].array,
        "t_end": spines["t_end"].array,
        "n_obs": spines["n_obs"].array,
        "colour": _hex_colours(traits[:, RGB]),
        "radius_m": np.bincount(strand_of_outline, radii_m) / np.diff(offsets),
        "lon": axes.lon,
        "lat": axes.lat,
        "speed_m_s": speed_m_s,
        "heading": np.where(axes.is_moving, axes.azimuth, np.nan),
        "v_east": speed_m_s * np.sin(azimuth_rad),
        "v_north": speed_m_s * np.cos(azimuth_rad),
        "colour_id": _group_ids(traits[:, LUV], sizes, _COLOUR_GROUP_RADIUS),
        "motion_id": _group_ids(traits[:, FLOW], sizes, _MOTION_GROUP_RADIUS),
    }
    return make_layer(STRANDS, columns, lines, helixes.ground.crs)


def _fit_axes(outlines: StrandOutlines, steps: np.ndarray, offsets: np.ndarray) -> _PixelAxes:
    """Fit a line to each strand's centres, by weighted least squares.

    The centre of something that the frame cuts off does not move with it. So a strand that is seldom seen whole takes
    its mean flow as its velocity instead.
    """
    if not len(steps):
        return _PixelAxes(middle=np.empty((0, 2)), middle_step=np.empty(0), velocity=np.empty((0, 2)))
    strand = owners(offsets)
    is_fitted, weights = _fit_weights(outlines, strand, offsets)
    times = steps[:, None]
    mean_time = means_by(strand, times, weights)
    mean_centre = means_by(strand, outlines.centre, weights)
    mean_flow = means_by(strand, outlines.flow, weights)

    time_offsets = times - mean_time[strand]
    centre_offsets = outlines.centre - mean_centre[strand]
    covariance = means_by(strand, centre_offsets * time_offsets, weights)
    variance = means_by(strand, time_offsets * time_offsets, weights)
    slope = covariance / np.maximum(variance, _LEAST_VARIANCE)
    velocity = np.where(is_fitted[:, None], slope, mean_flow)

    first_step = steps[offsets[:-1]]
    last_step = steps[offsets[1:] - 1]
    middle_step = (first_step + last_step) / 2
    middle = mean_centre + velocity * (middle_step[:, None] - mean_time)
    return _PixelAxes(middle, middle_step, velocity)


def _fit_weights(outlines: StrandOutlines, strand: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which strands are seen whole often enough for a fit, and how much each outline counts."""
    frames = np.diff(offsets)
    is_whole = shapely.is_missing(outlines.cut)
    enough = np.maximum(_ENOUGH_WHOLE_FRAMES, frames * _ENOUGH_WHOLE_SHARE)
    needed = np.clip(frames, _FRAMES_FOR_A_LINE, enough)
    is_fitted = np.bincount(strand, is_whole) >= needed

    pixels = outlines.pixels.astype(float)
    usual_pixels = median_by(pixels, offsets)[strand]
    area_error = np.log(pixels / usual_pixels) / _HALF_WEIGHT_AREA_SHARE
    robust_weights = is_whole / (1 + area_error**2)
    return is_fitted, np.where(is_fitted[strand], robust_weights, pixels)


def _on_the_ground(axes: _PixelAxes, clip: Clip) -> _GroundAxes:
    pixels_per_step = np.linalg.norm(axes.velocity, axis=1)
    probes_per_step = np.maximum(_PROBES_PER_PIXEL * pixels_per_step, _LEAST_PROBES)
    probe = axes.velocity / probes_per_step[:, None]
    lon, lat = clip.lonlat(axes.middle)
    probe_lon, probe_lat = clip.lonlat(axes.middle + probe)
    azimuth, _, probe_m = clip.grid.ground.surface.between(lon, lat, probe_lon, probe_lat)
    return _GroundAxes(
        lon=lon,
        lat=lat,
        azimuth=azimuth,
        speed_m_s=probe_m * _PROBES_PER_PIXEL * pixels_per_step / clip.step_s,
        is_moving=pixels_per_step > _AT_REST_PIXELS_PER_STEP,
    )


def _axis_lines(
    axes: _GroundAxes, start_from_middle_s: np.ndarray, offsets: np.ndarray, helixes: HelixSet, clip: Clip
) -> np.ndarray:
    """Each axis as a line from the strand's first time to its last, in the helixes' CRS."""
    first_and_last = np.column_stack([offsets[:-1], offsets[1:] - 1])
    times_s = helixes.outlines["t_s"].to_numpy()[first_and_last]
    from_start_s = times_s - times_s[:, :1]
    from_middle_s = from_start_s + start_from_middle_s[:, None]
    from_middle_m = from_middle_s * axes.speed_m_s[:, None]

    surface = clip.grid.ground.surface
    lon, lat = surface.along(axes.lon.repeat(2), axes.lat.repeat(2), axes.azimuth.repeat(2), from_middle_m.ravel())
    output = helixes.ground
    x, y = output.xy(lon, lat)
    spine_x = helixes.spines.bounds["minx"].to_numpy()
    x = output.near(x, spine_x.repeat(2))  # on the same side of the seam as the strand's spine
    z = times_s.ravel() * helixes.meta["z_per_s"]
    vertex_offsets = 2 * np.arange(len(offsets))
    return spacetime.lines(output, x, y, z, vertex_offsets)


def _hex_colours(rgb: np.ndarray) -> list[str]:
    return [f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue in rgb.round().astype(int)]


def _group_ids(values: np.ndarray, sizes: np.ndarray, radius: float) -> np.ndarray:
    """Number groups of strands with like values from 1, largest first."""
    points = np.ascontiguousarray(values, float)
    radii = [radius * share for share in _GROUP_PASS_SHARES]
    hierarchy = build_hierarchy(points, sizes, radii, pool_radius=radius * _GROUP_POOL_SHARE, threads=1)
    return hierarchy.labels + 1

"""The ``strands`` layer: each strand's straight axis through space and time, with its colour and size."""

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets, median_by, owners
from sthelix_geo.ground import spacetime
from sthelix_geo.helixset import HelixSet
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.segmentation.meanshift import means_by, shift_hierarchy
from sthelix_geo.video.segmentation.windows import FLOW, LUV, RGB

_LIKE_COLOUR = 2.0  # in the units of the features
_LIKE_MOTION = 0.6  # working pixels a step
_AT_REST = 0.01  # pixels a step
_HIDDEN = 0.05  # a frame whose area is off the usual by this share counts half


def strands_layer(table: pd.DataFrame, traits: np.ndarray, helixes: HelixSet, clip: Clip) -> gpd.GeoDataFrame:
    """``table`` has a row for each of the helixes' outlines, in their order, and ``traits`` one for each id from 1."""
    offsets = group_offsets(table["id"].to_numpy())
    spines, surface, output = helixes.spines, clip.grid.ground.surface, helixes.ground
    traits, strand = traits[spines["id"].to_numpy(int) - 1], owners(offsets)
    place, velocity, middle = _fit(table, clip.steps[table["frame"].to_numpy(int)], offsets)
    lon, lat = clip.lonlat(place)
    pace = np.linalg.norm(velocity, axis=1)
    # Measured over a tenth of a pixel, where the grid is as good as flat.
    heading, _, length = surface.between(
        lon, lat, *clip.lonlat(place + velocity / np.maximum(10 * pace, 1e-9)[:, None])
    )
    speed = length * 10 * pace / clip.step_s
    ends = helixes.outlines["t_s"].to_numpy()[np.column_stack([offsets[:-1], offsets[1:] - 1])]
    elapsed = (clip.steps[table["frame"].to_numpy(int)[offsets[:-1]]] - middle) * clip.step_s
    reach = (ends - ends[:, :1] + elapsed[:, None]) * speed[:, None]
    x, y = output.xy(*surface.along(lon.repeat(2), lat.repeat(2), heading.repeat(2), reach.ravel()))
    x = output.near(x, spines.bounds["minx"].to_numpy().repeat(2))
    axes = spacetime.lines(output, x, y, ends.ravel() * helixes.meta["z_per_s"], np.arange(len(spines) + 1) * 2)
    sizes = np.bincount(strand, table["pixels"])
    timed = speed if len(clip) > 1 else np.full(len(speed), np.nan)
    columns = {name: spines[name].array for name in ("id", "t_start", "t_end", "n_obs")} | {
        "colour": pd.array([f"#{r:02x}{g:02x}{b:02x}" for r, g, b in traits[:, RGB].round().astype(int)], str),
        "radius_m": np.bincount(strand, np.sqrt(helixes.outlines["area_m2"] / np.pi)) / np.diff(offsets),
        "lon": lon,
        "lat": lat,
        "speed_m_s": timed,
        "heading": np.where(pace > _AT_REST, heading, np.nan),
        "v_east": timed * np.sin(np.radians(heading)),
        "v_north": timed * np.cos(np.radians(heading)),
        "colour_id": _groups(traits[:, LUV], sizes, _LIKE_COLOUR),
        "motion_id": _groups(traits[:, FLOW], sizes, _LIKE_MOTION),
    }
    return spacetime.layer(columns, axes, output)


def _fit(table: pd.DataFrame, steps: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each axis's middle and its pixels a step, and the step at which it is there.

    The line is fitted to the strand's centres. The centre of something that the frame cuts off does not move with it,
    so a strand that is seldom seen whole takes its flow instead.
    """
    if not len(table):
        return np.empty((0, 2)), np.empty((0, 2)), np.empty(0)
    strand, counts = owners(offsets), np.diff(offsets)
    pixels, whole = table["pixels"].to_numpy(float), table["cut"].isna().to_numpy()
    fitted = np.bincount(strand, whole) >= np.clip(counts, 2, np.maximum(3, counts / 4))
    usual = median_by(pixels, offsets)[strand]
    weights = np.where(fitted[strand], whole / (1 + (np.log(pixels / usual) / _HIDDEN) ** 2), pixels)
    values = np.column_stack([table[["column", "row", "flow_x", "flow_y"]].to_numpy(float), steps])
    means = means_by(strand, values, weights)
    off = values - means[strand]
    moments = means_by(strand, off * off[:, 4:], weights)
    velocity = np.where(fitted[:, None], moments[:, :2] / np.maximum(moments[:, 4:], 1e-300), means[:, 2:4])
    middle = (steps[offsets[:-1]] + steps[offsets[1:] - 1]) / 2
    return means[:, :2] + velocity * (middle - means[:, 4])[:, None], velocity, middle


def _groups(values: np.ndarray, sizes: np.ndarray, radius: float) -> np.ndarray:
    """Groups from 1, largest first."""
    points = np.ascontiguousarray(values, float)
    return shift_hierarchy(points, sizes, [radius * 0.64, radius * 0.8, radius], radius / 4, 1).labels + 1

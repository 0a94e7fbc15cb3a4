"""A first outline, changed to fit other sector radii.

Each shape lies in a plane about its origin. ``first_radii`` and ``radii`` have a row for each shape, in metres.
"""

import math

import numpy as np
import shapely

from sthelix_geo.ground import planes

# While this share of the area lies in the same sectors as at first, the first outline still shows the shape.
_MIN_RESEMBLANCE = 0.8
_MIN_RADIUS_SHARE = 0.02  # of the largest radius; growth would stretch a nearly empty sector without bound

# A sector's arc takes the place of the first outline's edge by degrees, until its radius has changed by this share.
_FULL_ONSET_SHARE = 0.05
_UNCUT_REACHES = 4  # a sector that is not cut back gets a limit far outside the outline
_TINY_M = 1e-9  # keeps a division by an empty sector finite

_MIN_STAR_VERTICES = 72  # one in every 5°, so that a wide sector is round
_MIN_VERTICES_PER_SECTOR = 2
_MIN_STAR_RADIUS_SHARE = 1e-4  # of the largest radius; a ring that touched the origin twice would be invalid


def reshape_travelling(shapes: np.ndarray, first_radii: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The first outline stretched, with its holes and parts, while it resembles the radii; else the radii alone."""
    resemblance = np.minimum(_area_shares(first_radii), _area_shares(radii)).sum(axis=1)
    resembles = resemblance > _MIN_RESEMBLANCE
    min_radius = _MIN_RADIUS_SHARE * first_radii.max(axis=1, keepdims=True)
    factors = 1 + (radii - first_radii) / np.maximum(first_radii, min_radius)
    result = _star_polygons(radii)
    result[resembles] = planes.stretched(shapes[resembles], factors[resembles])
    return result


def reshape_in_place(shapes: np.ndarray, first_radii: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The first outline, with the sectors that shrank cut back and those that grew added."""
    full_onset_m = _FULL_ONSET_SHARE * first_radii + _TINY_M
    onset = np.clip(np.abs(radii - first_radii) / full_onset_m, 0, 1)
    result = shapes.copy()

    sector_shrank = radii < first_radii
    shrank = sector_shrank.any(axis=1)
    uncut = _UNCUT_REACHES * planes.reach(shapes)[:, None]
    limits = np.where(sector_shrank, radii + (1 - onset) * first_radii, uncut)
    cut_back = shapely.intersection(shapes[shrank], _star_polygons(limits[shrank]))
    result[shrank] = planes.valid(cut_back)
    nothing_left = shapely.is_missing(result)
    result = np.where(nothing_left, _star_polygons(radii), result)

    sector_grew = radii > first_radii
    grew = sector_grew.any(axis=1)
    added = np.where(sector_grew, onset * radii, 0)
    result[grew] = shapely.union(result[grew], _star_polygons(added[grew]))
    return result


def _area_shares(radii: np.ndarray) -> np.ndarray:
    """The share of each outline's area that lies in each sector."""
    squared = radii**2
    return squared / squared.sum(axis=1, keepdims=True)


def _star_polygons(radii: np.ndarray) -> np.ndarray:
    """Polygons that hold each radius over the middle of its sector, and slope from one to the next."""
    sectors = radii.shape[1]
    per_sector = max(_MIN_VERTICES_PER_SECTOR, math.ceil(_MIN_STAR_VERTICES / sectors))
    position = (np.arange(sectors * per_sector) + 0.5) / per_sector
    azimuths = position * (2 * np.pi / sectors)
    directions = np.column_stack([np.sin(azimuths), np.cos(azimuths)])
    min_radius = _MIN_STAR_RADIUS_SHARE * radii.max(axis=1, keepdims=True)
    vertex_radii = np.repeat(np.maximum(radii, min_radius), per_sector, axis=1)
    return shapely.polygons(vertex_radii[..., None] * directions)

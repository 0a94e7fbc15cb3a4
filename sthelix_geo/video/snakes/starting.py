"""From a drawn polygon to a snake, which learns from the drawing what its object's edge looks like."""

from dataclasses import replace

import numpy as np
import shapely

from sthelix_geo.video.snakes.profiles import TINY, Profiles, insideness, sample_profiles
from sthelix_geo.video.snakes.settling import settle
from sthelix_geo.video.snakes.snake import MIDDLE_LEVEL, Snake, closed_ring

# A line drawn on a soft edge chooses a level between outside (0) and inside (1). One drawn clear of the edge is only
# rough, and means its middle. Between these bounds the one reading fades into the other.
_CLEAR_OUTSIDE_LEVEL = 0.17
_LOWEST_MEANT_LEVEL = 0.25
_HIGHEST_MEANT_LEVEL = 0.6
_CLEAR_INSIDE_LEVEL = 0.7

# Agreement, from −1 to 1, is how well one level puts the samples on the side of the drawing that they are on.
_LEAST_AGREEMENT = 0.2  # up to this the level is of no use, as for an object of many colours
_AGREEMENT_RANGE = 0.3  # with this much more, it is trusted fully

# An edge is soft if it is wider than both of these:
_SOFT_EDGE_ZOOMED_PIXELS = 6.0
_SOFT_EDGE_PROFILE_SHARE = 0.6
_BLUR_PER_EDGE_WIDTH = 0.25  # a soft edge needs more smoothing, or noise would be steeper than it is
_SOFT_EDGE_SETTLINGS = 4  # a gentle slope pulls the snake only part of the way each time
_MARGIN_LIMITS = (-0.3, 0.5)  # of the radius: a drawing farther from the steepest line is taken to be rough


def start_snake(shape: shapely.Polygon, picture: np.ndarray, stiffness: float) -> Snake | None:
    """Settle a drawn outline on the nearest edges. None if there are none, or if it is too small."""
    ring = closed_ring(shape)[:-1]
    no_contrast = np.zeros((len(ring), picture.shape[2]))
    drawn = Snake(ring, sigmas=np.zeros(len(ring)), contrast=no_contrast).respaced_on(ring)
    if drawn is None:
        return None
    crop = drawn.crop_of(picture)
    profiles = sample_profiles(drawn, crop)
    drawn = replace(drawn, contrast=profiles.contrast, level=_meant_level(profiles))
    drawn = replace(drawn, separability=_separability(drawn, profiles, crop.zoom))
    settled = settle(drawn, crop, stiffness)
    if settled is None:
        return None
    return _brought_to_rest(settled, drawn.radius, picture, stiffness)


def _meant_level(profiles: Profiles) -> float:
    """The level between outside (0) and inside (1) that the drawing stands for."""
    contrast = profiles.contrast
    above_outside = np.nan_to_num(profiles.on_ring - profiles.outside)
    contrast_squared = max((contrast**2).sum(), TINY)
    drawn_level = float((above_outside * contrast).sum() / contrast_squared)
    drawn_levels = [_CLEAR_OUTSIDE_LEVEL, _LOWEST_MEANT_LEVEL, _HIGHEST_MEANT_LEVEL, _CLEAR_INSIDE_LEVEL]
    meant_levels = [MIDDLE_LEVEL, _LOWEST_MEANT_LEVEL, _HIGHEST_MEANT_LEVEL, MIDDLE_LEVEL]
    return float(np.interp(drawn_level, drawn_levels, meant_levels))


def _separability(snake: Snake, profiles: Profiles, zoom: int) -> float:
    """From 0 to 1: how well the snake's level tells the inside of the drawing from its outside."""
    drawn_insideness = -np.sign(profiles.offsets)
    agreements = insideness(snake, profiles) * drawn_insideness
    clear_of_edge = np.abs(profiles.offsets) > zoom
    agreement = np.mean(agreements[:, clear_of_edge])
    return float(np.clip((agreement - _LEAST_AGREEMENT) / _AGREEMENT_RANGE, 0, 1))


def _brought_to_rest(snake: Snake, drawn_radius: float, picture: np.ndarray, stiffness: float) -> Snake | None:
    """Settle the snake again, since any movement that it has left to make would show as change on the next frame."""
    crop = snake.crop_of(picture)
    profiles = sample_profiles(snake, crop)
    edge_width = _edge_width(snake, profiles)
    soft_width = max(_SOFT_EDGE_ZOOMED_PIXELS, _SOFT_EDGE_PROFILE_SHARE * len(profiles.offsets))
    if edge_width > soft_width:
        blurred = replace(snake, blur=_BLUR_PER_EDGE_WIDTH * edge_width, edge_strength=0.0)
        return _on_soft_edge(blurred, drawn_radius, picture, stiffness)
    return settle(snake, crop, stiffness)


def _edge_width(snake: Snake, profiles: Profiles) -> float:
    """The rise of the mean profile divided by its steepest slope, in zoomed pixels."""
    wholly_seen = np.isfinite(profiles.values).all(axis=(1, 2))
    profile = np.einsum("vok,vk->o", profiles.values[wholly_seen], snake.contrast[wholly_seen])
    steepest = np.abs(np.diff(profile)).max()
    return np.ptp(profile) / (steepest + TINY)


def _on_soft_edge(snake: Snake, drawn_radius: float, picture: np.ndarray, stiffness: float) -> Snake | None:
    """Settle on a slope that is as wide as the search, and so has no one edge.

    The snake rides its steepest line, and the drawing says how far from that line the outline lies.
    """
    for _ in range(_SOFT_EDGE_SETTLINGS):
        settled = settle(snake, snake.crop_of(picture), stiffness)
        if settled is None:
            return None
        snake = settled
    margin = np.clip(drawn_radius / snake.radius - 1, *_MARGIN_LIMITS)
    return replace(snake, margin=float(margin))

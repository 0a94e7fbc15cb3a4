"""Moving a snake onto the edges of a picture.

Energies are relative to a usual edge of the object, which has about −1. The weights were found by trial.
"""

from dataclasses import replace

import numpy as np

from sthelix_geo.video.snakes.correlation import best_shift
from sthelix_geo.video.snakes.crop import Crop
from sthelix_geo.video.snakes.energy_search import least_energy_offsets
from sthelix_geo.video.snakes.profiles import Profiles, edge_strengths, insideness, sample_profiles, vertex_sigmas
from sthelix_geo.video.snakes.snake import Snake

_LEAST_REACH_PIXELS = 24.0  # by default, since a small object can move many times its own radius
_REACH_PER_ZOOM_PIXELS = 200  # a longer reach is searched at a coarser zoom, which bounds the work

_MAX_ROUNDS = 4
_SETTLED_ZOOMED_PIXELS = 3  # once no vertex moves this far, another round would see the same

# When the object has gone:
_LEAST_SEEN_SHARE = 0.2  # of the vertices
_FADED_SHARE = 0.15  # of the usual strength of its edges
_ROUNDING_SHARE = 1e-6  # of the picture's values: a weaker edge is only the rounding of float32

_EDGE_CAP = 1.5  # so that a bright edge nearby does not outbid the object's own
_SPRING_WEIGHT = 0.8  # trades steadiness against how fast the shape can change
_SPRING_SOFTENING_ZOOMED_PIXELS = 0.5  # is added to a vertex's sigma, so that even a sure one can move
_REGION_WEIGHT = 0.2  # for each zoomed pixel that is left on the wrong side
_CLEAR_EDGE = 0.9  # a vertex that sees an edge this strong needs no push from the region

# Running means, whose two weights add up to 1. More weight on the new adapts faster, and drifts onto clutter sooner.
_OLD_CONTRAST_WEIGHT = 0.7
_NEW_CONTRAST_WEIGHT = 0.3
_OLD_STRENGTH_WEIGHT = 0.8
_NEW_STRENGTH_WEIGHT = 0.2
_PULL_TO_MEAN_CONTRAST = 0.5  # of the way, where one level separates the object all round


def advance_snake(
    snake: Snake,
    before: np.ndarray,
    picture: np.ndarray,
    *,
    expected_shift: np.ndarray,
    reach: float | None,
    stiffness: float,
) -> tuple[Snake | None, np.ndarray]:
    """Carry a snake from the picture ``before`` to the next.

    Returns the snake there, or None if the object is not there; and how far it shifted as a whole.
    """
    if reach is None:
        reach = max(snake.radius, _LEAST_REACH_PIXELS)
    reach = min(reach, max(picture.shape))
    zoom = max(snake.zoom, int(reach / _REACH_PER_ZOOM_PIXELS))
    shift = best_shift(before, picture, snake.ring, expected=expected_shift, reach=reach, zoom=zoom)
    shifted = replace(snake, ring=snake.ring + shift)
    return settle(shifted, shifted.crop_of(picture), stiffness), shift


def settle(snake: Snake, crop: Crop, stiffness: float) -> Snake | None:
    """The snake on the nearby edges, or None if the object has faded or shrunk away.

    It takes several rounds. Each looks along truer normals, and judges inside and outside from nearer the edge.
    """
    usual_strength = snake.edge_strength
    for round_number in range(_MAX_ROUNDS):
        profiles = sample_profiles(snake, crop)
        edges = edge_strengths(snake, profiles)
        strength = _typical_strength(edges, profiles.is_seen)
        if _has_faded(strength, usual_strength, profiles):
            return None
        edges = _EDGE_CAP * np.tanh(edges / (_EDGE_CAP * strength))
        energy = _energy_table(snake, profiles, edges, crop.zoom, stiffness)
        offsets = least_energy_offsets(snake.ring, profiles, energy, stiffness)
        moved = _moved(snake, profiles, edges, offsets)
        if moved is None:
            return None
        snake = moved
        if round_number > 0 and np.abs(offsets).max() < _SETTLED_ZOOMED_PIXELS * crop.zoom:
            break
    if usual_strength:
        strength = _OLD_STRENGTH_WEIGHT * usual_strength + _NEW_STRENGTH_WEIGHT * strength
    return replace(snake, edge_strength=strength)


def _typical_strength(edges: np.ndarray, is_seen: np.ndarray) -> float:
    """The median of each vertex's strongest edge, or 0 if too little of the ring is in view."""
    if is_seen.mean() <= _LEAST_SEEN_SHARE:
        return 0.0
    return float(np.median(edges[is_seen].max(axis=1)))


def _has_faded(strength: float, usual_strength: float, profiles: Profiles) -> bool:
    largest_value = float(np.abs(profiles.outside).max())
    return strength <= max(_FADED_SHARE * usual_strength, _ROUNDING_SHARE * largest_value)


def _energy_table(snake: Snake, profiles: Profiles, edges: np.ndarray, zoom: int, stiffness: float) -> np.ndarray:
    """The energy of each vertex at each offset, from the spring, the edges and the region."""
    # The spring to the last shape is weaker where that shape was uncertain.
    slack = _SPRING_SOFTENING_ZOOMED_PIXELS + snake.sigmas[:, None] / zoom
    spring_constant = _SPRING_WEIGHT * stiffness / slack
    extension = profiles.offsets / profiles.offsets[-1]
    spring_energy = spring_constant * extension**2

    # A vertex with no edge in sight would be left behind, so the side that it is on pushes it along.
    lack_of_edge = np.clip(_CLEAR_EDGE - edges.max(axis=1, keepdims=True), 0, 1)
    push = insideness(snake, profiles) * lack_of_edge
    enclosed = np.cumsum(push, axis=1) - push / 2
    region_gain = _REGION_WEIGHT * snake.separability * enclosed
    return spring_energy - edges - region_gain


def _moved(snake: Snake, profiles: Profiles, edges: np.ndarray, offsets: np.ndarray) -> Snake | None:
    """The snake at its new offsets, with what this round has shown of its contrast and its uncertainty."""
    contrast = _OLD_CONTRAST_WEIGHT * snake.contrast + _NEW_CONTRAST_WEIGHT * profiles.contrast
    pull = _PULL_TO_MEAN_CONTRAST * snake.separability
    contrast += pull * (snake.contrast.mean(axis=0) - contrast)
    sigmas = vertex_sigmas(edges, profiles.offsets, offsets)
    ring = snake.ring + offsets[:, None] * profiles.normals
    return replace(snake, sigmas=sigmas, contrast=contrast).respaced_on(ring)

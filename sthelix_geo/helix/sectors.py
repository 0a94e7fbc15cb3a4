"""Sector radii: exact areas from one walk round each ring, and which sectors of a cut outline could be seen."""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.shapes.rings import Rings

HIDDEN, SEEN, NEW = 0, 1, 2
"""A sector could not be seen; can be compared with its past; or is seen with no past to compare it with."""

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def sector_areas(rings: Rings, sectors: int) -> np.ndarray:
    """Each polygon's area in each sector round (0, 0). The first sector starts at north, and they run clockwise.

    >>> import shapely
    >>> sector_areas(Rings.of_polygons(np.array([shapely.box(-1, -1, 2, 3)])), 4).round(9).tolist()
    [[6.0, 2.0, 1.0, 3.0]]
    """
    return _areas(rings.xy, rings.starts, rings.first, _borders(sectors))


def sector_radii(rings: Rings, sectors: int, area: np.ndarray | None = None) -> np.ndarray:
    """``√(2·area/angle)`` for each sector. ``area`` is the true one, for a polygon that covers the antipode."""
    areas = sector_areas(rings, sectors)
    if area is not None:
        areas += np.where(areas.sum(axis=1) < -1, (area - areas.sum(axis=1)) / sectors, 0)[:, None]
    return np.sqrt(np.maximum(areas, 0) * (sectors / math.pi))


def see_past_cuts(
    rings: Rings, cuts: Rings, radii: np.ndarray, offsets: np.ndarray, fixed: np.ndarray, noise: np.ndarray
) -> Arrays:
    """Find what can be compared where the edge of the data cuts outlines.

    A cut shifts a travelling object's centre, so its origin is moved back to where the uncut part of the outline best
    matches its past. Returns the radii from there, each sector's state, and the origin's shift east and north.
    """
    radii, state, shift = radii.copy(), np.full(radii.shape, SEEN, np.int64), np.zeros((len(radii), 2))
    shapes, borders = (rings.starts, rings.first, cuts.xy, cuts.starts, cuts.first), _borders(radii.shape[1])
    is_cut = np.add.reduceat(np.diff(cuts.first), offsets[:-1]) > 0
    for chosen, see in ((is_cut & fixed, _see_in_place), (is_cut & ~fixed, _see_travelling)):
        if chosen.any():
            see(rings.xy, shapes, borders, offsets[:-1][chosen], offsets[1:][chosen], noise, radii, state, shift)
    return radii, state, shift


def _borders(sectors: int) -> np.ndarray:
    angles = np.linspace(0, math.tau, sectors + 1)
    return np.column_stack([np.sin(angles), np.cos(angles)])


@inner
def _walk(
    xy: np.ndarray, starts: np.ndarray, ox: float, oy: float, borders: np.ndarray, unsigned: bool, areas: np.ndarray
) -> None:
    """Add each edge's triangle with the origin to ``areas``, split where the edge crosses a sector border."""
    count = len(areas)
    for ring in range(len(starts) - 1):
        ax, ay = xy[starts[ring], 0] - ox, xy[starts[ring], 1] - oy
        sector = int((math.atan2(ax, ay) / math.tau + 1) * count) % count
        for i in range(starts[ring] + 1, starts[ring + 1]):
            bx, by = xy[i, 0] - ox, xy[i, 1] - oy
            triangle, done = (ax * by - ay * bx) / 2, 0.0
            area = abs(triangle) if unsigned else triangle
            after, before = bx * borders[sector, 1] - by * borders[sector, 0], by * borders[sector + 1, 0]
            if after <= 0 or before <= bx * borders[sector + 1, 1]:
                goal = int((math.atan2(bx, by) / math.tau + 1) * count) % count
                while sector != goal:
                    border = sector if triangle > 0 else sector + 1
                    a = ax * borders[border, 1] - ay * borders[border, 0]
                    b = bx * borders[border, 1] - by * borders[border, 0]
                    share = min(max(a / (a - b), done), 1.0) if a != b else done
                    areas[sector] += area * (share - done)
                    done, sector = share, (sector + (count - 1 if triangle > 0 else 1)) % count
            areas[sector] += area * (1 - done)
            ax, ay = bx, by


@kernel(cost_us=2.5)
def _areas(xy: np.ndarray, starts: np.ndarray, first: np.ndarray, borders: np.ndarray) -> np.ndarray:
    areas = np.zeros((len(first) - 1, len(borders) - 1))
    for shape in range(len(areas)):
        _walk(xy, starts[first[shape] : first[shape + 1] + 1], 0.0, 0.0, borders, len(xy) < 0, areas[shape])
    return areas


@inner
def _swept(
    xy: np.ndarray,
    starts: np.ndarray,
    first: np.ndarray,
    row: int,
    x: float,
    y: float,
    borders: np.ndarray,
    unsigned: bool,
) -> np.ndarray:
    areas = np.zeros(len(borders) - 1)
    _walk(xy, starts[first[row] : first[row + 1] + 1], x, y, borders, unsigned, areas)
    return areas


@kernel(cost_us=3)
def _see_in_place(
    xy: np.ndarray,
    shapes: tuple[np.ndarray, ...],
    borders: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    noise: np.ndarray,
    radii: np.ndarray,
    state: np.ndarray,
    shift: np.ndarray,
) -> None:
    """From a fixed origin, a coast hides the same ground each time. Only a cut that comes or goes is discounted."""
    starts, first, cut_xy, cut_starts, cut_first = shapes
    count, unsigned = radii.shape[1], len(xy) > 0
    for k in range(len(begins)):
        past_radius, past_cut, past_closed = np.zeros(count), np.zeros(count), np.zeros(count, np.bool_)
        for row in range(begins[k], ends[k]):
            cut = _swept(cut_xy, cut_starts, cut_first, row, 0.0, 0.0, borders, unsigned)
            whole = _swept(xy, starts, first, row, 0.0, 0.0, borders, unsigned)
            speck = 1e-7 * whole.sum() / count  # an area that is only rounding error
            for s in range(count):
                closed = cut[s] > speck and cut[s] >= 0.999 * whole[s]
                grown, cut_more = radii[row, s] - past_radius[s], cut[s] - past_cut[s]
                by_the_cut = grown * cut_more < 0 and abs(cut_more) > 0.05 * max(cut[s], past_cut[s]) + speck
                changed = row > begins[k] and grown * grown > count * speck
                if changed and (by_the_cut or (closed and past_closed[s])):
                    state[row, s] = NEW if grown > 0 else HIDDEN
                if state[row, s] != HIDDEN:
                    past_radius[s], past_cut[s], past_closed[s] = radii[row, s], cut[s], closed


@inner
def _seen_radii(
    xy: np.ndarray, shapes: tuple[np.ndarray, ...], row: int, x: float, y: float, borders: np.ndarray
) -> np.ndarray:
    """The radii from (x, y), with 0 for each sector that is empty or holds part of a cut."""
    starts, first, cut_xy, cut_starts, cut_first = shapes
    radii = _swept(xy, starts, first, row, x, y, borders, len(xy) < 0)
    cut = _swept(cut_xy, cut_starts, cut_first, row, x, y, borders, len(xy) > 0)
    for s in range(len(radii)):
        radii[s] = math.sqrt(radii[s] * len(radii) / math.pi) if radii[s] > 1e-9 and cut[s] < 1e-6 * radii[s] else 0.0
    return radii


@inner
def _align(
    xy: np.ndarray,
    shapes: tuple[np.ndarray, ...],
    row: int,
    borders: np.ndarray,
    past: np.ndarray,
    probe: float,
    may_grow: bool,
    origin: np.ndarray,
) -> float:
    """Move ``origin`` by Gauss-Newton steps until the radii match ``past``. Returns the worst misfit, or inf."""
    for _ in range(12):
        here = _seen_radii(xy, shapes, row, origin[0], origin[1], borders)
        east = _seen_radii(xy, shapes, row, origin[0] + probe, origin[1], borders)
        north = _seen_radii(xy, shapes, row, origin[0], origin[1] + probe, borders)
        sums, used, worst = np.zeros((4, 4)), 0, 0.0
        for s in range(len(past)):
            if min(here[s], east[s], north[s], past[s]) > 0:
                terms = (east[s] - here[s], north[s] - here[s], past[s] - here[s], past[s])
                used, worst = used + 1, max(worst, abs(terms[2]))
                for i in range(4):
                    for j in range(4):
                        sums[i, j] += terms[i] * terms[j]
        if used < min(3, len(past)) or 8 * used < len(past):
            break
        for i in range(3 if may_grow else 0):  # take out what even growth explains
            for j in range(3):
                sums[i, j] -= sums[i, 3] * sums[3, j] / sums[3, 3]
        ridge = 1e-3 * used * probe * probe
        xx, yy, both = sums[0, 0] + ridge, sums[1, 1] + ridge, sums[0, 1]
        dx = (yy * sums[0, 2] - both * sums[1, 2]) / (xx * yy - both * both)
        dy = (xx * sums[1, 2] - both * sums[0, 2]) / (xx * yy - both * both)
        probes = math.sqrt(dx * dx + dy * dy)
        if probes < 0.25:
            return worst
        origin[0] += dx * probe * min(1.0, 10 / probes)
        origin[1] += dy * probe * min(1.0, 10 / probes)
    return np.inf


@kernel(cost_us=20)
def _see_travelling(
    xy: np.ndarray,
    shapes: tuple[np.ndarray, ...],
    borders: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    noise: np.ndarray,
    radii: np.ndarray,
    state: np.ndarray,
    shift: np.ndarray,
) -> None:
    cut_first, count = shapes[4], radii.shape[1]
    for k in range(len(begins)):
        past, origin, centred = np.zeros(count), np.zeros(2), True
        for row in range(begins[k], ends[k]):
            if cut_first[row] == cut_first[row + 1]:
                for s in range(count):
                    state[row, s], past[s] = (SEEN if centred else NEW), radii[row, s]
                origin[0], origin[1], centred = 0.0, 0.0, True
                continue
            size = 0.0
            for s in range(count):
                size = max(size, past[s], radii[row, s])
            probe, misfit = max(0.02 * size, noise[row] / 3), np.inf
            for attempt in range(2):  # as a rigid shape first
                trial = origin.copy()
                found = _align(xy, shapes, row, borders, past, probe, attempt == 1, trial)
                if found < np.inf:
                    origin, misfit = trial, found
                if found == np.inf or found <= max(noise[row], 0.02 * size):
                    break
            if misfit == np.inf:  # too little is left to go by: start afresh from this outline's own centre
                past, origin, centred = np.zeros(count), np.zeros(2), False
            seen = _seen_radii(xy, shapes, row, origin[0], origin[1], borders)
            for dx, dy in ((probe, 0.0), (0.0, probe), (-probe, 0.0), (0.0, -probe)):
                # A sector that grazes the outline would turn the least error of the origin into a prong.
                nudged = _seen_radii(xy, shapes, row, origin[0] + dx, origin[1] + dy, borders)
                for s in range(count):
                    if abs(nudged[s] - seen[s]) > 2 * probe:
                        seen[s] = 0.0
            shift[row, 0], shift[row, 1] = origin[0], origin[1]
            for s in range(count):
                radii[row, s] = seen[s]
                state[row, s] = HIDDEN if seen[s] == 0 else SEEN if past[s] > 0 else NEW
                # Following every flicker of the pixels would let the origin wander off.
                if seen[s] > 0 and (past[s] == 0 or abs(seen[s] - past[s]) > max(noise[row], 0.02 * size)):
                    past[s] = seen[s]

"""The areas and radii of an outline's sectors. They are exact, and come from one walk round each ring.

Each edge makes a triangle with the origin. With their signs, these triangles add up to the polygon. So a sector's area
is the sum of the parts of the triangles that lie between its two borders.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel
from sthelix_geo._core.shapes.rings import Rings

_INSIDE_OUT_M2 = -1  # a total area below this is no rounding error


def sector_areas(rings: Rings, sectors: int) -> np.ndarray:
    """Each polygon's area in each sector round (0, 0). The first sector starts at north, and they run clockwise.

    >>> import shapely
    >>> sector_areas(Rings.of_polygons(np.array([shapely.box(-1, -1, 2, 3)])), 4).round(9).tolist()
    [[6.0, 2.0, 1.0, 3.0]]
    """
    return _sector_areas(rings.xy, rings.starts, rings.first, sector_borders(sectors))


def sector_radii(rings: Rings, sectors: int, area: np.ndarray | None = None) -> np.ndarray:
    """For each sector, the radius of a slice of a circle that has the same area: ``√(2·area/angle)``.

    A polygon that covers the antipode of its origin is inside out in the plane. Given its true ``area``, what is
    missing is shared evenly among its sectors.
    """
    areas = sector_areas(rings, sectors)
    if area is not None:
        total = areas.sum(axis=1)
        missing = np.where(total < _INSIDE_OUT_M2, area - total, 0)
        areas += (missing / sectors)[:, None]
    return np.sqrt(np.maximum(areas, 0) * (sectors / math.pi))


def sector_borders(sectors: int) -> np.ndarray:
    """A unit vector (east, north) along each border. Sector ``s`` lies between the borders ``s`` and ``s + 1``."""
    azimuths = np.linspace(0, math.tau, sectors + 1)
    return np.column_stack([np.sin(azimuths), np.cos(azimuths)])


@kernel(cost_us=2.5)
def _sector_areas(xy: np.ndarray, starts: np.ndarray, first: np.ndarray, borders: np.ndarray) -> np.ndarray:
    areas = np.zeros((len(first) - 1, len(borders) - 1))
    for shape in range(len(areas)):
        own_starts = starts[first[shape] : first[shape + 1] + 1]
        add_swept_areas(xy, own_starts, 0.0, 0.0, borders, areas[shape], signed=True)
    return areas


@inner
def add_swept_areas(
    xy: np.ndarray,
    starts: np.ndarray,
    origin_x: float,
    origin_y: float,
    borders: np.ndarray,
    areas: np.ndarray,
    signed: bool,
) -> None:
    """Add to ``areas`` the triangle that each edge makes with the origin. ``starts`` are those of one shape's rings.

    If ``signed``, clockwise triangles are taken away, which gives a polygon's area. If not, all are added, which
    measures how much of each sector a line passes through.
    """
    sectors = len(areas)
    for ring in range(len(starts) - 1):
        ax, ay = xy[starts[ring], 0] - origin_x, xy[starts[ring], 1] - origin_y
        sector = _sector_of(ax, ay, sectors)
        for vertex in range(starts[ring] + 1, starts[ring + 1]):
            bx, by = xy[vertex, 0] - origin_x, xy[vertex, 1] - origin_y
            triangle = (ax * by - ay * bx) / 2
            area = triangle if signed else abs(triangle)

            # Most edges end in the sector where they began. Two cross products show that, with no trigonometry.
            before_sector = bx * borders[sector, 1] - by * borders[sector, 0] <= 0
            past_sector = by * borders[sector + 1, 0] <= bx * borders[sector + 1, 1]
            if before_sector or past_sector:
                sector = _split_at_borders(ax, ay, bx, by, area, triangle > 0, sector, borders, areas)
            else:
                areas[sector] += area
            ax, ay = bx, by


@innermost
def _split_at_borders(
    ax: float,
    ay: float,
    bx: float,
    by: float,
    area: float,
    anticlockwise: bool,
    sector: int,
    borders: np.ndarray,
    areas: np.ndarray,
) -> int:
    """Divide the ``area`` of the edge from a to b among the sectors that it passes. Returns the sector of b."""
    sectors = len(areas)
    last_sector = _sector_of(bx, by, sectors)
    next_step = sectors - 1 if anticlockwise else 1
    done = 0.0  # the share of the edge, and so of the triangle, that has been given out
    while sector != last_sector:
        border = sector if anticlockwise else sector + 1
        side_of_a = ax * borders[border, 1] - ay * borders[border, 0]
        side_of_b = bx * borders[border, 1] - by * borders[border, 0]
        crossing = done
        if side_of_a != side_of_b:
            crossing = side_of_a / (side_of_a - side_of_b)
            crossing = min(max(crossing, done), 1.0)
        areas[sector] += area * (crossing - done)
        done = crossing
        sector = (sector + next_step) % sectors
    areas[sector] += area * (1 - done)
    return sector


@innermost
def _sector_of(x: float, y: float, sectors: int) -> int:
    turns = math.atan2(x, y) / math.tau + 1
    return int(turns * sectors) % sectors

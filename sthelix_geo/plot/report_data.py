"""The data that report.js reads, made small enough for a browser.

``epoch`` is the run's first time in Unix seconds, and all other times are ``t_s``. ``axes`` is a unit, ° or m, and how
many of it one unit of the CRS is. Each of the ``objects`` has the columns of the report's table, and these:

- ``box``: west, south and step. The object's coordinates are whole numbers of steps from that corner.
- ``nodes``: each is a time, x, y and a qualifier.
- ``rings``: each is a time and a flat list of x and y.
- ``arrows``: each is a time, the tail's x and y, the tip's x and y, and 1 for an expansion or 0 for a collapse.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of, owners, positions_in_groups
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import to_micros
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground.planes import diagonals
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot.arrows import TAIL, TIP, prong_arrows, strongest_prongs
from sthelix_geo.reconstruct.history import History, by_object, run_seconds, shapes_of
from sthelix_geo.reconstruct.rebuild import full_history

# These bound the size of the file and the time that a browser takes to draw it. The objects share them equally.
_OUTLINE_BUDGET = 40_000
_VERTEX_BUDGET = 600_000
_PRONG_BUDGET = 25_000
_MIN_OUTLINES_PER_OBJECT = 2  # the first and the last
_MAX_OUTLINES_PER_OBJECT = 500
_MAX_PRONGS_PER_OBJECT = 150

# Outlines are simplified to within their diagonal over one of these: the first that keeps to the budget on a sample.
_DETAIL_LEVELS = (1000, 200, 50, 15)
_SAMPLE_OUTLINES = 200

_STEPS_ACROSS_BOX = 8000  # more than a screen has pixels, in at most four digits
_MIN_BOX_SIDE = 1e-9  # in units of the CRS; an object that is a single point still needs a step


class _TimedRings(NamedTuple):
    """The rings to show, each with its ``t_s`` and the index of its object."""

    rings: Rings
    seconds: np.ndarray
    owner: np.ndarray

    @property
    def vertex_owner(self) -> np.ndarray:
        return self.owner[owners(self.rings.starts)]


class _ObjectBoxes:
    """A box round each object's own points, so that a small object stays sharp in a wide scene."""

    def __init__(self, xy: np.ndarray, owner: np.ndarray) -> None:
        by_owner = pd.DataFrame(xy).groupby(owner)
        self.corner = by_owner.min().to_numpy()
        sides = by_owner.max().to_numpy() - self.corner
        self.step = np.maximum(sides.max(axis=1), _MIN_BOX_SIDE) / _STEPS_ACROSS_BOX

    def quantise(self, xy: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """Points as whole numbers of steps from the corners of their objects' boxes."""
        steps = (xy - self.corner[owner]) / self.step[owner, None]
        return np.round(steps).astype(np.int64)


def report_data(helixes: HelixSet) -> dict[str, Any]:
    """What the report shows, in types that JSON can hold."""
    if not len(helixes):
        return {"epoch": 0, "axes": ["", 1], "objects": []}
    ground = helixes.ground
    axes = ["°", ground.degrees_per_unit] if ground.crs.is_geographic else ["m", ground.unit_m]
    columns = {
        "id": helixes.spines["id"].astype(str).tolist(),
        **_geometry_columns(helixes),
        **_table_columns(helixes),
    }
    objects = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"epoch": helixes.meta["epoch_us"] / MICROS_PER_S, "axes": axes, "objects": objects}


def _geometry_columns(helixes: HelixSet) -> dict[str, list[Any]]:
    """For each object, its box and what is drawn in it."""
    nodes, node_offsets = by_object(helixes, helixes.nodes)
    node_xy = shapely.get_coordinates(shapes_of(nodes))
    node_owner = owners(node_offsets)
    outlines = _outline_rings(helixes)
    boxes = _ObjectBoxes(np.vstack([node_xy, outlines.rings.xy]), np.append(node_owner, outlines.vertex_owner))

    x, y = boxes.quantise(node_xy, node_owner).T
    node_rows = _rows(nodes["t_s"], x, y, nodes["qualifier"])
    return {
        "box": np.column_stack([boxes.corner, boxes.step]).tolist(),
        "nodes": _split(node_rows, node_offsets),
        "rings": _rings_by_object(outlines, boxes, len(helixes)),
        "arrows": _arrows_by_object(helixes, boxes),
    }


def _rings_by_object(outlines: _TimedRings, boxes: _ObjectBoxes, objects: int) -> list[list[Any]]:
    xy = boxes.quantise(outlines.rings.xy, outlines.vertex_owner)
    coordinates = _split(xy.ravel().tolist(), 2 * outlines.rings.starts)
    rows = list(zip(outlines.seconds.tolist(), coordinates, strict=True))
    return _split(rows, offsets_of(np.bincount(outlines.owner, minlength=objects)))


def _arrows_by_object(helixes: HelixSet, boxes: _ObjectBoxes) -> list[list[Any]]:
    per_object = int(np.clip(_PRONG_BUDGET / len(helixes), 1, _MAX_PRONGS_PER_OBJECT))
    prongs = strongest_prongs(helixes.prongs, per_object=per_object)
    arrows, offsets = by_object(helixes, prong_arrows(prongs, helixes.ground))
    owner = owners(offsets)
    tail_x, tail_y = boxes.quantise(arrows[TAIL].to_numpy(), owner).T
    tip_x, tip_y = boxes.quantise(arrows[TIP].to_numpy(), owner).T
    expands = (arrows["r_pct"] > 0).astype(int)
    return _split(_rows(arrows["t_s"], tail_x, tail_y, tip_x, tip_y, expands), offsets)


def _outline_rings(helixes: HelixSet) -> _TimedRings:
    """The rings of the outlines to show. The more objects there are, the fewer and simpler the outlines of each."""
    per_object = int(np.clip(_OUTLINE_BUDGET / len(helixes), _MIN_OUTLINES_PER_OBJECT, _MAX_OUTLINES_PER_OBJECT))
    history = full_history(helixes, per_object)
    if not len(history.shapes):
        no_rings = Rings(xy=np.zeros((0, 2)), starts=np.zeros(1, int), first=np.zeros(1, int))
        return _TimedRings(no_rings, seconds=np.zeros(0), owner=np.zeros(0, int))
    rows = _rows_over_each_life(history, per_object)
    rings = Rings.of_polygons(_simplified(history.shapes[rows]))
    ring_rows = rows[owners(rings.first)]
    return _TimedRings(rings, run_seconds(helixes, history.time[ring_rows]), history.owner_of(ring_rows))


def _rows_over_each_life(history: History, limit: int) -> np.ndarray:
    """At most ``limit`` evenly spaced rows of each object, from its first to its last."""
    available = np.diff(history.offsets)
    counts = np.minimum(available, limit)
    offsets = offsets_of(counts)
    owner = owners(offsets)
    number = positions_in_groups(offsets)
    available_steps = available - 1
    chosen_steps = np.maximum(counts - 1, 1)
    return history.first_rows[owner] + number * available_steps[owner] // chosen_steps[owner]


def _simplified(shapes: np.ndarray) -> np.ndarray:
    """Outlines with about as many vertices in all as the budget allows."""
    tolerance = diagonals(shapes) / _detail_level(shapes)
    # A picture can do without the slow check of topology, except where nothing would be left.
    simplified = shapely.simplify(shapes, tolerance, preserve_topology=False)
    return np.where(shapely.is_empty(simplified), shapes, simplified)


def _detail_level(shapes: np.ndarray) -> int:
    shuffled = np.random.default_rng(0).permutation(len(shapes))
    sample = shapes[shuffled[:_SAMPLE_OUTLINES]]
    for level in _DETAIL_LEVELS:
        simplified = shapely.simplify(sample, diagonals(sample) / level)
        expected_vertices = shapely.get_num_coordinates(simplified).mean() * len(shapes)
        if expected_vertices <= _VERTEX_BUDGET:
            return level
    return _DETAIL_LEVELS[-1]


def _table_columns(helixes: HelixSet) -> dict[str, list[Any]]:
    overview = helixes.overview()
    has_outlines = overview["most_m2"].notna()
    return {
        "duration_s": _rounded(overview["duration_s"]),
        "length_m": _rounded(overview["length_m"]),
        "heading": _rounded(overview["heading"]),
        "most_m2": _rounded(overview["most_m2"]),
        "growth_m": _rounded(overview["growth_m"].where(has_outlines)),
        "growth_az": _rounded(overview["growth_az"]),
        "start": run_seconds(helixes, to_micros(helixes.spines["t_start"])).tolist(),
        "prongs": helixes.spines["n_prongs"].tolist(),
    }


def _rounded(values: pd.Series) -> list[float | None]:
    """Numbers to five significant digits, with None for NaN."""
    return [None if np.isnan(value) else float(f"{value:.5g}") for value in values]


def _rows(*columns: Any) -> list[tuple[Any, ...]]:
    """Columns of numpy or pandas as rows of plain Python values."""
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _split(items: list[Any], offsets: np.ndarray) -> list[list[Any]]:
    return [items[start:end] for start, end in pairwise(offsets.tolist())]

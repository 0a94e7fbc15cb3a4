"""The report: one page that holds its own data, script and style, and may load nothing else."""

import base64
import hashlib
import html
import json
from importlib import resources
from itertools import pairwise
from string import Template
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of, owners, ranges
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import to_micros
from sthelix_geo.errors import LimitError
from sthelix_geo.ground.planes import diagonals
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import marks
from sthelix_geo.plot.marks import shapes_of
from sthelix_geo.reconstruct.history import by_object
from sthelix_geo.reconstruct.rebuild import lifelong
from sthelix_geo.reconstruct.sides import on_one_side

MOST_OBJECTS = 50_000
_OUTLINES, _VERTICES, _PRONGS = 40_000, 600_000, 25_000
_GRID = 8000
"""Coordinates are whole numbers across each object's own box, so that a small one stays sharp in a wide scene."""


def report_page(helixes: HelixSet, title: str | None) -> str:
    if len(helixes) > MOST_OBJECTS:
        raise LimitError(
            f"A report of {len(helixes):,} objects is past the limit of {MOST_OBJECTS:,}. Choose `ids`, or build with "
            "`min_lifetime`."
        )
    page, script, style = (
        (resources.files(__package__) / f"report.{ending}").read_text(encoding="utf-8")
        for ending in ("html", "js", "css")
    )
    data = json.dumps(_data(on_one_side(helixes)), separators=(",", ":"), allow_nan=False)
    return Template(page).substitute(
        title=html.escape(title or "Helixes"),
        summary=html.escape(helixes.summary().partition("\n")[0]),
        crs=html.escape(helixes.ground.label),
        data=data.replace("<", "\\u003c"),
        script=script,
        style=style,
        script_hash=_hash(script),
        style_hash=_hash(style),
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(helixes: HelixSet) -> dict[str, Any]:
    if not len(helixes):
        return {"epoch": 0, "axes": ["", 1], "objects": []}
    ground, (nodes, offsets) = helixes.ground, by_object(helixes, helixes.nodes)
    xy, node_owner = shapely.get_coordinates(shapes_of(nodes)), owners(offsets)
    rings, ring_seconds, ring_owner = _outlines(helixes)
    boxes = _Boxes(np.vstack([xy, rings.xy]), np.append(node_owner, ring_owner[owners(rings.starts)]))
    prongs = marks.strongest(helixes.prongs, len(helixes.prongs), int(np.clip(_PRONGS / len(helixes), 1, 150)))
    arrows, arrow_offsets = by_object(helixes, marks.arrows(helixes, prongs))
    ends = [boxes.whole(arrows[pair].to_numpy(), owners(arrow_offsets)) for pair in (["x0", "y0"], ["x1", "y1"])]
    points = _split(boxes.whole(rings.xy, ring_owner[owners(rings.starts)]).ravel().tolist(), 2 * rings.starts)
    columns = {
        "id": helixes.spines["id"].astype(str).tolist(),
        "box": np.column_stack([boxes.low, boxes.step]).tolist(),
        "nodes": _split(_rows(nodes["t_s"], *boxes.whole(xy, node_owner).T, nodes["qualifier"]), offsets),
        "rings": _split(
            list(zip(ring_seconds.tolist(), points, strict=True)),
            np.searchsorted(ring_owner, np.arange(len(helixes) + 1)),
        ),
        "arrows": _split(
            _rows(arrows["t_s"], *ends[0].T, *ends[1].T, (arrows["r_pct"] > 0).astype(int)), arrow_offsets
        ),
        **_table(helixes),
    }
    return {
        "epoch": helixes.meta["epoch_us"] / 1e6,
        "axes": ["°", 360 / ground.period] if ground.crs.is_geographic else ["m", ground.unit_m],
        "objects": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    }


class _Boxes:
    def __init__(self, xy: np.ndarray, owner: np.ndarray) -> None:
        groups = pd.DataFrame(xy).groupby(owner)
        self.low = groups.min().to_numpy()
        self.step = np.maximum((groups.max().to_numpy() - self.low).max(axis=1), 1e-9) / _GRID

    def whole(self, xy: np.ndarray, owner: np.ndarray) -> np.ndarray:
        return np.round((xy - self.low[owner]) / self.step[owner, None]).astype(np.int64)


def _outlines(helixes: HelixSet) -> tuple[Rings, np.ndarray, np.ndarray]:
    """The rings to show, each with its time and object. The more objects there are, the fewer and plainer they get."""
    most = int(np.clip(_OUTLINES / len(helixes), 2, 500))
    history = lifelong(helixes, most)
    if not len(history.shapes):
        return Rings(np.zeros((0, 2)), np.zeros(1, int), np.zeros(1, int)), np.zeros(0), np.zeros(0, int)
    sizes = np.diff(history.offsets)
    counts = np.minimum(sizes, most)
    owner = owners(offsets_of(counts))
    rows = history.offsets[owner] + ranges(0 * counts, counts) * (sizes - 1)[owner] // np.maximum(counts - 1, 1)[owner]
    shapes = history.shapes[rows]
    sample = shapes[np.random.default_rng(0).permutation(len(shapes))[:200]]
    for fineness in (1000, 200, 50, 15):
        plainer = shapely.simplify(sample, diagonals(sample) / fineness)
        if shapely.get_num_coordinates(plainer).mean() * len(shapes) <= _VERTICES:
            break
    # A picture can do without the slow check of topology, except where nothing would be left.
    plainer = shapely.simplify(shapes, diagonals(shapes) / fineness, preserve_topology=False)
    rings = Rings.of_polygons(np.where(shapely.is_empty(plainer), shapes, plainer))
    shape = owners(rings.first)
    return rings, (history.time[rows] - helixes.meta["epoch_us"])[shape] / 1e6, owner[shape]


def _table(helixes: HelixSet) -> dict[str, list[Any]]:
    table = helixes.overview()[["duration_s", "length_m", "heading", "most_m2", "growth_m", "growth_az"]]
    table = table.assign(growth_m=table["growth_m"].where(table["most_m2"].notna()))
    columns = {name: [None if np.isnan(value) else float(f"{value:.5g}") for value in table[name]] for name in table}
    start = (to_micros(helixes.spines["t_start"]) - helixes.meta["epoch_us"]) / 1e6
    return columns | {"start": start.tolist(), "prongs": helixes.spines["n_prongs"].tolist()}


def _rows(*columns: Any) -> list[Any]:
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _split(items: list[Any], offsets: np.ndarray) -> list[list[Any]]:
    return [items[first:last] for first, last in pairwise(offsets.tolist())]

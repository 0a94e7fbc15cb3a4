"""Any source of features as one table, with a CRS and a place for each row."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, OptionError, counted, listed, warn
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import drawn_box, mend
from sthelix_geo.io.formats import Content, format_in_memory, format_of, options_for_readers
from sthelix_geo.io.sources import expand
from sthelix_geo.io.tables.coordinates import locate_rows
from sthelix_geo.io.tables.featureset import Features
from sthelix_geo.io.tables.fieldnames import find_field
from sthelix_geo.options.inputs import TableOptions

# As shapely.get_dimensions gives them.
POINT_DIMENSION = 0
LINE_DIMENSION = 1
AREA_DIMENSION = 2

_ROWS_LISTED = 5  # in a warning
_BOX_SIDES = ("west", "south", "east", "north")
_BOX_TEXT = re.compile(r"[-+\d.eE\s]+(,[-+\d.eE\s]+){3}")


@dataclass
class Table:
    """The rows of one input. Their places are in `geometry`, or else in `xy`."""

    name: str
    """What messages call the input."""
    fields: pd.DataFrame
    """The attributes. Their index has each row's number in its own file."""
    geometry: np.ndarray | None
    xy: np.ndarray | None
    """Points that came as two columns of numbers. They are kept so, since making geometries of them is slow."""
    ground: Ground
    files: list[Path]
    file_index: np.ndarray
    """Which of `files` each row came from."""
    dated: set[str]
    """The fields that the format types as dates."""

    @property
    def holds_points(self) -> bool:
        """Whether the rows are fixes of tracks, and not outlines."""
        if self.geometry is None:
            return True
        dimensions = shapely.get_dimensions(self.geometry)[~shapely.is_empty(self.geometry)]
        return POINT_DIMENSION in dimensions and AREA_DIMENSION not in dimensions

    @property
    def file_names(self) -> pd.Series:
        """The name of each row's file, with its folder and ending if names repeat."""
        names = [file.stem for file in self.files]
        if len(set(names)) < len(names):
            names = [f"{file.parent.name}/{file.name}" for file in self.files]
        return pd.Series(np.array(names, object)[self.file_index], self.fields.index, name="file")

    def field(self, name: str, option: str) -> str:
        """The column that ``option`` calls ``name``."""
        return find_field(self.fields, name, option, self.name)

    def id_column(self, name: str) -> pd.Series:
        """The column that ``id_field`` names. Unless a field is called so, ``file`` stands for each row's file."""
        if name == "file" and self.files and name not in map(str.lower, self.fields):
            return self.file_names
        return self.fields[self.field(name, "id_field")]

    def usable_rows(self, problems: dict[str, np.ndarray]) -> np.ndarray:
        """The positions of the rows that have none of the problems. A warning counts those that have each."""
        usable = np.ones(len(self.fields), bool)
        for problem, has_problem in problems.items():
            left_out = has_problem & usable
            if left_out.any():
                count = counted(left_out.sum(), "row")
                warn(f"{self.name}: left out {count} with {problem} ({self.rows_text(left_out)}).")
            usable &= ~has_problem
        return np.flatnonzero(usable)

    def rows_text(self, is_chosen: np.ndarray) -> str:
        """The numbers of the first few chosen rows, for a message."""
        rows = np.flatnonzero(is_chosen)
        labels = [self._row_label(row) for row in rows[:_ROWS_LISTED]]
        if len(rows) > _ROWS_LISTED:
            labels.append("…")
        noun = "rows" if len(rows) > 1 else "row"
        return f"{noun} {', '.join(labels)}"

    def _row_label(self, row: int) -> str:
        number = self.fields.index[row]
        if len(self.files) > 1:
            return f"{number} of {self.files[self.file_index[row]].name}"
        return str(number)


class _Part(NamedTuple):
    """The rows of one file, placed on the ground."""

    file_index: int
    features: Features
    xy: np.ndarray | None
    ground: Ground


def read_table(source: Any, options: TableOptions, *, assume: Ground | None = None) -> Table:
    """Read paths, a (Geo)DataFrame or an open fiona collection. ``assume`` stands in where no CRS is stated.

    An option that none of the source's formats takes is refused.
    """
    name, files, contents = _read_source(source, options)
    # An empty file may lack the columns and the CRS that the others have.
    filled = [index for index, features in enumerate(contents) if len(features.fields)]
    parts = []
    for index in filled or [0]:
        features = contents[index]
        part_name = files[index].name if files else name
        xy = locate_rows(features, options, part_name)
        if assume and not Ground.is_stated(features.crs):
            ground = assume
        else:
            ground = Ground.of_input(features.crs, options.input_crs, part_name)
        parts.append(_Part(index, features, xy, ground))
    return _joined(parts, name, files)


def _read_source(source: Any, options: TableOptions) -> tuple[str, list[Path], list[Features]]:
    """What messages call the source, its files, and the features of each."""
    in_memory = format_in_memory(source, Content.TABLE)
    if in_memory is not None:
        features = in_memory.read(source, options_for_readers(options, [in_memory]))
        return features.name, [features.file] if features.file else [], [features]
    files = expand(source, frames=False)
    formats = [format_of(file, Content.TABLE) for file in files]
    options = options_for_readers(options, formats)
    contents = [entry.read(file, options) for file, entry in zip(files, formats, strict=True)]
    name = files[0].name
    if len(files) > 1:
        name += f" and {counted(len(files) - 1, 'more file')}"
    return name, files, contents


def _joined(parts: list[_Part], name: str, files: list[Path]) -> Table:
    """One table, in the CRS of the first part."""
    ground = parts[0].ground
    geometry = None
    xy = None
    plain_xy = [part.xy for part in parts if part.xy is not None and part.ground == ground]
    if len(plain_xy) == len(parts):
        xy = np.concatenate(plain_xy)
    else:
        geometry = np.concatenate([ground.convert(_geometry_of(part), part.ground) for part in parts])
    fields = [part.features.fields for part in parts]
    file_indices = np.array([part.file_index for part in parts], np.int32)
    return Table(
        name=name,
        fields=fields[0] if len(fields) == 1 else pd.concat(fields),
        geometry=geometry,
        xy=xy,
        ground=ground,
        files=files,
        file_index=np.repeat(file_indices, [len(rows) for rows in fields]),
        dated={field for part in parts for field in part.features.dated},
    )


def _geometry_of(part: _Part) -> np.ndarray:
    return np.asarray(part.features.geometry) if part.xy is None else shapely.points(part.xy)


def read_shapes(source: Any, ground: Ground) -> np.ndarray:
    """Drawn polygons as valid MultiPolygons in the ground's CRS, which is also theirs if they state none.

    ``source`` is vector data, a shapely geometry, or west, south, east and north as numbers or as text.
    """
    if isinstance(source, str) and _BOX_TEXT.fullmatch(source):
        source = source.split(",")
    if isinstance(source, list | tuple | np.ndarray) and len(source) == len(_BOX_SIDES):
        source = _box(source, ground)
    if isinstance(source, shapely.Geometry):
        name = "The geometry"
        shapes = np.array([shapely.force_2d(source)])
    else:
        name, shapes = _shapes_in_table(source, ground)
    polygons, _ = mend(shapes, ground)
    polygons = polygons[~shapely.is_missing(polygons)]
    if not len(polygons):
        raise InputError(f"{name} holds no polygon. Draw one.")
    return polygons


def _box(sides: Any, ground: Ground) -> shapely.Geometry:
    west, south, east, north = pd.to_numeric(pd.Series(sides), errors="coerce")
    box = drawn_box(west, south, east, north, ground)
    if box is None:
        raise OptionError(f"{listed(list(sides))} is no box. Give west, south, east and north, in that order.")
    return box


def _shapes_in_table(source: Any, ground: Ground) -> tuple[str, np.ndarray]:
    """What messages call the source, and its polygons in the ground's CRS."""
    if isinstance(source, pd.Series):
        source = source.to_frame()
    table = read_table(source, TableOptions(), assume=ground)
    shapes = np.empty(0, object) if table.geometry is None else table.geometry
    polygons, _ = mend(shapes, table.ground)
    return table.name, ground.convert(polygons, table.ground)

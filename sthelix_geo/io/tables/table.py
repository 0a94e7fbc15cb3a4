"""Any source of features as one table, with a CRS and a place for each row."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, OptionError, counted, listed, warn
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import mend
from sthelix_geo.io.sources import expand
from sthelix_geo.io.tables.cells import to_numbers
from sthelix_geo.io.tables.vectors import Features, from_collection, from_frame, read_features
from sthelix_geo.options.inputs import TableOptions

_DEGREES = r"(?:[\W_]*(?:deg\w*|dd|wgs ?84|°|[ne]))?\W*"
_PREFIX = r"(?:(?:location|decimal|gps|position|point)[\W_]*)?"
_LONLAT = (_PREFIX + r"(?:lon|long|lng|longitude)" + _DEGREES, _PREFIX + r"(?:lat|latitude)" + _DEGREES)
_XY = tuple(rf"{_PREFIX}(?:{axis})(?:[\W_]*(?:m|ft|coord\w*))?\W*" for axis in ("x|easting|east", "y|northing|north"))


@dataclass
class Table:
    """Rows with ``geometry``, or else with ``xy`` from two columns. ``file`` says which of ``files`` each came from."""

    name: str
    fields: pd.DataFrame
    geometry: np.ndarray | None
    xy: np.ndarray | None
    ground: Ground
    files: list[Path]
    file: np.ndarray
    dated: set[str]

    @property
    def holds_points(self) -> bool:
        if self.geometry is None:
            return True
        dimensions = shapely.get_dimensions(self.geometry)[~shapely.is_empty(self.geometry)]
        return 0 in dimensions and 2 not in dimensions

    def field(self, name: str, option: str) -> str:
        return find_field(self.fields, name, option, self.name)

    @property
    def file_names(self) -> pd.Series:
        """The name of each row's file, with its folder where names repeat."""
        names = [file.stem for file in self.files]
        names = names if len(set(names)) == len(names) else [f"{file.parent.name}/{file.name}" for file in self.files]
        return pd.Series(np.array(names, object)[self.file], self.fields.index, name="file")

    def id_column(self, name: str) -> pd.Series:
        """The column that ``id_field`` names. Unless a field is called so, ``file`` stands for each row's file."""
        if name == "file" and self.files and name not in map(str.lower, self.fields):
            return self.file_names
        return self.fields[self.field(name, "id_field")]

    def leave_out(self, problems: dict[str, np.ndarray]) -> np.ndarray:
        """Which rows have none of the problems. Those that have one are counted in a warning."""
        keep = np.ones(len(self.fields), bool)
        for problem, rows in problems.items():
            if (found := rows & keep).any():
                warn(f"{self.name}: left out {counted(found.sum(), 'row')} with {problem} ({self.rows_text(found)}).")
            keep &= ~rows
        return keep

    def rows_text(self, which: np.ndarray) -> str:
        """The numbers of the first few rows."""
        rows = np.flatnonzero(which)
        files = [f" of {self.files[self.file[row]].name}" if len(self.files) > 1 else "" for row in rows[:5]]
        named = [f"{self.fields.index[row]}{file}" for row, file in zip(rows, files, strict=False)]
        return ("rows " if len(rows) > 1 else "row ") + ", ".join(named + ["…"] * (len(rows) > 5))


def find_field(fields: pd.DataFrame, name: str, option: str, source: str) -> str:
    """The column that an option names, in any letter case."""
    alike = [column for column in fields if column.lower() == str(name).strip().lower()]
    if name in fields or len(alike) == 1:
        return name if name in fields else alike[0]
    raise InputError(
        f"{source} has no field {name} for `{option}`. Its fields are {listed(list(fields), 40) or 'none'}."
    )


def read_table(source: Any, options: TableOptions, *, assume: Ground | None = None) -> Table:
    """Read paths, a (Geo)DataFrame or an open fiona collection. ``assume`` stands in where no CRS is stated."""
    files: list[Path] = []
    if isinstance(source, pd.DataFrame):
        name, parts = "The table", [(0, from_frame(source))]
    elif hasattr(source, "schema") and hasattr(source, "crs_wkt"):
        if source.closed:
            raise InputError("The fiona collection is closed. Pass it inside its with block, or give its path.")
        name, parts, files = str(source.name), [(0, from_collection(source))], [Path(source.path)]
    else:
        files = expand(source, frames=False)
        name = files[0].name if len(files) == 1 else f"{files[0].name} and {counted(len(files) - 1, 'more file')}"
        parts = [(i, part) for i, file in enumerate(files) for part in read_features(file, options)]
    parts = [(i, part) for i, part in parts if len(part.fields)] or parts[:1]
    names = [files[i].name if files else name for i, _ in parts]
    xy = [_locate(part, options, called) for (_, part), called in zip(parts, names, strict=True)]
    grounds = [
        assume if assume and not Ground.is_stated(part.crs) else Ground.of_input(part.crs, options.input_crs, called)
        for (_, part), called in zip(parts, names, strict=True)
    ]
    sizes = [len(part.fields) for _, part in parts]
    table = Table(
        name,
        parts[0][1].fields if len(parts) == 1 else pd.concat([part.fields for _, part in parts]),
        None,
        None,
        grounds[0],
        files,
        np.repeat(np.array([i for i, _ in parts], np.int32), sizes),
        set().union(*(part.dated for _, part in parts)),
    )
    if all(pair is not None and ground == grounds[0] for pair, ground in zip(xy, grounds, strict=True)):
        table.xy = np.concatenate(xy)  # type: ignore[arg-type]
    else:
        shapes = [
            np.asarray(part.geometry) if pair is None else shapely.points(pair)
            for (_, part), pair in zip(parts, xy, strict=True)
        ]
        table.geometry = np.concatenate([grounds[0].convert(*pair) for pair in zip(shapes, grounds, strict=True)])
    return table


def _locate(part: Features, options: TableOptions, name: str) -> np.ndarray | None:
    """Give the features a geometry, or return x and y. Columns called longitude and latitude mean WGS 84."""
    if part.geometry is not None and not options.x_field:
        if (raised := shapely.has_z(part.geometry)).any():
            part.geometry = np.where(raised, shapely.force_2d(part.geometry), part.geometry)
        return None
    text = [column for column in part.fields if column.lower() in ("wkt", "geometry", "geom", "the_geom")]
    if text and not options.x_field:
        cells = part.fields.pop(text[0]).astype(object)
        try:
            shapes = [
                shapely.from_wkt(cell) if isinstance(cell, str) else cell for cell in cells.where(cells.notna(), None)
            ]
            part.geometry = shapely.force_2d(np.array([*shapes, None], object)[:-1])
        except (shapely.errors.ShapelyError, TypeError) as error:
            raise InputError(f"{name}: the field {text[0]} is not WKT ({error}). Correct it.") from None
        return None
    x, y = _coordinate_fields(part.fields, options, name)
    if _is_named(y, _LONLAT[0]) and _is_named(x, _LONLAT[1]):
        raise OptionError(f"`x_field` {x} and `y_field` {y} are the wrong way round: x is the longitude. Swap them.")
    part.crs = "EPSG:4326" if _is_named(x, _LONLAT[0]) and _is_named(y, _LONLAT[1]) else part.crs
    return np.column_stack(
        [to_numbers(part.fields.pop(axis), f"{name}, field {axis}", signs) for axis, signs in ((x, "EW"), (y, "NS"))]
    )


def _is_named(column: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, column.strip(), re.I))


def _coordinate_fields(fields: pd.DataFrame, options: TableOptions, name: str) -> tuple[str, str]:
    if options.x_field and options.y_field:
        x, y = (
            find_field(fields, options.x_field, "x_field", name),
            find_field(fields, options.y_field, "y_field", name),
        )
        if x != y:
            return x, y
    in_metres = options.input_crs is not None and not Ground(options.input_crs).crs.is_geographic
    for patterns in () if options.x_field else (_XY, _LONLAT) if in_metres else (_LONLAT, _XY):
        xs, ys = ([column for column in fields if _is_named(column, pattern)] for pattern in patterns)
        if len(xs) == len(ys) == 1 and in_metres and patterns is _LONLAT:
            raise InputError(
                f"{name}: {xs[0]} and {ys[0]} are degrees, and `input_crs` {options.input_crs} is not. Leave it out; "
                "`crs` sets the CRS of the result."
            )
        if len(xs) == len(ys) == 1:
            return xs[0], ys[0]
        if xs and ys:
            break
    raise InputError(
        f"{name} has no geometry, and no one pair of coordinate columns among {listed(list(fields), 40)}. Give "
        "`x_field` and `y_field`."
    )


def read_shapes(source: Any, ground: Ground) -> np.ndarray:
    """Drawn polygons as valid MultiPolygons in the ground's CRS, which is also theirs if they state none.

    ``source`` is vector data, a shapely geometry, or west, south, east and north as numbers or as text.
    """
    if isinstance(source, str) and re.fullmatch(r"[-+\d.eE\s]+(,[-+\d.eE\s]+){3}", source):
        source = source.split(",")
    if isinstance(source, list | tuple | np.ndarray) and len(source) == 4:
        west, south, east, north = pd.to_numeric(pd.Series(source), errors="coerce")
        if not (south < north and (west < east or (east < west and ground.period))):
            raise OptionError(f"{listed(list(source))} is no box. Give west, south, east and north, in that order.")
        source = shapely.segmentize(
            shapely.box(west, south, east + ground.period * (east < west), north), ground.period / 4 or np.inf
        )
    if isinstance(source, shapely.Geometry):
        shapes, name = np.array([shapely.force_2d(source)]), "The geometry"
    else:
        table = read_table(
            source.to_frame() if isinstance(source, pd.Series) else source, TableOptions(), assume=ground
        )
        shapes, name = np.empty(0, object) if table.geometry is None else table.geometry, table.name
        shapes = ground.convert(mend(shapes, table.ground)[0], table.ground)
    polygons = mend(shapes, ground)[0]
    if shapely.is_missing(polygons).all():
        raise InputError(f"{name} holds no polygon. Draw one.")
    return polygons[~shapely.is_missing(polygons)]

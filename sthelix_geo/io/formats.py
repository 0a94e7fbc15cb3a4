"""The input formats: what each can open, which function reads it, and which options it takes.

To add a format, write a module with its reader, and add one entry to `FORMATS`.

A reader of tables is ``read(path, options) -> Features``.

A reader of frames is ``read(path, options, grids, alone) -> list[Frame]``. ``grids`` is a cache, with keys of the
reader's choice, through which the files of one input share a `Grid`. ``alone`` says that this is the only file.

A reader of an object in memory takes that object in place of the path.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from sthelix_geo.io.filenames import suffix_of
from sthelix_geo.options import Options

SomeOptions = TypeVar("SomeOptions", bound=Options)


class Content(Enum):
    """What a format holds."""

    FRAMES = "frames"
    TABLE = "table"


@dataclass(frozen=True, kw_only=True)
class InputFormat:
    """One format of input."""

    name: str
    """What a message calls one input of this format."""
    holds: Content
    reader: str
    """The reader, as ``module:function``. It is imported when it is first used."""
    endings: tuple[str, ...] = ()
    """In lower case, without any ``.gz``."""
    recognises: Callable[[Path], bool] | None = None
    """A test of a path, such as of its first bytes. If there are `endings`, only paths with one of them are tested."""
    is_folder: bool = False
    """One data set is a folder, which is then not searched for inputs."""
    accepts: Callable[[Any], bool] | None = None
    """A test of an object in memory."""
    options: tuple[str, ...] = ()
    """Those that it takes, of the options that only some formats take. The others of those are refused."""
    family: str | None = None
    """Formats of one family are read together from a folder. By default a format is a family of its own."""

    def can_open(self, path: Path, ending: str) -> bool:
        """Whether a path, whose `suffix_of` is ``ending``, has this format."""
        if self.endings and ending not in self.endings:
            return False
        if self.recognises is not None:
            return self.recognises(path)
        return bool(self.endings)

    def read(self, source: Any, *arguments: Any) -> Any:
        module, _, function = self.reader.partition(":")
        return getattr(import_module(module), function)(source, *arguments)


def _is_xarray(source: Any) -> bool:
    return hasattr(source, "dims")


def _is_dataframe(source: Any) -> bool:
    import pandas as pd

    return isinstance(source, pd.DataFrame)


def _is_fiona_collection(source: Any) -> bool:
    return hasattr(source, "schema") and hasattr(source, "crs_wkt")


_BAND_OPTIONS = ("band", "variable")  # a band is chosen by its number, or by its description
_CF_OPTIONS = ("variable", "level", "band", "time_field", "time_unit")
_OGR_OPTIONS = ("layer", "engine")

NETCDF = InputFormat(
    name="NetCDF",
    holds=Content.FRAMES,
    reader="sthelix_geo.io.rasters.netcdf:netcdf_frames",
    endings=(".nc", ".nc4", ".cdf", ".netcdf"),
    options=_CF_OPTIONS,
)

# The first entry that can open a source reads it. In a folder with equally many files of two families, the family
# that comes first here is read.
FORMATS = [
    InputFormat(
        name="a GeoTIFF",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.gdal:raster_frames",
        endings=(".tif", ".tiff", ".geotiff"),
        options=_BAND_OPTIONS,
        family="rasters",
    ),
    InputFormat(
        name="a raster of bands",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.gdal:raster_frames",
        endings=(".vrt", ".img", ".jp2", ".asc", ".bil", ".h5", ".hdf", ".gif"),
        options=_BAND_OPTIONS,
        family="rasters",
    ),
    NETCDF,
    InputFormat(
        name="GRIB",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.gdal:raster_frames",
        endings=(".grib", ".grib1", ".grib2", ".grb", ".grb2"),
        options=(*_BAND_OPTIONS, "level"),
    ),
    InputFormat(
        name="a GeoPackage",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_layered",
        endings=(".gpkg",),
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="a Shapefile",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_shapefile",
        endings=(".shp",),
        options=(*_OGR_OPTIONS, "encoding"),
        family="vectors",
    ),
    InputFormat(
        name="GeoJSON",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_geojson",
        endings=(".geojson", ".json", ".geojsonl"),
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="FlatGeobuf",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_flatgeobuf",
        endings=(".fgb",),
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="GPX",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_gpx",
        endings=(".gpx",),
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="a file geodatabase",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_layered",
        endings=(".gdb",),
        is_folder=True,
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="GML, MapInfo or SQLite",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_layered",
        endings=(".gml", ".tab", ".mif", ".sqlite"),
        options=_OGR_OPTIONS,
        family="vectors",
    ),
    InputFormat(
        name="a ZIP file",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_zip",
        endings=(".zip",),
        options=(*_OGR_OPTIONS, "encoding"),
        family="vectors",
    ),
    InputFormat(
        name="KML",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.kml:read_kml",
        endings=(".kml", ".kmz"),
        options=("layer",),
        family="vectors",
    ),
    InputFormat(
        name="Parquet",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.arrow:read_parquet",
        endings=(".parquet", ".geoparquet"),
        family="vectors",
    ),
    InputFormat(
        name="Feather",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.arrow:read_feather",
        endings=(".feather",),
        family="vectors",
    ),
    InputFormat(
        name="a picture",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.gdal:raster_frames",
        endings=(".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".webp"),
        options=_BAND_OPTIONS,
    ),
    InputFormat(
        name="a text table",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.delimited:read_delimited",
        endings=(".csv", ".tsv", ".txt"),
        options=("encoding",),
        family="plain tables",
    ),
    InputFormat(
        name="a spreadsheet",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_layered",
        endings=(".xlsx", ".ods"),
        options=_OGR_OPTIONS,
        family="plain tables",
    ),
    InputFormat(
        name="an xarray object",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.dataarrays:xarray_frames",
        accepts=_is_xarray,
        options=_CF_OPTIONS,
    ),
    InputFormat(
        name="a DataFrame",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.in_memory:read_dataframe",
        accepts=_is_dataframe,
    ),
    InputFormat(
        name="an open fiona collection",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.in_memory:read_collection",
        accepts=_is_fiona_collection,
    ),
]

# GDAL knows many more formats, by their content. A file that no entry can open is left to it.
_LEFT_TO_GDAL = {
    Content.FRAMES: InputFormat(
        name="this raster format",
        holds=Content.FRAMES,
        reader="sthelix_geo.io.rasters.gdal:raster_frames",
        options=(*_BAND_OPTIONS, "level"),  # GRIB files often have no ending
    ),
    Content.TABLE: InputFormat(
        name="this vector format",
        holds=Content.TABLE,
        reader="sthelix_geo.io.tables.vectors:read_layered",
        options=_OGR_OPTIONS,
    ),
}


def known_format(path: Path, holds: Content | None = None) -> InputFormat | None:
    """The first entry that can open a path. If ``holds`` is given, only entries with that content are tried."""
    ending = suffix_of(path)
    for entry in FORMATS:
        if holds in (None, entry.holds) and entry.can_open(path, ending):
            return entry
    return None


def format_of(path: Path, holds: Content) -> InputFormat:
    """The format in which to read a path as frames, or as a table.

    >>> format_of(Path("rain.TIF"), Content.FRAMES).name, format_of(Path("rain.f006"), Content.FRAMES).name
    ('a GeoTIFF', 'this raster format')
    """
    return known_format(path, holds) or _LEFT_TO_GDAL[holds]


def format_in_memory(source: Any, holds: Content) -> InputFormat | None:
    """The entry that reads an object in memory as frames, or as a table. Paths have none."""
    for entry in FORMATS:
        if entry.holds is holds and entry.accepts is not None and entry.accepts(source):
            return entry
    return None


def is_data_set(folder: Path) -> bool:
    """Whether a folder is one data set, and not a place in which to look for inputs."""
    ending = suffix_of(folder)
    return any(entry.is_folder and entry.can_open(folder, ending) for entry in FORMATS)


def family_of(entry: InputFormat) -> str:
    return entry.family or entry.name


def families() -> list[str]:
    """The families of formats, in order of preference."""
    return list(dict.fromkeys(family_of(entry) for entry in FORMATS))


def refuse_foreign_options(options: Options, formats: Sequence[InputFormat]) -> None:
    """Refuse the chosen options that belong to other formats, and that none of an input's ``formats`` takes."""
    distinct = list(dict.fromkeys(formats))
    contents = {entry.holds for entry in distinct}
    specific = {name for entry in FORMATS if entry.holds in contents for name in entry.options}
    taken = {name for entry in distinct for name in entry.options}
    options.refuse_chosen(sorted(specific - taken), " or ".join(entry.name for entry in distinct))


def options_for_readers(options: SomeOptions, formats: Sequence[InputFormat]) -> SomeOptions:
    """Check the options against an input's ``formats``, and return those to give to its readers.

    A reader may refuse an option once it has opened its file. In an input of several formats that option may be meant
    for the other files, so there the readers see none as chosen.
    """
    refuse_foreign_options(options, formats)
    is_mixed = any(entry is not formats[0] for entry in formats)
    return replace(options, chosen=frozenset()) if is_mixed else options

"""What a source names: which files, in which order, and whether they are tables or frames."""

import glob
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from sthelix_geo.errors import InputError, listed, warn
from sthelix_geo.io.results.stored import read_meta

NETCDF = {".nc", ".nc4", ".cdf", ".netcdf"}
TEXT_TABLES = {".csv", ".tsv", ".txt"}
_GRIB = {".grib", ".grib1", ".grib2", ".grb", ".grb2"}
_PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".webp"}
_RASTERS = {".tif", ".tiff", ".geotiff", ".vrt", ".img", ".jp2", ".asc", ".bil", ".h5", ".hdf", ".gif"}
_VECTORS = {".shp", ".gpkg", ".geojson", ".json", ".geojsonl", ".fgb", ".gml", ".kml", ".kmz", ".gpx", ".zip", ".tab"}
_VECTORS |= {".parquet", ".geoparquet", ".feather", ".sqlite", ".gdb", ".mif"}
_FRAMES, _TABLES = _RASTERS | NETCDF | _GRIB | _PICTURES, _VECTORS | TEXT_TABLES | {".xlsx", ".ods"}
_SIDECAR = re.compile(r"\.(xml|ovr|msk|prj|dbf|shx|cpg|sb[nx]|qix|qml|qmd|idx|hdr|wld|[a-z]{2}w|gpkg-\w+)$", re.I)
_FAMILIES = (_RASTERS, NETCDF, _GRIB, _VECTORS, _PICTURES, _TABLES)
_REMOTE = {"http://": "/vsicurl/http://", "https://": "/vsicurl/https://", "s3://": "/vsis3/", "gs://": "/vsigs/"}


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format, under any ``.gz`` and before an address's query."""
    name = path.name.partition("?")[0] if is_remote(path) else path.name
    return Path(name.lower().removesuffix(".gz")).suffix


def is_remote(path: Path) -> bool:
    return path.as_posix().startswith("/vsi")


def gdal_name(path: Path) -> str:
    """What GDAL calls a file. A Path halves the slashes of an address."""
    name = re.sub(r"(/vsicurl/https?:/)", r"\1/", path.as_posix()) if is_remote(path) else str(path.absolute())
    return "/vsigzip/" * (path.suffix.lower() == ".gz") + name


def local_file(path: Path, what: str) -> Path:
    if is_remote(path):
        raise InputError(f"{path.name} is an address, and {what} is read only from a disk. Download it first.")
    return path


def is_path(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def expand(source: Any, *, frames: bool | None = None) -> list[Path]:
    """The files that paths, folders and patterns name, with ``frame2`` before ``frame10``.

    From a folder come the files of its main format, among the rasters only or the tables only if ``frames`` says which.
    """
    if not is_path(source):
        raise InputError(
            f"A {type(source).__name__} cannot be read. Give a path, folder or pattern, a list of them, a "
            "GeoDataFrame, an open fiona collection or an xarray DataArray."
        )
    files = [
        file for item in (source if isinstance(source, list | tuple) else [source]) for file in _named(item, frames)
    ]
    # A shell hands over the sidecar files too.
    files = [file for file in files if not _SIDECAR.search(file.name)] or files
    if not files:
        raise InputError("No input was given. Name a file, a folder or a pattern.")
    return sorted(dict.fromkeys(files), key=_natural)


def holds_frames(source: Any, files: list[Path], threshold_given: bool) -> bool:
    """Whether a source is raster frames rather than outlines or points."""
    if not files:
        return hasattr(source, "dims")
    suffixes = {suffix_of(file) for file in files}
    if suffixes & _FRAMES and suffixes & _TABLES:
        raise InputError(f"The inputs mix rasters and tables ({listed(sorted(suffixes))}). Give one kind.")
    return bool(suffixes & _FRAMES) or (threshold_given and not suffixes & _TABLES)


def _natural(path: Path) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _named(item: str | os.PathLike[str], frames: bool | None) -> list[Path]:
    text = os.fspath(item)
    for scheme, prefix in _REMOTE.items():
        if text.startswith(scheme):
            return [Path(prefix + text.removeprefix(scheme))]
    if is_remote(Path(text)):
        return [Path(text)]
    path = Path(os.path.expanduser(text))  # noqa: PTH111, which would raise on ~$book.xlsx
    if text and os.path.isdir(path) and path.suffix.lower() != ".gdb":  # noqa: PTH112
        return _main_format(path, [file for file in path.iterdir() if file.is_file()], frames)
    if text and os.path.exists(path):  # noqa: PTH110, which would raise on a name that is too long
        return [path]
    if not re.search(r"[*?\[]", text):
        raise InputError(f"The input {text!r} does not exist. Check the path.")
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not (matches := [match for match in matches if match.is_file()]):
        raise InputError(f"The pattern {text} matches no file. Check the folder and the ending.")
    return matches


def _main_format(folder: Path, files: list[Path], frames: bool | None) -> list[Path]:
    wanted = _FRAMES | _TABLES if frames is None else _FRAMES if frames else _TABLES
    files = [file for file in files if suffix_of(file) in wanted and not file.name.startswith((".", "~$"))]
    files = [file for file in files if not _is_result(file)]
    if not files:
        kind = "rasters" if frames else "vector files" if frames is False else "rasters or vector files"
        raise InputError(f"The folder {folder} holds no {kind}. Name the files, or give a pattern.")
    family = {file: next(i for i, known in enumerate(_FAMILIES) if suffix_of(file) in known) for file in files}
    counts = Counter(family.values())
    main = max(sorted(counts), key=counts.__getitem__)
    if others := sorted(file.name for file in files if family[file] != main):
        warn(f"Files of another format in {folder} were left out: {listed(others, 3)}.")
    return [file for file in files if family[file] == main]


def _is_result(file: Path) -> bool:
    suffix = file.suffix.lower()
    name = file.with_name(file.stem.rpartition("_")[0] + ".shp") if suffix == ".shp" else file
    return (
        suffix in (".gpkg", ".shp", ".json")
        and read_meta(file.with_suffix(".shp") if suffix == ".json" else name) is not None
    )

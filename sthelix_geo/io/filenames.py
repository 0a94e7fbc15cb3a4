"""The names of input files, which may be compressed or lie at an address."""

import re
from pathlib import Path

from sthelix_geo.errors import InputError

# GDAL reads an address through one of its virtual file systems.
_VIRTUAL_PREFIXES = {
    "http://": "/vsicurl/http://",
    "https://": "/vsicurl/https://",
    "s3://": "/vsis3/",
    "gs://": "/vsigs/",
}


def remote_path(text: str) -> Path | None:
    """An address as a path in GDAL's virtual file systems, or None if the text is no address."""
    for scheme, prefix in _VIRTUAL_PREFIXES.items():
        if text.startswith(scheme):
            return Path(prefix + text.removeprefix(scheme))
    path = Path(text)
    return path if is_remote(path) else None


def is_remote(path: Path) -> bool:
    return path.as_posix().startswith("/vsi")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format, under any ``.gz`` and before an address's query.

    >>> suffix_of(Path("Rain.GRIB2.gz")), suffix_of(Path("/vsis3/radar/rain.tif?version=1.2"))
    ('.grib2', '.tif')
    """
    name = path.name
    if is_remote(path):
        name = name.partition("?")[0]
    return Path(name.lower().removesuffix(".gz")).suffix


def gdal_name(path: Path) -> str:
    """What GDAL calls a file."""
    # A Path makes one slash of the two in an address, so the second is put back.
    name = re.sub(r"(/vsicurl/https?:/)", r"\1/", path.as_posix()) if is_remote(path) else str(path.absolute())
    return f"/vsigzip/{name}" if is_gzipped(path) else name


def refuse_remote(path: Path, format_name: str) -> None:
    """Refuse an address, for a format that is not read through GDAL."""
    if is_remote(path):
        raise InputError(f"{path.name} is an address, and {format_name} is read only from a disk. Download it first.")

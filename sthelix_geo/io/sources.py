"""What a source names: which files, in which order, and whether they hold tables or frames."""

import glob
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from sthelix_geo.errors import InputError, listed, warn
from sthelix_geo.io.filenames import remote_path, suffix_of
from sthelix_geo.io.formats import Content, families, family_of, format_in_memory, is_data_set, known_format
from sthelix_geo.io.results.names import find_result

# Files that lie beside a data set: metadata, overviews, indexes, styles, world files and a GeoPackage's journals.
_SIDECAR = re.compile(r"\.(xml|ovr|msk|prj|dbf|shx|cpg|sb[nx]|qix|qml|qmd|idx|hdr|wld|[a-z]{2}w|gpkg-\w+)$", re.I)
_HIDDEN_PREFIXES = (".", "~$")  # Microsoft Office begins its lock files with ~$
_WILDCARD = re.compile(r"[*?\[]")
_DIGITS = re.compile(r"([0-9]+)")
_CONTENT_WORDS = {Content.FRAMES: "rasters", Content.TABLE: "vector files", None: "rasters or vector files"}


def items_of(source: Any) -> list[Any]:
    """The items of a list or tuple, or else the source as the only item."""
    return list(source) if isinstance(source, list | tuple) else [source]


def is_path(source: Any) -> bool:
    """Whether a source is a path, folder or pattern, or a list of them."""
    return all(isinstance(item, str | os.PathLike) for item in items_of(source))


def expand(source: Any, *, frames: bool | None = None) -> list[Path]:
    """The files that paths, folders and patterns name, with ``frame2`` before ``frame10``.

    From a folder come the files of its commonest format. If ``frames`` is True only rasters are counted, and if it is
    False only tables.
    """
    if not is_path(source):
        raise InputError(
            f"A {type(source).__name__} cannot be read. Give a path, folder or pattern, a list of them, a "
            "GeoDataFrame, an open fiona collection or an xarray DataArray."
        )
    wanted = None
    if frames is not None:
        wanted = Content.FRAMES if frames else Content.TABLE
    files: list[Path] = []
    for item in items_of(source):
        files += _files_named(os.fspath(item), wanted)
    if not files:
        raise InputError("No input was given. Name a file, a folder or a pattern.")
    # A shell that expands a pattern hands over the sidecar files too.
    data_files = [file for file in files if not _SIDECAR.search(file.name)]
    return sorted(dict.fromkeys(data_files or files), key=_natural_order)


def holds_frames(source: Any, files: list[Path], threshold_given: bool) -> bool:
    """Whether a source is raster frames rather than outlines or points.

    ``files`` is empty for a source in memory. Files of no known format are frames if a threshold was given.
    """
    if not files:
        return format_in_memory(source, Content.FRAMES) is not None
    entries = [known_format(file) for file in files]
    contents = {entry.holds for entry in entries if entry is not None}
    if len(contents) > 1:
        endings = sorted({suffix_of(file) for file in files})
        raise InputError(f"The inputs mix rasters and tables ({listed(endings)}). Give one kind.")
    return Content.FRAMES in contents if contents else threshold_given


def _natural_order(path: Path) -> list[Any]:
    """A sort key in which runs of digits count as numbers."""
    parts: list[Any] = _DIGITS.split(str(path))
    parts[1::2] = map(int, parts[1::2])
    return parts


def _files_named(text: str, wanted: Content | None) -> list[Path]:
    """The files that one address, path, folder or pattern names."""
    address = remote_path(text)
    if address is not None:
        return [address]
    # pathlib would raise on ~$book.xlsx, and on a name that is too long.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    if text and os.path.isdir(path) and not is_data_set(path):  # noqa: PTH112
        return _files_of_commonest_format(path, wanted)
    if text and os.path.exists(path):  # noqa: PTH110
        return [path]
    if not _WILDCARD.search(text):
        raise InputError(f"The input {text!r} does not exist. Check the path.")
    matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = [match for match in matches if match.is_file()]
    if not files:
        raise InputError(f"The pattern {text} matches no file. Check the folder and the ending.")
    return files


def _files_of_commonest_format(folder: Path, wanted: Content | None) -> list[Path]:
    family_of_file = _inputs_in(folder, wanted)
    if not family_of_file:
        raise InputError(f"The folder {folder} holds no {_CONTENT_WORDS[wanted]}. Name the files, or give a pattern.")
    counts = Counter(family_of_file.values())
    commonest = max(families(), key=lambda family: counts[family])
    others = sorted(file.name for file, family in family_of_file.items() if family != commonest)
    if others:
        warn(f"Files of another format in {folder} were left out: {listed(others, most=3)}.")
    return [file for file, family in family_of_file.items() if family == commonest]


def _inputs_in(folder: Path, wanted: Content | None) -> dict[Path, str]:
    """Each file in a folder that could be input, with the family of its format. An earlier result is not input."""
    family_of_file = {}
    for file in folder.iterdir():
        if file.name.startswith(_HIDDEN_PREFIXES) or not file.is_file():
            continue
        entry = known_format(file, wanted)
        if entry is not None and find_result(file) is None:
            family_of_file[file] = family_of(entry)
    return family_of_file

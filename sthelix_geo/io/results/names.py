"""From a file to the result that it belongs to.

A GeoPackage is one file, and its path is the result's name. A result called ``out.shp`` is a set of files:
``out_spines.shp``, ``out_spines.dbf`` and so on, with the index ``out.json``. A result called ``out.parquet`` is
``out_spines.parquet`` and so on, with the index ``out.parquet.json``. No file has the name of a set.
"""

from pathlib import Path

from sthelix_geo.io.results.stored import FILE_SETS, index_path, is_file_set, layer_files, read_meta, stored_layer_names


def find_result(file: Path) -> Path | None:
    """The name of the result that a file is, or is a part of. None for any other file.

    A user's own ``out_mine.shp`` or ``out.shp`` is no part of the result ``out.shp``, since its index does not list
    them. Files with the endings of other formats are not opened, so a whole folder can be asked about.
    """
    if file.suffix.lower() == ".gpkg":
        return file if read_meta(file) else None
    for name in possible_sets(file):
        if _with_lower_ending(file) in _files_of_set(name):
            return name
    return None


def result_named(path: Path) -> Path | None:
    """The name of the result that a user means by ``path``, which is that name itself or any of the result's files."""
    if read_meta(path):
        return path
    return find_result(path)


def files_of_result(path: Path) -> tuple[Path, ...]:
    """``path`` and all other files of the result that it names. While that is an input, none may be overwritten."""
    may_be_set = is_file_set(path) or possible_sets(path)
    name = result_named(path) if may_be_set else None
    if name is None or not is_file_set(name):
        return (path,)
    others = [file for file in _files_of_set(name) if file != path and file.exists()]
    return (path, *others)


def possible_sets(file: Path) -> list[Path]:
    """The names of the sets that a file could be a part of, judged by its name alone, the longest first.

    >>> [name.name for name in possible_sets(Path("my_scene_usual.dbf"))]
    ['my_scene.shp', 'my.shp']
    """
    ending = file.suffix.lower()
    if ending == ".json":
        is_of_parquet = Path(file.stem).suffix.lower() == ".parquet"
        return [file.with_suffix("" if is_of_parquet else ".shp")]

    # Both a result's name and a layer's name may hold underscores, so any underscore may be the one between them.
    stems = [file.stem[:cut] for cut in range(len(file.stem) - 1, 0, -1) if file.stem[cut] == "_"]
    for set_ending, part_endings in FILE_SETS.items():
        if ending in part_endings:
            return [file.with_name(stem + set_ending) for stem in stems]
    return []


def _files_of_set(name: Path) -> list[Path]:
    """The index of a set, and every file that its layers may have. Empty if there is no such set."""
    meta = read_meta(name)
    if meta is None:
        return []
    return [index_path(name), *layer_files(name, stored_layer_names(meta))]


def _with_lower_ending(file: Path) -> Path:
    return file.with_suffix(file.suffix.lower())

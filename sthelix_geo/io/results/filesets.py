"""Replacing a result that is one file a layer, with a JSON index beside them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import put_all_in_place
from sthelix_geo.io.results.stored import index_path, layer_files, layer_path, read_meta, stored_layer_names
from sthelix_geo.io.results.styles import is_users_style


def files_to_replace(path: Path, layers: Iterable[str]) -> list[Path]:
    """Every file that writing these layers as the set ``path`` may replace or remove, with the index last.

    That includes the files of the result that is there already. A style that the user saved beside a layer is not
    among them, and so is kept.
    """
    earlier_layers = stored_layer_names(read_meta(path))
    files = layer_files(path, [*layers, *earlier_layers])
    replaceable = [file for file in files if not is_users_style(file)]
    return [*replaceable, index_path(path)]


def put_set_in_place(path: Path, folder: Path, meta: dict[str, Any]) -> list[Path]:
    """Add the index to the layers that were written in ``folder``, and move them all into place.

    Returns the main file of each layer, and then the index. A plain table among Shapefiles has no main file.
    """
    index = index_path(path)
    if index.exists() and read_meta(path) is None:
        raise OutputError(f"{index} is a file of your own, and the result needs its name. Choose another output.")
    draft_index = folder / index.name
    draft_index.write_text(json.dumps(meta, indent=1), encoding="utf-8")

    layers = stored_layer_names(meta)
    put_all_in_place(folder, files_to_replace(path, layers))
    main_files = [layer_path(path, name) for name in layers]
    return [file for file in main_files if file.exists()] + [index]

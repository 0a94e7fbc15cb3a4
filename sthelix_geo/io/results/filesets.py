"""A result that is one file a layer, with a JSON index beside them."""

import json
from pathlib import Path
from typing import Any

from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import put_all_in_place
from sthelix_geo.io.results.stored import FILE_SETS, index_path, layer_path, read_meta
from sthelix_geo.io.results.styles import is_users_style


def files_of(path: Path, layers: list[str]) -> list[Path]:
    """Every file that the result called ``path`` may have, with those of the result that is there now.

    A style that the user saved beside a layer is not among them, and so outlasts the layer's replacement.
    """
    layers = [*layers, *(read_meta(path) or {}).get("layers", ())]
    parts = {layer_path(path, name).with_suffix(part) for name in layers for part in FILE_SETS[path.suffix.lower()]}
    return [*sorted(part for part in parts if not is_users_style(part)), index_path(path)]


def put_set_in_place(path: Path, folder: Path, meta: dict[str, Any]) -> list[Path]:
    """Add the index to the layers that were written in ``folder``, and move them all into place."""
    index, layers = index_path(path), list(meta["layers"])
    if index.exists() and read_meta(path) is None:
        raise OutputError(f"{index} is a file of your own, and the result needs its name. Choose another output.")
    (folder / index.name).write_text(json.dumps(meta, indent=1), encoding="utf-8")
    put_all_in_place(folder, files_of(path, layers))
    return [*(file for name in layers if (file := layer_path(path, name)).exists()), index]

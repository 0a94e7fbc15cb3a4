"""docs/layers.md, from the declared kinds of result."""

import pkgutil
from importlib import import_module

from docs.reference.markdown import link_to, page, table
from sthelix_geo import schema
from sthelix_geo.commands import all_commands
from sthelix_geo.schema import Field, Layer, ResultKind

_INTRODUCTION = """# Layers and files

<!-- Made by `make docs` from sthelix_geo/schema. -->

Each layer is a plain GeoDataFrame, or a DataFrame if it has no geometry. Those of a `HelixSet` are in order of `id` and
time. Times are UTC. `t_s`, the seconds since the run's first observation, is the exact one. A value that is undefined
is null, never 0. A field of the type id is a whole number or text, as the input's ids are. [Concepts](concepts.md)
defines the terms, and [Options](options.md) lists what shapes them.
"""

_FILES = """## Files

| Output | Holds |
|---|---|
| `OUT.gpkg` | Every layer, default QGIS styles, and the table `sthelix_meta` with the format version, the options \
and what `append` needs |
| `OUT.shp` | `OUT_spines.shp` and so on, with styles beside them and times as ISO 8601 text; that table is `OUT.json` |
| `OUT.parquet` | `OUT_spines.parquet` and so on, as GeoParquet; that table is `OUT.parquet.json`. It needs the \
`parquet` extra. |

`read_file` takes the same name and gives the same `HelixSet`. A result is written whole or not at all, never over an
input, and over an earlier result only with `overwrite`. Your own layers in a GeoPackage stay.
"""


def layers_page() -> str:
    blocks = [_INTRODUCTION]
    names_used: set[str] = set()
    for kind in _result_kinds():
        blocks += [f"## {kind.title}", _written_by(kind)]
        for layer in kind.layers:
            # Each heading must differ, so that a link can lead to it.
            suffix = f" ({kind.title.lower()})" if layer.name in names_used else ""
            blocks += [f"### `{layer.name}`{suffix}", *_describe(layer)]
            names_used.add(layer.name)
    return page([*blocks, _FILES])


def _result_kinds() -> list[ResultKind]:
    """Every kind that the schema declares, in the order of the commands that write them."""
    kinds = [command.output.result for command in all_commands().values() if command.output]
    for module in pkgutil.iter_modules(schema.__path__, f"{schema.__name__}."):
        kinds += vars(import_module(module.name)).values()
    return list(dict.fromkeys(kind for kind in kinds if isinstance(kind, ResultKind)))


def _written_by(kind: ResultKind) -> str:
    writers = [command for command in all_commands().values() if command.output and command.output.result is kind]
    return f"Written by {', '.join(map(link_to, writers))}." if writers else ""


def _describe(layer: Layer) -> list[str]:
    introduction = f"{layer.geometry or 'A table'}, one row for each {layer.row}."
    if layer.optional:
        introduction += " Not every result has it."
    rows = [_row(field, field.type) for field in layer.fields]
    rows += [_row(field, f"{field.type}, optional") for field in layer.optional_fields]
    return [introduction, table(["Field", "Type", "Meaning"], rows), layer.note]


def _row(field: Field, type_name: str) -> list[str]:
    return [f"`{field.name}`", type_name, field.meaning]

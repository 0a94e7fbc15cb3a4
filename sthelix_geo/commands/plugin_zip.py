"""The QGIS plugin as a ZIP: the provider, this package, and the commands' declarations as data."""

import dataclasses
import json
import math
import os
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from sthelix_geo import __version__
from sthelix_geo.commands import Command, all_commands
from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.io.results.styles.by_layer import RAMPS
from sthelix_geo.io.results.styles.qml import SIGNATURE

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "_sources"
_UNUSED_IN_QGIS = ("tqdm", "fiona")


def write_plugin(path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the ZIP. The same sources always give the same bytes."""
    if Path(path).suffix.lower() != ".zip":
        raise OutputError(f"The output {path} must end in .zip.")
    with whole_file(path, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in sorted(_contents().items()):
            entry = zipfile.ZipInfo(f"sthelix/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _contents() -> dict[str, bytes]:
    sources = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent
    files = {name: sources / name for name in ("metadata.txt", "LICENSE")}
    files |= _tree(sources / "qgis_plugin", "") | _tree(_PACKAGE, "core/sthelix_geo/")
    project = tomllib.loads((sources / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {
        "version": __version__,
        "python": project["requires-python"].removeprefix(">="),
        "requirements": _requirements(project),
        "time_colours": RAMPS["expansion"],
        "signature": SIGNATURE,
        "commands": {name: _declared(command) for name, command in all_commands().items()},
    }
    contents = {name: file.read_bytes() for name, file in files.items()}
    return contents | {"declared.json": json.dumps(declared, indent=1).encode()}


def _tree(folder: Path, prefix: str) -> dict[str, Path]:
    named = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
    return {
        prefix + name.as_posix(): file
        for name, file in named.items()
        if not any(part.startswith(".") or part in ("__pycache__", _IN_WHEEL.name) for part in name.parts)
    }


def _requirements(project: dict[str, Any]) -> list[str]:
    wanted = [*project["dependencies"], *project["optional-dependencies"]["video"]]
    return [requirement for requirement in wanted if not requirement.startswith(_UNUSED_IN_QGIS)]


def _declared(command: Command) -> dict[str, Any]:
    options = [
        {
            key: value
            for key, value in dataclasses.asdict(item).items()
            if value not in (math.inf, -math.inf) and key != "applies_to"
        }
        for item in command.options.declared()
    ]
    arguments = [dataclasses.asdict(argument) for argument in command.arguments]
    return {"summary": command.summary, "output": command.output, "arguments": arguments, "options": options}

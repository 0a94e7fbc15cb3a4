"""The QGIS plugin as a ZIP: the provider, this package, and the commands' declarations as data."""

import json
import os
import stat
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from sthelix_geo import __version__
from sthelix_geo.commands.plugin_zip.algorithms import all_algorithms
from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.io.results.styles.helixes import RAMPS
from sthelix_geo.io.results.styles.qml import SIGNATURE

_PACKAGE = Path(__file__).parent.parent.parent
_SOURCES_IN_WHEEL = _PACKAGE / "_sources"  # a wheel's copy of what a checkout has beside the package
_UNUSED_IN_QGIS = ("tqdm", "fiona")
_READABLE_FILE = (stat.S_IFREG | 0o644) << 16  # a ZIP keeps the Unix mode in the upper half of an entry's attributes


def write_plugin(path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the ZIP. The same sources always give the same bytes."""
    if Path(path).suffix.lower() != ".zip":
        raise OutputError(f"The output {path} must end in .zip.")
    with whole_file(path, overwrite=overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in sorted(_contents().items()):
            entry = zipfile.ZipInfo(f"sthelix/{name}")
            entry.external_attr = _READABLE_FILE
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _contents() -> dict[str, bytes]:
    """Each file of the plugin, by its name within the plugin's folder."""
    sources = _SOURCES_IN_WHEEL if _SOURCES_IN_WHEEL.is_dir() else _PACKAGE.parent
    contents = {name: (sources / name).read_bytes() for name in ("metadata.txt", "LICENSE")}
    contents |= _read_folder(sources / "qgis_plugin", prefix="")
    contents |= _read_folder(_PACKAGE, prefix="core/sthelix_geo/")
    contents["declared.json"] = json.dumps(_declarations(sources), indent=1).encode()
    return contents


def _read_folder(folder: Path, prefix: str) -> dict[str, bytes]:
    contents = {}
    for file in folder.rglob("*"):
        name = file.relative_to(folder)
        if file.is_file() and not any(_is_left_out(part) for part in name.parts):
            contents[prefix + name.as_posix()] = file.read_bytes()
    return contents


def _is_left_out(name: str) -> bool:
    return name.startswith(".") or name in ("__pycache__", _SOURCES_IN_WHEEL.name)


def _declarations(sources: Path) -> dict[str, Any]:
    """All that the plugin must know of this package, which it cannot import."""
    pyproject = (sources / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(pyproject)["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["video"]
    return {
        "version": __version__,
        "python": project["requires-python"].removeprefix(">="),
        "requirements": [line for line in requirements if not line.startswith(_UNUSED_IN_QGIS)],
        "time_colours": RAMPS["expansion"],
        "signature": SIGNATURE,
        "algorithms": all_algorithms(),
    }

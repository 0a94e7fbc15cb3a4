"""The start of the child process: choose its packages, check them, and hand the request to the core.

It is run as a script, by any Python, so that one that is too old can say so.
"""

import gc
import importlib.util
import json
import os
import re
import sys
import sysconfig
from pathlib import Path

_HERE = Path(__file__).resolve().parent
_ALWAYS_NEEDED = ("geopandas", "numpy", "pandas", "pyogrio", "pyproj", "shapely")
_SOMETIMES_NEEDED = ("scipy.spatial", "numba", "rasterio", "netCDF4", "matplotlib", "cv2")
_SITE_FOLDER = re.compile(r"(site|dist)-packages")
_QGIS_DATA_VARIABLES = ("PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH")
_VERSION_PARTS = 3  # major, minor and patch
_SUCCEEDED = 0
_REFUSED = 2

# As on the command line: collecting garbage among the imports would take a sixth of a small job.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> int:
    """Answer the request on standard input. Set up asks to ``locate`` its folder, and for a ``trial`` of a new one."""
    sys.path[0] = str(_HERE / "core")
    request = json.load(sys.stdin)
    declared = json.loads((_HERE / "declared.json").read_text(encoding="utf-8"))
    if sys.version_info[:2] < _version_numbers(declared["python"]):
        return _answer(old_python=sys.version.split()[0])

    packages = _packages_folder(request)
    if "locate" in request:
        return _answer(done=str(packages), has_pip=importlib.util.find_spec("pip") is not None)
    if packages.is_dir():
        _use_only(packages)

    least_versions = _least_versions(declared["requirements"])
    lacking = _lacking({name: least for name, least in least_versions.items() if name in _ALWAYS_NEEDED})
    if lacking and "tidy" not in request:
        return _answer(missing=", ".join(lacking))
    if "trial" in request:
        for module in _ALWAYS_NEEDED + _SOMETIMES_NEEDED:
            importlib.import_module(module)
        return _answer(done="")
    return _serve(request, least_versions)


def _serve(request: dict, least_versions: dict) -> int:
    """Run the job. If it crashes while some package is too old, that is the likely cause."""
    from sthelix_geo.commands.qgis_bridge import serve

    try:
        return serve(request)
    except Exception:
        outdated = _lacking(least_versions)
        if not outdated:
            raise
        sys.excepthook(*sys.exc_info())
        return _answer(missing=", ".join(outdated))


def _answer(**event: object) -> int:
    print("@sthelix " + json.dumps(event))
    return _SUCCEEDED if "done" in event else _REFUSED


def _packages_folder(request: dict) -> Path:
    """Where Set up puts the packages. Wheels suit one version of Python on one platform."""
    if "trial" in request:
        return Path(request["trial"])
    name = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}{request['suffix']}"
    return Path(request["private"], name)


def _use_only(packages: Path) -> None:
    """Wheels bring their own PROJ and GDAL, and must meet neither QGIS's data nor packages built for another numpy."""
    standard_library = [entry for entry in sys.path[1:] if not _SITE_FOLDER.search(entry)]
    sys.path[1:] = [str(packages), *standard_library]
    for name, module in list(sys.modules.items()):  # what .pth files have loaded, as Debian's does mpl_toolkits
        if any(_SITE_FOLDER.search(folder) for folder in getattr(module, "__path__", ())):
            del sys.modules[name]
    for name in _QGIS_DATA_VARIABLES:
        os.environ.pop(name, None)


def _least_versions(requirements: list) -> dict:
    least_versions = {}
    for requirement in requirements:
        name, _, least = requirement.partition(">=")
        least_versions[name] = least
    return least_versions


def _lacking(least_versions: dict) -> list:
    """In words, the packages that are too old, and those that are always needed and missing."""
    from importlib import metadata  # which Python 3.7 lacks

    lacking = []
    for name, least in least_versions.items():
        try:
            version = metadata.version(name)
        except metadata.PackageNotFoundError:
            if name in _ALWAYS_NEEDED and importlib.util.find_spec(name) is None:  # some bundles drop the metadata
                lacking.append(name)
            continue
        if _version_numbers(version) < _version_numbers(least):
            lacking.append(f"{name} {least} or later (it has {version})")
    return lacking


def _version_numbers(version: str) -> tuple:
    numbers = re.findall(r"\d+", version)
    return tuple(int(number) for number in numbers[:_VERSION_PARTS])


if __name__ == "__main__":
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()
    sys.exit(status)

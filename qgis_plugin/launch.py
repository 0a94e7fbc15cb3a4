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
_SITE = re.compile(r"(site|dist)-packages")
_QGIS_DATA = ("PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH")


def _answer(**event: object) -> int:
    print("@sthelix " + json.dumps(event))
    return 0 if "done" in event else 2


def _numbers(version: str) -> tuple:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _use_only(packages: Path) -> None:
    """Wheels bring their own PROJ and GDAL, and must meet neither QGIS's data nor packages built for another numpy."""
    sys.path[1:] = [str(packages), *(entry for entry in sys.path[1:] if not _SITE.search(entry))]
    for name, module in list(sys.modules.items()):  # what .pth files have loaded, as Debian's does mpl_toolkits
        if any(_SITE.search(folder) for folder in getattr(module, "__path__", ())):
            del sys.modules[name]
    for name in _QGIS_DATA:
        os.environ.pop(name, None)


def _lacking(requirements: list, names: tuple) -> list:
    from importlib import metadata

    found = []
    for requirement in requirements:
        name, _, least = requirement.partition(">=")
        if names and name not in names:
            continue
        try:
            if _numbers(metadata.version(name)) < _numbers(least):
                found.append(f"{name} {least} or later (it has {metadata.version(name)})")
        except metadata.PackageNotFoundError:
            if names and importlib.util.find_spec(name) is None:  # some bundles drop the metadata
                found.append(name)
    return found


def main() -> int:
    sys.path[0] = str(_HERE / "core")
    request, declared = json.load(sys.stdin), json.loads((_HERE / "declared.json").read_text(encoding="utf-8"))
    if sys.version_info[:2] < _numbers(declared["python"]):
        return _answer(old_python=sys.version.split()[0])
    key = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}{request['suffix']}"
    packages = Path(request.get("trial") or Path(request["private"], key))
    if "locate" in request:
        return _answer(done=str(packages), has_pip=importlib.util.find_spec("pip") is not None)
    if packages.is_dir():
        _use_only(packages)
    lacking = _lacking(declared["requirements"], _ALWAYS_NEEDED)
    if lacking and "tidy" not in request:
        return _answer(missing=", ".join(lacking))
    if "trial" in request:
        for module in (*_ALWAYS_NEEDED, "scipy.spatial", "numba", "rasterio", "netCDF4", "matplotlib", "cv2"):
            importlib.import_module(module)
        return _answer(done="")
    from sthelix_geo.commands.qgis_bridge import serve

    try:
        return serve(request)
    except Exception:
        outdated = _lacking(declared["requirements"], ())
        if not outdated:
            raise
        sys.excepthook(*sys.exc_info())
        return _answer(missing=", ".join(outdated))


if __name__ == "__main__":
    gc.set_threshold(200_000)  # as on the command line: collecting among the imports would take a sixth of a small job
    status = main()
    gc.freeze()
    sys.exit(status)

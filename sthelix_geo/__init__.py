"""Spatiotemporal helixes as GIS layers: where did it go, and which way did it grow?"""

from importlib import import_module
from typing import Any

from sthelix_geo.errors import InputError, LimitError, OptionError, OutputError, SthelixError, SthelixWarning

__version__ = "0.1.0"

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "build": "pipeline.building",
    "build_file": "pipeline.building",
    "describe": "pipeline.description",
    "HelixSet": "helixset",
    "read_file": "helixset",
    "compare": "similarity",
    "cluster": "similarity",
    "strands": "video",
    "follow": "video",
    "mean_shift": "video.segmentation.meanshift",
    "patterns": "movement",
    "predict": "movement",
    "PatternStream": "movement",
    "Scene": "movement",
}

__all__ = ["InputError", "LimitError", "OptionError", "OutputError", "SthelixError", "SthelixWarning", "synthetic"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "synthetic":
        return import_module("sthelix_geo.synthetic")
    if name in _HOMES:
        return getattr(import_module(f"sthelix_geo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'sthelix_geo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)

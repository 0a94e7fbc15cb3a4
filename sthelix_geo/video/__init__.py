"""Objects without a threshold: strands of like colour and motion, and drawn outlines followed by snakes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sthelix_geo.video.segmentation.finding import Strands, strands
    from sthelix_geo.video.segmentation.hierarchy import MeanShiftHierarchy, MeanShiftLevel
    from sthelix_geo.video.snakes.following import follow

__all__ = ["MeanShiftHierarchy", "MeanShiftLevel", "Strands", "follow", "strands"]

# Each name is loaded on first use, so that `mean_shift`, which needs only numpy, does not load geopandas.
_MODULE_OF = {
    "MeanShiftHierarchy": "segmentation.hierarchy",
    "MeanShiftLevel": "segmentation.hierarchy",
    "Strands": "segmentation.finding",
    "strands": "segmentation.finding",
    "follow": "snakes.following",
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

"""Generated scenes with known behaviour, for trying things out. None of it is real data."""

from sthelix_geo.synthetic.behaviours import behaviours
from sthelix_geo.synthetic.clips import Patch, drifting_blob, moving_patches
from sthelix_geo.synthetic.scenes import fire, radar, scene, storm
from sthelix_geo.synthetic.walks import walks

__all__ = ["Patch", "behaviours", "drifting_blob", "fire", "moving_patches", "radar", "scene", "storm", "walks"]

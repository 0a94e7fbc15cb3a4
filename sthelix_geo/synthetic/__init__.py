"""Generated scenes with known behaviour, for trying things out. None of it is real data."""

from sthelix_geo.synthetic.outlines import fire, radar, scene, storm
from sthelix_geo.synthetic.walks import walks

__all__ = ["fire", "radar", "scene", "storm", "walks"]

"""Objects without a threshold: strands of like colour and motion, and drawn outlines followed by snakes."""

from sthelix_geo.video.segmentation.finding import Strands, strands
from sthelix_geo.video.snakes.following import follow

__all__ = ["Strands", "follow", "strands"]

"""The kinds of input, and the groups of them to which an option may apply."""

from enum import Enum


class InputKind(Enum):
    """Each value is the name of its kind in a message."""

    FRAMES = "raster frames"
    OUTLINES = "outlines without ids"
    OUTLINES_WITH_IDS = "outlines with ids"
    POINTS = "points"


Scope = tuple[InputKind, ...]
"""The kinds of input on which an option has an effect."""

ANY_INPUT: Scope = tuple(InputKind)
FRAMES: Scope = (InputKind.FRAMES,)
POINTS: Scope = (InputKind.POINTS,)
OUTLINES: Scope = (InputKind.OUTLINES, InputKind.OUTLINES_WITH_IDS)
TABLES: Scope = OUTLINES + POINTS
AREAS: Scope = FRAMES + OUTLINES
TRACKED: Scope = (InputKind.FRAMES, InputKind.OUTLINES)
"""What has no ids of its own, and so goes through the tracker."""

"""The kinds of input, and the groups of them to which an option may apply."""

from enum import Enum


class InputKind(Enum):
    """Each value is the name of its kind in a message."""

    FRAMES = "raster frames"
    OUTLINES = "outlines without ids"
    OUTLINES_WITH_IDS = "outlines with ids"
    POINTS = "points"


Scope = tuple[InputKind, ...]

ANY_INPUT: Scope = tuple(InputKind)
FRAMES: Scope = (InputKind.FRAMES,)
POINTS: Scope = (InputKind.POINTS,)
TABLES: Scope = (InputKind.OUTLINES, InputKind.OUTLINES_WITH_IDS, InputKind.POINTS)
AREAS: Scope = (InputKind.FRAMES, InputKind.OUTLINES, InputKind.OUTLINES_WITH_IDS)
TRACKED: Scope = (InputKind.FRAMES, InputKind.OUTLINES)

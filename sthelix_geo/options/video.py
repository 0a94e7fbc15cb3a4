"""Options of the methods that need no threshold: mean shift, strands and snakes."""

from typing import Any

from sthelix_geo.errors import OptionError
from sthelix_geo.options import Options, option
from sthelix_geo.options.helixes import HelixOptions
from sthelix_geo.options.inputs import FrameOptions, ThreadOptions

HIERARCHY_LEVELS = 8
"""How many passes of mean shift a clip gets. Each is a level that `coarseness` can choose."""


class MeanShiftOptions(ThreadOptions):
    """Mean shift."""

    radius: float | None = option("number", None, "The last pass's radius, in the points' units.", least=1e-100)
    first_radius: float | None = option(
        "number", None, "The first pass's radius. By default half the last; equal to it for one pass.", positive=True
    )
    growth: float = option("number", 1.25, "The factor between one pass's radius and the next.", least=1.01, most=100)
    pool: float | None = option(
        "number",
        None,
        "Points that fit in a ball of this radius start as one. By default the first radius; 0 pools equal ones.",
        least=0,
    )


class ClipOptions(FrameOptions):
    """Clips."""

    bands: str | None = option(
        "text",
        None,
        "The bands to take as red, green and blue, such as 4,3,2. By default the file's own colours, or else the "
        "three principal components of all its bands.",
        advanced=True,
    )
    first: int = option("integer", 1, "The first frame to use, counted from 1.", least=1, advanced=True)
    last: int | None = option("integer", None, "The last frame to use.", least=1, advanced=True)
    stride: int = option(
        "integer", 1, "Use every frame (1), every second frame (2), and so on.", least=1, advanced=True
    )

    def check(self) -> None:
        if self.last is not None and self.last < self.first:
            raise OptionError(f"`last` {self.last} is before `first` {self.first}. Swap them.")
        if self.band and self.bands:
            raise OptionError(f"`band` {self.band} and `bands` {self.bands} both choose what to read. Give one.")


class StrandLevelOptions(Options):
    """Choosing strands."""

    count: int | None = option(
        "integer", None, "The most strands in the whole clip. By default up to 200 at a time.", least=1, most=1_000_000
    )
    coarseness: int = option(
        "integer",
        2,
        "The level of the hierarchy, from 0, the finest, to 7.",
        least=0,
        most=HIERARCHY_LEVELS - 1,
    )


class PixelClusterOptions(Options):
    """Clustering pixels."""

    motion: float = option(
        "number", 1.0, "The weight of motion against colour. 0 ignores motion.", least=0, most=100, advanced=True
    )
    window: int = option(
        "integer", 12, "How many frames are clustered together.", unit="frames", least=4, most=64, advanced=True
    )
    detail: int = option(
        "integer",
        160,
        "Larger frames are clustered at the area of a square this wide. Raise it for small objects.",
        unit="pixels",
        least=16,
        most=1024,
        advanced=True,
    )
    ignore_cuts: bool = option("flag", False, "Carry strands across a sudden change of the picture.", advanced=True)


class LabelRasterOptions(Options):
    """Label raster."""

    labels: Any = option("file", None, "A GeoTIFF to write the labels to, at full size, a band a frame.")
    labels_by: str = option(
        "choice",
        "strand",
        "What the labels hold: each strand's id, or its group of like colour or like motion.",
        choices=("strand", "colour", "motion"),
        advanced=True,
    )


class StrandOptions(StrandLevelOptions, PixelClusterOptions, LabelRasterOptions, ClipOptions, HelixOptions):
    """What `strands` takes."""

    def check(self) -> None:
        if self.labels is None:
            self.refuse_chosen(["labels_by"], "a run without `labels`")


class SnakeOptions(Options):
    """Following an outline."""

    outline: Any = option(
        "layer",
        None,
        "The polygon to follow, drawn on one frame; several are followed side by side. On frames without "
        "georeferencing it is in pixels with y up, from the bottom left corner or, as in QGIS, from the top left.",
    )
    frame: int | None = option(
        "integer", None, "The frame that it was drawn on, counted from 1. By default the first.", least=1
    )
    at: Any = option("time", None, "The time of the frame that it was drawn on, in place of its number.", advanced=True)
    reach: float | None = option(
        "number",
        None,
        "The farthest that the object strays from its course in one step. By default its own radius, and at least 24.",
        unit="pixels",
        least=0,
        most=10_000,
        advanced=True,
    )
    stiffness: float = option(
        "number",
        1.0,
        "Higher keeps the outline smoother and closer to its last shape.",
        least=0.01,
        most=100,
        advanced=True,
    )

    def check(self) -> None:
        if self.outline is None:
            raise OptionError("`outline` is needed: a layer with a polygon drawn round the object on one frame.")
        if self.frame is not None and self.at is not None:
            raise OptionError(f"`frame` {self.frame} and `at` {self.at} both say where the outline is. Give one.")


class FollowOptions(SnakeOptions, ClipOptions, HelixOptions):
    """What `follow` takes."""

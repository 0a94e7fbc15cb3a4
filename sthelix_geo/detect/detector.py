"""What a detector must do. `registry` lists those that there are."""

from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from sthelix_geo.detect.runlength import Runs
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.pixels import Pixels
from sthelix_geo.options.helixes import DetectOptions


class LabelledRuns(NamedTuple):
    """Runs of pixels in reading order. Those of one object have the same ``label``, a whole number from 0 up."""

    runs: Runs
    label: np.ndarray


class ValueRange(NamedTuple):
    """The least and the greatest physical value of a frame. Both are NaN if nothing was seen."""

    low: float
    high: float


class Detector(Protocol):
    """Says which pixels of a frame are objects, and which of them belong together.

    A class that inherits from this needs only `OPTIONS`, `selects` and `label`. It is called from many threads and is
    sent to the workers of a cluster, so it keeps nothing from frame to frame.
    """

    OPTIONS: ClassVar[tuple[str, ...]]
    """The options of `DetectOptions` that are its own. Giving the first one chooses this detector."""

    options: DetectOptions

    def __init__(self, options: DetectOptions) -> None:
        self.options = options

    def selects(self, raw: np.ndarray, pixels: Pixels) -> np.ndarray:
        """Which stored values of these ``pixels`` can be part of an object."""

    def label(self, pixels: Pixels, grid: Grid) -> LabelledRuns:
        """The objects among the pixels that were seen."""

    def lacks_background(self, pixels: Pixels) -> bool:
        """Whether the whole frame is one object, which suggests a wrong option."""
        return False

    def why_nothing(self, ranges: list[ValueRange]) -> str:
        """Why no frame had both objects and background. It ends the sentence "The values run from 0 to 9, "."""
        return f"and {self.setting} finds no object in them."

    @property
    def setting(self) -> str:
        """The option that chose it, with its value, for messages."""
        value = getattr(self.options, self.OPTIONS[0])
        return f"`{self.OPTIONS[0]}` {format(value, 'g' if isinstance(value, float) else '')}"

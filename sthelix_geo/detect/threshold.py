"""Objects as the connected pixels at or past a threshold."""

import numpy as np

from sthelix_geo.detect.detector import Detector, LabelledRuns, ValueRange
from sthelix_geo.detect.mask import all_pass, object_runs, passes
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.pixels import Pixels


class ThresholdDetector(Detector):
    """A median filter may come first. With a ``core``, an object must also reach that stricter value somewhere."""

    OPTIONS = ("threshold", "below", "core", "median")

    @property
    def threshold(self) -> float:
        assert self.options.threshold is not None  # giving it is what chose this detector
        return self.options.threshold

    def selects(self, raw: np.ndarray, pixels: Pixels) -> np.ndarray:
        return passes(raw, pixels, self.threshold, self.options.below)

    def label(self, pixels: Pixels, grid: Grid) -> LabelledRuns:
        runs = object_runs(pixels, self.threshold, self.options.below, self.options.median, grid.wraps)
        label = runs.components_on(grid)
        if self.options.core is None:
            return LabelledRuns(runs, label)
        kept = self._has_core(runs, label, pixels, self.options.core)
        return LabelledRuns(runs.take(kept), label[kept])

    def _has_core(self, runs: Runs, label: np.ndarray, pixels: Pixels, core: float) -> np.ndarray:
        """Which runs belong to an object that reaches the ``core`` value."""
        in_core = passes(pixels.raw[runs.pixels()], pixels, core, self.options.below)
        pixel_label = np.repeat(label, runs.lengths)
        return np.isin(label, pixel_label[in_core])

    def lacks_background(self, pixels: Pixels) -> bool:
        return all_pass(pixels, self.threshold, self.options.below)

    def why_nothing(self, ranges: list[ValueRange]) -> str:
        lows, highs = np.transpose(ranges)
        below = self.options.below
        whole_frame_passes = highs < self.threshold if below else lows > self.threshold
        if whole_frame_passes.any():
            return f"and whole frames pass {self.setting}. Choose one within that range."
        for name, limit in (("threshold", self.threshold), ("core", self.options.core)):
            if limit is None:
                continue
            out_of_reach = limit < np.nanmin(lows) if below else limit > np.nanmax(highs)
            if out_of_reach:
                return f"so none reaches `{name}` {limit:g}. Choose one within that range."
        return f"but nothing that passes {self.setting} is large enough. Lower `min_area`."

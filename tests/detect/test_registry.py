"""A detector is one class, and the rest of the pipeline serves it."""

import numpy as np
import pytest

import sthelix_geo as sx
from sthelix_geo.detect import registry
from sthelix_geo.detect.detector import Detector, LabelledRuns
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.detect.threshold import ThresholdDetector
from tests.support.scenes import discs, stack


class ValueDetector(Detector):
    """The pixels of just one value. It borrows the option `core` to say which."""

    OPTIONS = ("core",)

    def selects(self, raw, pixels):
        return raw == self.options.core

    def label(self, pixels, grid):
        runs = Runs.of_mask(self.selects(pixels.raw, pixels) & pixels.seen())
        return LabelledRuns(runs, runs.components_on(grid))


@pytest.fixture
def frames(monkeypatch):
    """A disc of 50 that moves 3 km a frame, beside one of 100 that stands still."""
    monkeypatch.setattr(registry, "DETECTORS", [ThresholdDetector, ValueDetector])
    return stack([discs((30 + 3 * step, 30, 10)) + 2 * discs((100, 70, 10)) for step in range(4)])


def test_an_added_detector_is_chosen_by_its_option(frames):
    helixes = sx.build(frames, core=50)
    assert helixes.outlines.v_max.tolist() == [50] * 4
    np.testing.assert_allclose(helixes.spines.length_m, [9000], rtol=1e-3)
    assert len(sx.build(frames, threshold=50)) == 2


def test_the_options_of_another_detector_are_refused(frames):
    with pytest.raises(sx.OptionError, match="`median` cannot apply to objects that `core` finds"):
        sx.build(frames, core=50, median=3)


def test_a_detector_that_finds_nothing_says_so(frames):
    with pytest.warns(sx.SthelixWarning, match="from 0 to 100, and `core` 7 finds no object"):
        assert not len(sx.build(frames, core=7))

"""The detectors, and the choice of one by the options."""

from sthelix_geo.detect.detector import Detector
from sthelix_geo.detect.threshold import ThresholdDetector
from sthelix_geo.errors import OptionError
from sthelix_geo.options.helixes import DetectOptions

DETECTORS: list[type[Detector]] = [ThresholdDetector]


def asks_for_detection(options: DetectOptions) -> bool:
    """Whether the options choose a detector, and so show that the input is meant to be frames."""
    return _chosen(options) is not None


def detector_for(options: DetectOptions) -> Detector:
    """The detector that the options choose. Options that only other detectors take are refused."""
    chosen = _chosen(options)
    if chosen is None:
        raise OptionError("Frames need a `threshold`: pixels at or above it are objects. sthelix info suggests one.")
    foreign = {name for other in DETECTORS for name in other.OPTIONS} - set(chosen.OPTIONS)
    options.refuse_chosen(sorted(foreign), f"objects that `{chosen.OPTIONS[0]}` finds")
    return chosen(DetectOptions.within(options))


def _chosen(options: DetectOptions) -> type[Detector] | None:
    for detector in DETECTORS:
        if getattr(options, detector.OPTIONS[0]) not in (None, ()):
            return detector
    return None

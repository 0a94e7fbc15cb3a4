"""Options that say how objects are found, linked and made into helixes."""

from typing import Any

from sthelix_geo.errors import OptionError
from sthelix_geo.options import Duration, Options, option
from sthelix_geo.options.inputs import FrameOptions, OutputOptions, TableOptions, ThreadOptions
from sthelix_geo.options.scopes import AREAS, FRAMES, TRACKED


class DetectOptions(Options):
    """Finding objects in frames."""

    APPLIES_TO = FRAMES

    threshold: float | None = option("number", None, "Pixels at or above this value, in physical units, are objects.")
    below: bool = option("flag", False, "Objects are at or below the threshold instead.")
    core: float | None = option(
        "number", None, "Keep only objects that reach this stricter value somewhere.", advanced=True
    )
    median: int | None = option(
        "integer", None, "The odd width of a median filter against noise.", unit="pixels", least=1, most=255
    )
    min_area: float | None = option(
        "number", None, "Leave out smaller objects. By default 9 pixels.", unit="m²", least=0
    )
    skip_unreadable: bool = option("flag", False, "Skip a damaged frame and name it, rather than stop.", advanced=True)

    def check(self) -> None:
        if self.median and self.median % 2 == 0:
            raise OptionError(f"`median` cannot be {self.median}: a window needs a middle. Try {self.median + 1}.")
        if self.core is None or self.threshold is None:
            return
        core_is_looser = self.core > self.threshold if self.below else self.core < self.threshold
        if core_is_looser:
            raise OptionError(f"`core` {self.core:g} must be stricter than `threshold` {self.threshold:g}. Swap them.")


class LinkOptions(Options):
    """Linking outlines into objects."""

    max_speed: float | None = option(
        "number",
        None,
        "The fastest that an object travels. Give it where objects move farther than their own width in a step.",
        unit="m/s",
        positive=True,
        applies_to=TRACKED,
    )
    max_gap: Duration | None = option(
        "duration",
        None,
        "The longest outage to link across. By default ten median time steps.",
        advanced=True,
        applies_to=TRACKED,
    )
    min_lifetime: Duration | None = option("duration", None, "Leave out objects that last less long.", advanced=True)
    aoi: Any = option(
        "layer",
        None,
        "An area of interest: polygons, or west,south,east,north in the input's CRS. Nothing outside it is seen.",
        advanced=True,
    )


class SpineOptions(Options):
    """Spine."""

    spine: str = option(
        "choice",
        "optimal",
        "optimal keeps the fewest nodes; som is the published self-organising map.",
        choices=("optimal", "som"),
        advanced=True,
    )
    tolerance: float | None = option(
        "number",
        None,
        "How far a centre may lie from the spine. By default a tenth of the object's radius; for points, a hundredth "
        "of the track's diagonal.",
        unit="m",
        least=0,
    )
    nodes: int | None = option("integer", None, "A number of nodes, in place of a tolerance.", least=2, advanced=True)

    def check(self) -> None:
        if self.tolerance is not None and self.nodes is not None:
            raise OptionError(f"`tolerance` {self.tolerance:g} and `nodes` {self.nodes} both set the detail. Give one.")


class ProngOptions(Options):
    """Prongs."""

    APPLIES_TO = AREAS

    sectors: int = option("integer", 36, "How many equal parts the compass is cut into.", least=1, most=3600)
    change: float = option("number", 10.0, "The change of sector radius that makes a prong.", unit="%", positive=True)
    resolution: float | None = option(
        "number",
        None,
        "A change of radius within this is noise. By default 1.5 pixels for rasters, else 0.",
        unit="m",
        least=0,
        advanced=True,
    )
    wedge: str = option(
        "choice",
        "full",
        "full draws a prong from the origin; band draws only the part between the old and the new radius.",
        choices=("full", "band"),
        advanced=True,
    )
    origin: str = option(
        "choice",
        "auto",
        "Where growth is measured from: the moving centre, or one fixed point. auto fixes what spreads in place.",
        choices=("auto", "centre", "fixed"),
        advanced=True,
    )
    against: str = option(
        "choice",
        "model",
        "Compare with what the helix says so far, so that slow growth adds up, or with the previous outline.",
        choices=("model", "previous"),
        advanced=True,
    )


class HelixOptions(SpineOptions, ProngOptions, OutputOptions, ThreadOptions):
    """What turns identified outlines into helixes."""


class ReadOptions(TableOptions, FrameOptions):
    """What reads any input."""


class SchedulerOptions(Options):
    """Speed."""

    scheduler: Any = option(
        "text",
        None,
        "The address of a Dask scheduler whose workers can read the input, or local to start one.",
        advanced=True,
    )


class BuildOptions(ReadOptions, DetectOptions, LinkOptions, HelixOptions, SchedulerOptions):
    """What `build` takes."""

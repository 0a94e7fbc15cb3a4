"""Options for putting helixes to work: outlines at any time, arrival times, similarity and pictures."""

from typing import Any

from sthelix_geo.errors import OptionError
from sthelix_geo.options import Duration, Options, option
from sthelix_geo.options.inputs import ThreadOptions


class ChoiceOptions(Options):
    """Objects."""

    ids: tuple[Any, ...] = option("text", (), "Use only the object with this id. It may be repeated.", many=True)


class MomentOptions(Options):
    """Times."""

    at: tuple[Any, ...] = option("time", (), "A time, such as 2024-06-01T15:00. It may be repeated.", many=True)
    every: Duration | None = option("duration", None, "A step, such as 30min, counted from the first observation.")
    ahead: Duration | None = option(
        "duration", None, "Forecast this far past the last observation: once, or in steps of `every`."
    )
    timezone: str | None = option(
        "text", None, "The zone of `at` times that state none, such as Europe/Helsinki. By default UTC.", advanced=True
    )
    compact: bool = option(
        "flag", False, "Rebuild from the first outline, spine and prongs alone, as for a compact file.", advanced=True
    )

    def check(self) -> None:
        if self.at and self.every:
            raise OptionError(f"`at` {self.at[0]} and `every` {self.every} both set the times. Give one.")
        if not (self.at or self.every or self.ahead):
            raise OptionError("No time was asked for. Give `at` a time, `every` a step or `ahead` a duration.")


class OutlineOptions(MomentOptions, ChoiceOptions, ThreadOptions):
    """What `HelixSet.outlines_at` takes."""


class ArrivalOptions(ChoiceOptions, ThreadOptions):
    """Raster."""

    cell: float | None = option(
        "number", None, "The width of a cell. By default, about 1,000 cells span the outlines.", unit="m", positive=True
    )
    unit: str = option(
        "choice", "h", "The unit of the values, which count from the first observation.", choices=("s", "min", "h", "d")
    )


class MeasureOptions(Options):
    """What makes two helixes alike."""

    measure: str = option(
        "choice",
        "quantitative",
        "quantitative compares how much and which way; abstract is the published comparison of states alone.",
        choices=("quantitative", "abstract"),
    )
    any_direction: bool = option(
        "flag", False, "Ignore compass orientation, so that a helix matches a turned copy of itself."
    )
    deformation: float | None = option(
        "number",
        None,
        "The weight of deformation against motion: 0 is motion alone. By default a half; a third if abstract.",
        least=0,
        most=1,
        advanced=True,
    )
    keep: tuple[str, ...] = option(
        "choice",
        (),
        "Let this count too, though it is ignored by default. It may be repeated.",
        choices=("place", "size", "duration"),
        many=True,
        advanced=True,
    )

    def check(self) -> None:
        if self.measure == "abstract" and self.keep:
            raise OptionError(f"The abstract `measure` knows only states, so it cannot `keep` {self.keep[0]}.")


class CompareOptions(MeasureOptions, ChoiceOptions, ThreadOptions):
    """Matches."""

    top: int = option("integer", 5, "How many of the nearest helixes to list for each.", least=1)


class ClusterOptions(MeasureOptions, ThreadOptions):
    """Groups."""

    groups: int | None = option(
        "integer", None, "How many groups. By default, the number up to 12 that parts them best.", least=1, most=500
    )


class PlotOptions(ChoiceOptions):
    """Picture."""

    view: str = option(
        "choice",
        "sheet",
        "For PNG, SVG and PDF: the map beside the cube, either alone, the growth rose, or growth by azimuth and time.",
        choices=("sheet", "map", "cube", "rose", "azimuth"),
    )
    title: str | None = option("text", None, "A heading.")
    frames: int = option("integer", 40, "How many frames a GIF has.", least=2, most=500, advanced=True)

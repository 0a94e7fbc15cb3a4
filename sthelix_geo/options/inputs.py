"""Options that say how to read an input."""

import codecs
from typing import Any

from sthelix_geo.errors import OptionError
from sthelix_geo.options import Duration, Options, option
from sthelix_geo.options.scopes import FRAMES, POINTS, TABLES


class InputOptions(Options):
    """Any input."""

    time_field: str | None = option(
        "field", None, "The field, or NetCDF coordinate, that holds the time. By default, the only one with dates."
    )
    time_format: str | None = option(
        "text", None, "How times are written in the field or the file names, such as %d/%m/%Y %H:%M.", advanced=True
    )
    time_unit: str | None = option(
        "choice",
        None,
        "The unit of numeric times. They count from `start`, or else from 1970; without `start`, year means the "
        "calendar year.",
        choices=("ms", "s", "min", "h", "d", "year"),
        advanced=True,
    )
    timezone: str | None = option(
        "text", None, "The zone of times that state none, such as Europe/Helsinki. By default UTC.", advanced=True
    )
    start: Any = option("time", None, "The time of the first frame, or the zero of numeric times.", advanced=True)
    step: Duration | None = option(
        "duration", None, "The time between frames, such as 10min. It replaces the input's own times.", advanced=True
    )
    input_crs: Any = option(
        "crs",
        None,
        "The input's CRS, where it has none or a wrong one. local is a flat plane in metres with y north.",
        advanced=True,
    )


class TableOptions(InputOptions):
    """Outlines and points."""

    APPLIES_TO = TABLES

    layer: str | None = option("text", None, "The layer to read, in a file that has several.", advanced=True)
    id_field: str | None = option(
        "field",
        None,
        "The field that says which object a feature belongs to, or file for one object a file. "
        "Without it, outlines are tracked.",
    )
    single: bool = option("flag", False, "All features belong to one object.")
    x_field: str | None = option(
        "field", None, "The column with x or longitude, in a table.", advanced=True, applies_to=POINTS
    )
    y_field: str | None = option(
        "field", None, "The column with y or latitude, in a table.", advanced=True, applies_to=POINTS
    )
    encoding: str | None = option(
        "text", None, "The encoding of a text table or Shapefile, such as cp1252, if it is not UTF-8.", advanced=True
    )
    engine: str = option(
        "choice", "pyogrio", "The library that reads vector files.", choices=("pyogrio", "fiona"), advanced=True
    )

    def check(self) -> None:
        if self.single and self.id_field:
            raise OptionError(f"`single` makes one object and `id_field` {self.id_field} makes many. Give only one.")
        if (self.x_field is None) != (self.y_field is None):
            raise OptionError("`x_field` and `y_field` go together. Give both or neither.")
        if self.encoding and not _is_text_encoding(self.encoding):
            raise OptionError(f"`encoding` {self.encoding} is not known. Try cp1252 or utf-16.")


def _is_text_encoding(name: str) -> bool:
    try:
        codec = codecs.lookup(name)
        "".encode(codec.name)  # Python also has codecs that are not for text, such as base64
    except (LookupError, TypeError, ValueError):
        return False
    return True


class FrameOptions(InputOptions):
    """Raster frames."""

    APPLIES_TO = FRAMES

    variable: str | None = option("text", None, "The NetCDF variable or GRIB element, where there are several.")
    level: str | None = option(
        "text", None, "The value to take on an extra axis, such as 850, or depth=5,member=1 for several.", advanced=True
    )
    band: int | None = option("integer", None, "The band to read from each file.", least=1, advanced=True)
    nodata: float | None = option("number", None, "A stored value that means not seen, beside any that is declared.")


class OutputOptions(Options):
    """Output."""

    crs: Any = option("crs", None, "The CRS of the result. By default, the input's.", advanced=True)
    z_scale: float | None = option(
        "number",
        None,
        "The Z of one second. By default the run stands about as tall as it is wide; 1 gives seconds.",
        unit="m/s",
        positive=True,
        advanced=True,
    )


class ThreadOptions(Options):
    """Speed."""

    threads: int | None = option(
        "integer",
        None,
        "How many cores to use. By default all. The result is the same.",
        least=1,
        most=1024,
        advanced=True,
    )

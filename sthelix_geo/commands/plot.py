"""``sthelix plot``."""

from typing import Any

from sthelix_geo.commands import HELIXES_ARGUMENT, Command, Output, QgisAlgorithm, wrote
from sthelix_geo.options.uses import PlotOptions


def _plot(source: str, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input

    picture = read_input(source).save_picture(output, overwrite=overwrite, **options)
    return wrote(picture)


COMMANDS = (
    Command(
        name="plot",
        summary="Draw helixes as a picture, an animation or an offline report.",
        example="sthelix plot storms.gpkg -o report.html",
        run=_plot,
        arguments=(HELIXES_ARGUMENT,),
        options=PlotOptions,
        output=Output(
            "A picture (.png, .svg or .pdf), an animation (.gif) or a report (.html).",
            formats={".html": "HTML report", ".png": "PNG", ".svg": "SVG", ".pdf": "PDF", ".gif": "GIF animation"},
        ),
        qgis=(QgisAlgorithm(title="Plot helixes", output_title="Picture or report"),),
    ),
)

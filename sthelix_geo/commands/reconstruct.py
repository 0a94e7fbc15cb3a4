"""``sthelix outlines`` and ``sthelix arrival``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from sthelix_geo.commands import HELIXES_ARGUMENT, Command, Output, QgisAlgorithm, closing_message
from sthelix_geo.errors import counted
from sthelix_geo.options.uses import ArrivalOptions, OutlineOptions
from sthelix_geo.schema.reconstruct import RECONSTRUCTION

if TYPE_CHECKING:
    import pandas as pd


def _outlines(source: str, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input
    from sthelix_geo.io.results.writing import check_target, write_layers

    settings = OutlineOptions.parse(options)
    helixes = read_input(source)
    check_target(output, overwrite=overwrite, inputs=helixes.files, layers=RECONSTRUCTION.layer_names)
    outlines = helixes.outlines_at(**options)
    write_layers(
        output,
        {"outlines": outlines},
        kind=RECONSTRUCTION,
        meta={"epoch_us": helixes.meta["epoch_us"], "options": settings.stored()},
        overwrite=overwrite,
        inputs=helixes.files,
    )
    return closing_message(_outlines_summary(outlines), output, layer="outlines")


def _outlines_summary(outlines: "pd.DataFrame") -> str:
    if not len(outlines):
        return "No object exists then, so the layer is empty."
    counts = outlines["basis"].value_counts()
    by_basis = ", ".join(f"{count:,} {basis}" for basis, count in counts.items())
    lines = [f"{counted(len(outlines), 'outline')}: {by_basis}."]
    if "forecast" in counts:
        lines.append("A forecast only carries on recent motion and growth. It is no model of fire or weather.")
    return "\n".join(lines)


def _arrival(source: str, *, output: str, overwrite: bool, **options: Any) -> str:
    import numpy as np

    from sthelix_geo.helixset import read_input
    from sthelix_geo.io.rasters.geotiff import check_geotiff_target

    check_geotiff_target(output, overwrite=overwrite, inputs=[Path(source)])
    arrival = read_input(source).arrival_times(**options)
    arrival.to_file(output, overwrite=overwrite)
    height, width = arrival.values.shape
    reached = np.isfinite(arrival.values).sum()
    summary = f"{reached:,} of {width:,} × {height:,} cells were reached. Values are {arrival.units}."
    return closing_message(summary, output)


COMMANDS = (
    Command(
        name="outlines",
        summary="Give outlines at any time: observed, interpolated, rebuilt or forecast.",
        example="sthelix outlines fire.gpkg --every 1h --ahead 3h -o hourly.gpkg",
        run=_outlines,
        arguments=(HELIXES_ARGUMENT,),
        options=OutlineOptions,
        output=Output(result=RECONSTRUCTION),
        qgis=(QgisAlgorithm(name="outlinesattime", title="Outlines at any time"),),
    ),
    Command(
        name="arrival",
        summary="Map when an edge first reached each cell.",
        example="sthelix arrival fire.gpkg --cell 30 -o arrival.tif",
        run=_arrival,
        arguments=(HELIXES_ARGUMENT,),
        options=ArrivalOptions,
        output=Output("A GeoTIFF (.tif).", formats={".tif": "GeoTIFF"}),
        python={"Arrival": "sthelix_geo.reconstruct.arrival"},
        qgis=(QgisAlgorithm(name="arrivaltime", title="Arrival time"),),
    ),
)

"""From a file of helixes to a file of outlines or arrival times."""

from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import counted
from sthelix_geo.helixset import read_input
from sthelix_geo.io.results.writing import check_target, write_layers
from sthelix_geo.options.uses import OutlineOptions
from sthelix_geo.schema.reconstruct import RECONSTRUCTION


def write_outlines(source: str, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    settings, helixes = OutlineOptions.parse(options), read_input(source)
    check_target(output, overwrite=overwrite, inputs=helixes.files, layers=["outlines"])
    outlines = helixes.outlines_at(**options)
    files = write_layers(
        output,
        {"outlines": outlines},
        kind=RECONSTRUCTION,
        meta={"epoch_us": helixes.meta["epoch_us"], "options": settings.stored()},
        overwrite=overwrite,
        inputs=helixes.files,
    )
    counts = outlines["basis"].value_counts()
    parts = ", ".join(f"{number:,} {basis}" for basis, number in counts.items())
    lines = [
        f"{counted(len(outlines), 'outline')}: {parts}." if parts else "No object exists then, so the layer is empty."
    ]
    if "forecast" in counts:
        lines.append("A forecast only carries on recent motion and growth. It is no model of fire or weather.")
    return "\n".join([*lines, f"Wrote {files[0]}"])


def write_arrival(source: str, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    from sthelix_geo.reconstruct.arrival import check_raster_target

    check_raster_target(output, overwrite, (Path(source),))
    arrival = read_input(source).arrival_times(**options)
    height, width = arrival.values.shape
    reached = np.isfinite(arrival.values).sum()
    written = arrival.to_file(output, overwrite=overwrite)
    return f"{reached:,} of {width:,} × {height:,} cells were reached. Values are {arrival.units}.\nWrote {written}"

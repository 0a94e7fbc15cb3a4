"""Label images as a GeoTIFF."""

import os
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from sthelix_geo._core.times import to_stamps
from sthelix_geo.errors import OutputError, need
from sthelix_geo.io.results.atomic import refuse_loss
from sthelix_geo.video.clips.clip import Clip


def check_labels(path: object, clip: Clip, overwrite: bool) -> None:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"`labels` cannot be {path}: it is a GeoTIFF. Give a name that ends in .tif.")
    if clip.grid.affine is None:
        raise OutputError(
            "The frames' grid is uneven, and a GeoTIFF cannot place it. Leave out `labels`, or warp them."
        )
    refuse_loss([Path(path)], overwrite=overwrite, inputs=clip.files)


def write_labels(path: Path, frames: Iterator[np.ndarray], clip: Clip) -> None:
    """A band a frame, described by its time, on the clip's own grid."""
    rasterio = need("rasterio", "Writing labels")
    first, (height, width) = next(frames), clip.grid.shape
    place = {"crs": clip.grid.ground.crs.to_wkt(), "transform": rasterio.Affine(*clip.grid.affine or ())}
    layout = {
        "interleave": "band",
        "compress": "deflate",
        "blockysize": 64,
        "bigtiff": "if_safer",
        "photometric": "minisblack",
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(
            path, "w", "GTiff", width, height, len(clip), dtype=first.dtype, nodata=0, **place, **layout
        ) as file:
            for band, (labels, time) in enumerate(zip(chain([first], frames), to_stamps(clip.times), strict=True), 1):
                file.write(labels, band)
                file.set_band_description(band, time.isoformat())
        # GDAL reports no error when the disk fills as it closes the file.
        with rasterio.open(path) as file:
            file.read(len(clip))

"""Writing a GeoTIFF."""

import os
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import OutputError, need
from sthelix_geo.io.results.atomic import refuse_loss

_ENDINGS = (".tif", ".tiff")


def check_geotiff_target(
    path: object, *, overwrite: bool, inputs: Iterable[Path] = (), option: str | None = None
) -> None:
    """Refuse a name that is not a GeoTIFF's, or that cannot be written without loss. Call it before long work.

    ``option`` is the option that gave the name, where the GeoTIFF is not the command's main output.
    """
    if isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in _ENDINGS:
        refuse_loss([Path(path)], overwrite=overwrite, inputs=inputs)
    elif option:
        raise OutputError(f"`{option}` cannot be {path}: it is a GeoTIFF. Give a name that ends in .tif.")
    else:
        raise OutputError(f"The output {path} must end in .tif.")


def write_geotiff(
    path: Path,
    bands: Iterable[np.ndarray],
    *,
    crs: Any,
    transform: Sequence[float],
    count: int = 1,
    nodata: float | None = None,
    descriptions: Sequence[str] = (),
    unit: str | None = None,
    purpose: str = "A raster",
    **creation_options: Any,
) -> None:
    """Write a compressed GeoTIFF, holding one band in memory at a time.

    Call it inside `whole_file` to write whole or not at all.

    Parameters
    ----------
    path : Path
        The file to write.
    bands : iterable of ndarray
        ``count`` arrays of (row, column). The first sets the size and the type of the raster.
    crs : str or CRS
        As rasterio takes it.
    transform : sequence of float
        An affine transform, or its six coefficients in rasterio's order.
    count : int
        The number of bands.
    nodata : float, optional
        The value of pixels that have none.
    descriptions : sequence of str
        One for each band, or none.
    unit : str, optional
        The unit of every band.
    purpose : str
        What needs rasterio, for the message if that is not installed.
    **creation_options
        For GDAL's GTiff driver, such as ``tiled=True``.

    Raises
    ------
    OSError
        If the file could not be written whole, as when the disk is full.
    """
    rasterio = need("rasterio", purpose)
    bands = iter(bands)
    first = next(bands)
    height, width = first.shape
    profile = {
        "driver": "GTiff",
        "width": width,
        "height": height,
        "count": count,
        "dtype": first.dtype,
        "crs": crs,
        "transform": rasterio.Affine(*transform[:6]),
        "nodata": nodata,
        "compress": "deflate",
        **creation_options,
    }
    with warnings.catch_warnings():
        # A picture's transform may be the identity, which rasterio takes for a mistake.
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)

        # GDAL reports no error when the disk fills as it closes a file. So one band is compressed in memory and
        # saved by Python, which does report it. More bands may not fit in memory, so the last is read back instead.
        if count == 1:
            with rasterio.MemoryFile() as memory:
                with memory.open(**profile) as raster:
                    _write_bands(raster, chain([first], bands), descriptions, unit)
                path.write_bytes(memory.read())
        else:
            with rasterio.open(path, "w", **profile) as raster:
                _write_bands(raster, chain([first], bands), descriptions, unit)
            with rasterio.open(path) as raster:
                raster.read(count)


def _write_bands(raster: Any, bands: Iterable[np.ndarray], descriptions: Sequence[str], unit: str | None) -> None:
    for number, band in zip(raster.indexes, bands, strict=True):
        raster.write(band, number)
        if descriptions:
            raster.set_band_description(number, descriptions[number - 1])
        if unit:
            raster.set_band_unit(number, unit)

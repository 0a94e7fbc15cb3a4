"""Label images as a GeoTIFF."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sthelix_geo._core.times import to_stamps
from sthelix_geo.errors import OutputError
from sthelix_geo.io.rasters.geotiff import check_geotiff_target, write_geotiff
from sthelix_geo.video.clips.clip import Clip

_ROWS_PER_STRIP = 64  # a label runs on over many rows, so a taller strip compresses better


def check_labels(path: object, clip: Clip, overwrite: bool) -> None:
    """Refuse a path to which the labels of this clip cannot be written."""
    check_geotiff_target(path, overwrite=overwrite, inputs=clip.files, option="labels")
    if clip.grid.affine is None:
        raise OutputError(
            "The frames' grid is uneven, and a GeoTIFF cannot place it. Leave out `labels`, or warp them."
        )


def write_labels(path: Path, frames: Iterator[np.ndarray], clip: Clip) -> None:
    """Write a band for each frame, described by its time, on the clip's own grid."""
    assert clip.grid.affine is not None  # `check_labels` has refused an uneven grid
    write_geotiff(
        path,
        frames,
        count=len(clip),
        crs=clip.grid.ground.crs.to_wkt(),
        transform=clip.grid.affine,
        nodata=0,
        descriptions=[time.isoformat() for time in to_stamps(clip.times)],
        purpose="Writing labels",
        interleave="band",  # so that each frame can be written as it comes
        blockysize=_ROWS_PER_STRIP,
        bigtiff="if_safer",
        photometric="minisblack",  # three frames are not red, green and blue
    )

"""Clips written to disk, for the tests of strands and snakes."""

import cv2
import numpy as np
import rasterio
import rasterio.features
import shapely

UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 499_200, 0, -10, 6_000_000)}


def write_rasters(folder, pictures, minutes=None, **profile):
    """A GeoTIFF a frame, named by its time."""
    folder.mkdir(exist_ok=True)
    for minute, picture in zip(minutes or range(len(pictures)), pictures, strict=True):
        bands = np.moveaxis(np.atleast_3d(picture), -1, 0)
        path = folder / f"scene_20240501T12{minute:02d}.tif"
        with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], dtype=bands.dtype, **(UTM | profile)) as file:
            file.write(bands)
    return folder


def write_video(path, pictures, rate=25):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), rate, pictures.shape[2:0:-1])
    for picture in pictures:
        writer.write(np.ascontiguousarray(picture[..., ::-1]))
    writer.release()
    return path


def upright(height):
    """Where frames without georeferencing lie."""
    return rasterio.Affine(1, 0, 0, 0, -1, height)


def drawn(mask, transform=None):
    """A polygon round a mask, as roughly as one is drawn."""
    transform = transform or upright(len(mask))
    found = rasterio.features.shapes(mask.astype("uint8"), mask, transform=transform)
    shape = max((shapely.geometry.shape(one) for one, _ in found), key=shapely.area)
    return shapely.Polygon(shape.exterior).simplify(1.5 * abs(transform.determinant) ** 0.5)


def ious(outlines, masks, transform=None):
    """The overlap of each outline with its frame's mask."""
    transform = transform or upright(masks.shape[1])
    ours = np.array(
        [rasterio.features.rasterize([one], masks.shape[1:], transform=transform) for one in outlines.geometry]
    )
    masks = masks[outlines["frame"] - 1]
    return ((ours > 0) & masks).sum(axis=(1, 2)) / ((ours > 0) | masks).sum(axis=(1, 2))

"""Clips written to disk, and outlines drawn on them, for the tests of strands and snakes."""

import cv2
import numpy as np
import rasterio
import rasterio.features
import shapely

UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 499_200, 0, -10, 6_000_000)}

_DRAWING_TOLERANCE_PIXELS = 1.5


def write_rasters(folder, pictures, minutes=None, **profile):
    """A GeoTIFF for each frame, named by its time. They are a minute apart unless ``minutes`` are given."""
    folder.mkdir(exist_ok=True)
    for minute, picture in zip(minutes or range(len(pictures)), pictures, strict=True):
        bands = np.moveaxis(np.atleast_3d(picture), -1, 0)
        count, height, width = bands.shape
        path = folder / f"scene_20240501T12{minute:02d}.tif"
        with rasterio.open(path, "w", "GTiff", width, height, count, dtype=bands.dtype, **(UTM | profile)) as file:
            file.write(bands)
    return folder


def write_video(path, pictures, rate=25):
    _, height, width, _ = pictures.shape
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), rate, (width, height))
    for picture in pictures:
        bgr = np.ascontiguousarray(picture[..., ::-1])
        writer.write(bgr)
    writer.release()
    return path


def upright(height):
    """Where frames without georeferencing lie."""
    return rasterio.Affine(1, 0, 0, 0, -1, height)


def drawn(mask, transform=None):
    """A polygon round the largest part of a mask, as roughly as one is drawn."""
    transform = transform or upright(len(mask))
    found = rasterio.features.shapes(mask.astype("uint8"), mask, transform=transform)
    parts = [shapely.geometry.shape(part) for part, _ in found]
    largest = max(parts, key=shapely.area)
    pixel_size = abs(transform.determinant) ** 0.5
    return shapely.Polygon(largest.exterior).simplify(_DRAWING_TOLERANCE_PIXELS * pixel_size)


def ious(outlines, masks, transform=None):
    """The intersection over union of each outline with its frame's mask."""
    _, height, width = masks.shape
    transform = transform or upright(height)
    burned = [rasterio.features.rasterize([shape], (height, width), transform=transform) for shape in outlines.geometry]
    found = np.array(burned) > 0
    truth = masks[outlines["frame"] - 1]
    intersections = (found & truth).sum(axis=(1, 2))
    unions = (found | truth).sum(axis=(1, 2))
    return intersections / unions

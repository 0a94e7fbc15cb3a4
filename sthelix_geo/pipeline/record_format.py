"""How a record is stored: JSON, with plain numpy arrays inside it.

The keys of the dictionaries below belong to the file format, and their values are the names in the code. A rename
changes a value. A change of a key, or of what it means, needs a migration in `sthelix_geo.io.results.versions`.
"""

import base64
import io
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.pipeline.packing import Arrays, packed, unpacked
from sthelix_geo.pipeline.record import Record
from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracks import Tracks

RING_KEYS = {"xy": "xy", "starts": "starts", "first": "first"}
SHAPE_KEYS = {"centre": "centre", "area": "area", "box": "box"}
TRACK_KEYS = {
    "id": "id",
    "time": "time",
    "seen": "hits",
    "missed": "misses",
    "step": "step_s",
    "motion": "motion",
    "doubt": "covariance",
    "pixel": "pixel",
    "rigid": "shape_iou",
    "growth": "growth",
    "swell": "dilation",
    "host": "host",
    "since": "contact_since",
}
EVENT_KEYS = {"id": "id", "other_id": "other_id", "time": "time", "kind": "kind"}

OUTLINE_KEYS = {"id": "id", "time": "time", "geometry": "geometry", "cut": "cut"}
TRACKED_OUTLINE_KEYS = {"blob": "blob", "shared": "shared"}
"""Stored if, and only if, the tracker gave the ids."""
FRAME_OUTLINE_KEYS = {
    "resolution": "resolution",
    "pixels": "pixels",
    "v_min": "v_min",
    "v_mean": "v_mean",
    "v_max": "v_max",
}
"""Stored if, and only if, the source is frames."""


def encode_record(record: Record, in_layer: np.ndarray) -> dict[str, Any]:
    """The record as JSON can hold it. The outlines that are ``in_layer`` are not stored a second time."""
    geometry = np.where(in_layer, None, record.outlines["geometry"].to_numpy())
    outline_keys = _outline_keys(record.source, record.tracked)
    arrays = {
        "times": record.times,
        **_encode_table("outlines", record.outlines.assign(geometry=geometry), outline_keys),
        **_encode_table("events", record.events, EVENT_KEYS),
        **_encode_tracks("tracks", record.tracks),
        **_encode_tracks("dormant", record.dormant),
    }
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return {
        "source": record.source,
        "crs": record.ground.crs.to_wkt(),
        "next_id": record.next_id,
        "aoi": record.aoi and record.aoi.wkb_hex,
        "calendar_shift": record.calendar_shift,
        "arrays": base64.b64encode(buffer.getbuffer()).decode(),
    }


def decode_record(stored: dict[str, Any]) -> Record:
    """The record again. The outlines that were left to the layer have no geometry yet."""
    arrays = dict(np.load(io.BytesIO(base64.b64decode(stored["arrays"]))))
    tracked = "outlines.blob" in arrays
    outlines = _decode_table("outlines", arrays, _outline_keys(stored["source"], tracked))
    return Record(
        source=stored["source"],
        ground=Ground(stored["crs"]),
        tracked=tracked,
        tracks=_decode_tracks("tracks", arrays),
        dormant=_decode_tracks("dormant", arrays),
        outlines=outline_table(**outlines),
        events=_decode_table("events", arrays, EVENT_KEYS),
        times=arrays["times"],
        next_id=stored["next_id"],
        aoi=shapely.from_wkb(stored["aoi"]),
        calendar_shift=stored["calendar_shift"],
    )


def _outline_keys(source: str, tracked: bool) -> dict[str, str]:
    keys = dict(OUTLINE_KEYS)
    if tracked:
        keys |= TRACKED_OUTLINE_KEYS
    if source == "frames":
        keys |= FRAME_OUTLINE_KEYS
    return keys


def _encode_table(prefix: str, table: pd.DataFrame, keys: dict[str, str]) -> Arrays:
    return packed(prefix, pd.DataFrame({key: table[name] for key, name in keys.items()}))


def _decode_table(prefix: str, arrays: Arrays, keys: dict[str, str]) -> pd.DataFrame:
    table = unpacked(prefix, arrays)
    return pd.DataFrame({name: table[key] for key, name in keys.items()})


def _encode_tracks(prefix: str, tracks: Tracks) -> Arrays:
    parts = (tracks.shapes.rings, RING_KEYS), (tracks.shapes, SHAPE_KEYS), (tracks, TRACK_KEYS)
    return {f"{prefix}.{key}": getattr(part, name) for part, keys in parts for key, name in keys.items()}


def _decode_tracks(prefix: str, arrays: Arrays) -> Tracks:
    def attributes(keys: dict[str, str]) -> Arrays:
        return {name: arrays[f"{prefix}.{key}"] for key, name in keys.items()}

    rings = Rings(**attributes(RING_KEYS))
    shapes = Shapes(rings=rings, **attributes(SHAPE_KEYS))
    return Tracks(shapes=shapes, **attributes(TRACK_KEYS))

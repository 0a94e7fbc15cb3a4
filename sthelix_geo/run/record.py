"""The record of a run: its outlines, ids and tracker state. Helixes follow from it, and appending carries it on."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet
from sthelix_geo.run.packing import Arrays, packed, unpacked
from sthelix_geo.shapes.rings import Rings
from sthelix_geo.times import to_micros
from sthelix_geo.track.lineage import event_table
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracker import no_tracks
from sthelix_geo.track.tracks import Tracks


@dataclass
class Record:
    """``outlines`` and ``events`` are those of the objects that can still change, even if too short-lived to show."""

    source: str  # "frames" or "outlines"
    ground: Ground
    tracks: Tracks
    dormant: Tracks
    outlines: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=lambda: event_table([]))
    times: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    next_id: int = 1
    aoi: shapely.Geometry | None = None
    calendar_shift: int | None = None

    @classmethod
    def new(cls, source: str, ground: Ground) -> "Record":
        return cls(source, ground, no_tracks(ground), no_tracks(ground))

    def stored(self, shown: np.ndarray) -> dict[str, Any]:
        """The record as JSON can hold it. The outlines that are ``shown`` in a layer are not stored twice."""
        table = self.outlines.assign(geometry=np.where(shown, None, self.outlines["geometry"].to_numpy()))
        arrays = {"times": self.times} | packed("outlines", table) | packed("events", self.events)
        arrays |= _of_tracks("tracks", self.tracks) | _of_tracks("dormant", self.dormant)
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)  # type: ignore[arg-type]
        return {
            "source": self.source,
            "crs": self.ground.crs.to_wkt(),
            "next_id": self.next_id,
            "aoi": self.aoi and self.aoi.wkb_hex,
            "calendar_shift": self.calendar_shift,
            "arrays": base64.b64encode(buffer.getbuffer()).decode(),
        }

    @classmethod
    def of(cls, helixes: HelixSet) -> "Record":
        stored = helixes.record
        if stored is None:
            raise InputError(
                "The earlier result cannot take an `append`: only a whole GeoPackage that was built from frames or "
                "outlines keeps what that needs. Build it again from all the input."
            )
        ground, arrays = Ground(stored["crs"]), dict(np.load(io.BytesIO(base64.b64decode(stored["arrays"]))))
        outlines, layer = unpacked("outlines", arrays), helixes.outlines
        geometry = outlines["geometry"].to_numpy(copy=True)
        shown = shapely.is_missing(geometry)
        keys = pd.MultiIndex.from_arrays([layer["id"].to_numpy(), to_micros(layer["time"])])
        rows = (
            keys.get_indexer(pd.MultiIndex.from_frame(outlines.loc[shown, ["id", "time"]])) if keys.is_unique else [-1]
        )
        if -1 in rows:
            raise InputError(
                "Outlines of the earlier result were removed or renumbered, so it cannot take an `append`."
            )
        geometry[shown] = ground.convert(np.asarray(layer.geometry.array)[rows], helixes.ground)
        state = _to_tracks("tracks", arrays), _to_tracks("dormant", arrays), outlines.assign(geometry=geometry)
        rest = arrays["times"], stored["next_id"], shapely.from_wkb(stored["aoi"]), stored["calendar_shift"]
        return cls(stored["source"], ground, *state, unpacked("events", arrays), *rest)


def _of_tracks(prefix: str, tracks: Tracks) -> Arrays:
    shapes = {name: values for name, values in vars(tracks.shapes).items() if name != "rings"}
    return {
        f"{prefix}.{name}": values for name, values in (vars(tracks.shapes.rings) | shapes | tracks.arrays()).items()
    }


def _to_tracks(prefix: str, arrays: Arrays) -> Tracks:
    own = {key.removeprefix(prefix + "."): values for key, values in arrays.items() if key.startswith(prefix + ".")}
    rings = Rings(own.pop("xy"), own.pop("starts"), own.pop("first"))
    return Tracks(Shapes(rings, own.pop("centre"), own.pop("area"), own.pop("box")), **own)

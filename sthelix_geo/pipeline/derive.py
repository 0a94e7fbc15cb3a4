"""The helixes of a record. Objects that can change no more leave it as theirs are made, so it does not grow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import counted, warn
from sthelix_geo.ground import spacetime
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.pipeline.record import Record, outline_weight
from sthelix_geo.pipeline.record_format import encode_record
from sthelix_geo.schema.helixes import INTENSITY
from sthelix_geo.track.lineage import causes

_LEAST_PART_WEIGHT = 2000  # outlines: for a smaller part, the fixed cost of making its layers would tell
_NEVER_SHOWN = 0  # in place of the id of an object that ended before it reached `min_lifetime`


class Deriver:
    """Makes the parts of one result, which may carry on an ``earlier`` one."""

    def __init__(self, record: Record, options: BuildOptions, earlier: HelixSet | None) -> None:
        self._record = record
        self._stored_options = options.stored()
        self._options = options
        # An earlier result that is empty so far has a made-up scale and CRS, which bind nothing.
        if earlier is not None and len(earlier):
            self._options = replace(options, z_scale=earlier.meta["z_per_s"], crs=earlier.crs)
        self._object_count = 0
        self._shown_count = 0

    def ended(self, last_time: int) -> HelixSet | None:
        """The objects that are complete, if they are enough for a part. ``last_time`` is when the run will end."""
        closed = self._closed()
        if outline_weight(self._record.outlines["geometry"].to_numpy()[closed]) < _LEAST_PART_WEIGHT:
            return None
        if self._options.z_scale is None:  # every part must have the same one
            self._options = replace(self._options, z_scale=self._z_scale_so_far(last_time))
        helixes = self._helixes_of(closed)
        self._forget(closed)
        return helixes

    def rest(self, attributes: pd.DataFrame | None = None) -> HelixSet:
        """All that is left, with the record that appending needs."""
        record = self._record
        closed = self._closed()
        helixes = self._helixes_of(np.ones(len(record.outlines), bool), attributes)
        self._forget(closed)
        if self._object_count and not self._shown_count:
            objects = counted(self._object_count, "object")
            warn(f"None of the {objects} lasts for `min_lifetime` {self._options.min_lifetime}.")
        # Outlines come back from their layer, unless reprojecting them would move pixels that may yet be united.
        layer_is_exact = record.source != "frames" or helixes.ground == record.ground
        in_layer = layer_is_exact & self._long_lived()
        return replace(helixes, record=encode_record(record, in_layer))

    def _z_scale_so_far(self, last_time: int) -> float:
        record = self._record
        west, south, east, north = shapely.bounds(record.outlines["geometry"]).T
        lon, lat = record.ground.try_lonlat(np.concatenate([west, east]), np.concatenate([south, north]))
        on_earth = ~np.isnan(lon)
        duration_s = (last_time - record.times[0]) / MICROS_PER_S
        return spacetime.default_z_per_s(record.ground, lon[on_earth], lat[on_earth], duration_s)

    def _long_lived(self) -> np.ndarray:
        """Which of the record's outlines belong to objects that have lasted long enough to be shown."""
        outlines = self._record.outlines
        min_lifetime = self._options.min_lifetime
        if min_lifetime is None:
            return np.ones(len(outlines), bool)
        times = outlines.groupby("id")["time"]
        lifetime_s = (times.transform("max") - times.transform("min")) / MICROS_PER_S
        return (lifetime_s >= min_lifetime.seconds).to_numpy()

    def _closed(self) -> np.ndarray:
        """Which outlines belong to objects that no later frame can change."""
        record = self._record
        if not record.tracked:  # ids that the input gives may come again at any time
            return np.zeros(len(record.outlines), bool)
        tracks = record.tracks
        ids = record.outlines["id"].to_numpy()

        # A guest may yet turn out to have merged, and give its shares back to those that it was with.
        is_guest = tracks.host > 0
        first_contact = tracks.contact_since[is_guest].min(initial=np.iinfo(np.int64).max)
        since_contact = ids[record.outlines["time"] >= first_contact]

        # Whether an event is shown depends on how long its other object lasts.
        is_too_young = ~np.isin(tracks.id, ids[self._long_lived()])
        undecided = tracks.id[is_guest | is_too_young]
        with_undecided_event = record.events["id"][record.events["other_id"].isin(undecided)]

        still_open = np.concatenate([tracks.id, record.dormant.id, since_contact, with_undecided_event])
        return ~np.isin(ids, still_open)

    def _helixes_of(self, rows: np.ndarray, attributes: pd.DataFrame | None = None) -> HelixSet:
        """The helixes of some whole objects, whose outlines are those ``rows`` of the record."""
        record = self._record
        long_lived = self._long_lived()
        table = record.outlines[rows & long_lived].sort_values(["id", "time"], kind="stable")
        if record.tracked:
            table["cause"] = causes(table, record.events)
        other_id = record.events["other_id"]
        is_hidden = other_id.isin(record.outlines["id"][~long_lived]) | (other_id == _NEVER_SHOWN)
        helixes = helixes_from_outlines(
            table,
            record.ground,
            self._options,
            fields=INTENSITY if record.source == "frames" else (),
            events=record.events[~is_hidden],
            attributes=attributes,
            epoch=int(record.times[0]) if len(record.times) else 0,
        )
        self._object_count += record.outlines["id"][rows].nunique()
        self._shown_count += len(helixes)
        return replace(helixes, meta=helixes.meta | {"options": self._stored_options})

    def _forget(self, closed: np.ndarray) -> None:
        """Take the ``closed`` outlines, and the events of their objects, out of the record."""
        record = self._record
        ids = record.outlines["id"]
        # An event with an object that was never shown stays, without its id, since it still marks a prong.
        never_shown = ids[closed & ~self._long_lived()]
        other_id = record.events["other_id"]
        events = record.events.assign(other_id=other_id.mask(other_id.isin(never_shown), _NEVER_SHOWN))
        record.events = events[~events["id"].isin(ids[closed])]
        record.outlines = record.outlines[~closed]

"""The helixes of a record. Objects that can change no more leave it as theirs are made, so it does not grow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import counted, warn
from sthelix_geo.ground import spacetime
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.pipeline.record import Record
from sthelix_geo.pipeline.record_format import encode_record
from sthelix_geo.schema.helixes import INTENSITY
from sthelix_geo.track.lineage import causes

_FEWEST_IN_A_PART = 2000  # outlines


class Deriver:
    """Makes the parts of one result. ``options`` are those that shape it, and ``stored`` those that it will name."""

    def __init__(self, record: Record, options: BuildOptions, stored: BuildOptions) -> None:
        self.record, self.options, self.stored = record, options, stored
        self._objects = self._shown = 0

    def ended(self, last_time: int) -> HelixSet | None:
        """The objects that are complete, if they are enough for a part. ``last_time`` is when the run will end."""
        record = self.record
        closed = self._closed()
        if (
            closed.sum() + shapely.get_num_coordinates(record.outlines["geometry"][closed]).sum() // 200
            < _FEWEST_IN_A_PART
        ):
            return None
        if self.options.z_scale is None:  # every part must have the same, so it follows from what has been seen so far
            west, south, east, north = shapely.bounds(record.outlines["geometry"]).T
            lon, lat = record.ground.try_lonlat(np.r_[west, east], np.r_[south, north])
            placed, duration = ~np.isnan(lon), (last_time - record.times[0]) / 1e6
            self.options = replace(
                self.options, z_scale=spacetime.default_z_per_s(record.ground, lon[placed], lat[placed], duration)
            )
        return self._part(closed, closed, None)

    def rest(self, attributes: pd.DataFrame | None = None) -> HelixSet:
        """All that is left, with the record that appending needs."""
        record = self.record
        helixes = self._part(np.ones(len(record.outlines), bool), self._closed(), attributes)
        if self._objects and not self._shown:
            warn(
                f"None of the {counted(self._objects, 'object')} lasts for `min_lifetime` {self.options.min_lifetime}."
            )
        # Outlines come back from their layer, unless reprojecting them would move pixels that may yet be united.
        exact = record.source != "frames" or helixes.ground == record.ground
        return replace(helixes, record=encode_record(record, exact & self._long_lived()))

    def _long_lived(self) -> np.ndarray:
        """Which of the record's outlines belong to objects that have lasted long enough."""
        outlines, least = self.record.outlines, self.options.min_lifetime
        if least is None:
            return np.ones(len(outlines), bool)
        times = outlines.groupby("id")["time"]
        return ((times.transform("max") - times.transform("min")) / 1e6 >= least.seconds).to_numpy()

    def _closed(self) -> np.ndarray:
        """Which outlines belong to objects that no later frame can change."""
        record = self.record
        outlines, tracks, events = record.outlines, record.tracks, record.events
        if not record.tracked:  # ids that the user gives may come again at any time
            return np.zeros(len(outlines), bool)
        guests, ids = tracks.host > 0, outlines["id"].to_numpy()
        # A guest may yet turn out to have merged, and give its shares back to those that it was with.
        in_contact = ids[outlines["time"] >= tracks.contact_since[guests].min(initial=np.iinfo(np.int64).max)]
        # Whether an event is shown depends on how long its other object lasts.
        unproven = tracks.id[guests | ~np.isin(tracks.id, ids[self._long_lived()])]
        waiting = events["id"][events["other_id"].isin(unproven)]
        return ~np.isin(ids, np.concatenate([tracks.id, record.dormant.id, in_contact, waiting]))

    def _part(self, rows: np.ndarray, closed: np.ndarray, attributes: pd.DataFrame | None) -> HelixSet:
        record, lasting = self.record, self._long_lived()
        outlines, events = record.outlines, record.events
        table = outlines[rows & lasting].sort_values(["id", "time"], kind="stable")
        if record.tracked:
            table["cause"] = causes(table, events)
        unshown = events["other_id"].isin(outlines["id"][~lasting]) | (events["other_id"] == 0)
        epoch = int(record.times[0]) if len(record.times) else 0
        helixes = helixes_from_outlines(
            table,
            record.ground,
            self.options,
            fields=INTENSITY if record.source == "frames" else (),
            events=events[~unshown],
            attributes=attributes,
            epoch=epoch,
        )
        self._objects, self._shown = self._objects + outlines["id"][rows].nunique(), self._shown + len(helixes)
        # An event with an object that was never shown stays, without its id, since it still marks a prong.
        gone = outlines["id"][closed]
        events = events.assign(other_id=events["other_id"].where(~(unshown & events["other_id"].isin(gone)), 0))
        record.outlines, record.events = outlines[~closed], events[~events["id"].isin(gone)]
        return replace(helixes, meta=helixes.meta | {"options": self.stored.stored()})

"""The record of a run: its outlines, ids and tracker state. Helixes follow from it, and appending carries it on."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.ground import Ground
from sthelix_geo.schema.outline_table import no_outlines
from sthelix_geo.track.lineage import event_table
from sthelix_geo.track.tracker import no_tracks
from sthelix_geo.track.tracks import Tracks

Source = Literal["frames", "outlines"]

_VERTICES_AN_OUTLINE = 200  # so many take about the memory of the fields, nodes and prongs of one outline


@dataclass(kw_only=True)
class Record:
    """``outlines`` and ``events`` are those of the objects that can still change, even if too short-lived to show."""

    source: Source
    ground: Ground
    tracked: bool  # the tracker gives the ids, and not the input
    tracks: Tracks
    dormant: Tracks
    outlines: pd.DataFrame = field(default_factory=no_outlines)
    events: pd.DataFrame = field(default_factory=lambda: event_table([]))
    times: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # every time seen, in microseconds
    next_id: int = 1
    aoi: shapely.Geometry | None = None
    calendar_shift: int | None = None  # microseconds from a model's calendar to the real one

    @classmethod
    def new(cls, source: Source, ground: Ground, *, tracked: bool) -> "Record":
        return cls(source=source, ground=ground, tracked=tracked, tracks=no_tracks(ground), dormant=no_tracks(ground))


def outline_weight(geometries: np.ndarray) -> int:
    """The memory that outlines take, as a number of small ones."""
    return len(geometries) + shapely.get_num_coordinates(geometries).sum() // _VERTICES_AN_OUTLINE

"""How a scene is stored, beside the layers that the schema declares. The keys here are in files, and never change."""

from datetime import UTC, tzinfo
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd
import shapely

from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.training import TrainingTracks
from sthelix_geo.options.zones import parse_zone
from sthelix_geo.schema import Layer
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.movement import PLACES, SAMPLES

# A sample that has lost one of these in an edit cannot be compared with others. Speed and heading may be null.
_NEEDED_SAMPLE_FIELDS = ["track", "time", "hour", "lon", "lat", "turning", "linger_s"]


class SceneMeta(NamedTuple):
    """What a scene keeps in its key-value table."""

    scale: Scale
    timezone: str | None
    note: str

    def stored(self) -> dict[str, Any]:
        return {"scale": self.scale.keywords(), "timezone": self.timezone, "note": self.note}

    @classmethod
    def from_stored(cls, meta: dict[str, Any]) -> "SceneMeta":
        return cls(scale=Scale.from_keywords(meta["scale"]), timezone=meta["timezone"], note=meta["note"])


def stored_zone(name: str | None) -> tzinfo:
    """The zone of a scene. A file of format 1 may name it in any way that pandas takes, such as dateutil/Asia/Tokyo."""
    try:
        return parse_zone(name)
    except OptionError as refusal:
        try:
            return pd.DatetimeIndex([], tz=UTC).tz_convert(name).tz or UTC
        except (KeyError, ValueError, OSError):
            raise refusal from None


def training_layer(layer: Layer, table: pd.DataFrame, ground: Ground) -> gpd.GeoDataFrame:
    """A table of the training tracks as a layer of points. Fields that a user added to the file are carried along."""
    x, y = ground.xy(table["lon"].to_numpy(), table["lat"].to_numpy())
    declared = {name: table[name].array for name in layer.field_names}
    added = {name: table[name].array for name in table if name not in declared}
    return make_layer(layer, declared, shapely.points(x, y), ground.crs).assign(**added)


def training_from_layers(layers: dict[str, pd.DataFrame]) -> TrainingTracks:
    """The training tracks of a stored scene. Its layers may have been edited, say to take a track out."""
    samples = pd.DataFrame(layers[SAMPLES.name].drop(columns="geometry"))
    places = pd.DataFrame(layers[PLACES.name].drop(columns="geometry"))
    return TrainingTracks(samples.dropna(subset=_NEEDED_SAMPLE_FIELDS), places).pruned()

"""The layers of a set of helixes."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind
from sthelix_geo.schema.video import FRAME, STRANDS, UNCERTAINTY

ID = Field("id", "id", "The object")
TIME = Field("time", "time", "The time of the observation")
SECONDS = Field("t_s", "real", "That time in seconds since the run's first observation")

SPINES = Layer(
    "spines",
    "LineString Z",
    "object",
    (
        Field("id", "id", "The input's id, or a number by first time and then from west to east"),
        Field("t_start", "time", "Its first observation"),
        Field("t_end", "time", "Its last observation"),
        Field("n_obs", "integer", "How many observations it has"),
        Field("n_nodes", "integer", "How many nodes it has"),
        Field("n_prongs", "integer", "How many prongs it has"),
        Field("length_m", "real", "The spine's length"),
        Field("tol_m", "real", "The tolerance; null where `nodes` was given"),
        Field("max_err_m", "real", "The farthest that an observed centre lies from the spine"),
        Field("origin", "text", "`centre` or `fixed`; null for points"),
        Field("z_per_s", "real", "The Z of one second"),
    ),
    note="Input fields that never change within any object, such as a storm's name, follow. One whose name is taken "
    "gains `in_`.",
)

NODES = Layer(
    "nodes",
    "Point Z",
    "vertex of a spine",
    (
        ID,
        TIME,
        SECONDS,
        Field("qualifier", "text", "`start`, `end`, `acceleration`, `deceleration` or `rotation`"),
        Field("speed_in", "real", "Along the spine on arriving, in m/s"),
        Field("speed_out", "real", "Along the spine on leaving, in m/s"),
        Field("heading", "real", "On leaving; at `end`, on arriving"),
        Field("turn_deg", "real", "Positive clockwise"),
        Field("at_edge", "flag", "The outline was cut, so this is the centre of what was seen"),
    ),
)

PRONGS = Layer(
    "prongs",
    "Polygon Z",
    "run of sectors that expanded or collapsed",
    (
        ID,
        TIME,
        SECONDS,
        Field("kind", "text", "`expansion` or `collapse`"),
        Field("cause", "text", "`split` or `merge` where that, and not growth, changed the outline; else null"),
        Field("r_pct", "real", "The signed change of sector radius, in percent"),
        Field("az_from", "real", "Where the wedge begins. It is larger than `az_to` for a wedge across north."),
        Field("az_to", "real", "Where it ends, clockwise. 0 to 360 is the whole outline."),
        Field("dr_m", "real", "The mean change of radius"),
        Field("rate_m_s", "real", "The observed pace over the latest step alone"),
        Field("area_pct", "real", "The same change, as area"),
        Field("origin_lon", "real", "The longitude that it is measured from"),
        Field("origin_lat", "real", "The latitude that it is measured from"),
    ),
)

INTENSITY = (
    Field("v_min", "real", "From rasters: the least physical value of its pixels, before any median filter"),
    Field("v_mean", "real", "From rasters: their mean"),
    Field("v_max", "real", "From rasters: the greatest"),
)

OUTLINES = Layer(
    "outlines",
    "MultiPolygon",
    "observation",
    (
        ID,
        TIME,
        SECONDS,
        Field("t_next", "time", "The next observation's time, for time sliders; null at the last"),
        Field("area_m2", "real", "On the ellipsoid"),
        Field("lon", "real", "The longitude of the centre of mass, on WGS 84"),
        Field("lat", "real", "Its latitude"),
        Field("speed_m_s", "real", "Of the centre, on arriving"),
        Field("heading", "real", "Of the centre, on arriving"),
        Field("spread_az", "real", "The direction of the farthest advance, for a `fixed` origin"),
        Field("spread_m_s", "real", "The pace of that advance"),
        Field("at_edge", "flag", "The edge of the data cuts it"),
    ),
    optional_fields=(*INTENSITY, FRAME, UNCERTAINTY),
)

EVENTS = Layer(
    "events",
    "Point Z",
    "split or merge",
    (
        Field("id", "id", "The object that goes on; the point is its centre"),
        Field("other_id", "id", "The object that split off it, or that merged into it"),
        Field("time", "time", "The first frame that shows the change"),
        SECONDS,
        Field("kind", "text", "`split` or `merge`"),
    ),
)

HELIXES = ResultKind("helixes", "Helixes", (SPINES, NODES, PRONGS, OUTLINES, EVENTS, STRANDS))

HELIX_LAYER_NAMES = [layer.name for layer in HELIXES.required_layers]
"""The layers that every `HelixSet` has, each as an attribute."""

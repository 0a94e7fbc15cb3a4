"""What video adds to the layers of helixes."""

from sthelix_geo.schema.declaration import Field, Layer

FRAME = Field("frame", "integer", "From `strands` and `follow`: the frame's number, counted from 1")
UNCERTAINTY = Field("uncert_m", "real", "From `follow`: how far the outline may be off")

STRANDS = Layer(
    "strands",
    "LineString Z",
    "strand",
    (
        Field("id", "id", "The strand, which is an object in the other layers"),
        Field("t_start", "time", "Its first frame"),
        Field("t_end", "time", "Its last frame"),
        Field("n_obs", "integer", "How many frames show it"),
        Field("colour", "text", "Its mean colour, as `#rrggbb`"),
        Field("radius_m", "real", "The mean radius of a circle of the same area"),
        Field("lon", "real", "The longitude of the middle of its axis"),
        Field("lat", "real", "The latitude of that point"),
        Field("speed_m_s", "real", "Its speed along the axis; null in a clip of one frame"),
        Field("heading", "real", "The direction of the axis; null at rest"),
        Field("v_east", "real", "The eastward part of its velocity, in m/s"),
        Field("v_north", "real", "The northward part of its velocity, in m/s"),
        Field("colour_id", "integer", "Its group of strands of like colour, counted from 1, largest first"),
        Field("motion_id", "integer", "Its group of strands of like motion, counted from 1, largest first"),
    ),
    optional=True,
    note="Only `strands` makes this layer. The line is the strand's straight axis from its first time to its last; "
    "its spine shows any bends.",
)

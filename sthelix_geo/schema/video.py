"""What video adds to the layers of helixes."""

from sthelix_geo.schema.declaration import Field, Layer

FRAME = Field("frame", "integer", "From `strands` and `follow`: the frame's number, counted from 1")
UNCERTAINTY = Field("uncert_m", "real", "From `follow`: how far the outline may be off")

STRANDS = Layer(
    "strands",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("n_obs", "integer", ""),
        Field("colour", "text", ""),
        Field("radius_m", "real", ""),
        Field("lon", "real", ""),
        Field("lat", "real", ""),
        Field("speed_m_s", "real", ""),
        Field("heading", "real", ""),
        Field("v_east", "real", ""),
        Field("v_north", "real", ""),
        Field("colour_id", "integer", ""),
        Field("motion_id", "integer", ""),
    ),
    optional=True,
)

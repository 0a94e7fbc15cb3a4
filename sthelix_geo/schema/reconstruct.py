"""The layer of outlines at any time."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

OUTLINES_AT = Layer(
    "outlines",
    "MultiPolygon",
    "",
    (
        Field("id", "id", ""),
        Field("time", "time", ""),
        Field("t_s", "real", ""),
        Field("t_next", "time", ""),
        Field("basis", "text", ""),
        Field("area_m2", "real", ""),
        Field("err_m", "real", ""),
    ),
)

RECONSTRUCTION = ResultKind("outlines", "Outlines at any time", (OUTLINES_AT,))

"""The layer of outlines at any time."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

OUTLINES_AT = Layer(
    "outlines",
    "MultiPolygon",
    "object at a time that was asked for",
    (
        Field("id", "id", "The object"),
        Field("time", "time", "The time that was asked for"),
        Field("t_s", "real", "That time in seconds since the run's first observation"),
        Field("t_next", "time", "The next time that was asked for, for time sliders; null at the last"),
        Field("basis", "text", "`observed`, `interpolated`, `rebuilt` (from the helix alone) or `forecast`"),
        Field("area_m2", "real", "On the ellipsoid"),
        Field("err_m", "real", "A forecast's error radius. Null on other rows, and with fewer than three observations"),
    ),
)

RECONSTRUCTION = ResultKind("outlines", "Outlines at any time", (OUTLINES_AT,))

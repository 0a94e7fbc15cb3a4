"""The layers of matches and groups."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

MATCHES = Layer(
    "matches",
    None,
    "",
    (
        Field("id", "id", ""),
        Field("other_id", "id", ""),
        Field("rank", "integer", ""),
        Field("distance", "real", ""),
    ),
)

COMPARISON = ResultKind("matches", "Matches", (MATCHES,))

GROUPS = Layer(
    "groups",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("group", "integer", ""),
        Field("typical_id", "id", ""),
        Field("typical", "flag", ""),
        Field("distance", "real", ""),
    ),
)

CLUSTERING = ResultKind("groups", "Groups", (GROUPS,))

"""The layers of matches and groups."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

MATCHES = Layer(
    "matches",
    None,
    "helix and one of its nearest matches",
    (
        Field("id", "id", "The helix"),
        Field("other_id", "id", "Its match, in the second set if one was given"),
        Field("rank", "integer", "1 for the nearest match, 2 for the next, and so on"),
        Field("distance", "real", "How much the two differ: 0 for the same behaviour"),
    ),
)

COMPARISON = ResultKind("matches", "Matches", (MATCHES,))

GROUPS = Layer(
    "groups",
    "LineString Z",
    "helix",
    (
        Field("id", "id", "The helix"),
        Field("group", "integer", "Its group, counted from 1, the largest first"),
        Field("typical_id", "id", "The group's most typical helix: the member nearest to all the others"),
        Field("typical", "flag", "This helix is that one"),
        Field("distance", "real", "How much it differs from that one: 0 for the same behaviour"),
    ),
    note="The line is the helix's spine. In Python, `cluster` returns the fields without it.",
)

CLUSTERING = ResultKind("groups", "Groups", (GROUPS,))

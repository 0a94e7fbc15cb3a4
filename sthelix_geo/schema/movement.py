"""The layers of movement patterns, predictions, scenes and scores."""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

TRACKS = Layer(
    "tracks",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("chain", "integer", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
        Field("n_fixes", "integer", ""),
        Field("length_m", "real", ""),
        Field("speed_m_s", "real", ""),
        Field("n_turns", "integer", ""),
        Field("n_circles", "integer", ""),
        Field("n_stops", "integer", ""),
        Field("sway_hz", "real", ""),
        Field("sway_m", "real", ""),
        Field("step_m", "real", ""),
    ),
)

SEGMENTS = Layer(
    "segments",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
        Field("kind", "text", ""),
        Field("angle_deg", "real", ""),
        Field("length_m", "real", ""),
        Field("speed_m_s", "real", ""),
        Field("heading", "real", ""),
        Field("shape", "text", ""),
        Field("gap_m", "real", ""),
        Field("stop_lon", "real", ""),
        Field("stop_lat", "real", ""),
    ),
)

CIRCLES = Layer(
    "circles",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
        Field("angle_deg", "real", ""),
        Field("length_m", "real", ""),
        Field("shape", "text", ""),
        Field("gap_m", "real", ""),
        Field("lap", "flag", ""),
    ),
)

FIXES = Layer(
    "fixes",
    "Point Z",
    "",
    (
        Field("id", "id", ""),
        Field("time", "time", ""),
        Field("t_s", "real", ""),
        Field("kind", "text", ""),
        Field("heading", "real", ""),
        Field("speed_m_s", "real", ""),
        Field("offset_m", "real", ""),
    ),
    optional=True,
)

JOINS = Layer(
    "joins",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("next_id", "id", ""),
        Field("confidence", "real", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
    ),
    optional=True,
)

PATTERNS = ResultKind(
    "patterns",
    "Movement patterns",
    (
        TRACKS,
        SEGMENTS,
        CIRCLES,
        FIXES,
        JOINS,
    ),
)

POSITIONS_AHEAD = Layer(
    "predictions",
    "Point Z",
    "",
    (
        Field("id", "id", ""),
        Field("time", "time", ""),
        Field("t_s", "real", ""),
        Field("ahead_s", "real", ""),
        Field("radius_m", "real", ""),
    ),
)

PREDICTIONS = ResultKind("predictions", "Predictions", (POSITIONS_AHEAD,))

USUAL = Layer(
    "usual",
    "Polygon",
    "",
    (
        Field("n_tracks", "integer", ""),
        Field("speed_m_s", "real", ""),
        Field("heading", "real", ""),
        Field("one_way", "real", ""),
        Field("n_stops", "integer", ""),
        Field("n_turns", "integer", ""),
        Field("n_circles", "integer", ""),
        Field("n_entries", "integer", ""),
        Field("n_exits", "integer", ""),
    ),
)

USUAL_BY_HOUR = Layer(
    "usual_by_hour",
    "Polygon",
    "",
    (
        Field("hour_from", "integer", ""),
        Field("hour_to", "integer", ""),
        Field("n_tracks", "integer", ""),
        Field("speed_m_s", "real", ""),
        Field("heading", "real", ""),
        Field("one_way", "real", ""),
        Field("n_stops", "integer", ""),
        Field("n_turns", "integer", ""),
        Field("n_circles", "integer", ""),
        Field("n_entries", "integer", ""),
        Field("n_exits", "integer", ""),
    ),
)

PLACES = Layer(
    "places",
    "Point",
    "",
    (
        Field("track", "integer", ""),
        Field("kind", "text", ""),
        Field("hour", "real", ""),
        Field("lon", "real", ""),
        Field("lat", "real", ""),
    ),
)

SAMPLES = Layer(
    "samples",
    "Point",
    "",
    (
        Field("track", "integer", ""),
        Field("time", "time", ""),
        Field("hour", "real", ""),
        Field("lon", "real", ""),
        Field("lat", "real", ""),
        Field("speed_m_s", "real", ""),
        Field("heading", "real", ""),
        Field("turning", "real", ""),
        Field("linger_s", "real", ""),
    ),
)

LABELS = Layer(
    "labels",
    None,
    "",
    (
        Field("kind", "text", ""),
        Field("verdict", "text", ""),
        Field("lon", "real", ""),
        Field("lat", "real", ""),
        Field("radius_m", "real", ""),
    ),
)

SCENE = ResultKind(
    "scene",
    "A scene",
    (
        USUAL,
        USUAL_BY_HOUR,
        PLACES,
        SAMPLES,
        LABELS,
    ),
)

SCORED_TRACKS = Layer(
    "tracks",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
        Field("score", "real", ""),
        Field("p_value", "real", ""),
        Field("kind", "text", ""),
        Field("reason", "text", ""),
        Field("n_alerts", "integer", ""),
    ),
)

ALERTS = Layer(
    "alerts",
    "LineString Z",
    "",
    (
        Field("id", "id", ""),
        Field("t_start", "time", ""),
        Field("t_end", "time", ""),
        Field("t_s", "real", ""),
        Field("duration_s", "real", ""),
        Field("kind", "text", ""),
        Field("score", "real", ""),
        Field("p_value", "real", ""),
        Field("reason", "text", ""),
        Field("relevant", "flag", ""),
        Field("lon", "real", ""),
        Field("lat", "real", ""),
    ),
)

SCORES = ResultKind(
    "scores",
    "Scores",
    (
        SCORED_TRACKS,
        ALERTS,
    ),
)

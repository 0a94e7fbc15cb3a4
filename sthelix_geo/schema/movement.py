"""The layers of movement patterns, predictions, scenes and scores."""

from dataclasses import replace

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

_ID = Field("id", "id", "The track")
_SECONDS = Field("t_s", "real", "That time in seconds since the input's first fix")
_SPAN = (
    Field("t_start", "time", "When it begins"),
    Field("t_end", "time", "When it ends"),
    Field("t_s", "real", "Its start in seconds since the input's first fix"),
    Field("duration_s", "real", "From its start to its end"),
)
_LENGTH = Field("length_m", "real", "Along the legs, so sway and noise add nothing")
_MEAN_SPEED = Field("speed_m_s", "real", "Its length over its duration; null for a single fix")
_CIRCLE_ENDS = (
    Field(
        "shape",
        "text",
        "Of a circle: `closed` if its ends meet within a corridor and point the same way within 45°, `loop` if they "
        "meet at a wider angle, and `spiral` if they stay apart",
    ),
    Field("gap_m", "real", "How far a circle is from closing"),
)
_CHAIN = Field("chain", "id", "The id of the first piece of the same walk. Only with `join_gap`.")

TRACKS = Layer(
    "tracks",
    "LineString Z",
    "track, cut down to legs that fit the corridor",
    (
        _ID,
        _CHAIN,
        *_SPAN,
        Field("n_fixes", "integer", "How many fixes it has"),
        _LENGTH,
        _MEAN_SPEED,
        Field("n_turns", "integer", "How many left and right turns it has"),
        Field("n_circles", "integer", "How many of its segments are circles; laps are not counted"),
        Field("n_stops", "integer", "How many stops it has"),
        Field("sway_hz", "real", "The frequency of its sway; one cycle is two steps"),
        Field("sway_m", "real", "The amplitude of its sway, to one side"),
        Field("step_m", "real", "The length of a step"),
    ),
    note="`sway_hz`, `sway_m` and `step_m` are null unless a sway stands out from the noise.",
)

TRACKS_WITHOUT_CHAIN = replace(TRACKS, fields=tuple(field for field in TRACKS.fields if field is not _CHAIN))
"""The same layer in a run that does not join tracks."""

SEGMENTS = Layer(
    "segments",
    "LineString Z",
    "stretch of one kind",
    (
        _ID,
        *_SPAN,
        Field("kind", "text", "`straight`, `left`, `right`, `circle` or `stop`"),
        Field("angle_deg", "real", "Its change of heading, positive to the right; null for a stop"),
        _LENGTH,
        _MEAN_SPEED,
        Field("heading", "real", "From its start to its end; null for a circle or a stop"),
        *_CIRCLE_ENDS,
        Field("stop_lon", "real", "The longitude of a stop's centre"),
        Field("stop_lat", "real", "The latitude of a stop's centre"),
    ),
    note="Each segment of a track starts where the one before it ends.",
)

CIRCLES = Layer(
    "circles",
    "LineString Z",
    "circle, an inner one first",
    (
        _ID,
        *_SPAN,
        Field("angle_deg", "real", "Its change of heading, positive to the right"),
        _LENGTH,
        *_CIRCLE_ENDS,
        Field("lap", "flag", "It is made of separate turns, which stay turns in `segments`"),
    ),
)

FIXES = Layer(
    "fixes",
    "Point Z",
    "fix",
    (
        _ID,
        Field("time", "time", "The time of the fix"),
        _SECONDS,
        Field("kind", "text", "The kind of the segment that it belongs to"),
        Field("heading", "real", "Of the step that arrives, or at a first fix of the one that leaves"),
        Field("speed_m_s", "real", "Of the same step"),
        Field("offset_m", "real", "How far it lies to the right of its leg; null in a stop"),
    ),
    optional=True,
    note="Only with the option `fixes`.",
)

JOINS = Layer(
    "joins",
    "LineString Z",
    "loss of tracking",
    (
        Field("id", "id", "The piece that ends"),
        Field("next_id", "id", "The piece that goes on from it"),
        Field("confidence", "real", "The model's probability of this join, against its rivals and against no join"),
        *_SPAN,
    ),
    optional=True,
    note="Only with the option `join_gap`.",
)

PATTERNS = ResultKind("patterns", "Movement patterns", (TRACKS, SEGMENTS, CIRCLES, FIXES, JOINS))

POSITIONS_AHEAD = Layer(
    "predictions",
    "Point Z",
    "track and time after its last fix",
    (
        _ID,
        Field("time", "time", "The time that is predicted"),
        _SECONDS,
        Field("ahead_s", "real", "That time in seconds since the track's last fix"),
        Field(
            "radius_m",
            "real",
            "The true position lies within this as often as `coverage` says; null with too few fixes to learn from",
        ),
    ),
)

PREDICTIONS = ResultKind("predictions", "Predictions", (POSITIONS_AHEAD,))

USUAL = Layer(
    "usual",
    "Polygon",
    "square cell that learned tracks passed",
    (
        Field("n_tracks", "integer", "How many tracks passed"),
        Field("speed_m_s", "real", "Their median speed"),
        Field("heading", "real", "Their mean heading"),
        Field("one_way", "real", "1 where all go the same way, and 0 where directions cancel"),
        Field("n_stops", "integer", "How many stops were made here"),
        Field("n_turns", "integer", "How many turns were made here"),
        Field("n_circles", "integer", "How many circles were made here"),
        Field("n_entries", "integer", "How many tracks began here"),
        Field("n_exits", "integer", "How many tracks ended here"),
    ),
)

USUAL_BY_HOUR = Layer(
    "usual_by_hour",
    "Polygon",
    "cell and period of three hours",
    (
        Field("hour_from", "integer", "The hour at which the period begins, in the scene's `timezone`"),
        Field("hour_to", "integer", "The hour at which it ends"),
        *USUAL.fields,
    ),
)

_TRACK_NUMBER = Field("track", "integer", "The learned track, counted from 0. A scene keeps no ids.")
_HOUR_AND_POSITION = (
    Field("hour", "real", "The time of day in the scene's `timezone`, from 0 to 24"),
    Field("lon", "real", "Its longitude"),
    Field("lat", "real", "Its latitude"),
)

PLACES = Layer(
    "places",
    "Point",
    "entry, exit, stop, turn or circle of a learned track",
    (
        _TRACK_NUMBER,
        Field("kind", "text", "`entry`, `exit`, `stop`, `left`, `right` or `circle`"),
        *_HOUR_AND_POSITION,
    ),
)

SAMPLES = Layer(
    "samples",
    "Point",
    "corridor's length of a learned track",
    (
        _TRACK_NUMBER,
        Field("time", "time", "The time of the fix, to the millisecond"),
        *_HOUR_AND_POSITION,
        Field("speed_m_s", "real", "From the sample before it to the second after it"),
        Field("heading", "real", "From the sample before it to the one after it"),
        Field("turning", "real", "The change of heading beyond 15° of sway, in degrees, up to 90"),
        Field("linger_s", "real", "The time until the track is four corridors away, or ends"),
    ),
)

LABELS = Layer(
    "labels",
    None,
    "verdict of the operator, in order",
    (
        Field("kind", "text", "The kind of alert"),
        Field("verdict", "text", "`relevant`, `irrelevant` or `neutral`"),
        Field("lon", "real", "The longitude of the point round which it holds"),
        Field("lat", "real", "The latitude of that point"),
        Field("radius_m", "real", "How far round that point it holds; null if it holds everywhere"),
    ),
)

SCENE = ResultKind("scene", "A scene", (USUAL, USUAL_BY_HOUR, PLACES, SAMPLES, LABELS))

_SCORE = (
    Field("score", "real", "Its greatest anomaly score; higher is more unusual"),
    Field("p_value", "real", "The share of ordinary tracks that would score as high"),
)

SCORED_TRACKS = Layer(
    "tracks",
    "LineString Z",
    "scored track",
    (
        _ID,
        *_SPAN,
        *_SCORE,
        Field("kind", "text", "The kind of its alert with the highest score; null without alerts"),
        Field("reason", "text", "That alert in words, or `nothing unusual`"),
        Field("n_alerts", "integer", "How many alerts it raised"),
    ),
)

ALERTS = Layer(
    "alerts",
    "LineString Z",
    "stretch of track that is unusual in one way",
    (
        _ID,
        *_SPAN,
        Field("kind", "text", "`fast`, `loiter`, `zigzag`, `wrong_way`, `place`, `entry`, `exit` or `hour`"),
        *_SCORE,
        Field("reason", "text", "The alert in words"),
        Field("relevant", "flag", "A label marks this kind as relevant here"),
        Field("lon", "real", "The longitude of its worst spot"),
        Field("lat", "real", "The latitude of its worst spot"),
    ),
)

SCORES = ResultKind("scores", "Scores", (SCORED_TRACKS, ALERTS))

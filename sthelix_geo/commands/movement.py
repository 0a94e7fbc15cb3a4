"""Movement patterns, prediction and the scene model."""

from typing import Any

from sthelix_geo.commands import Argument, Command
from sthelix_geo.options.movement import LabelOptions, LearnCommandOptions, PatternOptions, PredictOptions, ScoreOptions


def _patterns(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.movement_jobs import write_patterns

    return write_patterns(points, output, overwrite, options)


def _predict(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.movement_jobs import write_predictions

    return write_predictions(points, output, overwrite, options)


def _learn(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.movement_jobs import write_scene

    return write_scene(points, output, overwrite, options)


def _score(scene: Any, points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.movement_jobs import write_scores

    return write_scores(scene, points, output, overwrite, options)


def _label(scene: Any, **options: Any) -> str:
    from sthelix_geo.commands.movement_jobs import write_label

    return write_label(scene, options)


_POINTS = Argument("points", "Fixes: a CSV, a GPX, any layer of points, or a file of helixes.", many=True)
_SCENE = Argument("scene", "A scene that `sthelix scene learn` wrote.")
_LAYERS = "A GeoPackage (.gpkg), or Shapefiles (.shp)."

COMMANDS = (
    Command(
        "patterns",
        "Find turns, circles, stops and gait in tracks, and join broken ones.",
        "sthelix patterns walks.csv --id-field id -o patterns.gpkg",
        _patterns,
        (_POINTS,),
        PatternOptions,
        _LAYERS,
    ),
    Command(
        "predict",
        "Predict where each track goes next, with uncertainty.",
        "sthelix predict walks.csv --id-field id --ahead 5s -o ahead.gpkg",
        _predict,
        (_POINTS,),
        PredictOptions,
        _LAYERS,
    ),
    Command(
        "scene learn",
        "Learn what is usual in a scene, by place and time of day.",
        "sthelix scene learn walks.csv --id-field id -o scene.gpkg",
        _learn,
        (_POINTS,),
        LearnCommandOptions,
        "The scene, a GeoPackage (.gpkg).",
    ),
    Command(
        "scene score",
        "Score how unusual tracks are in a scene, and show where.",
        "sthelix scene score scene.gpkg today.csv --id-field id -o alerts.gpkg",
        _score,
        (_SCENE, _POINTS),
        ScoreOptions,
        _LAYERS,
    ),
    Command(
        "scene label",
        "Record that a kind of alert is relevant or irrelevant in a scene.",
        "sthelix scene label scene.gpkg --kind fast --verdict irrelevant",
        _label,
        (_SCENE,),
        LabelOptions,
    ),
)

"""``sthelix patterns``, ``sthelix predict`` and the family ``sthelix scene``."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sthelix_geo.commands import Argument, Command, Output, QgisAlgorithm, Topic, closing_message
from sthelix_geo.errors import InputError, OptionError, counted
from sthelix_geo.options import Duration
from sthelix_geo.options.movement import (
    LabelOptions,
    LearnCommandOptions,
    PatternOptions,
    PredictOptions,
    ScaleOptions,
    ScoreOptions,
)
from sthelix_geo.schema.movement import PATTERNS, PREDICTIONS, SCENE, SCORES

if TYPE_CHECKING:
    import pandas as pd

    from sthelix_geo.movement import Scene


def _patterns(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.writing import check_target
    from sthelix_geo.movement import patterns

    check_target(output, overwrite=overwrite, inputs=_paths_in(points), layers=["tracks"])
    found = patterns(points, **options)
    found.to_file(output, overwrite=overwrite)
    return closing_message(found.summary(), output)


def _predict(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.writing import check_target, write_layers
    from sthelix_geo.movement.prediction import predicted

    settings = PredictOptions.parse(options)
    named_inputs = _paths_in(points) + _paths_in(settings.train)
    check_target(output, overwrite=overwrite, inputs=named_inputs, layers=PREDICTIONS.layer_names)
    predictions, files_read = predicted(points, settings)
    write_layers(
        output,
        {"predictions": predictions},
        kind=PREDICTIONS,
        meta={"options": settings.stored()},
        overwrite=overwrite,
        inputs=files_read,
    )
    summary = _predictions_summary(predictions, settings.coverage)
    return closing_message(summary, output, layer="predictions")


def _predictions_summary(predictions: "pd.DataFrame", coverage_pct: float) -> str:
    from sthelix_geo._core.times import span_text

    if not len(predictions):
        return "The input has no fixes, so the layer is empty."
    horizon_s = predictions["ahead_s"].max()
    farthest = predictions[predictions["ahead_s"] == horizon_s]
    summary = f"{counted(len(farthest), 'track')} predicted up to {span_text(horizon_s)} ahead."
    radius_m = farthest["radius_m"]
    if radius_m.notna().any():
        summary += f" By then the median {coverage_pct:g}% radius is {radius_m.median():,.1f} m."
    return summary


def _learn(points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.locks import locked
    from sthelix_geo.io.results.writing import check_target
    from sthelix_geo.movement import Scene

    append = LearnCommandOptions.parse(options).append
    may_replace = overwrite or append
    options = {name: value for name, value in options.items() if name != "append" and value is not None}
    check_target(output, overwrite=may_replace, inputs=_paths_in(points))
    with locked(output):
        if append and Path(output).exists():
            scene = _add_to_scene(Scene.read_file(output), points, options)
        else:
            scene = Scene.learn(points, **options)
        scene.to_file(output, overwrite=may_replace)
    return closing_message(scene.summary(), output)


def _add_to_scene(scene: "Scene", points: Any, options: dict[str, Any]) -> "Scene":
    """A scene keeps its scale. Giving the same one again is harmless, so that one command can run daily."""
    settings = LearnCommandOptions.parse(options)
    for name, learned in scene.scale.keywords().items():
        if name not in options:
            continue
        given = getattr(settings, name)
        number = given.seconds if isinstance(given, Duration) else given
        if number != learned:
            raise OptionError(f"`{name}` is {given}, but the scene was learned with {learned:g}. Leave it out.")
    scale_names = {item.name for item in ScaleOptions.declared()}
    reading_options = {name: value for name, value in options.items() if name not in scale_names}
    return scene.add(points, **reading_options)


def _score(scene_path: str, points: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.writing import check_target
    from sthelix_geo.movement import Scene

    scene_file = Path(scene_path)
    check_target(output, overwrite=overwrite, inputs=[scene_file, *_paths_in(points)], layers=["tracks"])
    scores = Scene.read_file(scene_path).score(points, **options)
    scores = replace(scores, files=(*scores.files, scene_file))
    scores.to_file(output, overwrite=overwrite)
    return closing_message(scores.summary(), output)


def _label(scene_path: str, **options: Any) -> str:
    from sthelix_geo.io.results.locks import locked
    from sthelix_geo.movement import Scene

    if not Path(scene_path).exists():
        raise InputError(f"{scene_path} does not exist. Make a scene with sthelix scene learn.")
    with locked(scene_path):
        scene = Scene.read_file(scene_path).label(**options)
        scene.to_file(scene_path, overwrite=True)
    label = scene.labels.iloc[-1]
    where = f"within {label['radius_m']:,g} m of that point" if options.get("near") else "everywhere"
    return f"In {scene_path}, {label['kind']} alerts are now {label['verdict']} {where}."


def _paths_in(source: Any) -> list[Path]:
    """The paths among one source or a list of them."""
    from sthelix_geo.io.sources import items_of

    return [Path(item) for item in items_of(source) if isinstance(item, str | os.PathLike)]


_POINTS = Argument("points", "points", "Fixes: a CSV, a GPX, any layer of points, or a file of helixes.", many=True)
_SCENE = Argument("scene", "scene", "A scene that `sthelix scene learn` wrote.")

COMMANDS = (
    Command(
        name="patterns",
        summary="Find turns, circles, stops and gait in tracks, and join broken ones.",
        example="sthelix patterns walks.csv --id-field id -o patterns.gpkg",
        run=_patterns,
        topic=Topic.MOVEMENT,
        arguments=(_POINTS,),
        options=PatternOptions,
        output=Output(result=PATTERNS),
        python={
            "patterns": "sthelix_geo.movement",
            "Patterns": "sthelix_geo.movement",
            "PatternStream": "sthelix_geo.movement",
        },
        qgis=(
            QgisAlgorithm(
                title="Movement patterns",
                layers_first=("segments", "tracks", "circles", "joins"),
                layers_on_request=("fixes",),
            ),
        ),
    ),
    Command(
        name="predict",
        summary="Predict where each track goes next, with uncertainty.",
        example="sthelix predict walks.csv --id-field id --ahead 5s -o ahead.gpkg",
        run=_predict,
        topic=Topic.MOVEMENT,
        arguments=(_POINTS,),
        options=PredictOptions,
        output=Output(result=PREDICTIONS),
        python={"predict": "sthelix_geo.movement"},
        qgis=(QgisAlgorithm(title="Predict positions"),),
    ),
    Command(
        name="scene learn",
        summary="Learn what is usual in a scene, by place and time of day.",
        example="sthelix scene learn walks.csv --id-field id -o scene.gpkg",
        run=_learn,
        topic=Topic.MOVEMENT,
        arguments=(_POINTS,),
        options=LearnCommandOptions,
        output=Output("The scene, a GeoPackage (.gpkg).", result=SCENE),
        python={"Scene": "sthelix_geo.movement"},
        qgis=(
            QgisAlgorithm(
                title="Learn a scene",
                layers_first=("places",),
                layers_on_request=("usual_by_hour", "samples"),
                layers_left_out=("labels",),
            ),
        ),
    ),
    Command(
        name="scene score",
        summary="Score how unusual tracks are in a scene, and show where.",
        example="sthelix scene score scene.gpkg today.csv --id-field id -o alerts.gpkg",
        run=_score,
        topic=Topic.MOVEMENT,
        arguments=(_SCENE, _POINTS),
        options=ScoreOptions,
        output=Output(result=SCORES),
        python={"Scores": "sthelix_geo.movement"},
        qgis=(QgisAlgorithm(title="Score tracks in a scene", layers_first=("alerts",)),),
    ),
    Command(
        name="scene label",
        summary="Record that a kind of alert is relevant or irrelevant in a scene.",
        example="sthelix scene label scene.gpkg --kind fast --verdict irrelevant",
        run=_label,
        topic=Topic.MOVEMENT,
        arguments=(_SCENE,),
        options=LabelOptions,
        qgis=(QgisAlgorithm(title="Label alerts in a scene", required=("kind", "verdict")),),
    ),
)

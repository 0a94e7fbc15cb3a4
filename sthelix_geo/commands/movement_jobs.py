"""The movement commands, from paths to a written result and a summary."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from sthelix_geo._core.times import span_text
from sthelix_geo.errors import InputError, OptionError, counted
from sthelix_geo.io.results.writing import check_target, locked, write_layers
from sthelix_geo.movement.batch import patterns
from sthelix_geo.movement.prediction import predicted
from sthelix_geo.movement.scene import Scene
from sthelix_geo.options.movement import LearnCommandOptions, PredictOptions, ScaleOptions
from sthelix_geo.schema.movement import PREDICTIONS


def write_patterns(points: Any, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    check_target(output, overwrite=overwrite, inputs=_paths(points), layers=["tracks"])
    result = patterns(points, **options)
    return _closing(result.summary(), result.to_file(output, overwrite=overwrite))


def write_predictions(points: Any, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    given = PredictOptions.parse(options)
    check_target(output, overwrite=overwrite, inputs=_paths(points, given.train), layers=["predictions"])
    ahead, inputs = predicted(points, given)
    meta = {"options": given.stored()}
    files = write_layers(
        output, {"predictions": ahead}, kind=PREDICTIONS, meta=meta, overwrite=overwrite, inputs=inputs
    )
    if not len(ahead):
        return _closing("The input has no fixes, so the layer is empty.", files)
    last = ahead[ahead["ahead_s"] == ahead["ahead_s"].max()]
    text = f"{counted(len(last), 'track')} predicted up to {span_text(last['ahead_s'].max())} ahead."
    if last["radius_m"].notna().any():
        text += f" By then the median {given.coverage:g}% radius is {last['radius_m'].median():,.1f} m."
    return _closing(text, files)


def write_scene(points: Any, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    append = LearnCommandOptions.parse(options).append
    options = {name: value for name, value in options.items() if name != "append" and value is not None}
    check_target(output, overwrite=overwrite or append, inputs=_paths(points))
    with locked(output):
        if append and Path(output).exists():
            scene = _extended(Scene.read_file(output), points, options)
        else:
            scene = Scene.learn(points, **options)
        return _closing(scene.summary(), scene.to_file(output, overwrite=overwrite or append))


def write_scores(scene: str, points: Any, output: str, overwrite: bool, options: dict[str, Any]) -> str:
    check_target(output, overwrite=overwrite, inputs=_paths(scene, points), layers=["tracks"])
    scores = Scene.read_file(scene).score(points, **options)
    scores = replace(scores, files=(*scores.files, Path(scene)))
    return _closing(scores.summary(), scores.to_file(output, overwrite=overwrite))


def write_label(path: str, options: dict[str, Any]) -> str:
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Make a scene with sthelix scene learn.")
    with locked(path):
        scene = Scene.read_file(path).label(**options)
        scene.to_file(path, overwrite=True)
    label = scene.labels.iloc[-1]
    where = f"within {label['radius_m']:,g} m of that point" if options.get("near") else "everywhere"
    return f"In {path}, {label['kind']} alerts are now {label['verdict']} {where}."


def _extended(scene: Scene, points: Any, options: dict[str, Any]) -> Scene:
    """A scene keeps its scale. Giving the same one again is harmless, so that one command can run daily."""
    given, kept = LearnCommandOptions.parse(options), scene.scale.keywords()
    for name in kept.keys() & options.keys():
        value = getattr(given, name)
        if getattr(value, "seconds", value) != kept[name]:
            raise OptionError(f"`{name}` is {value}, but the scene was learned with {kept[name]:g}. Leave it out.")
    scale = {item.name for item in ScaleOptions.declared()}
    return scene.add(points, **{name: value for name, value in options.items() if name not in scale})


def _paths(*sources: Any) -> list[Path]:
    items = [item for source in sources for item in (source if isinstance(source, list | tuple) else [source])]
    return [Path(item) for item in items if isinstance(item, str | os.PathLike)]


def _closing(summary: str, files: list[Path]) -> str:
    return f"{summary}\nWrote {', '.join(str(file) for file in files if file.suffix.lower() in ('.gpkg', '.shp'))}."

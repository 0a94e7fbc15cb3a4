"""Every command through Python, the command line and QGIS, on a small input and a large one.

python -m benchmarks.commands [WORD...] times the jobs whose titles have one of the words. QGIS is timed where
STHELIX_QGIS names its prefix.
"""

import os
import shutil
import sys
import tempfile
import warnings
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import geopandas as gpd
import shapely
from PIL import Image

import sthelix_geo as sx
from benchmarks.helixes import drifting_objects
from benchmarks.measure import best_of, process
from benchmarks.scenes import perimeters, short_lived
from sthelix_geo import synthetic
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.cli.parser import flag
from sthelix_geo.commands.plugin_zip import write_plugin
from tests.support.qgis_desktop import Desktop

SEED = 41


@dataclass(frozen=True)
class Job:
    """``inputs`` names what `make` generates for each argument, and QGIS's parameter for it."""

    title: str
    command: str
    algorithm: str
    inputs: dict[str, str] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)
    suffix: str = ".gpkg"


JOBS = (
    Job("demo", "demo", "demo", suffix=""),
    Job("info, frames", "info", "describeinput", {"frames": "FOLDER"}),
    Job("build, outlines with ids", "build", "helixesfromoutlines", {"outlines": "INPUT"}, {"id_field": "id"}),
    Job("build, to Shapefiles", "build", "", {"outlines": "INPUT"}, {"id_field": "id"}, ".shp"),
    Job("build, to GeoParquet", "build", "", {"outlines": "INPUT"}, {"id_field": "id"}, ".parquet"),
    Job("build, one perimeter", "build", "helixesfromoutlines", {"perimeters": "INPUT"}),
    Job("build, short-lived outlines", "build", "helixesfromoutlines", {"patches": "INPUT"}),
    Job("build, frames", "build", "helixesfromrasters", {"frames": "FOLDER"}, {"threshold": 10}),
    Job("build, points", "build", "helixesfrompoints", {"walks": "INPUT"}, {"id_field": "id"}),
    Job("outlines", "outlines", "outlinesattime", {"helixes": "INPUT"}, {"at": "2024-06-01T10:30"}),
    Job("arrival", "arrival", "arrivaltime", {"fire": "INPUT"}, suffix=".tif"),
    Job("compare", "compare", "compare", {"helixes": "INPUT"}),
    Job("cluster", "cluster", "cluster", {"helixes": "INPUT"}),
    Job("plot, PNG", "plot", "plot", {"helixes": "INPUT"}, suffix=".png"),
    Job("plot, report", "plot", "plot", {"helixes": "INPUT"}, suffix=".html"),
    Job("plot, GIF", "plot", "plot", {"helixes": "INPUT"}, suffix=".gif"),
    Job("strands", "strands", "strands", {"clip": "FOLDER"}),
    Job("follow", "follow", "follow", {"clip": "FOLDER"}, {"outline": "drawn"}),
    Job("patterns", "patterns", "patterns", {"walks": "INPUT"}, {"id_field": "id"}),
    Job("predict", "predict", "predict", {"walks": "INPUT"}, {"id_field": "id"}),
    Job("scene learn", "scene learn", "scenelearn", {"walks": "INPUT"}, {"id_field": "id"}),
    Job("scene score", "scene score", "scenescore", {"scene": "SCENE", "walks": "INPUT"}, {"id_field": "id"}),
    Job("scene label", "scene label", "scenelabel", {"scene": "INPUT"}, {"kind": "fast", "verdict": "irrelevant"}),
    Job("plugin", "plugin", "", suffix=".zip"),
)


@cache
def make(name: str, large: bool, folder: Path) -> Path:
    """A large input is a hundred times a small one, and ten times what is usual."""
    size, path = 100 if large else 1, folder / f"{name}{large:d}.gpkg"
    tables = {
        "outlines": lambda: drifting_objects(10 * size, 20, seed=SEED),
        "perimeters": lambda: perimeters(10_000 * size, 3, SEED),
        "patches": lambda: short_lived(1000 * size, SEED),
        "walks": lambda: synthetic.walks(20 * size, seed=SEED)[["id", "time", "geometry"]],
        "drawn": lambda: gpd.GeoDataFrame(geometry=[shapely.Point(40, 320 if large else 80).buffer(15)]),
    }
    if name in tables:
        tables[name]().to_file(path)
    elif name == "helixes":
        sx.build(make("outlines", large, folder), id_field="id", output=path)
    elif name == "fire":
        sx.build(perimeters(1000 * size, 10, SEED), output=path)
    elif name == "scene":
        all_commands()["scene learn"].run(
            str(make("walks", large, folder)), output=str(path), overwrite=False, id_field="id"
        )
    elif name == "frames":
        count, width = (120, 810) if large else (12, 256)
        synthetic.radar(path := path.with_suffix(""), count, cells=count, size=width, seed=SEED)
    else:
        (path := path.with_suffix("")).mkdir()
        patches = [synthetic.Patch((40, 40), (0.25, 0.1)), synthetic.Patch((120, 90), (-0.2, 0), 11, (60, 90, 220))]
        clip = synthetic.moving_patches(
            patches, frames=120 if large else 12, shape=(360, 530) if large else (120, 160), seed=SEED
        )[0]
        for number, picture in enumerate(clip):
            Image.fromarray(picture).save(path / f"frame{number}.png")
    return path


def time_job(job: Job, large: bool, folder: Path, qgis: Desktop | None) -> str:
    command, repeats = all_commands()[job.command], 1 if large else 2
    paths = [make(name, large, folder) for name in job.inputs]
    options = {
        name: str(make(value, large, folder)) if name == "outline" else value for name, value in job.options.items()
    }
    output = Path(tempfile.mkdtemp(dir=folder), "out" + job.suffix)
    writing = {"output": str(output), "overwrite": True} if command.output else {}
    arguments = [*map(str, paths), *[None] * (len(command.arguments) - len(paths))]
    python_s = best_of(lambda: command.run(*arguments, **writing, **options), repeats)
    flags = [f"{flag(name)}={value}" for name, value in options.items()] + ["-o", output, "--overwrite"] * bool(writing)
    line_s, megabytes = process(["-m", "sthelix_geo", *job.command.split(), *paths, *flags], repeats)
    qgis_s = "–"
    if qgis and job.algorithm:
        given = dict(zip(job.inputs.values(), paths, strict=True)) | {
            name.upper(): value for name, value in options.items()
        }
        if writing:
            given |= {"OUTPUT": output.with_name("qgis" + (job.suffix or ".gpkg")), "OVERWRITE": True}
        qgis_s = f"{min(qgis.run(job.algorithm, **given)['seconds'] for _ in range(repeats)):.2f}"
        qgis.call("clear")
    shutil.rmtree(output.parent)
    return f"{python_s:.2f} | {line_s:.2f} | {qgis_s} | {megabytes:.0f}"


def main(words: list[str]) -> None:
    assert {job.command for job in JOBS} == set(all_commands())
    warnings.simplefilter("ignore")
    with ExitStack() as stack:
        folder, qgis = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if prefix := os.environ.get("STHELIX_QGIS"):
            qgis = stack.enter_context(Desktop(prefix, folder / "qgis", STHELIX_PYTHON=sys.executable))
            write_plugin(folder / "sthelix.zip")
            qgis.call("install", folder / "sthelix.zip")
            qgis.call("pause_map")
        print("| Job | Small: Python | line | QGIS | MB | Large: Python | line | QGIS | MB |\n" + "|---" * 9 + "|")
        for job in JOBS:
            if not words or any(word in job.title for word in words):
                sizes = [
                    time_job(job, large, folder, qgis) if job.inputs or not large else "– | – | – | –"
                    for large in (False, True)
                ]
                print(f"| {job.title} | {sizes[0]} | {sizes[1]} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

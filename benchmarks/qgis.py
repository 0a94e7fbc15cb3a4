"""What a run in QGIS costs beyond the same job on the command line, how fast Cancel acts, and what styles cost.

STHELIX_QGIS=PREFIX STHELIX_TEST_DATA=FOLDER python -m benchmarks.qgis
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import sthelix_geo as sg
from benchmarks.measure import best_of, process, real_data
from sthelix_geo.commands.plugin_zip import write_plugin
from sthelix_geo.io.results.stored import read_meta
from sthelix_geo.io.results.styles import embed_styles, styles_for
from tests.support.qgis_desktop import Desktop

LAYERS = ("SPINES", "NODES", "PRONGS", "OUTLINES", "EVENTS")


def versus(
    qgis: Desktop, title: str, algorithm: str, source: Path, given: dict, options: dict, suffix: str = ""
) -> None:
    """From pressing Run until the layers are loaded and styled: as temporary layers, or as files with that suffix."""
    flags = [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]
    line_s, _ = process(["-m", "sthelix_geo", "build", source, *flags, "-o", qgis.config / "line.gpkg", "--overwrite"])
    times = []
    for _ in range(4):  # the first may compile
        folder = Path(tempfile.mkdtemp(dir=qgis.config))
        outputs = {name: {"load": folder / f"{name}{suffix}" if suffix else "TEMPORARY_OUTPUT"} for name in LAYERS}
        outcome = qgis.run(algorithm, **given, **{name.upper(): value for name, value in options.items()}, **outputs)
        qgis.call("remove", list(outcome["loaded"].values()))
        times.append(outcome["seconds"])
    print(f"{title}: QGIS {min(times):.2f} s; command line {line_s:.2f} s; {min(times) - line_s:+.2f} s", flush=True)


def fixes(path: Path, count: int) -> Path:
    steps = np.random.default_rng(7).normal(1e-5, 1e-4, (2, 100, count // 100)).cumsum(axis=2).reshape(2, -1)
    times = np.tile(pd.date_range("2024-01-01", periods=count // 100, freq="10s"), 100)
    table = {"id": np.arange(100).repeat(count // 100), "time": times, "lon": 10 + steps[0], "lat": 50 + steps[1]}
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def runs(qgis: Desktop, data: Path) -> None:
    storm, fire = data / "outline-katrina" / "katrina.shp", data / "outline-fire-black" / "black_perimeters.geojson"
    versus(qgis, "Katrina", "helixesfromoutlines", storm, {"INPUT": qgis.call("add_layer", storm)}, {})
    given = {"INPUT": qgis.call("add_layer", fire, memory=True)}
    versus(qgis, "Black Fire, a memory layer", "helixesfromoutlines", fire, given, {"time_field": "poly_DateCurrent"})
    for name, threshold in (("radar-mrms", 10), ("radar-bom-brisbane", 2)):
        job = "helixesfromrasters", data / name, {"FOLDER": data / name}, {"threshold": threshold}
        versus(qgis, name, *job)
        versus(qgis, f"{name}, to five files", *job, ".gpkg")
    file = fixes(qgis.config / "fixes.csv", 200_000)
    for title, memory in (("200,000 fixes, a text layer", False), ("200,000 fixes, a memory layer", True)):
        uri = f"{file.as_uri()}?type=csv&xField=lon&yField=lat&crs=EPSG:4326"
        given = {"INPUT": qgis.call("add_layer", uri, "delimitedtext", memory=memory)}
        versus(qgis, title, "helixesfrompoints", file, given, {"id_field": "id"})
        qgis.call("clear")
    job = "helixesfrompoints", file, {"INPUT": file}, {"id_field": "id", "tolerance": 0}
    versus(qgis, "200,000 nodes", *job)
    versus(qgis, "200,000 nodes, to files", *job, ".gpkg")


def cancelling(qgis: Desktop, data: Path) -> None:
    parameters, times = {"FOLDER": data / "radar-bom-brisbane", "THRESHOLD": 2, "OUTPUT": qgis.config / "no.gpkg"}, []
    for stage in ("Listing frames", "Measuring outlines", "Writing layers"):
        outcome = qgis.call("run", "helixesfromrasters", parameters, cancel_at=stage)
        times.append(outcome["ended"] - outcome["cancelled"])
    print(f"Cancel, the slowest of three stages: {max(times):.2f} s")


def styling(folder: Path, data: Path) -> None:
    path = folder / "styled.gpkg"
    layers, meta = sg.build(data / "outline-katrina" / "katrina.shp", output=path).layers, read_meta(path)
    print(f"Styles for Katrina: {1000 * best_of(lambda: embed_styles(path, styles_for(layers, meta), []), 5):.1f} ms")


def main() -> None:
    data = real_data()
    with tempfile.TemporaryDirectory() as name, Desktop(os.environ["STHELIX_QGIS"], name) as qgis:
        write_plugin(Path(name, "sthelix.zip"))
        qgis.call("install", Path(name, "sthelix.zip"))
        qgis.call("pause_map")
        print(f"Set up: {qgis.run('setup')['seconds']:.0f} s", flush=True)
        runs(qgis, data)
        cancelling(qgis, data)
        styling(Path(name), data)


if __name__ == "__main__":
    main()

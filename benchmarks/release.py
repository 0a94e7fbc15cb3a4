"""Every command on every real set, beside an earlier commit: are the results the same, and is it as fast?

``python -m benchmarks.release [PATTERN] [--commit C] [--repeats N] [--work FOLDER]``. With ``--repeats 0`` nothing is
timed, and what the earlier commit left in ``--work`` is used again.
"""

import argparse
import base64
import compileall
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio

from benchmarks.measure import real_data

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "4919690"

_PEDESTRIANS = "--id-field id --time-field t_s --time-unit s --input-crs local"
AREAS = {
    "katrina": "outline-katrina/katrina.shp",
    "eyes": "outline-katrina/eyeshp.shp --max-speed 15",
    "crooks": "outline-fire-crooks --time-field poly_DateCurrent",
    "black": "outline-fire-black --time-field poly_DateCurrent --single",
    "pinebeetle": "outline-pinebeetle --time-field TGROUP --time-unit year --start 1995 --input-crs EPSG:3005",
    "mrms": "radar-mrms --threshold 10",
    "grib": "radar-mrms-grib --threshold 30",
    "brisbane": "radar-bom-brisbane --threshold 2",
    "finland": "radar-fmi-large --threshold 114 --nodata 255",
    "tasman": "grid-oisst-tasman --threshold 2 --variable sst_anom",
    "pacific": "grid-ostia-pacific --threshold 302",
}
TRACKS = {
    "storms": "storm-tracks --id-field storm_id",
    "eth": f"ped-eth {_PEDESTRIANS}",
    "juelich": f"ped-juelich-corridor {_PEDESTRIANS}",
    "edinburgh": f"ped-edinburgh {_PEDESTRIANS}",
    "geolife": "gps-geolife --id-field trajectory_id --time-field t --input-crs EPSG:4326",
    "phones": "gps-geolife-days --id-field id",
    "bus": "gps-bus-liverpool --id-field trip_id --time-field timestamp",
    "gpx": "gps-gpx",
}
# The first release misreads or refuses these. Both commits must still agree.
AWKWARD = {
    "creek": "hotspots-creek",
    "hotspots": "hotspots-world",
    "knmi": "radar-knmi --threshold 10",
    "opera": "radar-odim-opera --threshold 5",
    "rmi": "radar-odim-rmi --threshold 5",
    "nwcsaf": "satellite-nwcsaf --threshold 5 --variable crr_intensity",
}
VARIANTS = {
    "mrms-filtered": "radar-mrms --threshold 10 --median 3 --core 30 --min-lifetime 10min --crs EPSG:5070",
    "brisbane-area": "radar-bom-brisbane --threshold 2 --aoi=-60000,-60000,60000,60000 --max-speed 30 --wedge band",
    "pacific-cold": "grid-ostia-pacific --threshold 299 --below --crs EPSG:3857 --against previous",
    "katrina-som": "outline-katrina/katrina.shp --single --spine som --nodes 6 --origin fixed --sectors 8 --compact",
}


def jobs(data: Path) -> Iterator[tuple[str, str]]:
    """Each job's name and command. ``@name`` stands for the folder in which the earlier commit did that job."""
    for name, source in (AREAS | TRACKS | AWKWARD).items():
        yield f"info-{name}", f"info {data}/{source.split()[0]}"
    for name, source in (AREAS | TRACKS | AWKWARD | VARIANTS).items():
        yield f"build-{name}", f"build {data}/{source} -o out.gpkg"
    for suffix in ("shp", "parquet"):
        yield f"build-{suffix}", f"build {data}/{AREAS['crooks']} -o out.{suffix}"
    for name in [*AREAS, "katrina-som"]:
        yield from _uses(name)
    for name, source in TRACKS.items():
        yield from _movement(name, f"{data}/{source}")
    yield from _video(data)
    yield "demo", "demo -o ."


def _uses(name: str) -> Iterator[tuple[str, str]]:
    steps = {"pinebeetle": "200d", "tasman": "36h", "pacific": "45d", "crooks": "9h", "black": "9h"}
    step = steps.get(name, "2h" if name.startswith(("katrina", "eyes")) else "7min")
    helixes = f"@build-{name}/out.gpkg"
    few = " --ids 1 --ids 2 --ids 3" if name in ("finland", "grib") else ""  # all of them take minutes
    yield f"outlines-{name}", f"outlines {helixes} --every {step} --ahead {step}{few} -o out.gpkg"
    yield f"rebuilt-{name}", f"outlines {helixes} --every {step} --compact{few} -o out.gpkg"
    yield f"arrival-{name}", f"arrival {helixes}{few} -o out.tif"
    yield f"compare-{name}", f"compare {helixes} -o out.gpkg"
    yield f"cluster-{name}", f"cluster {helixes} -o out.gpkg"
    yield f"plot-{name}", f"plot {helixes} -o out.png"
    yield f"report-{name}", f"plot {helixes} -o out.html"
    if name in ("katrina", "pacific"):
        yield f"gif-{name}", f"plot {helixes} --frames 6 -o out.gif"
        yield f"rose-{name}", f"plot {helixes} --view rose -o out.png"
        yield f"azimuth-{name}", f"plot {helixes} --view azimuth -o out.png"
    if name == "mrms":
        yield "abstract-mrms", f"compare {helixes} --measure abstract -o out.gpkg"
        yield "turned-mrms", f"compare {helixes} --any-direction --keep size -o out.gpkg"


def _movement(name: str, source: str) -> Iterator[tuple[str, str]]:
    join = " --join-gap 2s" if _PEDESTRIANS in source else ""
    yield f"patterns-{name}", f"patterns {source} --fixes{join} -o out.gpkg"
    yield f"predict-{name}", f"predict {source} -o out.gpkg"
    yield f"learn-{name}", f"scene learn {source} -o out.gpkg"
    yield f"score-{name}", f"scene score @learn-{name}/out.gpkg {source} -o out.gpkg"


def _video(data: Path) -> Iterator[tuple[str, str]]:
    clips = {clip.name: f"{clip}/frames" for clip in sorted((data / "video-davis").iterdir())}
    clips["tennis"] = f"{data}/video-davis-tennis/frames"
    clips["carphone"] = f"{data}/video-carphone/carphone_pristine.mp4"
    clips["pets"] = f"{data}/video-pets/walkers.mp4 --last 30"
    for name, clip in clips.items():
        yield f"strands-{name}", f"strands {clip} --labels out.tif -o out.gpkg"
        yield f"follow-{name}", f"follow {clip} --outline 60,40,120,110 -o out.gpkg"


def run(tree: Path, command: str, folder: Path, earlier: Path) -> float:
    """Run a command with the package in ``tree``, leave all it made and said in ``folder``, and return its seconds."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    words = [sys.executable, "-m", "sthelix_geo", *command.replace("@", f"{earlier}/").split()]
    began = time.perf_counter()
    done = subprocess.run(words, cwd=folder, env=os.environ | {"PYTHONPATH": str(tree)}, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    said = [line for line in (done.stderr + done.stdout).splitlines() if "Compiling the fast loops" not in line]
    (folder / "said.txt").write_text("\n".join([f"status {done.returncode}", *said]), encoding="utf-8")
    return seconds


def contents(folder: Path) -> dict[str, Any]:
    """Every table, band and picture that a job left, in a form that compares to the last bit."""
    found: dict[str, Any] = {"status": (folder / "said.txt").read_text(encoding="utf-8").splitlines()[0]}
    for file in sorted(folder.iterdir()):
        if file.suffix == ".gpkg":
            found |= _tables(file)
        elif file.suffix == ".tif":
            with rasterio.open(file) as raster:
                found[file.name] = raster.read().tobytes(), raster.transform, raster.crs, raster.descriptions
        elif file.suffix == ".parquet":
            found[file.name] = pd.read_parquet(file).to_csv(float_format=float.hex)
        elif file.suffix == ".json":
            found |= _metadata(json.loads(file.read_text(encoding="utf-8")))
        elif file.suffix == ".dbf":
            found[file.name] = file.read_bytes()[4:]  # it begins with the day of writing
        elif file.name != "said.txt":
            found[file.name] = file.read_bytes()
    return found


def _tables(file: Path) -> dict[str, Any]:
    with closing(sqlite3.connect(file)) as database:
        meta = {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM sthelix_meta")}
        found = _metadata(meta)
        for layer in meta["layers"]:
            rows = database.execute(f'SELECT * FROM "{layer}"')
            found[layer] = [column[0] for column in rows.description], rows.fetchall()
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'layer_styles'").fetchone():
            found["styles"] = database.execute("SELECT f_table_name, styleQML FROM layer_styles").fetchall()
    return found


def _metadata(meta: dict[str, Any]) -> dict[str, Any]:
    found = {f"meta.{key}": value for key, value in meta.items() if key != "written_by"}
    if record := meta.get("record"):
        arrays = np.load(io.BytesIO(base64.b64decode(record.pop("arrays"))))
        found |= {f"record.{key}": values.tobytes() for key, values in arrays.items()}
    return found


def export(commit: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", commit, "sthelix_geo"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the names of the jobs")
    parser.add_argument("--commit", default=FIRST_RELEASE)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--work", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (given.work or Path(scratch)).absolute()
        tree, earlier, ours = work / given.commit, work / f"{given.commit}-results", Path(scratch, "ours")
        if not tree.exists():
            export(given.commit, tree)
        for root in (tree, ROOT):
            compileall.compile_dir(root / "sthelix_geo", quiet=1)
        every_job = dict(jobs(real_data().absolute()))

        def run_earlier_once(name: str) -> None:
            for needed in re.findall(r"@([\w-]+)", every_job[name]):
                run_earlier_once(needed)
            if not (earlier / name / "said.txt").exists():
                run(tree, every_job[name], earlier / name, earlier)

        differing, ratios = 0, []
        chosen = [name for name in every_job if re.search(given.pattern, name)]
        for name in chosen:
            run_earlier_once(name)
            run(ROOT, every_job[name], ours, earlier)
            before, after = contents(earlier / name), contents(ours)
            changed = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
            differing += bool(changed)
            line = f"{name}: {after['status']}, " + (f"DIFFERS in {', '.join(changed)}" if changed else "the same")
            old_words, new_words = ((folder / "said.txt").read_text("utf-8") for folder in (earlier / name, ours))
            if given.repeats:
                rounds = range(given.repeats)
                seconds = [[run(root, every_job[name], ours, earlier) for root in (tree, ROOT)] for _ in rounds]
                old_s, new_s = np.min(seconds, axis=0)
                ratios.append(new_s / old_s)
                line += f"; {new_s:.2f} s against {old_s:.2f} s, {ratios[-1]:.2f}×"
            print(line, flush=True)
            for words in sorted(set(new_words.splitlines()) - set(old_words.splitlines())):
                print(f"    now says: {words}")
    print(f"{len(chosen) - differing} of {len(chosen)} jobs give the same result.")
    if ratios:
        print(f"Time against {given.commit}: median {np.median(ratios):.2f}×, worst {max(ratios):.2f}×.")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())

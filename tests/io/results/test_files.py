"""What is written can be read back, by us and by others; and no failure loses what was there."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo import synthetic
from sthelix_geo._core import progress
from sthelix_geo.io.results import reading as results
from tests.support.input_files import fire, tiffs, write_vector
from tests.support.scenes import assert_same, hours, track

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
FORMATS = pytest.mark.parametrize("suffix", [".gpkg", ".shp"])


def with_attributes():
    columns = {"a_very_long_name_1": "é" * 200, "a_very_long_name_2": " =A1 ", "big": 2**62 + 1, "flag": True}
    columns |= {"tiny": 1.234567e-8, "huge": 1.234567e30, "found": pd.Timestamp("1936-07-01 12:00", tz="UTC")}
    return sg.build(fire(times=hours(4) + pd.Timedelta("1250us"), **columns), time_field="time")


RESULTS = {
    "outlines": lambda folder: sg.build(synthetic.scene(6), id_field="name"),
    "frames": lambda folder: sg.build(tiffs(folder / "radar"), threshold=30, crs="EPSG:4326"),
    "points": lambda folder: sg.build(track([0, 5, 5], [0, 0, 9]), input_crs="local"),
    "attributes": lambda folder: with_attributes(),
    "nothing": lambda folder: sg.build(fire()[:0]),
}


@pytest.fixture(scope="module")
def old():
    return sg.build(fire(2))


@pytest.fixture(scope="module")
def new():
    return sg.build(fire(4))


def count(path):
    return len(sg.read_file(path).outlines)


@FORMATS
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_as_it_was(name, suffix, tmp_path):
    helixes = RESULTS[name](tmp_path)
    helixes.to_file(tmp_path / f"Zoë's result{suffix}")
    back = sg.read_file(tmp_path / f"Zoë's result{suffix}")
    assert_same(helixes, back, rtol=1e-12 if suffix == ".shp" else 0)
    assert back.crs == helixes.crs and back.meta == helixes.meta
    if name == "attributes":
        np.testing.assert_allclose(back.spines[["tiny", "huge"]], helixes.spines[["tiny", "huge"]], rtol=1e-12)


@FORMATS
@pytest.mark.parametrize("name", RESULTS)
def test_fiona_reads_every_layer(name, suffix, tmp_path):
    fiona, helixes = pytest.importorskip("fiona"), RESULTS[name](tmp_path)
    helixes.to_file(tmp_path / f"out{suffix}")
    for layer, table in helixes.layers.items():
        where = (tmp_path / "out.gpkg", layer) if suffix == ".gpkg" else (tmp_path / f"out_{layer}.shp", None)
        with fiona.open(where[0], layer=where[1]) as collection:
            features = list(collection)
            assert collection.crs_wkt and len(collection.schema["properties"]) == table.shape[1] - 1
        assert [feature.properties["id"] for feature in features] == table.id.tolist()
        shapes = [shapely.geometry.shape(feature.geometry) for feature in features]
        assert shapely.equals(shapes, table.geometry.to_numpy()).all()
        assert shapely.has_z(shapes).tolist() == table.has_z.tolist()
        if "heading" in table:
            assert [feature.properties["heading"] is None for feature in features] == table.heading.isna().tolist()


def test_a_geopackage_keeps_to_the_standard_after_being_replaced(old, new, tmp_path):
    old.to_file(path := tmp_path / "out.gpkg")
    new.to_file(path, overwrite=True)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA application_id").fetchone() == (int.from_bytes(b"GPKG", "big"),)
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        listed = "SELECT table_name FROM gpkg_contents UNION SELECT table_name FROM gpkg_extensions"
        assert not database.execute(f"{listed} EXCEPT SELECT name FROM sqlite_master").fetchall()
        assert database.execute("SELECT min(time) FROM nodes").fetchone() == ("2024-06-01T00:00:00.000Z",)
        assert database.execute("SELECT count(*) FROM rtree_outlines_geom").fetchone() == (4,)


@FORMATS
def test_a_newer_format_is_refused(old, suffix, tmp_path):
    old.to_file(path := tmp_path / f"out{suffix}")
    if suffix == ".shp":
        index = path.with_suffix(".json")
        index.write_text(json.dumps(json.loads(index.read_text()) | {"format_version": 2}))
    else:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE sthelix_meta SET value = '2' WHERE key = 'format_version'")
        with pytest.raises(sg.InputError, match="version 2"):
            sg.build(fire(), output=path, append=True)
    with pytest.raises(sg.InputError, match=r"version 2.*Upgrade"):
        sg.read_file(path)


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE nodes",
        "ALTER TABLE nodes DROP t_s",
        "DROP TABLE sthelix_meta",
        "DELETE FROM sthelix_meta WHERE key = 'crs'",
    ],
)
def test_a_damaged_result_is_refused_by_name(old, damage, tmp_path):
    old.to_file(path := tmp_path / "out.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(damage)
    with pytest.raises(sg.InputError, match=r"out\.gpkg"):
        sg.read_file(path)


@FORMATS
def test_a_full_disk_at_any_size_leaves_the_earlier_result(old, new, suffix, tmp_path):
    resource, path = pytest.importorskip("resource"), tmp_path / f"out{suffix}"
    largest = max(file.stat().st_size for file in new.to_file(tmp_path / "trial" / path.name))
    old.to_file(path)
    files, (usual, most) = set(tmp_path.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in np.linspace(0, largest - 8, 12).astype(int):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), most))
        try:
            with pytest.raises(sg.OutputError, match="free space"):
                new.to_file(path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (usual, most))
        assert count(path) == 2 and set(tmp_path.iterdir()) == files


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), PermissionError(errno.EACCES, "open elsewhere"), "kill"])
def test_shapefiles_survive_a_failure_at_any_move(old, new, failure, tmp_path, monkeypatch):
    """A kill is stood in for by a copy of the folder as it is at that moment."""
    old.to_file(path := tmp_path / "work" / "out.shp")
    move, moves, stop = Path.replace, [], None

    def watched(source, target):
        moves.append(source)
        if failure == "kill" and len(moves) % 6 == 1:
            shutil.copytree(path.parent, tmp_path / f"killed{len(moves)}")
        if len(moves) == stop:
            raise failure
        return move(source, target)

    monkeypatch.setattr(Path, "replace", watched)
    for stop in () if failure == "kill" else (1, 20, 45):  # noqa: B007
        moves.clear()
        with pytest.raises((KeyboardInterrupt, sg.OutputError)):
            new.to_file(path, overwrite=True)
        assert not list(path.parent.glob(".*")) and count(path) == 2
    stop = None
    new.to_file(path, overwrite=True)
    monkeypatch.undo()
    killed = sorted(tmp_path.glob("killed*"))
    assert count(path) == 4 and (failure != "kill" or len(killed) > 8)
    for number, folder in enumerate(killed):
        if number % 2:  # the next run may be one that writes
            with pytest.raises(sg.OutputError, match="exists"):
                new.to_file(folder / "out.shp")
        assert_same(old, sg.read_file(folder / "out.shp"), rtol=1e-12)


def test_what_another_program_saves_during_a_write_is_kept(old, new, tmp_path):
    old.to_file(path := tmp_path / "out.gpkg")

    class Editor(progress.Listener):
        def advance(self, label, done, total):
            if done == 1:
                write_vector(path, fire(3), layer="mine")

    with progress.reporting_to(Editor()), pytest.raises(sg.OutputError, match="meanwhile"):
        new.to_file(path, overwrite=True)
    assert count(path) == 2 and len(pyogrio.read_dataframe(path, layer="mine")) == 3


def test_a_result_that_is_replaced_while_it_is_read_is_not_mixed(old, new, tmp_path, monkeypatch):
    old.to_file(path := tmp_path / "out.gpkg")
    read, pending = results._layer, [new]

    def interrupted(file, name, *rest):
        if name == "prongs" and pending:
            pending.pop().to_file(path, overwrite=True)
        return read(file, name, *rest)

    monkeypatch.setattr(results, "_layer", interrupted)
    assert_same(new, sg.read_file(path))


def test_appends_at_once_all_arrive(tmp_path):
    sg.build(fire(fire="a"), id_field="fire", output=tmp_path / "out.gpkg")
    code = "import sys; from sthelix_geo import build; print(flush=True); input()\n"
    code += "build(sys.argv[1], output=sys.argv[2], append=True)"
    sources = [write_vector(tmp_path / f"{name}.geojson", fire(fire=name)) for name in "bc"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    runs = [subprocess.Popen([sys.executable, "-c", code, file, tmp_path / "out.gpkg"], **pipes) for file in sources]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.write(b"\n")
    for run in runs:
        run.communicate(timeout=120)
    assert sg.read_file(tmp_path / "out.gpkg").spines.id.tolist() == ["a", "b", "c"]


@pytest.mark.skipif(os.name == "nt", reason="links and modes")
def test_a_replaced_file_keeps_its_mode_and_its_links(old, new, tmp_path):
    old.to_file(real := tmp_path / "real.gpkg")
    real.chmod(0o640)
    (tmp_path / "link.gpkg").symlink_to(real)
    new.to_file(tmp_path / "link.gpkg", overwrite=True)
    assert count(real) == 4 and real.stat().st_mode & 0o777 == 0o640

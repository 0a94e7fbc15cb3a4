"""No failure, and no second writer, loses what was there."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyogrio
import pytest

import sthelix_geo as sg
from sthelix_geo._core import progress
from tests.support.input_files import fire, write_vector
from tests.support.scenes import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")


FORMATS = pytest.mark.parametrize("suffix", [".gpkg", ".shp"])


def count(path):
    return len(sg.read_file(path).outlines)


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

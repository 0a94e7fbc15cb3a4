"""A result is read whole, or refused by name."""

import json
import sqlite3
from contextlib import closing

import pytest

import sthelix_geo as sg
from sthelix_geo.io.results import reading
from tests.support.input_files import fire, write_vector
from tests.support.scenes import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")


FORMATS = pytest.mark.parametrize("suffix", [".gpkg", ".shp"])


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


def test_a_result_that_is_replaced_while_it_is_read_is_not_mixed(old, new, tmp_path, monkeypatch):
    old.to_file(path := tmp_path / "out.gpkg")
    read, pending = reading._read_layer, [new]

    def interrupted(file, name, *rest):
        if name == "prongs" and pending:
            pending.pop().to_file(path, overwrite=True)
        return read(file, name, *rest)

    monkeypatch.setattr(reading, "_read_layer", interrupted)
    assert_same(new, sg.read_file(path))


def test_a_users_file_beside_a_result_is_not_taken_for_it(old, tmp_path):
    old.to_file(tmp_path / "out.shp")
    mine = write_vector(tmp_path / "out_mine.shp", fire(2)[["geometry"]])
    with pytest.raises(sg.InputError, match="is no result"):
        sg.read_file(mine)

from pathlib import Path

import pytest

from sthelix_geo import build, synthetic
from sthelix_geo.commands.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("patterns walks.gpkg --id-field id -o p.parquet", "p_*.parquet"),
        ("patterns walks.gpkg --id-field id -o p.gpkg", "p.gpkg"),
        ("predict walks.gpkg --id-field id -o p.parquet", "p_predictions.parquet"),
        ("build walks.gpkg --id-field id -o p.shp", "p_*.shp"),
        ("outlines fire.gpkg --every 4h -o p.shp", "p_outlines.shp"),
        ("cluster fire.gpkg -o p.shp", "p_groups.shp"),
    ],
)
def test_the_last_line_names_what_was_written(words, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    synthetic.walks(3).to_file("walks.gpkg")
    build(synthetic.fire(), output="fire.gpkg")
    assert main(words.split()) == 0
    assert capsys.readouterr().out.splitlines()[-1] == f"Wrote {written}"
    assert list(Path().glob(written))

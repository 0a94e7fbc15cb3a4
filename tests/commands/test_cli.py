import os
import subprocess
import sys
from pathlib import Path

import pytest

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.cli import main
from tests.support.scenes import assert_same


def python(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic.scene().to_file("scene.gpkg")
    return "scene.gpkg"


def test_the_demo_says_that_it_is_generated_and_can_run_twice(tmp_path, capsys):
    for _ in range(2):
        assert main(["demo", "-o", str(tmp_path)]) == 0
    assert "generated" in capsys.readouterr().out
    assert sx.read_file(tmp_path / "demo.gpkg").spines.origin.tolist() == ["fixed", "centre"]
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_replaces_only_itself(tmp_path):
    (tmp_path / "demo.png").write_text("mine")
    assert main(["demo", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "demo.png").read_text() == "mine"


def test_build_closes_with_a_summary_in_words(scene, capsys):
    assert main(["build", scene, "--id-field", "name", "-o", "out.gpkg"]) == 0
    out = capsys.readouterr().out
    assert "storm: went 84.8 km north-east in 8 h" in out
    assert "fire: stayed in place for 8 h; grew from 7.11 km² to 414 km², most to the north." in out
    assert_same(sx.build(scene, id_field="name"), sx.read_file("out.gpkg"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sectors", "0"], "--sectors cannot be '0': it must be at least 1"),
        (["--tolerance", "5", "--nodes", "3"], "--tolerance 5 and --nodes 3"),
        (["--origin", "center"], "choose from auto, centre, fixed"),
        (["--id-field", "nom"], "no field nom for --id-field"),
        (["--crs", "EPSG:1"], "--crs EPSG:1 is not a CRS"),
    ],
)
def test_a_refusal_is_status_2_and_one_message(scene, capsys, flags, message):
    assert main(["build", scene, "-o", "out.gpkg", *flags]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert not Path("out.gpkg").exists()


def test_the_package_runs_as_a_module():
    printed = subprocess.check_output([sys.executable, "-m", "sthelix_geo", "--version"], text=True)
    assert printed == f"sthelix {sx.__version__}\n"


@pytest.mark.parametrize("name", all_commands())
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*name.split(), "--help"])
    assert f"sthelix {name}" in capsys.readouterr().out


def test_importing_and_help_load_nothing_heavy():
    loaded = python("import sys, sthelix_geo.commands.cli as cli; cli.main([]); print(*sys.modules)").stdout.split()
    assert not {"numpy", "pandas", "numba", "tqdm"} & set(loaded)


def test_without_numba_the_kernels_give_the_same_result(tmp_path):
    frames = synthetic.radar(tmp_path / "radar", 8, size=96, cells=6)
    python(
        "import sys; sys.modules['numba'] = None; import sthelix_geo as sx\n"
        f"sx.build({str(frames[0].parent)!r}, threshold=10, output={str(tmp_path / 'plain.gpkg')!r})"
    )
    python(
        "import sthelix_geo as sx, sthelix_geo._core.compiled as c; c._LOADING_COSTS_US = -1\n"
        f"sx.build({str(frames[0].parent)!r}, threshold=10, output={str(tmp_path / 'compiled.gpkg')!r})"
    )
    assert_same(sx.read_file(tmp_path / "plain.gpkg"), sx.read_file(tmp_path / "compiled.gpkg"))


def test_the_notebook_summary_keeps_ids_as_text():
    page = sx.build(synthetic.storm().assign(name="<b>x"), id_field="name")._repr_html_()
    assert "&lt;b&gt;x" in page and "<b>x" not in page


def test_long_work_shows_a_bar_in_a_terminal(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sthelix_geo.commands.cli.terminal._BAR_DELAY_S", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    synthetic.radar(tmp_path, 4)
    assert main(["build", str(tmp_path), "--threshold=10", "-o", str(tmp_path / "out.gpkg")]) == 0
    assert "Tracking frames:  25%" in capsys.readouterr().err


def test_the_run_that_compiles_says_why_and_the_next_does_not(tmp_path):
    code = (
        "import numpy; from sthelix_geo.detect.runlength import Runs\n"
        "Runs.of_mask(numpy.ones((200_000, 2), bool)).pieces(corners=True)"
    )
    assert "Compiling" in python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr
    assert not python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr

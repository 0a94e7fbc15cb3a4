"""The plugin's ZIP and the child's entry point, which need no QGIS."""

import ast
import configparser
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.plugin_zip import write_plugin
from sthelix_geo.commands.qgis_bridge.events import MARK

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """The folder that the ZIP unpacks to, with the ZIP beside it."""
    folder = tmp_path_factory.mktemp("zip")
    write_plugin(folder / "sthelix.zip")
    with zipfile.ZipFile(folder / "sthelix.zip") as archive:
        archive.extractall(folder)
    return folder / "sthelix"


def launch(plugin, *flags, **request):
    request = json.dumps({"private": str(plugin.parent), "suffix": "", **request}, default=str)
    child = subprocess.run(
        [sys.executable, *flags, plugin / "launch.py"], input=request, capture_output=True, text=True
    )
    return [json.loads(line[len(MARK) :]) for line in child.stdout.splitlines() if line.startswith(MARK)], child


def test_it_meets_the_rules_of_the_plugin_repository(plugin):
    with zipfile.ZipFile(plugin.with_suffix(".zip")) as archive:
        names = archive.namelist()
        assert not [name for name in names if b"\0" in archive.read(name) or "/." in name or "__pycache__" in name]
    assert {name.partition("/")[0] for name in names} == {"sthelix"}
    assert {"sthelix/__init__.py", "sthelix/LICENSE", "sthelix/icon.svg"} <= set(names)
    assert plugin.with_suffix(".zip").stat().st_size < 25e6
    metadata = configparser.ConfigParser()
    metadata.read(plugin / "metadata.txt", encoding="utf-8")
    general = metadata["general"]
    assert all(general[key] for key in ("name", "description", "author", "email", "about", "tracker", "repository"))
    assert (general["version"], general["hasProcessingProvider"]) == (sx.__version__, "yes")
    assert (general["qgisMinimumVersion"], general["qgisMaximumVersion"]) == ("3.22", "4.99")


def test_the_provider_is_old_python_and_imports_only_qgis(plugin):
    for file in plugin.glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"), feature_version=(3, 7))))
        modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
        foreign = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
        assert foreign <= ({"sthelix_geo"} if file.name == "launch.py" else {"qgis", "processing"}), file.name


def test_every_command_is_in_the_catalogue(plugin):
    script = (
        "from sthelix.catalogue import CATALOGUE; print(*{(e.command, len(e.arguments)) for e in CATALOGUE}, sep='\\n')"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd=plugin.parent, capture_output=True, text=True, check=True
    )
    declared = {str((name, len(command.arguments))) for name, command in all_commands().items() if name != "plugin"}
    assert set(printed.stdout.splitlines()) == declared


def test_a_wheel_builds_the_same_zip(plugin, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = "import sthelix_geo.commands.cli as cli; cli.main(['plugin', '-o', 'out.zip']); print(cli.__file__)"
    how = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    assert str(tmp_path / "site") in subprocess.check_output([sys.executable, "-c", script], **how)
    assert (tmp_path / "out.zip").read_bytes() == plugin.with_suffix(".zip").read_bytes()


def test_an_earlier_zip_is_kept_without_overwrite(plugin):
    with pytest.raises(sx.OutputError, match="exists"):
        write_plugin(plugin.with_suffix(".zip"))
    with pytest.raises(sx.OutputError, match=r"must end in \.zip"):
        write_plugin(plugin.with_suffix(".tar"))


def test_the_child_reports_and_needs_no_command_line(plugin, tmp_path):
    fire = synthetic.fire()
    fire.loc[0, "geometry"] = None
    fire.to_file(tmp_path / "fire.gpkg")
    keywords = {"output": tmp_path / "out.gpkg", "overwrite": False}
    request = {"command": "build", "arguments": [[tmp_path / "fire.gpkg"]], "keywords": keywords}
    events, child = launch(plugin, "-X", "importtime", **request)
    assert any("progress" in event for event in events)
    assert any("geometry" in event.get("warning", "") for event in events)
    assert events[-1]["done"].startswith("1 object") and child.returncode == 0
    assert "geopandas" in child.stderr and "tqdm" not in child.stderr and "sthelix_geo.commands.cli" not in child.stderr
    events, child = launch(plugin, **request)
    assert "exists" in events[-1]["refused"] and child.returncode == 2


def test_the_child_names_missing_and_outdated_packages(plugin, tmp_path):
    (tmp_path / "shapely-1.8.5.dist-info").mkdir()
    (tmp_path / "shapely-1.8.5.dist-info" / "METADATA").write_text("Name: shapely\nVersion: 1.8.5\n")
    (answer,), _ = launch(plugin, trial=tmp_path)
    assert "geopandas," in answer["missing"] and "(it has 1.8.5)" in answer["missing"]

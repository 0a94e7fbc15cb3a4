"""The screenshots of the QGIS guide, taken in the real desktop under Xvfb.

STHELIX_QGIS=PREFIX STHELIX_TEST_DATA=FOLDER python -m docs.pictures.qgis
"""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from sthelix_geo.commands.plugin_zip import write_plugin
from tests.support.qgis_desktop import Desktop

HERE = Path(__file__).resolve().parent
LAYERS = {name: {"load": "TEMPORARY_OUTPUT"} for name in ("SPINES", "NODES", "PRONGS", "OUTLINES")}


def shoot(qgis: Desktop, name: str, scene: str, *arguments: object) -> None:
    path = HERE.parent / "images" / f"qgis-{name}.png"
    qgis.call(scene, path, *arguments)
    Image.open(path).convert("RGB").save(path, optimize=True)


def main(scratch: Path) -> None:
    data = Path(os.environ["STHELIX_TEST_DATA"])
    write_plugin(scratch / "sthelix.zip", overwrite=True)
    scenes = HERE / "qgis_scenes.py"
    with Desktop(
        os.environ["STHELIX_QGIS"], scratch, screen="1280x800", script=scenes, STHELIX_PYTHON=sys.executable
    ) as qgis:
        qgis.call("install", scratch / "sthelix.zip")
        qgis.call("arrange")
        fire = qgis.call("add_layer", data / "outline-fire-crooks" / "crooks_perimeters.geojson")
        options = {"INPUT": fire, "TIME_FIELD": "poly_DateCurrent"}
        shoot(qgis, "dialog", "dialog", "helixesfromoutlines", options)
        qgis.run("helixesfromoutlines", **options, CRS="EPSG:32612", **LAYERS)
        shoot(qgis, "fire", "result", fire)
        shoot(qgis, "animation", "animation", 12, 11)
        qgis.call("clear")
        qgis.run("helixesfromoutlines", INPUT=data / "outline-katrina" / "katrina.shp", **LAYERS)
        shoot(qgis, "cube", "cube")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

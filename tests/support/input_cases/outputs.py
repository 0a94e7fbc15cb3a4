"""Cases of outputs that hold something of the user's."""

import sqlite3

import pyogrio

import sthelix_geo as sg
from tests.support.input_cases import Trial, case, like
from tests.support.input_files import fire, write_text, write_vector


def unchanged(*paths):
    """A check that the files still hold what they hold at this moment."""
    before = [path.read_bytes() for path in paths]

    def check():
        assert [path.read_bytes() for path in paths] == before

    return check


@case("outputs", "gpkg", "shp")
def exists(folder, variant):
    output = folder.parent / f"out.{variant}"
    kept = unchanged(*sg.build(fire(2)).to_file(output))
    return Trial(write_vector(folder / "fire.gpkg", fire()), refused="exists", output=output, afterwards=kept)


@case("outputs", "gpkg", "shp")
def is_replaced_on_request(folder, variant):
    output = folder.parent / f"out.{variant}"
    sg.build(fire(2), output=output)
    return Trial(write_vector(folder / "fire.gpkg", fire()), {"overwrite": True}, like(fire()), output=output)


@case("outputs", "itself", "a link", "in the folder", "a Shapefile of the set")
def is_the_input(folder, variant):
    is_shapefile = variant == "a Shapefile of the set"
    name = "fire_outlines.shp" if is_shapefile else "fire.gpkg"
    path = write_vector(folder / name, fire().astype({"time": str}))
    output = folder / "fire.shp" if is_shapefile else path
    if variant == "a link":
        output = folder.parent / "link.gpkg"
        output.symlink_to(path)
    source = folder if variant == "in the folder" else path
    return Trial(source, {"overwrite": True}, refused="is an input", output=output, afterwards=unchanged(path))


@case("outputs", "closed", "open elsewhere")
def holds_other_layers(folder, variant):
    """QGIS keeps a GeoPackage open with a write-ahead log, in which its latest edits may still lie."""
    output = folder.parent / "project.gpkg"
    sg.build(fire(2), output=output)
    write_vector(output, fire(3, note="old"), layer="roads", SPATIAL_INDEX="NO")
    other = sqlite3.connect(output, isolation_level=None)
    other.execute("PRAGMA journal_mode = WAL")
    other.execute("UPDATE roads SET note = 'edited'")
    if variant == "closed":
        other.close()

    def survived():
        assert pyogrio.read_dataframe(output, layer="roads").note.tolist() == ["edited"] * 3
        if variant != "closed":
            assert other.execute("SELECT count(*) FROM outlines").fetchone() == (4,)
            assert other.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            other.close()

    source = write_vector(folder / "fire.gpkg", fire())
    return Trial(source, {"overwrite": True}, like(fire()), output=output, afterwards=survived)


@case("outputs", "a layer called nodes", "a JSON file")
def has_a_name_that_is_needed(folder, variant):
    if variant == "a JSON file":
        own = write_text(folder.parent / "out.json", '{"mine": 1}')
        output = folder.parent / "out.shp"
    else:
        own = write_vector(folder.parent / "out.gpkg", fire(), layer="Nodes")
        output = own
    source = write_vector(folder / "fire.gpkg", fire())
    return Trial(source, {"overwrite": True}, refused="of your own", output=output, afterwards=unchanged(own))

"""Cases of vector outlines, and of the files that they come in."""

import json
import re
import sqlite3
import struct
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import shapely
from shapely import Polygon, box

from tests.support.input_cases import Trial, case, holds, like
from tests.support.input_files import SHAPE, UTM, WEST, fire, tiffs, write_geojson, write_text, write_vector
from tests.support.scenes import hours, lobe, on_the_ellipsoid, table

LOCAL = {"input_crs": "local", "single": True}
STAMPS = [f"{time:%Y-%m-%dT%H:%M:%SZ}" for time in hours(4)]


def storm(lon, lat):
    """Outlines of 100 km that drift east and grow a lobe to the north-east."""
    shapes = [on_the_ellipsoid(lon + step / 4, lat, 1e5 + 3e4 * step * lobe(45)) for step in range(4)]
    return table(shapes, "EPSG:4326")


def fire_in_degrees():
    return fire().to_crs(4326).geometry


def stamped(**more):
    """The properties of four features, an hour apart."""
    return [{"time": time, **more} for time in STAMPS]


@case("seams", "jumps", "0..360", "cut in two")
def outlines_across_180(folder, variant):
    frame = storm(179.5, 30)
    unbroken = shapely.transform(frame.geometry.to_numpy(), lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
    if variant == "0..360":
        frame = frame.set_geometry(unbroken, crs=4326)
    elif variant == "cut in two":
        before = shapely.intersection(unbroken, box(170, 0, 180, 90))
        beyond = shapely.intersection(unbroken, box(180, 0, 200, 90))
        beyond = shapely.transform(beyond, lambda xy: xy - [360, 0])
        frame = frame.set_geometry(shapely.union(before, beyond), crs=4326)
    return Trial(write_vector(folder / "storm.geojson", frame), {}, like(storm(19.5, 30), east=160, rtol=1e-4))


@case("seams", 89.7, -89.7)
def outlines_over_a_pole(folder, variant):
    def check(helixes):
        assert helixes.spines.n_obs.tolist() == [4]
        np.testing.assert_allclose(helixes.outlines.area_m2[0], np.pi * 1e10, rtol=1e-3)
        np.testing.assert_allclose(helixes.outlines.lat[0], variant, atol=1e-3)

    return Trial(write_vector(folder / "ice.gpkg", storm(40, variant)), {}, check)


@case("grids", "EPSG:2263", "EPSG:3035", "EPSG:2053", "EPSG:4807")
def outlines_in(folder, variant):
    """US feet, northing first, axes to the west and south, and grads from Paris."""
    places = {"EPSG:2263": (-74, 40.7), "EPSG:3035": (3, 47), "EPSG:2053": (29, -26), "EPSG:4807": (3, 47)}
    frame = storm(*places[variant])
    return Trial(write_vector(folder / "storm.gpkg", frame.to_crs(variant)), {}, like(frame, rtol=1e-4))


@case("unplaced", "shp", "gpkg", "given", "metres in GeoJSON")
def outlines(folder, variant):
    if variant == "metres in GeoJSON":
        path = write_geojson(folder / "fire.geojson", fire().geometry, stamped())
        return Trial(path, refused="not on the Earth", asks="input_crs")
    frame = fire().assign(time=STAMPS).set_crs(None, allow_override=True)
    path = write_vector(folder / ("fire.gpkg" if variant == "gpkg" else "fire.shp"), frame)
    if variant == "given":
        return Trial(path, {"input_crs": UTM}, like(fire()))
    return Trial(path, asks="input_crs")


def has_area(area_m2, rtol=1e-9):
    """A check that there are two outlines, each of this area."""
    return lambda helixes: np.testing.assert_allclose(helixes.outlines.area_m2, [area_m2] * 2, rtol=rtol)


# Each shape, and the area that it was drawn around.
_DRAWN = {
    "bow tie": (Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]), 50),
    "wound twice": (Polygon([(0, 0), (9, 0), (9, 9), (2, 9), (2, 2), (7, 2), (7, 7), (0, 7)]), 77),
    "hole of a sliver": (Polygon([(0, 0), (0.001, 0), (0, 0.001)], [box(1, 1, 11, 11).exterior]), 100.0000005),
    "hole round its shell": (Polygon(box(4, 4, 4.01, 4.01).exterior, [box(0, 0, 10, 10).exterior]), 100),
    "parts overlap": (shapely.MultiPolygon([box(0, 0, 10, 10), box(5, 0, 15, 10)]), 150),
    "spike": (Polygon([(0, 0), (10, 0), (10, 10), (20, 20), (10, 10), (0, 10)]), 100),
    "Z": (shapely.force_3d(box(0, 0, 10, 10), 700), 100),
    "collection": (shapely.GeometryCollection([box(0, 0, 10, 10), shapely.Point(50, 50)]), 100),
}


@case("invalid_polygons", *_DRAWN)
def drawn(folder, variant):
    shape, area = _DRAWN[variant]
    return Trial(write_vector(folder / "drawn.gpkg", table([shape] * 2)), LOCAL, has_area(area))


# The codes of well-known binary.
LITTLE_ENDIAN = 1
CIRCULAR_STRING = 8
CURVE_POLYGON = 10
MEASURED_POLYGONS = {"M": 2003, "ZM": 3003}
GEOPACKAGE_HEADER = b"GP\x00\x01" + struct.pack("<i", -1)  # version 1, no envelope, no CRS


def circle_wkb():
    """A circle of radius 10, as one ring of one arc through three points."""
    polygon = struct.pack("<BII", LITTLE_ENDIAN, CURVE_POLYGON, 1)
    arc = struct.pack("<BII", LITTLE_ENDIAN, CIRCULAR_STRING, 3)
    return polygon + arc + struct.pack("<6d", 0, 0, 20, 0, 0, 0)


def square_wkb(extra_axes):
    """A square of side 10, with M or ZM."""
    square = np.array([(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)], float)
    points = np.column_stack([square, np.full((len(square), len(extra_axes)), 7.0)])
    header = struct.pack("<BIII", LITTLE_ENDIAN, MEASURED_POLYGONS[extra_axes], 1, len(points))
    return header + points.astype("<f8").tobytes()


@case("invalid_polygons", "M", "ZM", "curved")
def stored_as(folder, variant):
    """Shapely cannot write these, so their bytes go straight into a GeoPackage."""
    wkb = circle_wkb() if variant == "curved" else square_wkb(variant)
    path = write_vector(folder / "drawn.gpkg", table([box(0, 0, 1, 1)] * 2), SPATIAL_INDEX="NO")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE drawn SET geom = ?", [GEOPACKAGE_HEADER + wkb])
        kind = "CURVEPOLYGON" if variant == "curved" else "POLYGON"
        database.execute("ALTER TABLE drawn RENAME geom TO drawn_geom")
        database.execute(f"ALTER TABLE drawn ADD geom {kind}")
        database.execute("UPDATE drawn SET geom = drawn_geom")
        database.execute("ALTER TABLE drawn DROP drawn_geom")
        flags = [kind, "Z" in variant, "M" in variant]
        database.execute("UPDATE gpkg_geometry_columns SET geometry_type_name = ?, z = ?, m = ?", flags)
    return Trial(path, LOCAL, has_area(100 * np.pi, 1e-3) if variant == "curved" else has_area(100))


@case("invalid_polygons")
def open_ring(folder):
    ring = {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [10, 10], [0, 10]]]}
    features = [{"type": "Feature", "properties": {"time": time}, "geometry": ring} for time in STAMPS[:2]]
    path = write_text(folder / "open.geojson", json.dumps({"type": "FeatureCollection", "features": features}))
    return Trial(path, LOCAL, has_area(100))


@case("invalid_polygons")
def pixels_touch_at_corners(folder):
    frame = np.zeros(SHAPE, "u1")
    frame[4:10, 4:10] = 50 * (np.indices((6, 6)).sum(0) % 2)
    times = pd.date_range("2024-06-01", periods=2)
    return Trial(tiffs(folder, [frame] * 2, times), {"threshold": 30, "input_crs": "local"}, has_area(18e6))


@case("nulls", "null geometry", "empty geometry", "time", "id")
def outlines_with(folder, variant):
    frame = fire(6, fire="Crooks")
    lacking = variant.split()[-1]
    column = "fire" if lacking == "id" else lacking
    frame.loc[[1, 4], column] = Polygon() if variant == "empty geometry" else None
    note = rf"left out 2 rows with no {lacking} \(rows 2, 5\)"
    path = write_vector(folder / "fire.gpkg", frame)
    return Trial(path, {"id_field": "fire"}, like(fire(6).drop([1, 4])), note=note)


@case("nulls")
def no_features(folder):
    return Trial(write_vector(folder / "none.gpkg", fire()[:0], geometry_type="Polygon"), {}, holds(spines=0, nodes=0))


@case("repeats")
def outlines_in_pieces(folder):
    halves = []
    for west in (WEST - 1e4, WEST - 100):  # they overlap by 100 m
        half = fire().intersection(box(west, 0, west + 1e4, 1e7))
        halves.append(fire().assign(geometry=half))
    path = write_vector(folder / "fire.gpkg", pd.concat(halves).assign(fire="Crooks"))
    return Trial(path, {"id_field": "fire"}, like(fire()), note="united 8 features .* 4 outlines")


@case("few_rows")
def outlines_out_of_order(folder):
    return Trial(write_vector(folder / "fire.gpkg", fire().iloc[[2, 0, 3, 1]]), {}, like(fire()))


@case("few_rows")
def one_outline(folder):
    return Trial(write_vector(folder / "fire.gpkg", fire(1)), {}, holds(spines=1, nodes=1, prongs=0))


@case("few_rows")
def outlines_under_a_second_apart(folder):
    frame = fire(times=hours(1)[0] + pd.to_timedelta([0, 3600, 3600.9, 7200], "s"))

    def check(helixes):
        assert helixes.spines.n_obs.tolist() == [4]
        rates = [
            helixes.outlines.speed_m_s,
            helixes.outlines.spread_m_s,
            helixes.prongs.rate_m_s.abs(),
            helixes.nodes.speed_in,
            helixes.nodes.speed_out,
        ]
        assert 0 < pd.concat(rates).max() < 1

    return Trial(write_vector(folder / "fire.gpkg", frame), {}, check)


@case("time_fields", "asked", "given", "copies")
def several_dates(folder, variant):
    frame = fire(edited=hours(4) + pd.Timedelta(days=0 if variant == "copies" else 9))
    path = write_vector(folder / "fire.gpkg", frame)
    if variant == "asked":
        return Trial(path, refused="edited, time|time, edited", asks="time_field")
    return Trial(path, {"time_field": "TIME"} if variant == "given" else {}, like(fire()))


@case("time_fields")
def a_number_without_a_telling_name(folder):
    frame = pd.concat([fire(), fire()]).drop(columns="time").assign(ID=range(8), TGROUP=[1, 2, 3, 4] * 2)
    return Trial(write_vector(folder / "beetles.gpkg", frame), refused="TGROUP", asks="time_field")


@case("times", "DateTime", "Date")
def typed_field(folder, variant):
    """A Shapefile has dates alone, and a GeoPackage may hold offsets."""
    if variant == "Date":
        days = pd.date_range("1936-07-01", periods=4)
        schema = {"geometry": "Polygon", "properties": {"time": "date"}}
        fire(times=days.strftime("%Y-%m-%d")).to_file(folder / "fire.shp", engine="fiona", schema=schema)
        return Trial(folder / "fire.shp", {}, holds(times=days))
    with_offsets = fire(times=hours(4).tz_convert("Asia/Kathmandu"))
    return Trial(write_vector(folder / "fire.gpkg", with_offsets), {}, like(fire()))


@case("formats", "flat", "in a folder", "from macOS")
def zipped_shapefile(folder, variant):
    loose = folder.parent / "loose"
    loose.mkdir()
    write_vector(loose / "fire.shp", fire().assign(time=STAMPS))
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        for file in loose.iterdir():
            archive.write(file, file.name if variant == "flat" else f"fire data/{file.name}")
            if variant == "from macOS":
                archive.writestr(f"__MACOSX/fire data/._{file.name}", "resource fork")
    return Trial(folder / "download.zip", {}, like(fire()))


@case("formats", "fgb", "gml", "geojsonl", "json", "sqlite")
def other_drivers(folder, variant):
    driver = {"geojsonl": "GeoJSONSeq", "json": "GeoJSON"}.get(variant)
    path = write_vector(folder / f"fire.{variant}", fire().to_crs(4326).assign(time=STAMPS), driver=driver)
    return Trial(path, {}, like(fire(), rtol=1e-3))


@case("formats", "asked", "given")
def several_layers(folder, variant):
    write_vector(folder / "both.gpkg", fire(2), layer="roads")
    path = write_vector(folder / "both.gpkg", fire(), layer="fire")
    if variant == "asked":
        return Trial(path, refused="roads, fire|fire, roads", asks="layer")
    return Trial(path, {"layer": "fire"}, like(fire()))


@case("formats")
def one_file_a_day(folder):
    days = pd.date_range("2024-06-09", periods=4, tz="UTC")
    for row, crs in enumerate((UTM, 4326, 3857, UTM)):
        undated = fire().iloc[[row]].to_crs(crs).assign(time=None)
        write_vector(folder / f"fire_{days[row]:%Y-%m-%d}.shp", undated)
    return Trial(folder, {}, like(fire(times=days), rtol=1e-4))


@case("formats", "shp", "dbf", "no shx")
def damaged_shapefile(folder, variant):
    path = write_vector(folder / "fire.shp", fire().assign(time=STAMPS))
    if variant == "no shx":
        path.with_suffix(".shx").unlink()
    else:
        part = path.with_suffix(f".{variant}")
        part.write_bytes(part.read_bytes()[:-100])
    return Trial(path, refused="fire.shp")


def kml(placemarks):
    spaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<kml {spaces}><Document>{"".join(placemarks)}</Document></kml>'


def kml_outline(shape, time, variant):
    coordinates = " ".join(f"{x!r},{y!r},0" for x, y in shape.exterior.coords)
    ring = f"<LinearRing><coordinates>{coordinates}</coordinates></LinearRing>"
    geometry = f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"
    when = f"<TimeStamp><when>{time}</when></TimeStamp>"
    if variant == "dated folders":
        return f"<Folder>{when}<Placemark><name>Crooks</name>{geometry}</Placemark></Folder>"
    if variant == "time spans":
        when = f"<TimeSpan><begin>{time}</begin><end>2030-01-01</end></TimeSpan>"
        geometry = f"<MultiGeometry><Point><coordinates>14,45</coordinates></Point>{geometry}</MultiGeometry>"
    return f"<Placemark><name>Crooks</name>{when}{geometry}</Placemark>"


@case("formats", "time stamps", "time spans", "dated folders", "kmz")
def kml_outlines(folder, variant):
    placemarks = [kml_outline(shape, time, variant) for shape, time in zip(fire_in_degrees(), STAMPS, strict=True)]
    if variant == "kmz":
        with zipfile.ZipFile(folder / "fire.kmz", "w") as archive:
            archive.writestr("doc.kml", kml(placemarks))
    else:
        write_text(folder / "fire.kml", kml(placemarks))
    return Trial(next(folder.iterdir()), {}, like(fire(), rtol=1e-5))


@case("formats", "numbers", "text")
def repeated_feature_ids(folder, variant):
    ids = [7] * 4 if variant == "numbers" else ["a"] * 4
    path = write_geojson(folder / "fire.geojson", fire_in_degrees(), stamped(), ids)
    return Trial(path, {}, like(fire(), rtol=1e-5))


@case("formats", "a misspelt type", "quoted numbers", "a field called geometry")
def geojson_with(folder, variant):
    path = write_geojson(folder / "fire.geojson", fire_in_degrees(), stamped(geometry="round"))
    if variant == "a field called geometry":
        return Trial(path, {}, like(fire(), rtol=1e-5))
    text = path.read_text()
    if variant == "quoted numbers":
        write_text(path, re.sub(r"(\d+\.\d+)", r'"\1"', text))
        return Trial(path, refused="without quotes")
    write_text(path, text.replace('"Feature"', '"feature"', 1))
    return Trial(path, refused="feature 1: its type")


@case("formats", "fid", "FID", "geom", "n_obs", "id")
def a_field_with_a_taken_name(folder, variant):
    two_fires = [*fire_in_degrees(), *fire_in_degrees().translate(1)]
    path = write_geojson(folder / "fire.geojson", two_fires, stamped(**{variant: 5}) * 2)

    def check(helixes):
        assert helixes.spines.n_obs.tolist() == [4, 4]
        assert helixes.spines[f"in_{variant}"].tolist() == [5, 5]

    return Trial(path, {}, check)


IDS = ["<b>bold</b>", "=1+1", 'O\'Neil "Jr"', "Zoë; 北", "a'); DROP TABLE nodes;--"]


@case("ids", "gpkg", "shp")
def awkward_text(folder, variant):
    frame = pd.concat([fire(2, fire=name) for name in IDS])

    def check(helixes):
        for name in ("spines", "nodes", "prongs", "outlines"):
            assert sorted(set(helixes.layers[name].id)) == IDS

    path = write_vector(folder / "fires.geojson", frame)
    return Trial(path, {"id_field": "fire"}, check, output=folder.parent / f"out.{variant}")


@case("ids")
def long_numbers_beside_a_null(folder):
    first = 2**60 + 1
    second = first + 1  # as floats, these two are equal
    ids = [first, first, second, second, None]
    shapes = [box(14, 45, 14.1, 45.1)] * 5
    rows = [{"time": time, "key": key} for time, key in zip(STAMPS * 2, ids, strict=False)]
    return Trial(write_geojson(folder / "keys.geojson", shapes, rows), {"id_field": "key"}, holds(ids=[first, second]))

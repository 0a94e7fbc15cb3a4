"""Cases of point tables: their times, their spelling and their ids."""

import gzip

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from tests.support.input_cases import Trial, case, holds
from tests.support.input_cases.outlines import IDS, STAMPS, kml
from tests.support.input_files import timed_csv, write_geojson, write_text, zigzag
from tests.support.scenes import hours, track

_TIMES = {
    "offsets": (
        ["2021-03-20T12:00+02:00", "2021-03-20T06:00-05:00", "2021-03-20T12:00Z"],
        "2021-03-20 10:00",
        [0, 3600, 7200],
    ),
    "an offset, then none": (
        ["2021-03-20T12:00+02:00", "2021-03-20T11:00", "2021-03-20 12:00"],
        "2021-03-20 10:00",
        [0, 3600, 7200],
    ),
    "a clock change": (["2021-10-31 02:30+02:00", "2021-10-31 02:30+01:00"], "2021-10-31 00:30", [0, 3600]),
    "fractions": (
        ["2021-03-20 12:00:00", "2021-03-20 12:00:01.5", "2021-03-20 12:00:02.000250"],
        "2021-03-20 12:00",
        [0, 1.5, 2.00025],
    ),
    "before 1970": (["1851-06-25 00:00", "1851-06-25 06:00:00.25"], "1851-06-25", [0, 21600.25]),
    "years": (["1936.0", "1937.0"], "1936-01-01", [0, 366 * 86400]),
    "epoch ms": (["1616241600000", "1616241600500"], "2021-03-20 12:00", [0, 0.5]),
    "compact": (["202103201200", "202103201300"], "2021-03-20 12:00", [0, 3600]),
    "month names": (["20 Mar 2021 11:00 AM", "March 20, 2021 1:00 PM"], "2021-03-20 11:00", [0, 7200]),
    "UTC in words": (["2021-03-20 12:00:00 UTC", "2021/03/20 15:00:00 GMT+2"], "2021-03-20 12:00", [0, 3600]),
    "24 o'clock": (["2021-03-20 23:00", "2021-03-20 24:00"], "2021-03-20 23:00", [0, 3600]),
    "a leap second": (["2016-12-31T23:59:58Z", "2016-12-31T23:59:60Z"], "2016-12-31 23:59:58", [0, 2]),
}


def at(first, seconds):
    return holds(times=pd.Timestamp(first) + pd.to_timedelta(seconds, "s"))


@case("times", *_TIMES)
def in_csv(folder, variant):
    written, *wanted = _TIMES[variant]
    return Trial(timed_csv(folder, written), {}, at(*wanted))


@case("times", "offsets", "an offset, then none", "fractions", "before 1970")
def in_geojson(folder, variant):
    written, *wanted = _TIMES[variant]
    path = write_geojson(folder / "track.geojson", shapely.points(*zigzag(len(written))), [{"t": t} for t in written])
    return Trial(path, {}, at(*wanted))


@case("times")
def wall_clock_through_a_repeated_hour(folder):
    path = timed_csv(folder, [f"2021-10-31 {clock}" for clock in ("01:50", "02:30", "02:10", "02:50", "03:10")])
    return Trial(path, {"timezone": "Europe/Berlin"}, at("2021-10-30 23:50", [0, 2400, 4800, 7200, 8400]))


@case("times", "date and time", "parts")
def in_several_columns(folder, variant):
    header, row = (
        ("Date,Time", "2021-03-20,{}:30")
        if variant == "date and time"
        else ("Year,Month,Day,Hour,Minute", "2021,3,20,{},30")
    )
    rows = [f"{row.format(9 + i)},{lon},{lat}" for i, (lon, lat) in enumerate(zip(*zigzag(3), strict=True))]
    path = write_text(folder / "track.csv", "\n".join([f"{header},lon,lat", *rows]))
    return Trial(path, {}, at("2021-03-20 09:30", [0, 3600, 7200]))


_UNSURE = {
    "day first": (["01/03/2021", "20/03/2021"], {}, ("2021-03-01", [0, 19 * 86400])),
    "month first": (["3/1/2021 1:00 PM", "3/20/2021 1:00 PM"], {}, ("2021-03-01 13:00", [0, 19 * 86400])),
    "either": (["01/03/2021", "02/03/2021"], {}, "time_format"),
    "either, settled": (["01/03/2021", "02/03/2021"], {"time_format": "%m/%d/%Y"}, ("2021-01-03", [0, 31 * 86400])),
    "both at once": (["20/03/2021", "03/21/2021"], {}, "time_format"),
    "two-digit years": (["20/03/21", "21/03/21"], {}, "time_format"),
    "a zone's letters": (["2021-03-20 12:00 CST", "2021-03-20 13:00 CST"], {}, "timezone"),
    "a word": (["2021-03-20 12:00", "2021-03-20 13:00", "now"], {}, "time_format"),
    "a stray number": (["2021-03-20 12:00", "2021-03-20 13:00", "2021"], {}, "time_format"),
    "numbers": ([0, 10], {}, "time_unit"),
    "epoch s": ([1616241600, 1616241660], {}, "time_unit"),
    "numbers, settled": ([0, 10], {"time_unit": "min", "start": "2021-03-20"}, ("2021-03-20", [0, 600])),
    "spreadsheet days": ([44275.5, 44276], {"time_unit": "d", "start": "1899-12-30"}, ("2021-03-20 12:00", [0, 43200])),
    "seconds that look like years": ([1800, 1801, 1802], {}, "time_unit"),
}


@case("ambiguous_times", *_UNSURE)
def written_as(folder, variant):
    written, options, wanted = _UNSURE[variant]
    path = timed_csv(folder, written, "t_s" if variant.startswith("seconds") else "time")
    return Trial(path, options, asks=wanted) if isinstance(wanted, str) else Trial(path, options, at(*wanted))


@case("ambiguous_times")
def two_digit_years_in_geojson(folder):
    """GDAL would take these for dates of its own accord, year first."""
    rows = [{"time": time} for time in ("20/03/21 10:00", "21/03/21 10:00")]
    return Trial(write_geojson(folder / "track.geojson", shapely.points(*zigzag(2)), rows), asks="time_format")


def is_the_zigzag(helixes):
    assert helixes.nodes.time.tolist() == list(hours(4)) and len(helixes) == 1
    np.testing.assert_allclose(shapely.get_coordinates(helixes.nodes.geometry), np.transpose(zigzag(4)), atol=1e-9)


CLEAN = "time,lon,lat\n" + "".join(f"{t},{x:.4f},{y:.4f}\n" for t, x, y in zip(STAMPS, *zigzag(4), strict=True))
_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Survey of 3 June, 2024\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "Longitude and LAT": CLEAN.replace("lon,lat", " Longitude , LAT"),
    "row of units": CLEAN.replace("lat\n", "lat\nUTC,degrees_east,degrees_north\n"),
    "comments": "# made by a logger, v2\n" + CLEAN + "# end, 4 rows\n",
    "joined files": CLEAN.replace(STAMPS[2], "time,lon,lat\n" + STAMPS[2]),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "a NUL for a name": CLEAN.replace("lat\n", "lat,\0\n"),
    "index column": "".join(f"{i - 1 if i else ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())),
    "compass letters": "time,lon,lat\n"
    + "".join(f"{t},{x}E,{y}° N\n" for t, x, y in zip(STAMPS, *zigzag(4), strict=True)),
    "everything": "\ufeffSurvey;;\r\n\r\n"
    + CLEAN.replace(",", ";").replace(".", ",").replace("lon;lat", "Longitude;LAT"),
}


@case("csv", *_SAVED)
def saved_with(folder, variant):
    return Trial(write_text(folder / "track.csv", _SAVED[variant]), {}, is_the_zigzag)


@case("csv")
def gzipped(folder):
    (folder / "track.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    return Trial(folder / "track.csv.gz", {}, is_the_zigzag)


@case("csv", "cp1252", "utf-16", "unnamed")
def encoded_in(folder, variant):
    text = "".join(f"{row},{'Zoë' if i else 'bird'}\n" for i, row in enumerate(CLEAN.splitlines()))
    path = write_text(folder / "track.csv", text, "cp1252" if variant == "unnamed" else variant)
    if variant == "unnamed":
        return Trial(path, refused="not UTF-8", asks="encoding")
    return Trial(path, {"encoding": variant, "id_field": "bird"}, holds(ids=["Zoë"]))


_SPOILT = {
    "no header": (CLEAN.partition("\n")[2], "no row of column names"),
    "empty": ("", "no row of column names"),
    "a word for a number": (CLEAN.replace("24.5125", "#REF!"), "row 3: '#REF!' is not a number"),
    "unquoted decimal commas": (CLEAN.replace(".", ","), "more cells than names|no row of column names"),
    "degrees and minutes": (CLEAN.replace("60.2500", "60°15'"), "60°15'.* is not a number"),
    "swapped": (CLEAN.replace("24.", "124.").replace("lon,lat", "lat,lon"), "not on the Earth"),
    "x and y": (CLEAN.replace("lon,lat", "x,y"), "no CRS"),
    "two pairs": (
        CLEAN.replace("lon,lat", "lon,lat,longitude,latitude").replace("0\n", "0,1,2\n").replace("5\n", "5,1,2\n"),
        "no one pair",
    ),
}


@case("csv", *_SPOILT)
def refused(folder, variant):
    text, message = _SPOILT[variant]
    return Trial(write_text(folder / "track.csv", text), refused=message)


@case("nulls")
def fixes_with_gaps(folder):
    text = CLEAN + ",24.6,60.3\n2024-06-02T00:00:00Z,n/a,60.3\n"
    return Trial(write_text(folder / "track.csv", text), {}, is_the_zigzag, note=r"1 row with no time \(row 6\)")


@case("repeats")
def repeated_fixes(folder):
    text = CLEAN.replace("24.5125", "24.5120") + f"{STAMPS[1]},24.5130,60.2625\n" + CLEAN.splitlines()[1]

    def check(helixes):
        assert helixes.spines.n_obs.tolist() == [4] and abs(helixes.nodes.geometry.x[1] - 24.5125) < 1e-9

    return Trial(write_text(folder / "track.csv", text), {}, check, note="merged 4 fixes .* into 2 fixes")


@case("few_rows", "out of order", "one fix")
def fixes(folder, variant):
    lines = CLEAN.splitlines(keepends=True)
    path = write_text(
        folder / "track.csv", "".join(lines[i] for i in ((0, 1) if variant == "one fix" else (0, 3, 1, 4, 2)))
    )
    return Trial(path, {}, holds(spines=1, nodes=1) if variant == "one fix" else is_the_zigzag)


@case("formats", "track", "waypoints")
def gpx(folder, variant):
    tag = "trkpt" if variant == "track" else "wpt"
    points = [
        f'<{tag} lat="{y}" lon="{x}"><time>{t}</time></{tag}>' for t, x, y in zip(STAMPS, *zigzag(4), strict=True)
    ]
    body = "".join(points)
    if variant == "track":
        body = f"<trk><trkseg>{''.join(points[:2])}</trkseg><trkseg>{''.join(points[2:])}</trkseg></trk>"
    text = f'<?xml version="1.0"?><gpx version="1.1" creator="x" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'
    return Trial(write_text(folder / "walk.gpx", text), {}, is_the_zigzag)


@case("formats", "placemarks", "gx:Track", "two tracks")
def kml_points(folder, variant):
    rows = list(zip(STAMPS, *zigzag(4), strict=True))
    stamped = (
        "<Placemark><TimeStamp><when>{}</when></TimeStamp><Point><coordinates>{}, {}</coordinates></Point></Placemark>"
    )
    line = "".join(f"<when>{t}</when>" for t in STAMPS) + "".join(f"<gx:coord>{x} {y} 9</gx:coord>" for _, x, y in rows)
    tracks = [f"<Placemark><name>{name}</name><gx:Track>{line}</gx:Track></Placemark>" for name in ("Zoë", "Ana")]
    placemarks = {"placemarks": [stamped.format(*row) for row in rows], "gx:Track": tracks[:1]}.get(variant, tracks)
    check = holds(ids=["Ana", "Zoë"], n_obs=[4, 4]) if variant == "two tracks" else is_the_zigzag
    return Trial(write_text(folder / "walk.kml", kml(placemarks)), {}, check)


@case("formats", "asked", "one", "each")
def kml_folders(folder, variant):
    point = (
        "<Placemark><TimeStamp><when>{}</when></TimeStamp><Point><coordinates>{},{}</coordinates></Point></Placemark>"
    )
    fixes = "".join(point.format(*row) for row in zip(STAMPS, *zigzag(4), strict=True))
    path = write_text(folder / "walks.kml", kml(f"<Folder><name>{name}</name>{fixes}</Folder>" for name in ("a", "b")))
    if variant == "asked":
        return Trial(path, refused="folder", asks="id_field")
    if variant == "one":
        return Trial(path, {"layer": "b"}, is_the_zigzag)
    return Trial(path, {"id_field": "folder"}, holds(ids=["a", "b"]))


@case("formats", "xlsx", "points.gpkg", "wkt.csv")
def points_in(folder, variant):
    frame = gpd.GeoDataFrame({"time": hours(4).tz_localize(None)}, geometry=shapely.points(*zigzag(4)), crs=4326)
    if variant == "wkt.csv":
        frame.to_wkt().to_csv(folder / variant, index=False)
        return Trial(folder / variant, {"input_crs": "EPSG:4326"}, is_the_zigzag)
    if variant == "xlsx":
        frame = pd.DataFrame({"time": frame.time, "lon": zigzag(4)[0], "lat": zigzag(4)[1]})
    pyogrio.write_dataframe(frame, path := folder / f"walk.{variant}", driver="XLSX" if variant == "xlsx" else "GPKG")
    return Trial(path, {}, is_the_zigzag)


def with_columns(folder, seconds=None, **columns):
    count = len(next(iter(columns.values())))
    track(*zigzag(count), seconds, **columns).rename(columns={"x": "lon", "y": "lat"}).to_csv(
        folder / "track.csv", index=False
    )
    return folder / "track.csv"


@case("ids", "awkward", "padded", "NA", "floats")
def in_csv_text(folder, variant):
    ids = {"awkward": IDS, "padded": ["007", "1.1", "1.10", "7"], "NA": ["NA", "null"], "floats": [7.0, 12.0]}[variant]
    return Trial(with_columns(folder, tag=np.repeat(ids, 2)), {"id_field": "tag"}, holds(ids=ids))


@case("ids", "id", "track_id", "TrajectoryID", "MMSI", "individual-local-identifier", "storm")
def clearly_the_track(folder, variant):
    path = with_columns(folder, **{variant: list("aaabbb"), "status_id": [1, 2, 1, 2, 1, 2], "row_id": range(6)})
    return Trial(path, {}, holds(ids=["a", "b"]), note=f"{variant} tells the tracks apart")


@case("ids", "stop_name", "status_id", "name", "mostly null name", "mostly null id", "two clear ones")
def perhaps_the_track(folder, variant):
    values = ["a", "a", None, None, None, None, "b", "b"] if "null" in variant else list("aabbaabb")
    columns = {"trip_id": values, "vehicle_id": list("aaaabbbb")} if "two" in variant else {variant.split()[-1]: values}
    return Trial(
        with_columns(folder, **columns), refused="trip_id" if "two" in variant else variant.split()[-1], asks="id_field"
    )


@case("ids")
def not_the_track(folder):
    return Trial(with_columns(folder, stop_name=["a", None, None, "b"] * 2), {"single": True}, holds(n_obs=[8]))


@case("ids")
def two_places_at_once(folder):
    return Trial(with_columns(folder, [0, 1, 2, 0, 1, 2], colour=list("rrrbbb")), refused="colour", asks="id_field")


@case("ids", "asked", "given")
def one_track_a_file(folder, variant):
    write_text(folder / "ana.csv", CLEAN), write_text(folder / "ben.csv", CLEAN.replace("24.", "25."))
    if variant == "asked":
        return Trial(folder, refused=r"\bfile\b", asks="id_field")
    return Trial(folder, {"id_field": "file"}, holds(ids=["ana", "ben"]))


def walk(folder, speeds, seconds=None):
    """A walk to the east with these speeds in m/s, a fix a second."""
    track(np.cumsum(speeds), np.zeros(len(speeds)), seconds).to_csv(folder / "walk.csv", index=False)
    return folder / "walk.csv"


@case("movement", "a pause", "stops back to back", "ends at rest", "a gap after the first fix")
def straight_walk(folder, variant):
    go, rest = [1.4] * 20, [0.0] * 30
    speeds, stops = {
        "a pause": (go + rest + go, 1),
        "stops back to back": (go + rest + [6.0] + rest + go, 2),
        "ends at rest": (go + rest, 1),
        "a gap after the first fix": ([0.0, 0.0, *go, *go], 0),
    }[variant]
    seconds = np.arange(len(speeds)) + (3600 * (np.arange(len(speeds)) > 0) if "gap" in variant else 0)

    def check(segments):
        assert (segments.kind == "stop").sum() == stops and not segments.kind.str.contains("turn").any()
        spans = segments[["t_start", "t_end"]].to_numpy()
        assert all(((spans[:, 0] <= t) & (t <= spans[:, 1])).any() for t in hours(1)[0] + pd.to_timedelta(seconds, "s"))

    return Trial(walk(folder, speeds, seconds), {"input_crs": "local"}, check, command="patterns")

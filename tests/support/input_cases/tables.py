"""Cases of point tables: their times, their spelling and their ids."""

import gzip
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from tests.support.input_cases import Trial, case, holds
from tests.support.input_cases.outlines import IDS, STAMPS, kml
from tests.support.input_files import timed_csv, write_geojson, write_text, zigzag
from tests.support.scenes import hours, track

ZIGZAG = list(zip(STAMPS, *zigzag(4), strict=True))  # the time, longitude and latitude of each fix
DAY_S = 86400


def at(first, seconds):
    """A check that the times are these seconds after the ``first``, in UTC."""
    return holds(times=pd.Timestamp(first) + pd.to_timedelta(seconds, "s"))


class Written(NamedTuple):
    """Times as a file has them, and the check of what they mean; or else the option that a refusal must ask for."""

    times: list
    check: object = None
    options: dict | None = None
    asks: str | None = None


_TIMES = {
    "offsets": Written(
        ["2021-03-20T12:00+02:00", "2021-03-20T06:00-05:00", "2021-03-20T12:00Z"],
        at("2021-03-20 10:00", [0, 3600, 7200]),
    ),
    "an offset, then none": Written(
        ["2021-03-20T12:00+02:00", "2021-03-20T11:00", "2021-03-20 12:00"],
        at("2021-03-20 10:00", [0, 3600, 7200]),
    ),
    "a clock change": Written(["2021-10-31 02:30+02:00", "2021-10-31 02:30+01:00"], at("2021-10-31 00:30", [0, 3600])),
    "fractions": Written(
        ["2021-03-20 12:00:00", "2021-03-20 12:00:01.5", "2021-03-20 12:00:02.000250"],
        at("2021-03-20 12:00", [0, 1.5, 2.00025]),
    ),
    "before 1970": Written(["1851-06-25 00:00", "1851-06-25 06:00:00.25"], at("1851-06-25", [0, 21600.25])),
    "years": Written(["1936.0", "1937.0"], at("1936-01-01", [0, 366 * DAY_S])),
    "epoch ms": Written(["1616241600000", "1616241600500"], at("2021-03-20 12:00", [0, 0.5])),
    "compact": Written(["202103201200", "202103201300"], at("2021-03-20 12:00", [0, 3600])),
    "month names": Written(["20 Mar 2021 11:00 AM", "March 20, 2021 1:00 PM"], at("2021-03-20 11:00", [0, 7200])),
    "UTC in words": Written(
        ["2021-03-20 12:00:00 UTC", "2021/03/20 15:00:00 GMT+2"], at("2021-03-20 12:00", [0, 3600])
    ),
    "24 o'clock": Written(["2021-03-20 23:00", "2021-03-20 24:00"], at("2021-03-20 23:00", [0, 3600])),
    "a leap second": Written(["2016-12-31T23:59:58Z", "2016-12-31T23:59:60Z"], at("2016-12-31 23:59:58", [0, 2])),
}


def timed_geojson(folder, times, name):
    """As `timed_csv`."""
    points = shapely.points(*zigzag(len(times)))
    return write_geojson(folder / "track.geojson", points, [{name: time} for time in times])


@case("times", *_TIMES)
def in_csv(folder, variant):
    written = _TIMES[variant]
    return Trial(timed_csv(folder, written.times), {}, written.check)


@case("times", "offsets", "an offset, then none", "fractions", "before 1970")
def in_geojson(folder, variant):
    written = _TIMES[variant]
    return Trial(timed_geojson(folder, written.times, "t"), {}, written.check)


@case("times")
def wall_clock_through_a_repeated_hour(folder):
    path = timed_csv(folder, [f"2021-10-31 {clock}" for clock in ("01:50", "02:30", "02:10", "02:50", "03:10")])
    return Trial(path, {"timezone": "Europe/Berlin"}, at("2021-10-30 23:50", [0, 2400, 4800, 7200, 8400]))


@case("times", "date and time", "parts")
def in_several_columns(folder, variant):
    if variant == "date and time":
        lines = ["Date,Time,lon,lat"]
        time_cells = "2021-03-20,{hour}:30"
    else:
        lines = ["Year,Month,Day,Hour,Minute,lon,lat"]
        time_cells = "2021,3,20,{hour},30"
    for hour, lon, lat in zip((9, 10, 11), *zigzag(3), strict=True):
        lines.append(f"{time_cells.format(hour=hour)},{lon},{lat}")
    path = write_text(folder / "track.csv", "\n".join(lines))
    return Trial(path, {}, at("2021-03-20 09:30", [0, 3600, 7200]))


_UNSURE = {
    "day first": Written(["01/03/2021", "20/03/2021"], at("2021-03-01", [0, 19 * DAY_S])),
    "month first": Written(["3/1/2021 1:00 PM", "3/20/2021 1:00 PM"], at("2021-03-01 13:00", [0, 19 * DAY_S])),
    "either": Written(["01/03/2021", "02/03/2021"], asks="time_format"),
    "either, settled": Written(
        ["01/03/2021", "02/03/2021"], at("2021-01-03", [0, 31 * DAY_S]), options={"time_format": "%m/%d/%Y"}
    ),
    "both at once": Written(["20/03/2021", "03/21/2021"], asks="time_format"),
    "two-digit years": Written(["20/03/21", "21/03/21"], asks="time_format"),
    "a zone's letters": Written(["2021-03-20 12:00 CST", "2021-03-20 13:00 CST"], asks="timezone"),
    "a word": Written(["2021-03-20 12:00", "2021-03-20 13:00", "now"], asks="time_format"),
    "a stray number": Written(["2021-03-20 12:00", "2021-03-20 13:00", "2021"], asks="time_format"),
    "numbers": Written([0, 10], asks="time_unit"),
    "epoch s": Written([1616241600, 1616241660], asks="time_unit"),
    "numbers, settled": Written(
        [0, 10], at("2021-03-20", [0, 600]), options={"time_unit": "min", "start": "2021-03-20"}
    ),
    "spreadsheet days": Written(
        [44275.5, 44276], at("2021-03-20 12:00", [0, 43200]), options={"time_unit": "d", "start": "1899-12-30"}
    ),
    "seconds that look like years": Written([1800, 1801, 1802], asks="time_unit"),
}


@case("ambiguous_times", *_UNSURE)
def written_as(folder, variant):
    written = _UNSURE[variant]
    column = "t_s" if variant == "seconds that look like years" else "time"
    return Trial(timed_csv(folder, written.times, column), written.options or {}, written.check, asks=written.asks)


@case("ambiguous_times")
def two_digit_years_in_geojson(folder):
    """GDAL would take these for dates of its own accord, year first."""
    return Trial(timed_geojson(folder, ["20/03/21 10:00", "21/03/21 10:00"], "time"), asks="time_format")


def is_the_zigzag(helixes):
    assert len(helixes) == 1
    assert helixes.nodes.time.tolist() == list(hours(4))
    np.testing.assert_allclose(shapely.get_coordinates(helixes.nodes.geometry), np.transpose(zigzag(4)), atol=1e-9)


def zigzag_as(template):
    """Each fix in a template with the fields time, lon and lat."""
    return [template.format(time=time, lon=lon, lat=lat) for time, lon, lat in ZIGZAG]


def with_column(text, cells, first=False):
    """A table with one more column. ``cells`` begins with its name."""
    pairs = zip(text.splitlines(), cells, strict=True)
    return "".join(f"{cell},{line}\n" if first else f"{line},{cell}\n" for line, cell in pairs)


HEADER = "time,lon,lat\n"
CLEAN = HEADER + "".join(zigzag_as("{time},{lon:.4f},{lat:.4f}\n"))
_CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")
_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": _CONTINENTAL,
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
    "index column": with_column(CLEAN, ["", 0, 1, 2, 3], first=True),
    "compass letters": HEADER + "".join(zigzag_as("{time},{lon}E,{lat}° N\n")),
    "everything": "\ufeffSurvey;;\r\n\r\n" + _CONTINENTAL.replace("lon;lat", "Longitude;LAT"),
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
    text = with_column(CLEAN, ["bird", "Zoë", "Zoë", "Zoë", "Zoë"])
    path = write_text(folder / "track.csv", text, "cp1252" if variant == "unnamed" else variant)
    if variant == "unnamed":
        return Trial(path, refused="not UTF-8", asks="encoding")
    return Trial(path, {"encoding": variant, "id_field": "bird"}, holds(ids=["Zoë"]))


# Each text, and what its refusal must say.
_SPOILT = {
    "no header": (CLEAN.partition("\n")[2], "no row of column names"),
    "empty": ("", "no row of column names"),
    "a word for a number": (CLEAN.replace("24.5125", "#REF!"), "row 3: '#REF!' is not a number"),
    "unquoted decimal commas": (CLEAN.replace(".", ","), "more cells than names|no row of column names"),
    "degrees and minutes": (CLEAN.replace("60.2500", "60°15'"), "60°15'.* is not a number"),
    "swapped": (CLEAN.replace("24.", "124.").replace("lon,lat", "lat,lon"), "not on the Earth"),
    "x and y": (CLEAN.replace("lon,lat", "x,y"), "no CRS"),
    "two pairs": (with_column(CLEAN, ["longitude,latitude", "1,2", "1,2", "1,2", "1,2"]), "no one pair"),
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
    """The first fix is there twice, and the second as two that lie on either side of it."""
    first_again = CLEAN.splitlines()[1]
    text = CLEAN.replace("24.5125", "24.5120") + f"{STAMPS[1]},24.5130,60.2625\n" + first_again

    def check(helixes):
        assert helixes.spines.n_obs.tolist() == [4]
        assert abs(helixes.nodes.geometry.x[1] - 24.5125) < 1e-9

    return Trial(write_text(folder / "track.csv", text), {}, check, note="merged 4 fixes .* into 2 fixes")


@case("few_rows", "out of order", "one fix")
def fixes(folder, variant):
    header, *rows = CLEAN.splitlines(keepends=True)
    if variant == "one fix":
        return Trial(write_text(folder / "track.csv", header + rows[0]), {}, holds(spines=1, nodes=1))
    shuffled = "".join(rows[row] for row in (2, 0, 3, 1))
    return Trial(write_text(folder / "track.csv", header + shuffled), {}, is_the_zigzag)


@case("formats", "track", "waypoints")
def gpx(folder, variant):
    if variant == "track":
        points = zigzag_as('<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>')
        segments = [f"<trkseg>{''.join(half)}</trkseg>" for half in (points[:2], points[2:])]
        body = f"<trk>{''.join(segments)}</trk>"
    else:
        body = "".join(zigzag_as('<wpt lat="{lat}" lon="{lon}"><time>{time}</time></wpt>'))
    text = f'<?xml version="1.0"?><gpx version="1.1" creator="x" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'
    return Trial(write_text(folder / "walk.gpx", text), {}, is_the_zigzag)


def kml_fixes(separator=","):
    when = "<TimeStamp><when>{time}</when></TimeStamp>"
    point = "<Point><coordinates>{lon}" + separator + "{lat}</coordinates></Point>"
    return zigzag_as(f"<Placemark>{when}{point}</Placemark>")


def kml_track(name):
    times = "".join(zigzag_as("<when>{time}</when>"))
    places = "".join(zigzag_as("<gx:coord>{lon} {lat} 9</gx:coord>"))
    return f"<Placemark><name>{name}</name><gx:Track>{times}{places}</gx:Track></Placemark>"


@case("formats", "placemarks", "gx:Track", "two tracks")
def kml_points(folder, variant):
    placemarks = {
        "placemarks": kml_fixes(separator=", "),
        "gx:Track": [kml_track("Zoë")],
        "two tracks": [kml_track("Zoë"), kml_track("Ana")],
    }
    check = holds(ids=["Ana", "Zoë"], n_obs=[4, 4]) if variant == "two tracks" else is_the_zigzag
    return Trial(write_text(folder / "walk.kml", kml(placemarks[variant])), {}, check)


@case("formats", "asked", "one", "each")
def kml_folders(folder, variant):
    placemarks = "".join(kml_fixes())
    folders = [f"<Folder><name>{name}</name>{placemarks}</Folder>" for name in ("a", "b")]
    path = write_text(folder / "walks.kml", kml(folders))
    if variant == "asked":
        return Trial(path, refused="folder", asks="id_field")
    if variant == "one":
        return Trial(path, {"layer": "b"}, is_the_zigzag)
    return Trial(path, {"id_field": "folder"}, holds(ids=["a", "b"]))


@case("formats", "xlsx", "points.gpkg", "wkt.csv")
def points_in(folder, variant):
    times = hours(4).tz_localize(None)
    lon, lat = zigzag(4)
    points = gpd.GeoDataFrame({"time": times}, geometry=shapely.points(lon, lat), crs=4326)
    path = folder / f"walk.{variant}"
    if variant == "wkt.csv":
        points.to_wkt().to_csv(path, index=False)
        return Trial(path, {"input_crs": "EPSG:4326"}, is_the_zigzag)
    if variant == "xlsx":
        pyogrio.write_dataframe(pd.DataFrame({"time": times, "lon": lon, "lat": lat}), path, driver="XLSX")
    else:
        pyogrio.write_dataframe(points, path, driver="GPKG")
    return Trial(path, {}, is_the_zigzag)


def with_columns(folder, seconds=None, **columns):
    """A `zigzag` as CSV, as long as the ``columns`` that it is given."""
    count = max(map(len, columns.values()))
    frame = track(*zigzag(count), seconds, **columns).rename(columns={"x": "lon", "y": "lat"})
    frame.to_csv(folder / "track.csv", index=False)
    return folder / "track.csv"


_ID_TEXTS = {"awkward": IDS, "padded": ["007", "1.1", "1.10", "7"], "NA": ["NA", "null"], "floats": [7.0, 12.0]}


@case("ids", *_ID_TEXTS)
def in_csv_text(folder, variant):
    ids = _ID_TEXTS[variant]
    return Trial(with_columns(folder, tag=np.repeat(ids, 2)), {"id_field": "tag"}, holds(ids=ids))


@case("ids", "id", "track_id", "TrajectoryID", "MMSI", "individual-local-identifier", "storm")
def clearly_the_track(folder, variant):
    path = with_columns(folder, **{variant: list("aaabbb"), "status_id": [1, 2, 1, 2, 1, 2], "row_id": range(6)})
    return Trial(path, {}, holds(ids=["a", "b"]), note=f"{variant} tells the tracks apart")


@case("ids", "stop_name", "status_id", "name", "mostly null name", "mostly null id", "two clear ones")
def perhaps_the_track(folder, variant):
    values = ["a", "a", None, None, None, None, "b", "b"] if "null" in variant else list("aabbaabb")
    if variant == "two clear ones":
        path = with_columns(folder, trip_id=values, vehicle_id=list("aaaabbbb"))
        return Trial(path, refused="trip_id", asks="id_field")
    name = variant.split()[-1]
    return Trial(with_columns(folder, **{name: values}), refused=name, asks="id_field")


@case("ids")
def not_the_track(folder):
    return Trial(with_columns(folder, stop_name=["a", None, None, "b"] * 2), {"single": True}, holds(n_obs=[8]))


@case("ids")
def two_places_at_once(folder):
    return Trial(with_columns(folder, [0, 1, 2, 0, 1, 2], colour=list("rrrbbb")), refused="colour", asks="id_field")


@case("ids", "asked", "given")
def one_track_a_file(folder, variant):
    write_text(folder / "ana.csv", CLEAN)
    write_text(folder / "ben.csv", CLEAN.replace("24.", "25."))
    if variant == "asked":
        return Trial(folder, refused=r"\bfile\b", asks="id_field")
    return Trial(folder, {"id_field": "file"}, holds(ids=["ana", "ben"]))


def walk(folder, speeds, seconds=None):
    """A walk to the east with these speeds in m/s, a fix a second."""
    track(np.cumsum(speeds), np.zeros(len(speeds)), seconds).to_csv(folder / "walk.csv", index=False)
    return folder / "walk.csv"


@case("movement", "a pause", "stops back to back", "ends at rest", "a gap after the first fix")
def straight_walk(folder, variant):
    go = [1.4] * 20
    rest = [0.0] * 30
    speeds, stops = {
        "a pause": ([*go, *rest, *go], 1),
        "stops back to back": ([*go, *rest, 6.0, *rest, *go], 2),
        "ends at rest": ([*go, *rest], 1),
        "a gap after the first fix": ([0.0, 0.0, *go, *go], 0),
    }[variant]
    seconds = np.arange(len(speeds))
    if variant == "a gap after the first fix":
        seconds[1:] += 3600

    def check(segments):
        assert (segments.kind == "stop").sum() == stops
        assert not segments.kind.str.contains("turn").any()
        for time in hours(1)[0] + pd.to_timedelta(seconds, "s"):
            assert ((segments.t_start <= time) & (time <= segments.t_end)).any()

    return Trial(walk(folder, speeds, seconds), {"input_crs": "local"}, check, command="patterns")

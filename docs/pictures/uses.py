"""Make the pictures of the guides to outlines, similarity and pictures: ``python -m docs.pictures.uses``."""

import base64
import tempfile
from pathlib import Path

import numpy as np
import shapely
from matplotlib.figure import Figure
from PIL import Image

import sthelix_geo
from sthelix_geo import synthetic
from sthelix_geo._core.units import METRES_PER_KM, SECONDS_PER_HOUR
from sthelix_geo.plot import appearance as style
from tests.support.browser import browser

IMAGES = Path(__file__).parents[1] / "images"
PALETTE_COLOURS = 255
MAP_MARGIN_M = 1000
QUERY_ID = 9

OBSERVED = {"color": style.INK, "linewidth": 1.3}
LINES_BY_BASIS = {
    "interpolated": {"color": style.EXPANSION, "linewidth": 0.7},
    "forecast": {"color": style.COLLAPSE, "linewidth": 1, "linestyle": "--"},
    "observed": OBSERVED,
}


def save(figure, name):
    figure.savefig(IMAGES / name, dpi=100)
    shrink(name)


def shrink(name):
    """Give a picture a palette, which keeps the repository small."""
    picture = Image.open(IMAGES / name).convert("RGB")
    picture = picture.quantize(PALETTE_COLOURS, Image.Quantize.MEDIANCUT)
    picture.save(IMAGES / name, optimize=True)


def outlines():
    fire = sthelix_geo.build(synthetic.fire(5))
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3, sharex=True, sharey=True)

    half_hourly = fire.outlines_at(every="30min", ahead="1h")
    for basis, line in LINES_BY_BASIS.items():
        chosen = half_hourly[half_hourly["basis"] == basis]
        chosen.boundary.plot(ax=left, label=basis, **line)

    rebuilt = fire.outlines_at(every="2h", compact=True)
    fire.outlines.boundary.plot(ax=middle, label="observed", **OBSERVED)
    rebuilt.boundary.plot(ax=middle, label="rebuilt", color=style.EXPANSION, linewidth=1)

    arrival = fire.arrival_times(cell=100)
    image = right.imshow(arrival.values, extent=arrival.extent, cmap=style.SPREAD)
    figure.colorbar(image, label="hours", shrink=0.7)

    west, south, east, north = half_hourly.total_bounds + np.array([-1, -1, 1, 1]) * MAP_MARGIN_M
    titles = {left: "Every half hour", middle: "From the helix alone", right: "Arrival time"}
    for ax, title in titles.items():
        ax.set(title=title, xlim=(west, east), ylim=(south, north))
        ax.set_axis_off()
    for ax in (left, middle):
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False, fontsize=9)
    save(figure, "outlines.png")


def similarity():
    helixes = sthelix_geo.build(synthetic.behaviours(180), id_field="name")
    titles = {QUERY_ID: "Query"}
    for match in sthelix_geo.compare(helixes, ids=QUERY_ID, top=3).itertuples():
        titles[match.other_id] = f"Rank {match.rank}, distance {match.distance:.2f}"

    figure = Figure(figsize=(11, 2.9), layout="constrained")
    for ax, (object_id, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        helix = helixes.select(object_id)
        helix.plot(ax, legend=False)
        ax.set_title(f"{title}\n{journey_text(helix)}", size=10)
        ax.set_axis_off()
    save(figure, "similarity.png")


def journey_text(helix):
    row = helix.overview().iloc[0]
    length_km = row.length_m / METRES_PER_KM
    duration_h = row.duration_s / SECONDS_PER_HOUR
    longitude = shapely.get_x(helix.nodes.geometry[0])
    return f"{length_km:.0f} km in {duration_h:.0f} h, at longitude {longitude:.0f}°"


def charts():
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(2, 3))
    fire = sthelix_geo.build(synthetic.fire())
    fire.plot_rose(left.add_subplot(projection="polar")).set_title("The fire")
    storm = sthelix_geo.build(synthetic.storm())
    storm.plot_azimuth(right.add_subplot()).set_title("The storm")
    save(figure, "charts.png")


def report():
    helixes = sthelix_geo.build(synthetic.behaviours(500), id_field="name")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, browser(Path(folder, "profile")) as page:
        page.open(helixes.save_picture(Path(folder, "report.html"), title="Generated storms"))
        page.click("#rows tr:nth-child(3)")
        page.wait_until_drawn()
        screenshot = page.send("Page.captureScreenshot")
    (IMAGES / "report.png").write_bytes(base64.b64decode(screenshot["data"]))
    shrink("report.png")


if __name__ == "__main__":
    outlines()
    similarity()
    charts()
    report()

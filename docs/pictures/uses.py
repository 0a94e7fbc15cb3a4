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
from sthelix_geo.plot import appearance as style
from tests.support.browser import browser

IMAGES = Path(__file__).parents[1] / "images"


def save(figure, name):
    figure.savefig(IMAGES / name, dpi=100)
    shrink(name)


def shrink(name):
    picture = Image.open(IMAGES / name).convert("RGB")
    picture.quantize(255, Image.Quantize.MEDIANCUT).save(IMAGES / name, optimize=True)


def outlines():
    fire, figure = sthelix_geo.build(synthetic.fire(5)), Figure(figsize=(11, 3.6), layout="constrained")
    between, rebuilt, arrival = figure.subplots(1, 3, sharex=True, sharey=True)
    found = fire.outlines_at(every="30min", ahead="1h")
    for basis, how in {
        "interpolated": {"color": style.EXPANSION, "linewidth": 0.7},
        "forecast": {"color": style.COLLAPSE, "linewidth": 1, "linestyle": "--"},
        "observed": {"color": style.INK, "linewidth": 1.3},
    }.items():
        found[found["basis"] == basis].boundary.plot(ax=between, label=basis, **how)
    fire.outlines.boundary.plot(ax=rebuilt, color=style.INK, linewidth=1.3, label="observed")
    fire.outlines_at(every="2h", compact=True).boundary.plot(
        ax=rebuilt, color=style.EXPANSION, linewidth=1, label="rebuilt"
    )
    raster = fire.arrival_times(cell=100)
    figure.colorbar(arrival.imshow(raster.values, extent=raster.extent, cmap=style.SPREAD), label="hours", shrink=0.7)
    west, south, east, north = found.total_bounds + np.array([-1, -1, 1, 1]) * 1000
    for ax, title in zip(
        (between, rebuilt, arrival), ("Every half hour", "From the helix alone", "Arrival time"), strict=True
    ):
        ax.set(title=title, xlim=(west, east), ylim=(south, north))
        ax.set_axis_off()
    for ax in (between, rebuilt):
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False, fontsize=9)
    save(figure, "outlines.png")


def similarity():
    helixes = sthelix_geo.build(synthetic.behaviours(180), id_field="name")
    figure = Figure(figsize=(11, 2.9), layout="constrained")
    best = sthelix_geo.compare(helixes, ids=9, top=3)
    titles = ["Query", *(f"Rank {row.rank}, distance {row.distance:.2f}" for row in best.itertuples())]
    for ax, name, title in zip(figure.subplots(1, 4), [9, *best["other_id"]], titles, strict=True):
        one = helixes.select(name)
        one.plot(ax, legend=False)
        row, x = one.overview().iloc[0], shapely.get_x(one.nodes.geometry[0])
        ax.set_title(
            f"{title}\n{row.length_m / 1e3:.0f} km in {row.duration_s / 3600:.0f} h, at longitude {x:.0f}°", size=10
        )
        ax.set_axis_off()
    save(figure, "similarity.png")


def charts():
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(2, 3))
    sthelix_geo.build(synthetic.fire()).plot_rose(left.add_subplot(projection="polar")).set_title("The fire")
    sthelix_geo.build(synthetic.storm()).plot_azimuth(right.add_subplot()).set_title("The storm")
    save(figure, "charts.png")


def report():
    helixes = sthelix_geo.build(synthetic.behaviours(500), id_field="name")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, browser(Path(folder, "profile")) as page:
        page.open(helixes.save_picture(Path(folder, "report.html"), title="Generated storms"))
        page.click("#rows tr:nth-child(3)")
        page.value("0")
        (IMAGES / "report.png").write_bytes(base64.b64decode(page.send("Page.captureScreenshot")["data"]))
    shrink("report.png")


for draw in (outlines, similarity, charts, report):
    draw()

"""The report in headless Chromium, driven as a user would drive it."""

import os
import shutil
from dataclasses import replace

import pandas as pd
import pytest

import sthelix_geo
from sthelix_geo import synthetic
from tests.support.browser import browser

NAMES = ["<b>x", '</script><i id="own">', "=é$data"]
PICTURE = "document.getElementById('cube').toDataURL()"
IDS = "[...document.querySelectorAll('#rows tr')].map((row) => row.cells[0].textContent)"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    if not shutil.which("chromium") and os.environ.get("CI") != "true":
        pytest.skip("chromium is not on PATH")
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def report(page, tmp_path):
    scene = pd.concat([synthetic.scene(5), synthetic.fire(3).assign(name="small")], ignore_index=True)
    scene["name"] = scene["name"].map(dict(zip(["storm", "fire", "small"], NAMES, strict=True)))
    page.open(sthelix_geo.build(scene, id_field="name").save_picture(tmp_path / "report.html", title="<u>Mine"))
    yield page
    assert page.errors == []
    assert page.requests == [(tmp_path / "report.html").as_uri()]


def test_ids_and_titles_are_text(report):
    assert sorted(report.value(IDS)) == sorted(NAMES)
    assert report.value("document.querySelector('h1').textContent") == "<u>Mine"
    assert report.value("document.querySelectorAll('b, u, #own').length") == 0


def test_the_cube_turns_and_the_slider_goes_back_in_time(report):
    first = report.value(PICTURE)
    report.drag("#cube", 80, 20)
    assert report.value(PICTURE) != first
    report.click("#as-cube")
    assert report.value(PICTURE) == first
    report.click("#time")
    assert report.value("document.getElementById('clock').textContent")[:13] in ("2024-06-01 15", "2024-06-01 16")
    assert report.value(PICTURE) != first


def test_the_table_sorts_by_value_and_a_row_shows_its_object(report):
    report.click("th:nth-child(4)")
    upward = report.value(IDS)
    report.click("th:nth-child(4)")
    assert report.value(IDS) == upward[::-1]
    assert upward[-1] == "<b>x"  # the storm went farthest
    everything = report.value(PICTURE)
    report.click("#rows tr")
    assert report.value(PICTURE) != everything
    report.click("#show-all")
    assert report.value(PICTURE) == everything


def test_five_thousand_objects(page, tmp_path):
    few = sthelix_geo.build(synthetic.behaviours(50), id_field="name")
    layers = {}
    for name in ("spines", "nodes", "prongs", "outlines", "events"):
        layer = few.layers[name]
        copies = [layer.assign(id=layer["id"] + 50 * copy) for copy in range(100)]
        layers[name] = pd.concat(copies, ignore_index=True)
    path = replace(few, **layers).save_picture(tmp_path / "report.html")
    assert path.stat().st_size < 12e6
    page.open(path)
    assert page.value("document.querySelectorAll('*').length") < 2000
    page.click("th")
    page.click("th")
    page.click("#on")
    assert page.value(IDS)[:2] == ["4900", "4899"]
    page.click("#find")
    page.send("Input.insertText", text="4321")
    assert page.value(IDS) == ["4321"]
    assert page.errors == []

"""The report: one page that holds its own data, script and style, and may load nothing else."""

import base64
import hashlib
import html
import json
from importlib import resources
from string import Template

from sthelix_geo.errors import LimitError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot.report_data import report_data
from sthelix_geo.reconstruct.sides import on_one_side

MOST_OBJECTS = 50_000


def report_page(helixes: HelixSet, title: str | None) -> str:
    """The HTML of the report."""
    if len(helixes) > MOST_OBJECTS:
        raise LimitError(
            f"A report of {len(helixes):,} objects is past the limit of {MOST_OBJECTS:,}. Choose `ids`, or build with "
            "`min_lifetime`."
        )
    script = _read_resource("report.js")
    style = _read_resource("report.css")
    data = json.dumps(report_data(on_one_side(helixes)), separators=(",", ":"), allow_nan=False)
    headline, _, _ = helixes.summary().partition("\n")
    return Template(_read_resource("report.html")).substitute(
        title=html.escape(title or "Helixes"),
        summary=html.escape(headline),
        crs=html.escape(helixes.ground.label),
        data=data.replace("<", "\\u003c"),  # so that no id can close the element that holds the data
        script=script,
        style=style,
        script_hash=_policy_hash(script),
        style_hash=_policy_hash(style),
    )


def _read_resource(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def _policy_hash(text: str) -> str:
    """The hash by which the page's content security policy allows one script or style."""
    digest = hashlib.sha256(text.encode()).digest()
    return base64.b64encode(digest).decode()

"""The files that are made from the package's declarations and docstrings. ``make docs`` writes them."""

from docs.reference.api_page import api_page
from docs.reference.layers_page import layers_page
from docs.reference.options_page import options_page
from docs.reference.stub import stub

GENERATORS = {
    "docs/options.md": options_page,
    "docs/layers.md": layers_page,
    "docs/api.md": api_page,
    "sthelix_geo/__init__.pyi": stub,
}
"""The function that gives the text of each file, by the file's path in the checkout."""

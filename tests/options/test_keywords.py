import inspect

import pytest

from sthelix_geo.options import Options, keywords_from, option


class CellOptions(Options):
    """Cells."""

    width: float = option("number", 2.0, "How wide a cell is.", unit="m")
    shape: str | None = option("choice", None, "Its shape.", choices=("square", "hexagon"))


ENTRIES = """width : float (m), default 2.0
    How wide a cell is.
shape : {'square', 'hexagon'}, optional
    Its shape."""
PARAMETERS = "Parameters\n----------\nsource : path\n    What to read."
RETURNS = "Returns\n-------\nint\n    How many."


def documented(docstring):
    def count(source, **options):
        pass

    count.__doc__ = docstring
    return keywords_from(CellOptions)(count)


def test_the_signature_has_the_options_as_keywords():
    assert str(inspect.signature(documented("Count."))) == "(source, *, width=2.0, shape=None)"


@pytest.mark.parametrize("placeholder", ["", "\n**options", "\n**options : dict\n    See the\n    reference."])
@pytest.mark.parametrize("rest", ["", f"\n\n{RETURNS}", "\n\n>>> 1\n1"])
def test_the_entries_join_the_parameters_section(placeholder, rest):
    function = documented(f"Count.\n\n{PARAMETERS}{placeholder}{rest}")
    assert function.__doc__ == f"Count.\n\n{PARAMETERS}\n{ENTRIES}{rest}"


def test_a_missing_parameters_section_is_made():
    function = documented(f"Count.\n\n{RETURNS}")
    assert function.__doc__ == f"Count.\n\nParameters\n----------\n{ENTRIES}\n\n{RETURNS}"


def test_a_parameter_of_the_functions_own_is_not_added_again():
    @keywords_from(CellOptions)
    def count(width=None, **options):
        """Count."""

    assert str(inspect.signature(count)) == "(width=None, *, shape=None)"
    assert "width" not in count.__doc__

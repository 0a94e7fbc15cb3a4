"""The public names, as Python, type checkers and readers of docstrings see them."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sthelix_geo as sx
from docs.reference import public

ROOT = Path(__file__).parents[1]

SCRIPT = """\
import sthelix_geo as sx

helixes = sx.build("radar", threshold=10, max_gap="1h", spine="som")
reveal_type(helixes)
reveal_type(helixes.arrival_times())
reveal_type(sx.patterns("walks.csv", id_field="id"))
sx.biuld("radar")
sx.build("radar", treshold=10)
sx.build("radar", threshold="high")
sx.synthetic.fire()
"""


def public_callables():
    """Every function, method and property that users meet, by the name that they know it by."""
    found = {}
    for name, exported in (public.declared_objects() | public.synthetic_objects()).items():
        if inspect.isclass(exported):
            found |= {f"{name}.{member}": item for member, item in public.members_of(exported).items()}
        else:
            found[name] = exported
    return found


CALLABLES = public_callables()


def test_every_public_name_exists():
    assert all(getattr(sx, name) for name in sx.__all__)
    assert dir(sx) == sx.__all__


def test_the_classes_of_results_are_exported():
    classes = {"HelixSet", "Arrival", "Description", "Strands", "MeanShiftHierarchy", "Patterns", "Scores"}
    assert classes | {"MissingPackageError"} <= set(sx.__all__)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'biuld'"):
        _ = sx.biuld


def test_a_misspelt_keyword_is_named():
    with pytest.raises(sx.OptionError, match="Did you mean `threshold`"):
        sx.build("anything", treshold=3)


@pytest.mark.parametrize("name", CALLABLES)
def test_every_public_function_describes_its_parameters_and_its_return(name):
    function = CALLABLES[name]
    sections = public.sections_of(function)
    assert sections[""], "it has no summary"
    if public.is_property(function):
        return
    signature = inspect.signature(function)
    entries = public.entries_in(sections.get("Parameters", ""))
    described = {word for entry in entries if entry.description for word in entry.name.lstrip("*").split(", ")}
    assert described == set(signature.parameters) - {"self"}
    if signature.return_annotation not in (None, "None"):
        assert sections.get("Returns") or sections.get("Yields"), "it does not say what it returns"


def test_mypy_sees_the_names_the_keywords_and_the_results(tmp_path):
    """It also checks a copy of __init__.py, which the stub hides from it where it lies."""
    (tmp_path / "script.py").write_text(SCRIPT)
    shutil.copyfile(ROOT / "sthelix_geo" / "__init__.py", tmp_path / "package_init.py")
    files = [tmp_path / "script.py", tmp_path / "package_init.py"]
    # Reading the hints of numpy and the like would take most of the time.
    flags = ["--follow-imports=silent", "--no-site-packages", "--no-error-summary", f"--cache-dir={tmp_path / 'cache'}"]
    checked = subprocess.run([sys.executable, "-m", "mypy", *flags, *files], cwd=ROOT, capture_output=True, text=True)
    reports = [line for line in checked.stdout.splitlines() if ": error:" in line or "Revealed" in line]
    expected = [
        "helixset.HelixSet",
        ".Arrival",
        ".Patterns",
        'Module has no attribute "biuld"',
        'Unexpected keyword argument "treshold"',
        'Argument "threshold" to "build" has incompatible type "str"',
    ]
    assert len(reports) == len(expected), checked.stdout + checked.stderr
    for report, words in zip(reports, expected, strict=True):
        assert words in report

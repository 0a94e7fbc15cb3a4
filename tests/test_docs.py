import os
import re
import shlex
from pathlib import Path

import pytest

from docs.reference import GENERATORS
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.cli import main
from sthelix_geo.commands.cli.parser import make_parser

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def run_shell_line(line):
    """Lines that install the project or run its checks are what CI itself does."""
    words = shlex.split(line, comments=True)
    if not words:
        return
    program, *arguments = words
    if program == "sthelix":
        assert main(arguments) == 0, line
    else:
        assert program in ("make", "pip", "source"), line


def anchors_in(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
@pytest.mark.parametrize("name", [name for name in PAGES if BLOCK.search(text(name))])
def test_every_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for language, code in BLOCK.findall(text(name)):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            run_shell_line(line)


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(name)):
        path = Path(os.path.normpath(PAGES[name].parent / target)) if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            assert anchor in anchors_in(path)


@pytest.mark.parametrize("name", GENERATORS)
def test_the_reference_is_up_to_date(name):
    assert (ROOT / name).read_text(encoding="utf-8") == GENERATORS[name](), "run: make docs"


def test_each_commands_example_parses():
    for command in all_commands().values():
        assert make_parser().parse_args(shlex.split(command.example)[1:]).command is command

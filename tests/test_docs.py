import os
import re
import runpy
import shlex
from pathlib import Path

import pytest

from sthelix_geo.commands import all_commands
from sthelix_geo.commands.cli import main
from sthelix_geo.commands.cli.parser import make_parser

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
@pytest.mark.parametrize("name", [name for name in PAGES if BLOCK.search(text(name))])
def test_every_example_runs(name, tmp_path, monkeypatch):
    """Lines that install the project or run its checks are what CI itself does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for language, code in BLOCK.findall(text(name)):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words and words[0] == "sthelix":
                assert main(words[1:]) == 0, line
            elif words:
                assert words[0] in ("make", "pip", "source"), line


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(name)):
        path = Path(os.path.normpath(PAGES[name].parent / target)) if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_is_up_to_date():
    assert text("options.md") == runpy.run_path(ROOT / "docs/make_options.py")["page"](), "run: make docs"


def test_each_commands_example_parses():
    for command in all_commands().values():
        assert make_parser().parse_args(shlex.split(command.example)[1:]).command is command

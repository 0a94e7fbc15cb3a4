"""The rules of docs/architecture.md that a program can check."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

import sthelix_geo

PACKAGE = Path(sthelix_geo.__file__).parent
ROOT = Path(__file__).parents[1]
MODULES = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}
ENTRY_POINTS = ("__init__", "__main__")

# A part may import only from the levels before its own.
LEVELS = [
    {"errors"},
    {"_core"},
    {"options", "schema"},
    {"ground"},
    {"io"},
    {"detect", "helix", "summary", "synthetic"},
    {"track", "helixset"},
    {"pipeline", "reconstruct"},
    {"similarity", "plot"},
    {"video", "movement"},
    {"commands"},
]
LEVEL = {part: number for number, parts in enumerate(LEVELS) for part in parts}


def part_of(path):
    return path.parts[0].removesuffix(".py")


def imported_parts(node):
    """The parts of the package that one statement imports from. A name of the public API counts as ``__init__``."""
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        modules = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        return set()
    names = {f"{module}.__init__".split(".")[1] for module in modules if module.split(".")[0] == "sthelix_geo"}
    return {name if name in LEVEL else "__init__" for name in names - {"__version__"}}


def forward_imports(path, tree):
    """The imports, at any depth, that do not come from an earlier level."""
    own = part_of(path)
    for statement in tree.body:
        is_helix_set = isinstance(statement, ast.ClassDef) and statement.name == "HelixSet"
        is_its_annotations = own == "helixset" and ast.unparse(statement).startswith("if TYPE_CHECKING")
        if is_helix_set or is_its_annotations:
            continue
        for node in ast.walk(statement):
            for part in imported_parts(node) - {own}:
                if LEVEL.get(part, len(LEVELS)) >= LEVEL[own]:
                    yield f"{path}:{node.lineno} imports {part}"


def test_imports_run_one_way():
    inner = {path: tree for path, tree in MODULES.items() if part_of(path) not in ENTRY_POINTS}
    assert [found for path, tree in inner.items() for found in forward_imports(path, tree)] == []


@pytest.mark.parametrize(
    "code",
    [
        "def f():\n    from sthelix_geo.plot.map import plot_map",
        "class A:\n    def f(self):\n        import sthelix_geo.pipeline",
        "if TYPE_CHECKING:\n    from sthelix_geo import helixset",
        "from sthelix_geo import build",
    ],
)
def test_a_forward_import_is_seen_wherever_it_stands(code):
    assert len(list(forward_imports(Path("ground/crs.py"), ast.parse(code)))) == 1


def test_few_modules_are_loose_at_the_top():
    assert len(list(PACKAGE.glob("*.py"))) <= 8


def test_modules_share_a_name_only_where_they_share_a_subject():
    """The options, layers, styles, commands and plots of one subject are all named after it."""
    homes = defaultdict(list)
    for path in MODULES:
        if path.stem != "__init__":
            homes[path.stem].append(path.parent.name)
    for name, parts in homes.items():
        if len(parts) > 1:
            assert set(parts) <= {"options", "schema", "styles", "commands", "plot"}, name


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_the_tests_mirror_the_package():
    packages = {path.parts[0] for path in MODULES if len(path.parts) > 1}
    folders = {path.relative_to(ROOT / "tests").parts[0] for path in (ROOT / "tests").glob("*/**/test_*.py")}
    assert folders == packages | {"qgis_plugin"}


def test_the_architecture_names_every_part_and_only_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", page))
    assert {name.removesuffix(".py").rstrip("/") for name in named} >= LEVEL.keys()
    assert [name for name in named if not (PACKAGE / name).exists() and not (ROOT / name).exists()] == []

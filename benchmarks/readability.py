"""How dense the code is: ``python -m benchmarks.readability [--files] [PATH...]``.

Blank lines, comments and docstrings are not counted as lines. A number is unnamed if it stands in a function's body and
is not 0, 1 or 2. A public function is one that ``sthelix_geo`` exports, or a method of a class that it exports.
"""

import argparse
import ast
import inspect
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import sthelix_geo

PLAIN_NUMBERS = (0, 1, 2)


@dataclass
class Counts:
    lines: int = 0
    function_lengths: list[int] = field(default_factory=list)
    expressions: int = 0
    tuple_assignments: int = 0
    unnamed_numbers: int = 0

    def add(self, file: Path) -> "Counts":
        text = file.read_text(encoding="utf-8")
        tree = ast.parse(text)
        code = _code_lines(text, tree)
        self.lines += len(code)
        self.tuple_assignments += sum(map(_assigns_tuple, ast.walk(tree)))
        for function in _functions(tree):
            self.function_lengths.append(len(code & set(range(function.lineno, function.end_lineno + 1))))
            for statement in function.body[bool(ast.get_docstring(function)) :]:
                nodes = list(ast.walk(statement))
                self.expressions += sum(isinstance(node, ast.expr) for node in nodes)
                self.unnamed_numbers += sum(map(_is_unnamed_number, nodes))
        return self

    def __str__(self) -> str:
        lengths = self.function_lengths or [1]
        thousands = max(self.lines, 1) / 1000
        return (
            f"{self.lines:,} lines; in a function {statistics.median(lengths):g} / {max(lengths)}; "
            f"expression nodes in a line {self.expressions / sum(lengths):.1f}; in 1,000 lines "
            f"{self.tuple_assignments / thousands:.0f} `a, b = x, y` and {self.unnamed_numbers / thousands:.0f} "
            "unnamed numbers"
        )


def _code_lines(text: str, tree: ast.Module) -> set[int]:
    lines = {number for number, line in enumerate(text.splitlines(), 1) if line.strip()[:1] not in ("", "#")}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return lines


def _functions(parent: ast.Module | ast.ClassDef) -> Iterator[ast.FunctionDef]:
    for node in parent.body:
        if isinstance(node, ast.FunctionDef):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node)


def _assigns_tuple(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and all(isinstance(side, ast.Tuple) for side in (node.targets[0], node.value))


def _is_unnamed_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value not in PLAIN_NUMBERS


def public_functions() -> Iterator[tuple[str, Callable]]:
    exported = [getattr(sthelix_geo, name) for name in sthelix_geo.__all__]
    exported += [getattr(sthelix_geo.synthetic, name) for name in sthelix_geo.synthetic.__all__]
    for item in exported:
        members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else [("", item)]
        for name, member in members:
            if (
                inspect.isroutine(member)
                and not name.startswith("_")
                and "sthelix" in getattr(member, "__module__", "")
            ):
                yield member.__qualname__, member


def undescribed_parameters(function: Callable) -> list[str]:
    """The parameters that have no ``name : type`` entry under a heading Parameters."""
    section = (inspect.getdoc(function) or "").partition("Parameters\n---")[2]
    described = {name for names in re.findall(r"^([\w, *]+) :", section, re.M) for name in re.findall(r"\w+", names)}
    return [name for name in inspect.signature(function).parameters if name not in {"self", *described}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="by default, the package that is imported")
    parser.add_argument("--files", action="store_true", help="give a line for each file too")
    given = parser.parse_args()
    total = Counts()
    for path in given.paths or [Path(sthelix_geo.__file__).parent]:
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            total.add(file)
            if given.files:
                print(f"{file}: {Counts().add(file)}")
    print(total)
    if not given.paths:
        taking = [item for _, item in public_functions() if inspect.signature(item).parameters.keys() - {"self"}]
        described = sum(not undescribed_parameters(function) for function in taking)
        print(f"{described} of the {len(taking)} public functions that take parameters describe them all")


if __name__ == "__main__":
    main()

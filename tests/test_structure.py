import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import sthelix_geo


def test_imports_run_one_way():
    root, needs = Path(sthelix_geo.__file__).parent, defaultdict(set)
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sthelix_geo"):
                needs[part] |= set(node.module.split(".")[1:2] or [alias.name for alias in node.names]) - {part}
    order = list(TopologicalSorter(needs).static_order())  # which refuses a cycle
    assert "read" in needs["detect"] and order.index("detect") < order.index("track") < order.index("pipeline")

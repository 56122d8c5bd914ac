import ast
import graphlib
from pathlib import Path

import cuhitch


def imports_of(path, modules):
    """Those that run, in a function too. The package itself imports none of its modules."""
    body = [node for node in ast.parse(path.read_text()).body if not isinstance(node, ast.If)]
    for node in (inner for outer in body for inner in ast.walk(outer)):
        if isinstance(node, ast.ImportFrom):
            names = [alias.name for alias in node.names] if node.module == "cuhitch" else []
            yield from modules.intersection([*names, node.module.removeprefix("cuhitch.")])


def test_no_import_runs_in_a_circle():
    paths = [*Path(cuhitch.__file__).parent.glob("*.py")]
    modules = {path.stem for path in paths}
    needs = {path.stem: set(imports_of(path, modules)) for path in paths}
    assert "_flat" in needs["_buffer"]
    assert set(graphlib.TopologicalSorter(needs).static_order()) == modules

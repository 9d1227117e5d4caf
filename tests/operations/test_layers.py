"""Imports point one way, those inside functions included."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import app

ROOT = Path(app.__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in (*ROOT.glob("app/**/*.py"), *ROOT.glob("models/**/*.py"))
}
# With the routes, these stand above every feature, and may join any of them.
STARTERS = {"app.main", "app.runtime.service", "app.runtime.worker", "app.runtime.example"}


def imported_by(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            yield from filter(MODULES.__contains__, names)


def is_on_top(module):
    return module in STARTERS or module.endswith("routes") or module.startswith("app.cli.")


def test_no_modules_form_a_cycle():
    graph = {module: set(imported_by(module)) for module in MODULES}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("app.errors") < order.index("app.main")


@pytest.mark.parametrize(
    ("package", "in_order"),
    [
        ("app.", ["corpora", "registry", "jobs"]),
        ("models.", ["features", "members", "classifiers", "validation", "training"]),
    ],
)
def test_below_the_routes_no_folders_form_a_cycle(package, in_order):
    graph = defaultdict(set)
    for module in (name for name in MODULES if name.startswith(package) and not is_on_top(name)):
        for other in (name for name in imported_by(module) if name.startswith(package)):
            assert not is_on_top(other), module
            folder, needed = module.split(".")[1], other.split(".")[1]
            graph[folder] |= {needed} - {folder}
    assert [
        name for name in TopologicalSorter(graph).static_order() if name in in_order
    ] == in_order

"""Imports point one way, those inside functions included."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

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


def test_below_the_routes_no_features_form_a_cycle():
    graph = defaultdict(set)
    for module in MODULES:
        for other in () if is_on_top(module) else imported_by(module):
            if other.startswith("models."):
                continue
            assert not is_on_top(other), module
            feature, needed = module.split(".")[1], other.split(".")[1]
            graph[feature] |= {needed} - {feature}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("corpora") < order.index("registry") < order.index("jobs")

"""Trees in words: nodes, rules, and which features move which class."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.features.featuriser import FeatureName
from models.features.matrix import Features
from models.members.nodes import ANY_NUMBER, LEAF
from models.members.trees import Trees

Namer = Callable[[int], FeatureName]
SHOWN_ABSENT_TERMS = 5  # in a rule; a text tree has chains of hundreds
MOST_CELLS = 5_000_000  # nodes times classes, over the trees that influence is read from


def describe(tree: Trees, classes: Sequence[str], name: Namer) -> dict[str, Any]:
    """A flat list of nodes, parents first, since a text tree is too deep to nest."""
    features, links = tree.routes.features, tree.routes.links
    sums, weights, rows = _node_totals(tree, len(features))
    nodes: list[dict[str, Any]] = []
    rules = []
    above: dict[int, tuple[int | None, str | None, tuple[str, ...], int]] = {0: (None, None, (), 0)}
    for node, posteriors in enumerate(sums / weights[:, None]):
        parent, condition, conditions, absent = above.pop(node)
        size = int(rows[node])
        outcome = {
            "class": classes[posteriors.argmax()],
            "probabilities": dict(zip(classes, posteriors.tolist(), strict=True)),
            "rows": size,
            "share": float(rows[node] / rows[0]),
        }
        nodes.append(
            {
                "id": node,
                "parent": parent,
                "condition": condition,
                "leaf": bool(features[node] == LEAF),
            }
            | outcome
        )
        if features[node] == LEAF:
            more = [f"{absent - SHOWN_ABSENT_TERMS} more terms are absent"] * (
                absent > SHOWN_ABSENT_TERMS
            )
            when = " and ".join([*conditions, *more]) or "anything"
            text = f"if {when} then {outcome['class']} ({posteriors.max():.1%} of {size:,} rows)"
            rules.append({"node": node, "rule": text})
            continue
        for child, left in ((node + 1, True), (int(links[node]), False)):
            own = _condition(tree, node, left, name)
            is_absence = left and name(int(features[node])).term is not None
            shown = not is_absence or absent < SHOWN_ABSENT_TERMS
            above[child] = (
                node,
                own,
                (*conditions, own) if shown else conditions,
                absent + is_absence,
            )
    return {"nodes": nodes, "rules": rules}


def followed(tree: Trees, row: Features, name: Namer) -> list[str]:
    path = tree.path(tree.reached(row)[0]).tolist()
    return [_condition(tree, node, child == node + 1, name) for node, child in pairwise(path)]


def _condition(tree: Trees, node: int, left: bool, name: Namer) -> str:
    routes = tree.routes
    column, term, _, levels = name(int(routes.features[node]))
    threshold = float(routes.thresholds[node])
    if term is not None:
        if threshold == 0.5:
            return f'{column} {"lacks" if left else "has"} "{term}"'
        return f'"{term}" in {column} {"<" if left else ">="} {threshold:.4g}'
    test: str | None
    takes_missing = (routes.masks[node] < 0) == left  # MISSING is the sign's bit
    if levels is not None:
        listed = set(
            routes.levels[routes.level_starts[node] : routes.level_starts[node + 1]].tolist()
        )
        own = [level for i, level in enumerate(levels) if (i in listed) == left]
        if len(own) > 2 * len(listed) + 5:
            test = f"{column} not in {{{', '.join(levels[i] for i in sorted(listed))}}}"
        else:
            test = f"{column} in {{{', '.join(own)}}}" if own else None
    elif threshold == ANY_NUMBER:
        test = f"{column} is known" if left else None
    else:
        test = f"{column} {'<' if left else '>='} {threshold:.7g}"
    if test is None:
        return f"{column} is missing"
    return f"({test} or missing)" if takes_missing else test


def effects(member: Trees) -> tuple[Integers, Floats, Floats]:
    """For each feature that is split on, and each class: how far those splits move the class's
    output, and whether the larger values raise it (0 for a category)."""
    routes = member.routes
    trees = max(1, int(np.searchsorted(routes.roots, MOST_CELLS // member.classes, "right")) - 1)
    sums, weights, _ = _node_totals(member, routes.roots[trees])
    splits = np.flatnonzero(routes.features[: len(weights)] != LEAF)
    lefts, rights = splits + 1, routes.links[splits]
    # The weight that crosses to the right, times what it gains there.
    moves = sums[rights] - weights[rights, None] * sums[splits] / weights[splits, None]
    if not member.gives_probabilities:
        moves -= moves.mean(axis=1, keepdims=True)
    gains = moves**2 * (1 / weights[lefts] + 1 / weights[rights])[:, None]
    features, places = np.unique(routes.features[splits], return_inverse=True)
    sizes, directions = np.zeros((2, len(features), member.classes))
    np.add.at(sizes, places, gains)
    np.add.at(
        directions, places, gains * np.sign(moves) * (routes.thresholds[splits] > -np.inf)[:, None]
    )
    return features, np.sqrt(sizes), np.sign(directions)


def _node_totals(member: Trees, count: int) -> tuple[Floats, Floats, Floats]:
    """For the first nodes, over the leaves below each: weighted values, weight and rows."""
    nodes, features, links = (
        member.nodes,
        member.routes.features[:count],
        member.routes.links[:count],
    )
    leaves_before = np.concatenate([[0], np.cumsum(features == LEAF)])
    leaves, entries = leaves_before[-1], member.leaves.starts[leaves_before[-1]]
    owners = np.repeat(np.arange(leaves), nodes.value_counts[:leaves])
    totals = np.zeros((leaves + 1, member.classes + 2))
    totals[owners + 1, nodes.classes[:entries]] = nodes.values[:entries] * nodes.weights[owners]
    totals[1:, -2], totals[1:, -1] = nodes.weights[:leaves], nodes.rows[:leaves]
    np.cumsum(totals, axis=0, out=totals)
    # A subtree's leaves are a run, which ends with the one that always turning right reaches.
    last = np.where(features == LEAF, np.arange(count), links)
    while (features[last] != LEAF).any():
        last = last[last]
    below = totals[leaves_before[last] + 1] - totals[leaves_before[:-1]]
    return below[:, :-2], below[:, -2], below[:, -1]

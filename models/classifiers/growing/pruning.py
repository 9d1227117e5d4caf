"""Cost-complexity pruning, with `cp` as a share of the weight that the root misclassifies."""

import heapq

import numpy as np

from models.arrays import Booleans, Floats, Integers
from models.members.nodes import LEAF, Nodes
from models.members.trees import Trees

DIGITS = 12  # complexities that agree this far differ only by rounding


class FullTree:
    """A grown tree, from which the best subtree for any `cp` can be read."""

    def __init__(self, nodes: Nodes, risks: Floats, classes: int) -> None:
        self.member = Trees(nodes, classes, gives_probabilities=True)
        self.splits = np.flatnonzero(nodes.features != LEAF)
        rights = self.member.routes.links[self.splits]
        self.parents = np.full(len(risks), -1)  # as positions in `splits`
        self.parents[self.splits + 1] = self.parents[rights] = np.arange(len(self.splits))
        gains = risks[self.splits] - risks[self.splits + 1] - risks[rights]
        self.gains = gains / (risks[0] or 1.0)
        # A split stays while `cp` is below its complexity.
        self.complexities = _complexities(self.gains, self.parents[self.splits])

    def facts(self, cp: float) -> dict[str, float]:
        kept = self.complexities > cp
        splits, error = int(kept.sum()), round(1 - float(self.gains[kept].sum()), DIGITS)
        return {"splits": splits, "leaves": splits + 1, "relative_error": max(0.0, error)}

    def pruned(self, cp: float) -> tuple[Trees, Integers]:
        """The subtree, and the node of it that stands for each node of the full tree."""
        nodes, classes = self.member.nodes, self.member.classes
        kept = self.complexities > cp
        stays: Booleans = np.append(kept, True)[self.parents]
        features = np.full(len(stays), LEAF)
        features[self.splits[kept]] = nodes.features[self.splits[kept]]
        # In preorder, what is cut away directly follows the leaf that replaces it.
        leaf = (np.cumsum(stays & (features == LEAF)) - 1)[nodes.features == LEAF]
        weights = np.bincount(leaf, nodes.weights)
        cells = np.repeat(leaf, nodes.value_counts) * classes + nodes.classes
        cells, merged = np.unique(cells, return_inverse=True)
        totals = np.bincount(merged, np.repeat(nodes.weights, nodes.value_counts) * nodes.values)
        subtree = Nodes.of(
            features=features[stays],
            thresholds=nodes.thresholds[kept],
            missing_left=nodes.missing_left[kept],
            level_counts=nodes.level_counts[kept],
            levels=nodes.levels[np.repeat(kept, nodes.level_counts)],
            rows=np.bincount(leaf, nodes.rows),
            weights=weights,
            value_counts=np.bincount(cells // classes),
            classes=cells % classes,
            # Rounded, so that classes which tie in a leaf still do.
            values=(totals / weights[cells // classes]).round(DIGITS + 1),
        )
        owners = (np.cumsum(stays) - 1).astype(np.int32)
        return Trees(subtree, classes, gives_probabilities=True), owners


def _complexities(own_gains: Floats, parents: Integers) -> Floats:
    """Weakest-link pruning, worked from the strongest end.

    The bundle of splits that gains most for each split is either next to enter the tree, if
    the split above it is in already, or else will enter with that split, and joins its bundle.
    """
    gains, sizes, above = own_gains.tolist(), [1] * len(own_gains), parents.tolist()
    heads = list(range(len(gains)))
    settled: dict[int, float] = {}
    queue = [(-gain, split) for split, gain in enumerate(gains) if gain > 0]
    heapq.heapify(queue)
    while queue:
        _, split = heapq.heappop(queue)
        if heads[split] != split or split in settled:
            continue
        head = above[split]
        while head >= 0 and heads[head] != head:
            heads[head] = head = heads[heads[head]]
        if head < 0 or head in settled:
            settled[split] = min(gains[split] / sizes[split], settled.get(head, 1.0))
        else:
            heads[split] = head
            gains[head] += gains[split]
            sizes[head] += sizes[split]
            heapq.heappush(queue, (-gains[head] / sizes[head], head))
    for split, head in enumerate(heads):  # a head comes before its bundle
        settled[split] = settled.get(head, 0.0)
    return np.array([settled[split] for split in range(len(gains))]).round(DIGITS)

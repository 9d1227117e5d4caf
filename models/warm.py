"""Toy work that loads the kernels, or compiles them on a new machine, before anyone waits."""

from collections.abc import Iterator

import numpy as np

from models.blend import Blend
from models.drift import Reference
from models.features.analyser import analysers
from models.features.design import Design
from models.features.featuriser import Featuriser, TableColumn
from models.features.terms import TermBlock
from models.members.linear import Linear
from models.members.nodes import LEAF, Nodes
from models.members.trees import Trees
from models.model import Model
from models.spec import TextSpec, TrainingSpec
from models.table import Column, Dataset, Table

TEXT, NUMBER, CATEGORY = Column("t", "text"), Column("n", "number"), Column("c", "category")


def _toy(columns: list[Column], rows: int = 60) -> Dataset:
    labels = np.arange(rows, dtype=np.int32) % 3
    values = {
        "t": [f"word{label} {row % 7} {row}" for row, label in enumerate(labels)],
        "n": labels + np.sin(np.arange(rows)),
        "c": [f"level{row % 4}" for row in range(rows)],
    }
    table = Table(columns, {column.name: values[column.name] for column in columns}, rows)
    return Dataset(table, ["a", "b", "c"], labels, np.arange(rows))


def rehearsals() -> Iterator[tuple[Dataset, TrainingSpec]]:
    """The commonest jobs first."""
    text, table = _toy([TEXT]), _toy([NUMBER, CATEGORY])
    for dataset, algorithm in [
        (text, "logistic"),
        (text, "auto"),
        (table, "naive_bayes"),
        (table, "logistic"),
        (table, "tree"),
        (text, "forest"),
    ]:
        yield (
            dataset,
            TrainingSpec.model_validate({"algorithm": algorithm, "validation": {"folds": 2}}),
        )


def warm_up_serving() -> None:
    table = _toy([TEXT, NUMBER], rows=2).table
    readers = analysers([TEXT.name], TextSpec(char_ngrams=(2, 3)))
    blocks = [TermBlock(reader, "tfidf", "a\n", np.ones(1, np.float32)) for reader in readers]
    featuriser = Featuriser(table.columns, [TableColumn(NUMBER.name, None)], blocks)
    design = Design.fit(featuriser.transform(table).features, np.ones(table.size))
    weights = [np.zeros((1, 2), np.float32) for _ in blocks]
    linear = Linear(np.zeros(2), design, np.zeros((design.width, 2)), weights)
    leaf = {"features": [LEAF], "rows": [1], "weights": [1], "value_counts": [0]}
    trees = Trees(Nodes.of(**dict.fromkeys(Nodes._fields, ()) | leaf), 2, gives_probabilities=False)
    blend = Blend([linear, trees], [1.0, 1.0], np.zeros(2), np.zeros(2), np.full(2, 0.5))
    reference = Reference(predicted=[1, 1])
    Model("blend", ["a", "b"], featuriser, blend, np.empty(0, np.float32), reference).predict(table)

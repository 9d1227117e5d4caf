"""The words and columns that matter most to each class, from the model alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.explain import trees
from models.features.design import SCORE
from models.features.featuriser import Featuriser
from models.members.linear import Linear
from models.members.trees import Trees
from models.model import Model

PROBED_CELLS = 2_000_000  # terms times classes, for each block; the commonest terms come first
IMPOSSIBLE = 15  # minus its logarithm


class Effects(NamedTuple):
    features: Integers
    sizes: Floats  # (features, classes), never negative
    signs: Floats  # the same shape: whether more of the feature raises the class; 0 if undefined


def influence(model: Model, limit: int) -> dict[str, list[dict[str, Any]]]:
    effects, levels = _effects(model)
    found = {}
    for k, name in enumerate(model.classes):
        sizes, signs = effects.sizes[:, k], effects.signs[:, k]
        entries: dict[tuple[str, str | None], dict[str, Any]] = {}
        # A word may be in two blocks, so twice as many are looked at.
        for at in np.argsort(-sizes, kind="stable")[: min(2 * limit, np.count_nonzero(sizes))]:
            feature = int(effects.features[at])
            column, term, _, _ = model.featuriser.name(feature)
            level = levels.get((feature, k))
            sign = 1 if level is not None else signs[at]
            direction = "for" if sign > 0 else "against" if sign < 0 else None
            size = float(sizes[at] / sizes.max())
            entry = {"column": column, "term": term, "level": level, "direction": direction}
            entries.setdefault((column, term), entry | {"influence": size})
        found[name] = list(entries.values())[:limit]
    return found


def strongest_terms(model: Model, count: int) -> list[int]:
    effects, _ = _effects(model)
    ranked = effects.features[np.argsort(-effects.sizes.sum(axis=1), kind="stable")]
    return [int(feature) for feature in ranked[ranked >= len(model.featuriser.table)][:count]]


def _effects(model: Model) -> tuple[Effects, dict[tuple[int, int], str]]:
    """Also, for a category and a class, the level that raises the class most."""
    weighted = list(zip(model.blend.members, model.blend.weights, strict=True))
    parts = []
    levels: dict[tuple[int, int], str] = {}
    if linear := [(member, weight) for member, weight in weighted if isinstance(member, Linear)]:
        effects, levels = _linear_effects(linear, model.featuriser)
        parts.append((effects, sum(weight for _, weight in linear)))
    for member, weight in weighted:
        if isinstance(member, Trees):
            parts.append((Effects(*trees.effects(member)), weight))
    if not parts:  # an embedding has no words of its own
        return Effects(np.empty(0, np.int64), *np.empty((2, 0, len(model.classes)))), levels
    # Families measure in different units, so each shares out its weight in the blend.
    features, places = np.unique(
        np.concatenate([part.features for part, _ in parts]), return_inverse=True
    )
    shares = [
        weight * part.sizes / np.maximum(part.sizes.sum(axis=0), 1e-30) for part, weight in parts
    ]
    sizes, signs = np.zeros((2, len(features), len(model.classes)))
    np.add.at(sizes, places, np.concatenate(shares))
    np.add.at(
        signs, places, np.concatenate(shares) * np.concatenate([part.signs for part, _ in parts])
    )
    return Effects(features, sizes, np.sign(signs)), levels


def _linear_effects(
    linear: list[tuple[Linear, float]], featuriser: Featuriser
) -> tuple[Effects, dict[tuple[int, int], str]]:
    """How much each feature moves a class's score against the others', over the training rows."""
    design, classes = linear[0][0].design, len(linear[0][0].bias)
    table = _contrast(sum(weight * _finite(member).table for member, weight in linear))
    numbers, moves, signs = [], [], []
    levels: dict[tuple[int, int], str] = {}
    for position, column in enumerate(featuriser.table):
        weights, shares = table[design.slots(position)], design.shares[design.slots(position)]
        numbers.append(np.array([position]))
        if column.levels is None:
            moves.append(np.abs(weights[None, SCORE]))
            signs.append(np.sign(weights[None, SCORE]))
            continue
        centred = weights - shares @ weights
        moves.append(np.sqrt(shares @ centred**2)[None])
        signs.append(np.zeros((1, classes)))
        if column.levels:
            best = (centred * np.sqrt(shares)[:, None])[: len(column.levels)].argmax(axis=0)
            levels |= {(position, k): column.levels[level] for k, level in enumerate(best)}
    for own, effects in _word_effects(linear, featuriser, classes):
        numbers.append(own)
        moves.append(np.abs(effects))
        signs.append(np.sign(effects))
    return Effects(*map(np.concatenate, (numbers, moves, signs))), levels


def _word_effects(
    linear: list[tuple[Linear, float]], featuriser: Featuriser, classes: int
) -> Iterator[tuple[Integers, Floats]]:
    """A term's weight times its spread; a word also gets that of the character n-grams in it."""
    firsts = len(featuriser.table) + np.cumsum([0, *(block.width for block in featuriser.texts)])
    for number in featuriser.word_blocks:
        block = featuriser.texts[number]
        count = min(block.width, PROBED_CELLS // classes)
        if not count:
            continue
        total = _in_a_document(linear, featuriser, number)[:count]
        for other, characters in enumerate(featuriser.texts):
            if (
                other not in featuriser.word_blocks
                and characters.analyser.column == block.analyser.column
            ):
                words = [term for term in range(count) if " " not in block.term(term)]
                if words:
                    inside, _ = characters.transform([block.term(term) for term in words])
                    total[words] += inside.to_scipy().sign() @ _in_a_document(
                        linear, featuriser, other
                    )
        share = np.exp(1 - block.idf[:count])  # of the documents that hold the term
        yield (
            firsts[number] + np.arange(count),
            _contrast(total) * np.sqrt(share * (1 - share))[:, None],
        )


def _in_a_document(
    linear: list[tuple[Linear, float]], featuriser: Featuriser, number: int
) -> Floats:
    """What one occurrence of each term adds to the scores of a document of typical length."""
    block = featuriser.texts[number]
    value: Floats = np.ones(block.width, np.float32)
    if block.weighting == "tfidf":
        value = block.idf / np.sqrt(np.exp(1 - block.idf) @ block.idf**2)
    total = np.zeros((block.width, len(linear[0][0].bias)), np.float32)
    for member, weight in linear:
        if len(weights := _finite(member).terms[number]):
            total += weight * (weights if member.presence else weights * value[:, None])
    return total


def _finite(member: Linear) -> Linear:
    """A zero likelihood counts as a very small one."""
    if member.zeros is None:
        return member
    terms: list[Floats] = [
        own - IMPOSSIBLE * zeros
        for own, zeros in zip(member.terms, member.zeros.terms, strict=True)
    ]
    return replace(
        member, table=member.table - IMPOSSIBLE * member.zeros.table, terms=terms, zeros=None
    )


def _contrast(weights: Any) -> Floats:
    return np.asarray(weights - weights.mean(axis=1, keepdims=True))

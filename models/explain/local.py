"""Why a model answered as it did: each word's and column's part in the predicted class's score."""

from collections import Counter
from typing import Any

import numpy as np

from models.arrays import Floats
from models.explain import trees
from models.explain.words import share_among_words
from models.features.matrix import Features
from models.members.base import Contributions
from models.members.linear import Linear
from models.members.trees import Trees
from models.model import Model, Posteriors
from models.table import Table


def explain(model: Model, table: Table, posteriors: Posteriors) -> list[dict[str, Any]]:
    explanations = []
    for row, probabilities in enumerate(posteriors.probabilities):
        features = posteriors.features.between(row, row + 1)
        values = {name: cells[row] for name, cells in table.values.items()}
        explanation = _account(model, features, values, probabilities, posteriors.blank[row])
        if model.embedded_by:
            explanation["parts"] = _by_source(explanation["contributions"])
        member = model.blend.members[0]
        if model.algorithm == "naive_bayes" and isinstance(member, Linear):
            explanation["naive_bayes"] = _bayes_rule(model, member, features, posteriors.blank[row])
        elif model.algorithm == "tree" and isinstance(member, Trees) and not posteriors.blank[row]:
            explanation["rules"] = trees.followed(member, features, model.featuriser.name)
        explanations.append(explanation)
    return explanations


def _account(
    model: Model, features: Features, values: dict[str, Any], probabilities: Floats, blank: bool
) -> dict[str, Any]:
    blend, predicted = model.blend, int(probabilities.argmax())
    # Uncalibrated trees add up in probabilities, and have no log odds where a leaf is pure.
    in_probability = blend.members[0].gives_probabilities and not blend.softening.any()
    if blank:
        parts = Contributions.nothing(blend.priors if in_probability else np.log(blend.priors))
    else:
        parts = (
            blend.members[0].contributions(features)[0]
            if in_probability
            else _in_scores(model, features)
        )
    contrast, shift = np.eye(1, len(probabilities), predicted)[0], 0.0
    if not in_probability:
        scores = parts.base + parts.amounts.sum(axis=0)
        ruled_out = np.zeros(len(scores), bool) if blank else np.isinf(blend.scores(features)[0])
        rivals, shift = _rivals(scores, predicted, ruled_out)
        contrast -= rivals
    base, amounts = float(parts.base @ contrast + shift), parts.amounts @ contrast
    return {
        "label": model.classes[predicted],
        "scale": "probability" if in_probability else "log_odds",
        "score": base + float(amounts.sum()),
        "base": base,
        "contributions": _named(
            model,
            features,
            values,
            dict(zip(parts.features.tolist(), amounts.tolist(), strict=True)),
        ),
    }


def _in_scores(model: Model, features: Features) -> Contributions:
    blend, base, numbers, amounts = model.blend, model.blend.bias.copy(), [], []
    for member, weight in zip(blend.members, blend.weights, strict=True):
        start, own_numbers, own = member.contributions(features)[0]
        if member.gives_probabilities:
            # Each share of the change in probability becomes that share of the change in its log.
            start, change = start + blend.softening, own.sum(axis=0)
            moved = np.abs(change) > 1e-9 * start
            slope = np.log1p(change / start) / np.where(moved, change, 1)
            start, own = np.log(start), own * np.where(moved, slope, 1 / start)
        base += weight * start
        numbers.append(own_numbers)
        amounts.append(weight * own)
    return Contributions.merged(base, numbers, amounts)


def _rivals(scores: Floats, predicted: int, ruled_out: Any) -> tuple[Floats, float]:
    """The other classes' shares among themselves, and what makes that contrast the log odds."""
    others = np.arange(len(scores)) != predicted
    if (others & ~ruled_out).any():
        others &= ~ruled_out
    top = scores[others].max()
    shares = np.exp(np.where(others, scores - top, -np.inf))
    log_total = top + np.log(shares.sum())
    shares /= shares.sum()
    return shares, float(shares @ scores - log_total)


def _named(
    model: Model, features: Features, values: dict[str, Any], amounts: dict[int, float]
) -> list[dict[str, Any]]:
    featuriser, found = model.featuriser, []
    for number, column in enumerate(featuriser.table):
        value = values[column.name]
        shown = value if column.levels is not None else None if np.isnan(value) else float(value)
        found.append(
            {"column": column.name, "value": shown, "contribution": amounts.pop(number, 0.0)}
        )
    terms: Counter[tuple[str, str]] = Counter()
    first = len(featuriser.table)
    for block, rows in zip(featuriser.texts, features.terms, strict=True):
        held = {
            term: amounts.pop(first + term)
            for term in rows.columns.tolist()
            if first + term in amounts
        }
        name = block.analyser.column
        if block.analyser.unit == "word":
            terms.update({(name, block.term(term)): amount for term, amount in held.items()})
        else:
            terms.update(
                {
                    (name, word): amount
                    for word, amount in share_among_words(block, values[name], held).items()
                }
            )
        first += block.width
    found += [
        {"column": column, "term": term, "contribution": amount}
        for (column, term), amount in terms.items()
    ]
    if model.embedded_by:
        texts = [column.name for column in model.columns if column.kind == "text"]
        found += [
            {"column": name, "embedding": True, "contribution": amounts.pop(number, 0.0)}
            for number, name in enumerate(texts, first)
        ]
    # What is left are words that trees asked about and did not find: thousands, in a forest.
    absent: Counter[str] = Counter()
    for number, amount in amounts.items():
        absent.update({featuriser.name(number).column: amount})
    found += [
        {"column": column, "absent_terms": True, "contribution": amount}
        for column, amount in absent.items()
    ]
    return sorted(found, key=lambda entry: -abs(entry["contribution"]))


def _by_source(contributions: list[dict[str, Any]]) -> dict[str, float]:
    parts = {"words": 0.0, "embedding": 0.0, "columns": 0.0}
    for entry in contributions:
        source = "embedding" if "embedding" in entry else "columns" if "value" in entry else "words"
        parts[source] += entry["contribution"]
    return parts


def _bayes_rule(model: Model, member: Linear, features: Features, blank: bool) -> dict[str, Any]:
    """Logarithms stand beside the products, which underflow for all but short documents."""
    priors = model.blend.priors
    log_joints = np.log(priors) if blank else member.outputs(features)[0]
    figures = {}
    for name, prior, log_joint in zip(
        model.classes, priors.tolist(), log_joints.tolist(), strict=True
    ):
        log_likelihood, possible = log_joint - np.log(prior), log_joint > -np.inf
        with np.errstate(over="ignore"):
            likelihood = float(np.exp(log_likelihood))
        figures[name] = {
            "prior": prior,
            "likelihood": likelihood if likelihood < np.inf else None,
            "joint": prior * likelihood if likelihood < np.inf else None,
            "log_likelihood": float(log_likelihood) if possible else None,
            "log_joint": log_joint if possible else None,
        }
    return figures

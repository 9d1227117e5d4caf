"""Credit for character n-grams, passed on to the words that people can see."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from models.features.terms import TermBlock
from models.features.tokens import SPACE


def share_among_words(
    block: TermBlock, text: str, amounts: Mapping[int, float]
) -> dict[str, float]:
    """Spread each term's amount evenly over the characters of its first occurrence."""
    points, grams = block.analyser.grams([text])
    words = block.analyser.words(text)
    # Both streams hold the same characters in the same order, and differ only in spaces.
    before = np.concatenate([[0], np.cumsum(points != SPACE)])
    terms = block.table.find(grams.keys).tolist()
    owed = np.array([amounts.get(term, 0.0) for term in terms])
    starts, ends = before[grams.spans].T
    bare = starts == ends  # a lone space, which belongs to no word and so to all
    starts, ends = np.where(bare, 0, starts), np.where(bare, before[-1], ends)
    size, each = before[-1] + 1, owed / np.maximum(ends - starts, 1)
    by_character = np.cumsum(np.bincount(starts, each, size) - np.bincount(ends, each, size))
    shares: Counter[str] = Counter()
    position = 0
    for word in words:
        shares.update({word: float(by_character[position : position + len(word)].sum())})
        position += len(word)
    return dict(shares)

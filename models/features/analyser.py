"""How one block of features reads a text column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from models.arrays import Integers
from models.features import languages
from models.features.grams import RUN_GRAM, Grams, character_units, find_grams, word_units
from models.features.tokens import SPACELESS, Stream, normalise, roles, spell, tokenise
from models.spec import TextSpec

BATCH_CHARACTERS = 1 << 18  # keeps a batch's working arrays in the processor's cache


@dataclass(frozen=True)
class Analyser:
    column: str
    unit: Literal["word", "character"]
    shortest: int = 1
    longest: int = 1
    stop_words: tuple[str, ...] = ()
    stem: str | None = None
    min_df: int = 1  # a term is kept if this many training documents hold it

    def grams(self, texts: Sequence[str]) -> tuple[Integers, Grams]:
        """The token stream's code points, and the n-grams found in it."""
        by_word = self.unit == "word"
        stream = self._tokens(texts, split_signs=by_word)
        if by_word:
            points, units = stream.points, word_units(*stream, _in_run())
        else:
            points, units = character_units(*stream)
        run_gram = RUN_GRAM if by_word else 0
        return points, Grams(*find_grams(points, *units, self.shortest, self.longest, run_gram))

    def words(self, text: str) -> list[str]:
        stream = self._tokens([text], split_signs=True)
        spelt = spell(stream.points)
        return [spelt[start:end] for start, end in word_units(*stream, _in_run())[0].tolist()]

    def _tokens(self, texts: Sequence[str], *, split_signs: bool) -> Stream:
        normalised = Stream.of(list(map(normalise, texts)))
        if not self.stop_words and not self.stem:
            return tokenise(normalised, split_signs=split_signs)
        reduced = languages.reduce_words(tokenise(normalised), self.stop_words, self.stem)
        return Stream(reduced.points.copy(), reduced.lengths)  # writable, as the kernels expect


def analysers(columns: Sequence[str], text: TextSpec) -> list[Analyser]:
    stops = languages.stop_words(text.stop_words)
    stem = languages.stem_language(text.stem, text.stop_words)
    found = []
    for column in columns:
        if text.word_ngrams:
            found.append(Analyser(column, "word", *text.word_ngrams, stops, stem, text.min_df))
        if text.char_ngrams:
            found.append(Analyser(column, "character", *text.char_ngrams, stops, stem, text.min_df))
    return found


def batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if characters >= BATCH_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, characters = end, 0


@cache
def _in_run() -> Integers:
    return np.asarray(roles() == SPACELESS, np.uint8)

"""Stop words and stemming, by language."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import Stemmer
import stopwords

from models.errors import LearningError
from models.features.tokens import SPACELESS, Stream, normalise, roles, tokenise


def stop_words(asked: str | Sequence[str] | None) -> tuple[str, ...]:
    """The words themselves, tokenised. A model stores them, so a list's later edits leave it be."""
    if isinstance(asked, str):
        if _language(asked) not in stopwords.languages():
            raise LearningError(
                "invalid_setting",
                f"text.stop_words: there is no list for {asked!r}. Send the words themselves, or "
                f"one of: {', '.join(stopwords.languages())}.",
            )
        asked = stopwords.get_stopwords(_language(asked))
    if not asked:
        return ()
    return tuple(
        sorted(set(tokenise(Stream.of([normalise(word) for word in asked])).texts()) - {""})
    )


def stem_language(asked: str | bool | None, stop_words: str | Sequence[str] | None) -> str | None:
    """`true` means the stop words' language, or else English."""
    if not asked:
        return None
    if asked is True:
        asked = stop_words if isinstance(stop_words, str) else "english"
    if _language(asked) not in Stemmer.algorithms():
        raise LearningError(
            "invalid_setting",
            f"text.stem: there is no stemmer for {asked!r}. "
            f"Choose one of: {', '.join(Stemmer.algorithms())}.",
        )
    return _language(asked)


def _language(name_or_code: str) -> str:
    return str(stopwords.LANGUAGE_MAPPING.get(name_or_code.lower(), name_or_code.lower()))


def reduce_words(tokens: Stream, stops: tuple[str, ...], language: str | None) -> Stream:
    """Drop the stop words and stem the rest."""
    without_stops = _stop_filter(stops)
    documents = [without_stops(text) for text in tokens.texts()]
    if language:
        stemmer = Stemmer.Stemmer(language, maxCacheSize=0)  # one a call: it is not thread-safe
        words = list({word for document in documents for word in document})
        stems = dict(zip(words, stemmer.stemWords(words), strict=True))
        documents = [[stems[word] or word for word in document] for document in documents]
    return Stream.of([" ".join(document) for document in documents])


@lru_cache(maxsize=32)
def _stop_filter(stops: tuple[str, ...]) -> Callable[[str], list[str]]:
    # Entries of several tokens ("don ' t") and those inside a spaceless run need a pattern.
    longest_first = sorted(stops, key=len, reverse=True)
    in_runs = [re.escape(stop) for stop in longest_first if roles()[ord(stop[0])] == SPACELESS]
    phrases = "|".join(re.escape(stop) for stop in longest_first if " " in stop)
    parts = [rf"(?<!\S)(?:{phrases})(?!\S)"] * bool(phrases) + in_runs
    pattern = re.compile("|".join(parts)) if parts else None
    words = frozenset(stops)

    def without_stops(text: str) -> list[str]:
        kept = pattern.sub(" ", text) if pattern else text
        return [word for word in kept.split() if word not in words]

    return without_stops

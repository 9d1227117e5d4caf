"""Stop words and stemming, by language."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import Stemmer

from models.errors import LearningError
from models.features.tokens import SPACELESS, Stream, normalise, roles, tokenise

# Snowball knows its languages by name and by code; the stop-word lists know them by code alone.
CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "chinese": "zh",
    "czech": "cs", "danish": "da", "dutch": "nl", "english": "en", "esperanto": "eo",
    "estonian": "et", "finnish": "fi", "french": "fr", "german": "de", "greek": "el",
    "hindi": "hi", "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it",
    "japanese": "ja", "korean": "ko", "lithuanian": "lt", "norwegian": "no", "persian": "fa",
    "polish": "pl", "portuguese": "pt", "romanian": "ro", "russian": "ru", "spanish": "es",
    "swedish": "sv", "thai": "th", "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}  # fmt: skip


def stop_words(asked: str | Sequence[str] | None) -> tuple[str, ...]:
    """The words themselves, tokenised. A model stores them, so a list's later edits leave it be."""
    if isinstance(asked, str):
        import stopwordsiso  # reads every language's list

        code = CODES.get(asked.lower(), asked.lower())
        if not stopwordsiso.has_lang(code):
            raise LearningError(
                "invalid_setting",
                f"text.stop_words: there is no list for {asked!r}. Send the words themselves, or "
                f"one of: {', '.join(sorted(stopwordsiso.langs()))}.",
            )
        asked = list(stopwordsiso.stopwords(code))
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
    known = Stemmer.algorithms()
    for name in known:
        if asked.lower() in (name, CODES.get(name)):
            return str(name)
    raise LearningError(
        "invalid_setting",
        f"text.stem: there is no stemmer for {asked!r}. Choose one of: {', '.join(known)}.",
    )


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

"""Text to tokens: one spelling for what Unicode counts as equal, and spaces between tokens."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from models.arrays import Integers, kernel, whole

# What a code point does to the token around it.
GAP, LETTER, SPACELESS, SIGN, MARK, FLAG, EMOJI_STYLE, JOINER, DROPPED = range(9)

SPACE = ord(" ")
ZERO_WIDTH_JOINER = 0x200D
FIRST_SYMBOL = 0x2100  # past the punctuation

SPACELESS_SCRIPTS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x0F00, 0x109F),  # Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x1AAF),  # Tai Le, New Tai Lue, Buginese, Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x3005, 0x312F),  # kana, Bopomofo
    (0x31A0, 0x9FFF),  # Han
    (0xA000, 0xA48F),  # Yi
    (0xA980, 0xA9FF),  # Javanese
    (0xF900, 0xFAFF),  # Han
)


class Stream(NamedTuple):
    """Documents end to end, as code points."""

    points: Integers  # uint32
    lengths: Integers  # int64, one for each document

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Stream":
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        return cls(points, np.fromiter(map(len, texts), np.int64, len(texts)))

    def texts(self) -> list[str]:
        joined = spell(self.points)
        ends = np.cumsum(self.lengths).tolist()
        return [joined[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def spell(points: Integers) -> str:
    return points.tobytes().decode("utf-32-le")


def normalise(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Folding can undo composition, hence the second pass.
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    for curly, straight in ("’'", "‘'", "ʼ'", '“"', '”"'):
        text = text.replace(curly, straight)
    return text


@cache
def roles() -> Integers:
    """The role of every code point."""
    by_category = {"L": LETTER, "N": LETTER, "M": MARK, "Z": GAP}
    by_category |= {"Cc": GAP, "Cs": GAP, "Cf": DROPPED}
    table = np.full(0x110000, SIGN, np.uint8)
    categories = list(map(unicodedata.category, map(chr, range(0x20000))))
    role = {name: by_category.get(name, by_category.get(name[0], SIGN)) for name in set(categories)}
    table[:0x20000] = list(map(role.__getitem__, categories))
    for first, last in SPACELESS_SCRIPTS:
        script = table[first : last + 1]
        script[script == LETTER] = SPACELESS
    table[0x20000:0x40000] = SPACELESS  # the planes kept for Han
    table[0x1F1E6:0x1F200] = FLAG  # two of these letters make a flag
    table[0x1F3FB:0x1F400] = table[0xE0020:0xE0080] = MARK  # skin tones, regional flags' tags
    table[0xFE00:0xFE10] = table[0xE0100:0xE01F0] = DROPPED  # they only choose a glyph
    table[0xFE0F] = EMOJI_STYLE
    table[0x200B] = GAP
    table[ZERO_WIDTH_JOINER] = JOINER
    return table


def tokenise(normalised: Stream, *, split_signs: bool = True) -> Stream:
    """Leave one space between tokens, and none at either end.

    A run of a script without spaces stays a run. Without `split_signs`, only the spaces that the
    writer typed are kept.
    """
    return Stream(*_space_tokens(*normalised, roles(), split_signs))


@kernel
def _space_tokens(
    points: Integers, lengths: Integers, roles: Integers, split_signs: bool
) -> tuple[Integers, Integers]:
    spaced = np.empty(2 * len(points), np.uint32)
    spaced_lengths = np.empty(len(lengths), np.int64)
    start = size = 0
    for document in range(len(lengths)):
        first, previous = size, GAP
        for point in points[start : start + lengths[document]]:
            role = whole(roles[point])
            if role != LETTER or previous != LETTER:
                if role == EMOJI_STYLE:
                    # After a symbol it picks a glyph; elsewhere it is what is left of an emoji.
                    styles = previous == SIGN and spaced[size - 1] >= FIRST_SYMBOL
                    role = DROPPED if styles else SIGN
                if role == JOINER and previous == SIGN:
                    previous = JOINER
                if role >= JOINER:
                    continue
                if role == GAP:
                    previous = GAP
                    continue
                if role == MARK:
                    attached = previous != GAP
                    role = previous if attached else LETTER
                elif role == SIGN and previous == JOINER:
                    spaced[size] = ZERO_WIDTH_JOINER  # emoji joined into one
                    size += 1
                    attached = True
                else:
                    attached = role == previous and role != SIGN
                    role = SIGN if attached and role == FLAG else role
                if size > first and not attached and (split_signs or previous == GAP):
                    spaced[size] = SPACE
                    size += 1
                previous = role
            spaced[size] = point
            size += 1
        spaced_lengths[document] = size - first
        start += lengths[document]
    return spaced[:size], spaced_lengths

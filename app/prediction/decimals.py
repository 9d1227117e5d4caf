"""Many probabilities as JSON, twice as fast as a writer of the shortest form.

Each is written with 17 digits in 24 bytes, such as `1.2500000000000000e-002,`. That reads back as
the same number, and takes no branch on its size.
"""

from fractions import Fraction
from math import floor, inf, log10, nextafter

import numpy as np
import orjson

from models.arrays import Floats, Integers, kernel

MANY = 2000  # fewer numbers may be read by a person, and get the shortest form
EXPONENTS = 1024  # the binary ones of numbers below 2
FRACTION_BITS = 6


def _word(text: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(text, "little"))


FIRST_ROW, NEXT_ROW, ZERO = _word(b"[       "), _word(b",[      "), _word(b"    0.0,")
COMMA_TO_BRACKET = _word(b"\0" * 7 + bytes([ord(",") ^ ord("]")]))
POINT = _word(b"0.")


def rows_as_json(probabilities: Floats) -> memoryview:
    """Each row as a list, with commas between them."""
    probabilities = np.ascontiguousarray(probabilities)
    if probabilities.size < MANY:
        return memoryview(orjson.dumps(probabilities, option=orjson.OPT_SERIALIZE_NUMPY))[1:-1]
    words = np.empty(3 * probabilities.size + len(probabilities), np.uint64)
    size = _write(probabilities.view(np.uint64), *_TABLES, words)
    return words[:size].view(np.uint8).data


def _tables() -> tuple[Integers, Integers, Integers, Integers]:
    """For each binary exponent: where its numbers pass a power of ten and, for those below and
    above that, the factor that gives 17 digits and the text that ends them. Then 0000 to 9999."""
    passes, factors, endings = [], [], []
    for exponent in range(-1023, EXPONENTS - 1023):
        low = floor(exponent * log10(2))
        nearest = float(power := Fraction(10) ** (low + 1))
        passes.append(nearest if nearest >= power else nextafter(nearest, inf))
        for decimal in (low, low + 1):
            shift = -exponent - 1 - FRACTION_BITS + 8  # the 8 keeps it positive
            factors.append(((10 ** (16 - decimal) << 9 >> shift) + 1) // 2)
            endings.append(_word(b"\0\0e-%03d," % abs(decimal)))
    fours = np.frombuffer(b"".join(b"%04d\0\0\0\0" % four for four in range(10_000)), "<u8")
    return np.array(passes).view(np.uint64), np.array(factors, np.uint64), np.array(endings), fours


@kernel
def _write(
    bits: Integers,
    passes: Integers,
    factors: Integers,
    endings: Integers,
    fours: Integers,
    words: Integers,
) -> int:
    u = np.uint64  # any signed number would turn the sums into floats
    at = 0
    for row in range(len(bits)):
        words[at] = NEXT_ROW if row else FIRST_ROW
        at += 1
        for number in bits[row]:
            exponent = (number >> u(52)) & u(EXPONENTS - 1)
            if exponent == 0:  # under 1e-307
                words[at] = ZERO
                at += 1
                continue
            entry = exponent + exponent + u(number >= passes[exponent])
            digits = _scaled(number << u(11) | u(1) << u(63), factors[entry])
            head, tail = digits // u(10**8), digits % u(10**8)
            first, head = head // u(10**8), head % u(10**8)
            high = fours[head // u(10**4)] | fours[head % u(10**4)] << u(32)
            low = fours[tail // u(10**4)] | fours[tail % u(10**4)] << u(32)
            words[at] = (POINT + first) | high << u(16)
            words[at + 1] = high >> u(48) | low << u(16)
            words[at + 2] = low >> u(48) | endings[entry]
            at += 3
        words[at - 1] ^= COMMA_TO_BRACKET
    return at


@kernel
def _scaled(significand: np.uint64, factor: np.uint64) -> np.uint64:
    """The product's upper half, rounded: off by under 0.54, where 0.55 would still read back."""
    u = np.uint64
    half, mask = u(32), u(2**32 - 1)
    upper = (significand >> half) * (factor >> half)
    upper += (significand >> half) * (factor & mask) >> half
    upper += (significand & mask) * (factor >> half) >> half
    return min((upper + u(2 ** (FRACTION_BITS - 1) + 1)) >> u(FRACTION_BITS), u(10**17 - 1))


_TABLES = _tables()

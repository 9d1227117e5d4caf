"""The text kernels against plain references."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from models.features import analyser
from models.features.analyser import Analyser
from models.features.counts import TermCounts
from models.features.source import Source
from models.features.tokens import Stream, normalise, tokenise
from tests import made_up
from tests.models.samples import dataset

plain_texts = st.lists(st.text("abAB1 .,!\n", max_size=30), min_size=1, max_size=12)
sizes = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted)


def counted(counts):
    spans = zip(counts.starts, counts.starts[1:], strict=False)
    return [
        dict(zip(counts.terms[counts.numbers[a:b]], counts.counts[a:b], strict=True))
        for a, b in spans
    ]


def grams(units, shortest, longest, glue):
    sizes = range(shortest, longest + 1)
    return Counter(glue.join(units[i : i + n]) for n in sizes for i in range(len(units) - n + 1))


@given(plain_texts, sizes)
def test_word_ngrams(texts, sizes):
    expected = [grams(re.findall(r"\w+|\S", text.lower()), *sizes, " ") for text in texts]
    assert counted(TermCounts(Analyser("text", "word", *sizes), texts, 1)) == expected


@given(plain_texts, sizes)
def test_character_ngrams(texts, sizes):
    padded = [f" {' '.join(text.lower().split())} " if text.strip() else "" for text in texts]
    found = counted(TermCounts(Analyser("text", "character", *sizes), texts, 1))
    assert found == [grams(text, *sizes, "") for text in padded]


@given(
    st.lists(
        st.text(st.characters() | st.sampled_from("\u200d\ufe0f👍🏽🇫我ี é"), max_size=20), min_size=1
    )
)
def test_any_text_is_read_the_same_in_any_normal_form_and_after_storing(texts):
    def tokens(form):
        spelt = [normalise(unicodedata.normalize(form, text)) for text in texts]
        return tokenise(Stream.of(spelt)).texts()

    assert tokens("NFD") == tokens("NFC") == tokens("NFKC")
    rows = np.arange(len(texts))
    for unit in ("word", "character"):
        vocabulary = TermCounts(Analyser("text", unit, 1, 2), texts, 1).fit(rows, None, "count")
        served, unknown = vocabulary.block().transform(texts)
        assert unknown == 0 and all(map(np.array_equal, served, vocabulary.transform(rows)))


@pytest.mark.parametrize(
    ("weighting", "oracle"),
    [
        ("count", CountVectorizer()),
        ("binary", CountVectorizer(binary=True)),
        ("tfidf", TfidfVectorizer(sublinear_tf=True)),
    ],
)
def test_a_fold_gets_the_features_of_its_own_rows_alone(weighting, oracle, monkeypatch):
    monkeypatch.setattr(analyser, "BATCH_CHARACTERS", 500)
    texts = [row["text"] for row in made_up.tickets(120)]
    train, test = np.arange(80), np.arange(80, 120)
    vocabulary = TermCounts(Analyser("text", "word", 1, 2), texts, 2).fit(train, None, weighting)
    terms = vocabulary.block().lines.splitlines()
    oracle.set_params(ngram_range=(1, 2), min_df=2).fit(texts[:80])
    assert sorted(terms) == sorted(oracle.vocabulary_)
    expected = oracle.transform(texts[80:]).toarray()[:, [oracle.vocabulary_[t] for t in terms]]
    np.testing.assert_allclose(vocabulary.transform(test).to_scipy().toarray(), expected, atol=1e-6)


def test_a_fold_knows_only_its_own_levels():
    table = dataset([{"c": level, "label": "x"} for level in ("b", "d", None, "a", "d")]).table
    fold = Source(table, [], "count", 1).fit(np.arange(3))
    assert fold.table[0].levels == ("b", "d")
    np.testing.assert_array_equal(
        fold.features(np.arange(5)).cells[:, 0], [0, 1, np.nan, np.nan, 1]
    )

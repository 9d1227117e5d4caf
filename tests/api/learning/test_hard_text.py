"""Text in any script, and text that is hardly text."""

import unicodedata
from collections import Counter

import pytest
from pytest import approx

from tests import made_up
from tests.calls import ok, predict, train, upload, version_path

UNTUNED = {"validation": {"method": "none"}}


def terms(api, texts, **text):
    corpus = upload(api, [{"text": t, "label": label} for t in texts for label in "ab"])
    job = train(
        api, corpus, algorithm="naive_bayes", text={"word_ngrams": [1, 1]} | text, **UNTUNED
    )
    rows = ok(api.get(f"{version_path(job)}/likelihoods", params={"limit": 1000}))["items"]
    return {row["term"] for row in rows}


def test_marks_stay_in_their_words(api):
    assert terms(api, ["किताब अच्छी है"]) == {"किताब", "अच्छी", "है"}


def test_scripts_without_spaces_get_character_ngrams(api):
    found = terms(api, ["我喜欢这本书", "ありがとう", "อร่อยมาก"])
    assert {"喜", "喜欢", "这本书", "がと", "มาก", "ร่"} <= found and "我喜欢这本书" not in found


def test_an_emoji_is_one_token_however_it_is_built(api):
    family = "👨\u200d👩\u200d👧"
    assert terms(api, [f"👍🏽{family}🇫🇷🇩🇪❤\ufe0f❤"]) == {"👍🏽", family, "🇫🇷", "🇩🇪", "❤"}


def test_stop_words_and_stems_by_language(api):
    english = terms(api, ["The runners don't keep running"], stop_words="english", stem="english")
    assert english == {"runner", "keep", "run"}
    assert terms(api, ["Die Häuser und das Haus"], stop_words="de", stem=True) == {"haus"}
    assert terms(api, ["我的书", "Good book"], stop_words=["的", "GOOD"]) == {"我", "书", "book"}


def test_the_vocabulary_settings(api):
    texts = ["a b c", "a b", "a"]
    assert terms(api, texts, min_df=3) == {"a", "b"}
    assert terms(api, texts, max_features=1) == {"a"}
    assert terms(api, texts, word_ngrams=[2, 3]) == {"a b", "b c", "a b c"}
    assert terms(api, ["ab"], word_ngrams=None, char_ngrams=[2, 2]) == {" a", "ab", "b "}


@pytest.mark.parametrize("algorithm", ["auto", "logistic", "naive_bayes", "forest"])
def test_equal_spellings_give_equal_posteriors(api, algorithm):
    texts = {"yes": "résumé don't strasse abc", "no": "resume do not street"}
    corpus = upload(
        api, [{"text": f"{t} {i}", "label": k} for k, t in texts.items() for i in range(6)]
    )
    job = train(api, corpus, algorithm=algorithm, **UNTUNED)
    for spellings in (
        ["résumé", unicodedata.normalize("NFD", "RÉSUMÉ"), "ré\u00adsumé"],
        ["don't", "don’t"],
        ["abc", "ａｂｃ"],
        ["strasse", "Straße"],
    ):
        first, *others = predict(api, job, spellings)
        assert "warnings" not in first and all(other == first for other in others)


@pytest.mark.parametrize(
    "algorithm", ["auto", "logistic", "naive_bayes", "tree", "forest", "boosting"]
)
def test_odd_documents(api, trained, algorithm):
    job = trained("text", algorithm)
    (long,) = predict(api, job, ["refund " * 100_000])
    assert sum(long["probabilities"].values()) == approx(1)
    assert all(0 <= posterior <= 1 for posterior in long["probabilities"].values())
    shares = {
        name: count / 150 for name, count in Counter(made_up.labels(made_up.tickets())).items()
    }
    for prediction in predict(api, job, ["", " \n", "zzqx passwordless", "\0"], explain=True):
        assert prediction["probabilities"] == approx(shares)
        assert "no known word" in prediction["warnings"][0]


def test_a_lone_surrogate_is_no_server_error(api, trained):
    path = f"/v1/models/{trained('text', 'logistic')['model']}/predict"
    body = rb'{"inputs": ["refund \ud83d"]}'
    reply = api.post(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code in (200, 422) and reply.json()

import random

import pytest

from tests.api.corpora.shortcuts import documents
from tests.calls import ok, refused, upload


def profile(api, name):
    return ok(api.get(f"/v1/corpora/{name}/profile"))


def test_columns_are_described_by_class(api):
    content = (
        "id,age,town,label\n1,10,Oslo,a\n2,20,Oslo,a\n3,60,Rome,a\n4,,Oslo,b\n5,20,,b\n6,1,X,\n"
    )
    found = profile(api, upload(api, content))
    age, town = found["columns"]
    assert found["classes"] == [
        {"label": "a", "rows": 3, "share": 0.6},
        {"label": "b", "rows": 2, "share": 0.4},
    ]
    assert age["summary"]["a"] == pytest.approx(
        {"min": 10, "q1": 15, "median": 20, "q3": 40, "max": 60, "mean": 30}
    )
    assert (age["edges"], age["counts"]) == ([10, 20, 60, 60], {"a": [1, 1, 1], "b": [0, 1, 0]})
    assert (town["levels"], town["counts"]) == (["Oslo", "Rome"], {"a": [2, 1], "b": [1, 0]})
    assert age["missing"] == town["missing"] == {"a": 0, "b": 1}
    assert (found["likely_ids"], found["giveaways"]) == (["id"], [])


def test_top_words_and_duplicates(api):
    spam = [(f"the prize, number {n}", "spam") for n in range(5)]
    ham = [(f"the lunch, number {n}", "ham") for n in range(5)]
    copies = [("THE  prize, number 0", "ham"), ham[1], ("", "ham"), ("", "ham")]
    found = profile(api, upload(api, documents(spam + ham + copies)))
    words = found["columns"][0]["top_words"]
    assert (words["spam"][0]["word"], words["ham"][0]["word"]) == ("prize", "lunch")
    duplicates = found["duplicates"]
    assert (duplicates["texts"], duplicates["copies"], duplicates["conflicting"]) == (2, 2, 1)
    assert duplicates["examples"][0]["rows"] == [1, 11]


def test_giveaways_are_told_from_good_predictors_and_ids(api):
    chance = random.Random(0)

    def row(margin):
        won = margin > 0
        return {
            "margin": margin,
            "poll": margin + chance.gauss(0, 0.5),
            "speech": "victory" if won else "concession",
            "sworn_in": 2009 if won and chance.random() < 0.4 else None,
            "party": chance.choice("xy"),
            "ballot": f"b{chance.random()}",
            "label": won,
        }

    sorted_by_class = [row(margin) for margin in sorted(chance.gauss(0, 1) for _ in range(300))]
    found = profile(api, upload(api, sorted_by_class, kinds={"ballot": "category"}))
    assert found["giveaways"] == ["margin", "speech", "sworn_in"]
    assert found["likely_ids"] == ["ballot"]


@pytest.mark.parametrize(
    ("file", "label", "giveaways"),
    [
        ("primaries/all.csv.gz", "winner", ["margin"]),
        ("as-published/titanic3.xlsx", "survived", ["boat", "body"]),
        ("adult/test.csv.gz", "label", []),
    ],
)
def test_giveaways_in_real_tables(api, shared, file, label, giveaways):
    name = upload(api, shared / "data" / file, label_column=label)
    assert profile(api, name)["giveaways"] == giveaways


def test_empty_and_extreme_columns_can_be_profiled(api):
    rows = [
        {"text": "", "gap": None, "x": (-1) ** n * n * 5e306, "label": n % 2} for n in range(30)
    ]
    found = profile(api, upload(api, rows, kinds={"gap": "category"}))
    assert [column["distinct"] for column in found["columns"]] == [0, 0, 30]
    assert sum(map(sum, found["columns"][2]["counts"].values())) == 30


def test_a_large_corpus_is_sampled_with_its_copies_together(api):
    texts = "".join(f"text {n // 2},{n % 3}\n" for n in range(120_000))
    found = profile(api, upload(api, "text,label\n" + texts))
    assert found["rows"] > found["profiled_rows"] == 2 * found["duplicates"]["copies"] > 50_000


def test_a_scatter_sample_has_complete_rows(api):
    name = upload(api, "text,x,town,label\na,1,Oslo,a\nb,,Rome,b\nc,3,Rome,b\n")
    path = f"/v1/corpora/{name}/profile/scatter"
    assert ok(api.get(path, params={"x": "x", "y": "town"}))["points"] == [
        {"row": 1, "label": "a", "x": 1, "y": "Oslo"},
        {"row": 3, "label": "b", "x": 3, "y": "Rome"},
    ]
    assert len(ok(api.get(path, params={"x": "x", "y": "x", "size": 1}))["points"]) == 1
    refused(api.get(path, params={"x": "x", "y": "text"}))


def test_a_far_value_does_not_squeeze_the_histogram(api):
    rows = [{"price": price + 0.5, "label": "a"} for price in [*range(200), 10**9]]
    (price,) = profile(api, upload(api, rows))["columns"]
    assert (sum(price["counts"]["a"]), price["summary"]["a"]["max"]) == (201, 10**9 + 0.5)
    assert price["edges"][-1] < 200 and max(price["counts"]["a"]) < 15

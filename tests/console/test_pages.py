"""What holds on every page: users' text stays text, and nothing spills off a phone's screen."""

import csv
import io
import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.calls import QUICK, eventually, ok, predict, train, upload
from tests.server import KEY

MARKUP = "<img src=x onerror=alert(1)>"
LABELS = [MARKUP, "__proto__", "a/b?c#d&" + "long" * 20]
COLUMN = "<b>size</b> & 100%"
WORDS = ["straße café", "很好吃 😀", "it's wet"]


@pytest.fixture(scope="module")
def odd(site):
    """A tree, a forest, a logistic model and an unvalidated one, on names meant to trip a page."""
    file = io.StringIO()
    rows = [
        [f"{WORDS[n % 3]} {MARKUP} {n}", n % 3 * 9 + n % 7, LABELS[n % 2], LABELS[n % 3]]
        for n in range(60)
    ]
    rows[0][-1] = LABELS[1]
    csv.writer(file).writerows([["text", COLUMN, "constructor", "label"], *rows])
    job = train(site.api, upload(site.api, file.getvalue()), algorithm="tree")
    for spec in (
        {"algorithm": "forest", "params": {"trees": 10, "mtry": "sqrt"}},
        {"algorithm": "logistic", "validation": {"folds": 3, "learning_curve": True}},
        QUICK,
    ):
        train(site.api, job["corpus"], model=job["model"], **spec)
    inputs = [{"text": "wet", COLUMN: 1, "constructor": MARKUP}] * 100
    predict(site.api, job, inputs)
    feedback = {"inputs": inputs[:1], "labels": [MARKUP]}
    ok(site.api.post(f"/v1/models/{job['model']}/feedback", json=feedback), 201)
    eventually(lambda: ok(site.api.get(f"/v1/models/{job['model']}/traffic"))["predictions"])
    return job


def test_every_page_shows_odd_names_as_text_and_fits_a_phone(admin, odd):
    corpus, model = f"corpora/{odd['corpus']}", f"models/{odd['model']}"
    shown = {
        "models": [odd["model"]],
        "corpora": [odd["corpus"]],
        corpus: [*LABELS, COLUMN],
        f"{corpus}/profile": [*LABELS, COLUMN, "Typical words"],
        f"{corpus}/rows": [*LABELS, COLUMN],
        f"{corpus}/versions": ["Upload"],
        f"upload/{odd['corpus']}": ["Drop a file"],
        f"train/{odd['corpus']}": [COLUMN],
        "jobs": [odd["model"]],
        f"jobs/{odd['id']}": ["Version 1 is ready"],
        model: ["Random forest", "Began with version 1"],
        f"{model}/try": [COLUMN],
        f"{model}/score": ["Drop a file"],
        f"{model}/traffic": [COLUMN, "drifted", "Add 1 row to the corpus"],
        f"{model}/versions/1": [*LABELS, "Pruning", "ROC curve", "Reliability"],
        f"{model}/versions/1/learned": [*LABELS, "100.0% of rows", "Partial dependence"],
        f"{model}/versions/1/settings": [COLUMN],
        f"{model}/versions/2": ["Out-of-bag error"],
        f"{model}/versions/3": ["Learning curve"],
        f"{model}/versions/3/labels": [MARKUP],
        f"{model}/versions/4": ["trained without validation"],
        f"{model}/versions/4/labels": ["Nothing to review"],
        "service": [odd["model"], "POST /v1/jobs"],
        "keys": ["POST /v1/jobs"],
        "nowhere": ["There is no such page"],
    }
    admin.page.set_viewport_size({"width": 360, "height": 700})
    for address, texts in shown.items():
        admin.open(address)
        text = admin.page.locator("main").text_content()
        assert [each for each in texts if each not in text] == [], address
        assert not any(slip in text for slip in ("undefined", "NaN", "[object")), address
        assert admin.page.locator("main :is(img, b, [role=alert])").count() == 0, address
        assert admin.page.evaluate("document.documentElement.scrollWidth") == 360, address


@pytest.mark.parametrize(
    ("text", "term", "marked"),
    [
        ("Die STRASSE, die Straße", "strasse", ["STRASSE", "Straße"]),
        ("ＣＡＲＤ discard", "card", ["ＣＡＲＤ"]),
        ("a cafe\u0301!", "café !", ["cafe\u0301!"]),
        ("top\nUp, top", "top up", ["top", "Up"]),
        ("真的很好吃", "很好", ["很好"]),
        ("was charged", "charg", ["charg"]),
        ("ok ❤️", "❤", ["❤️"]),
    ],
)
def test_a_term_is_marked_where_it_was_typed(stranger, text, term, marked):
    stranger.open("")
    mark = """async ([text, term]) => {
        const { highlighted } = await import("./static/charts/highlight.js");
        const shown = highlighted(text, [{ term, contribution: 1 }]);
        return [shown.textContent, [...shown.children].map((mark) => mark.textContent)];
    }"""
    assert stranger.page.evaluate(mark, [text, term]) == [text, marked]


def test_the_copied_calls_run_and_give_the_same_answer(admin, site, odd, tmp_path):
    text = 'it\'s "wet" $(touch x) `touch x` \\n\n😀'
    admin.open(f"models/{odd['model']}/try/3")
    admin.field("text").fill(text)
    admin.field(COLUMN).fill("18.5")
    admin.press("Predict")
    row = {"text": text, COLUMN: 18.5, "constructor": None}
    (wanted,) = predict(site.api, odd | {"version": 3}, [row])
    expect(admin.page.locator(".answer strong")).to_have_text(wanted["label"])

    def output(language, *command):
        admin.field("Language").select_option(language)
        admin.settle()
        code, environment = (
            admin.page.locator("pre").inner_text(),
            os.environ | {"SORTAL_API_KEY": KEY},
        )
        return subprocess.check_output([*command, code], cwd=tmp_path, env=environment, text=True)

    assert json.loads(output("curl", "sh", "-c"))["predictions"] == [wanted]
    assert output("Python", sys.executable, "-c").strip() == str(wanted)
    assert not list(tmp_path.iterdir())


def test_a_failure_is_explained_and_can_be_tried_again(admin, site):
    admin.open("corpora/late")
    expect(admin.page.get_by_role("alert")).to_contain_text("late")
    admin.was_refused(404)
    upload(site.api, [{"text": "one", "label": "a"}, {"text": "two", "label": "b"}], name="late")
    admin.press("Try again")
    admin.sees("Class shares")

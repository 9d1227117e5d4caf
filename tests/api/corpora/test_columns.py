"""What each column is taken for, and what its cells become."""

from datetime import date, datetime

import pytest

from tests.api.corpora.shortcuts import column, create, kinds, missing, warned, workbook
from tests.calls import QUICK, ok, refused, send_file, train, unique


def table(name, cells, delimiter="\t"):
    """The column, beside a label and another predictor."""
    lines = [("size", name, "label"), *((n * 7 % 5, c, "ab"[n % 2]) for n, c in enumerate(cells))]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("rating", [1, 2] * 15, "number"),
        ("rooms", [1, 2, "3+"] * 10, "category"),
        ("area", ["02134", "10001"] * 15, "category"),
        ("zip", [10001, 94110] * 15, "category"),
        ("store_id", [1, 2, 3] * 10, "category"),
        ("id", range(100, 104), "ignored"),
        ("customerId", range(0, 90, 3), "ignored"),
        ("row", range(30), "ignored"),
        ("paid", range(30), "number"),
        ("token", [f"a{n}f{n * n}" for n in range(30)], "ignored"),
        ("joined", [f"2024-01-{n + 1:02}" for n in range(30)], "ignored"),
        ("notes", [""] * 4, "ignored"),
        ("country", ["United States of America", "France"] * 15, "category"),
        ("said", [f"the {n} things were late" for n in range(30)], "text"),
        ("said", [f"我喜欢这本书的第{n}章" for n in range(30)], "text"),
        ("Text", [1, 2, 3, 4], "text"),
    ],
)
def test_kinds(api, name, cells, kind):
    corpus = create(api, table(name, cells))
    assert kinds(corpus) == {"size": "number", name: kind}
    assert kind != "ignored" or corpus["columns"][1]["reason"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "NA", "?", "", "NaN", "#DIV/0!", " 2 "], [1, None, None, None, None, None, 2]),
        (["1,5", "-0,25", "1.234,5", "2.000"], [1.5, -0.25, 1234.5, 2000]),
        (["1,234.5", "2,000", "1e-3"], [1234.5, 2000, 0.001]),
        (["1\u00a0234,5", "1'000", "−3", "１２"], [1234.5, 1000, -3, 12]),
        (["$5.50", "(20)", "3-", "12.5%", "4 €"], [5.5, -20, -3, 0.125, 4]),
    ],
)
def test_numbers_as_people_write_them(api, cells, numbers):
    corpus = create(api, table("amount", cells, ";"))
    assert column(api, corpus["name"], "amount") == numbers
    assert missing(corpus)["amount"] == numbers.count(None)


def test_an_ambiguous_number_names_the_option_that_settles_it(api):
    content = table("amount", ["1,234", "5,678"], ";")
    assert "decimal" in refused(send_file(api, content))["detail"]
    for decimal, first in {",": 1.234, ".": 1234}.items():
        assert column(api, create(api, content, decimal=decimal)["name"], "amount")[0] == first


def test_another_column_shows_the_decimal_mark(api):
    corpus = create(api, "a;b;label\n1,234;0,5;x\n5,678;2;y\n")
    assert column(api, corpus["name"], "a") == [1.234, 5.678]


def test_a_stray_word_among_numbers_is_missing_and_named(api):
    corpus = create(api, table("amount", [*range(0, 60, 2), "about 7", "Inf"]))
    assert (kinds(corpus)["amount"], missing(corpus)["amount"]) == ("number", 2)
    assert warned(corpus, "Row 31", "about 7")


def test_a_word_after_many_rows_of_numbers_is_seen(api):
    corpus = create(api, table("grade", [1, 2] * 300_000 + ["3b"]))
    assert kinds(corpus)["grade"] == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-02", "2024-03-25"],
        ["02/03/2024", "25/03/2024"],
        ["3/2/24", "3/25/24"],
        ["2.3.2024", "25.03.2024"],
        ["2024/3/2", "2024年3月25日"],
        ["2 Mar 2024", "25-MAR-24"],
        ["March 2nd, 2024", "Mon, 25. März 2024"],
    ],
)
def test_dates_in_their_usual_spellings(api, cells):
    corpus = create(api, table("sent", cells))
    assert kinds(corpus)["sent"] == "ignored"
    assert column(api, corpus["name"], "sent") == ["2024-03-02", "2024-03-25"]


def test_dates_saved_as_serial_numbers_are_pointed_out(api):
    assert warned(create(api, table("order date", [45360, 45583])), "'order date'", "numbers")


def test_timestamps_are_dates(api):
    corpus = create(api, table("sent", ["Mon Apr 06 22:19:45 +0200 2009", "6 Apr 2009 9:05 pm"]))
    assert column(api, corpus["name"], "sent") == [
        "2009-04-06T22:19:45+0200",
        "2009-04-06T21:05:00",
    ]


def test_ambiguous_dates_are_never_guessed(api):
    content = table("sent", ["01/02/2024", "03/04/2024 1:05 PM"])
    assert warned(create(api, content), "day_first")
    assert "day_first" in refused(send_file(api, content, kinds='{"sent": "number"}'))["detail"]
    settled = create(api, content, day_first="true")
    assert column(api, settled["name"], "sent") == ["2024-02-01", "2024-04-03T13:05:00"]


def test_a_named_time_zone_is_its_offset_or_an_error(api):
    cells = ["2024-11-03 01:30 EDT", "2024-11-03 01:10 EST", "Sun Nov 03 07:00:00 CET 2024"]
    corpus = create(api, table("sent", cells), kinds='{"sent": "number"}')["name"]
    times = [cell.partition("T")[2] for cell in column(api, corpus, "sent")]
    assert times == ["01:30:00-04:00", "01:10:00-05:00", "07:00:00+01:00"]
    job = train(api, corpus, columns=["sent"], **QUICK)
    doubtful = {"inputs": [{"sent": "2024-11-03 01:30 IST"}]}
    problem = refused(api.post(f"/v1/models/{job['model']}/predict", json=doubtful))
    assert "time zone" in problem["detail"]


def test_a_workbook_keeps_its_digits_dates_and_codes(api):
    grid = [
        ["dose", "day", "code", "ok", "label"],
        [1.23456789012e-7, date(2024, 3, 2), "007", True, 1],
        [3, datetime(2024, 3, 25, 12), 12, False, 2],
    ]
    corpus = create(api, workbook(Data=grid))
    assert corpus["classes"] == {"1": 1, "2": 1}
    assert [column(api, corpus["name"], name) for name in grid[0][:-1]] == [
        [1.23456789012e-7, 3],
        ["2024-03-02", "2024-03-25 12:00:00"],
        ["007", "12"],
        ["true", "false"],
    ]


def test_na_is_a_gap_among_words_and_a_code_among_codes(api):
    corpus = create(api, "colour,region,label\nred,EU,a\nNA,NA,b\n?,APAC,a\n")
    assert missing(corpus) == {"colour": 2, "region": 0}
    assert warned(corpus, "'region'", "missing_values")


def test_labels_that_look_like_gaps_are_classes_unless_told(api):
    content = "text,label\na,EU\nb,NA\nc,None\nd,null\n"
    corpus = create(api, content)
    assert list(corpus["classes"]) == ["EU", "NA", "None", "null"]
    assert warned(corpus, "'NA'", "missing")
    told = create(api, content, missing_values="NA")
    assert (list(told["classes"]), told["unlabelled_rows"]) == (["EU", "None", "null"], 1)


def test_codes_are_kept_as_typed(api):
    corpus = create(api, "code,label\n01,01\n1,1\n1.0,1.0\n02134,1\n")
    assert list(corpus["classes"]) == ["01", "1", "1.0"]
    assert column(api, corpus["name"], "code") == ["01", "1", "1.0", "02134"]


def test_json_labels_are_strings_as_typed(api):
    labels = ",".join(
        f'{{"text": "t", "label": {v}}}' for v in ("true", "1", "1.0", "1.50", "null")
    )
    body = f'{{"documents": [{labels}], "name": "{unique()}"}}'
    corpus = ok(api.post("/v1/corpora", content=body), 201)
    assert (list(corpus["classes"]), corpus["unlabelled_rows"]) == (["1", "1.0", "1.50", "true"], 1)


def test_labels_lose_outer_space_and_keep_their_case(api):
    corpus = create(api, "text,label\na,Spam\nb,spam\nc,spam \n")
    assert corpus["classes"] == {"Spam": 1, "spam": 2}
    assert warned(corpus, "'Spam', 'spam'", "case")


def test_a_long_cell_is_read_whole(api):
    text = 'a "long",\nstory.' * 8_750
    quoted = text.replace('"', '""')
    for tail in ("b,y\n", 'a 5" nail,y\n'):  # the second is not RFC 4180
        corpus = create(api, f'text,label\n"{quoted}",x\n{tail}')
        assert column(api, corpus["name"], "text")[0] == text


def test_a_label_that_nearly_always_differs_is_refused_but_few_shots_are_not(api):
    def labelled(labels):
        return "text,label\n" + "".join(f"some words,{label}\n" for label in labels)

    assert "an id or a quantity" in refused(send_file(api, labelled(range(50))))["detail"]
    assert len(create(api, labelled([*range(50)] * 2))["classes"]) == 50
    assert len(create(api, labelled("abc"))["classes"]) == 3


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("review,stars\ngreat fun,5\nawful mess,1\nloved it all,5\n", "stars"),
        ("length,species,width\n1.5,setosa,2.5\n4.1,virginica,2.1\n1.2,setosa,3\n", "species"),
        ("sex,smoker,target\nF,no,0\nM,no,1\nF,yes,1\n", "target"),
        ("5.1,3.5,0\n4.9,3.0,1\n4.7,3.2,0\n", "column_3"),
    ],
)
def test_an_obvious_label_is_found(api, content, label):
    corpus = create(api, content)
    assert (corpus["label_column"], corpus["rows"]) == (label, 3)


def test_a_doubtful_label_has_to_be_named(api):
    content = "long,Sweet Taste,fruit\nyes,yes,Banana\nno,yes,Orange\nyes,no,Banana\n"
    assert "label_column" in refused(send_file(api, content))["detail"]
    assert "'fruit'" in refused(send_file(api, content, label_column="friut"))["detail"]
    corpus = create(api, content, label_column="sweet_taste")
    assert kinds(corpus) == {"long": "category", "fruit": "category"}


def test_a_second_name_for_the_label_is_no_predictor(api):
    corpus = create(api, "text,label,label_text\nup,1,good\ndown,0,bad\n")
    assert kinds(corpus) == {"text": "text", "label_text": "ignored"}


def test_kinds_can_be_stated_at_upload_and_afterwards(api):
    content = "title,body,floor,label\nA b,one two three,1,x\nC d,four five six,2,y\n"
    corpus = create(api, content, text_columns="title", kinds='{"floor": "category"}')
    assert kinds(corpus) == {"title": "text", "body": "ignored", "floor": "category"}

    path = f"/v1/corpora/{corpus['name']}"
    changed = ok(api.patch(f"{path}/columns", json={"kinds": {"body": "text", "floor": "number"}}))
    assert kinds(changed) == {"title": "text", "body": "text", "floor": "number"}
    assert kinds(ok(api.get(f"{path}/versions/1"))) == kinds(corpus)
    for wrong in ({"title": "number"}, {"label": "text"}, {"flor": "text"}):
        refused(api.patch(f"{path}/columns", json={"kinds": wrong}))

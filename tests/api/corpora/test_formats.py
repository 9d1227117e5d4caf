"""The same rows, however they were saved."""

import csv
import gzip
import io
import json

import polars as pl
import pytest

from tests.api.corpora.shortcuts import (
    TEXTS,
    create,
    documents,
    kinds,
    pairs,
    rows,
    warned,
    workbook,
    zipped,
)
from tests.calls import refused, send_file, unique

GRID = [("text", "label"), *TEXTS]


def delimited(grid=GRID, end="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator=end, **dialect).writerows(grid)
    return text.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


CSV = delimited()
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in documents())
SAVED = {
    "commas": CSV,
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "bars": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "backslashes": delimited(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "tabs, never quoted": "".join(f"{label}\t{text}\n" for text, label in GRID),
    "spaces after commas": delimited(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "no header": delimited(TEXTS),
    "no header, label first": delimited([pair[::-1] for pair in TEXTS]),
    "CRLF": delimited(end="\r\n"),
    "CR": delimited(end="\r"),
    "no last line end": CSV.rstrip(),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": delimited(delimiter="\t", end="\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "Windows-1252": CSV.encode("cp1252"),
    "sep= line": "sep=;\n" + delimited(delimiter=";"),
    "title": "Tickets of May\n\n" + CSV,
    "padded title and details": "Tickets,\nExported:,2024-05-01\n,\n" + CSV,
    "empty rows and columns": delimited(
        [("", *row, "") for row in (*GRID[:2], ("", ""), *GRID[2:])]
    ),
    "blank lines": CSV.replace("\n", "\n\n"),
    "files joined": delimited([*GRID[:3], GRID[0], *GRID[3:]]),
    "header in capitals": delimited([(" TEXT ", "Label"), *TEXTS]),
    "R's write.csv": delimited([(n or "", *row) for n, row in enumerate(GRID)]),
    "R's write.table with commas": delimited(
        [GRID[0], *((n, *row) for n, row in enumerate(TEXTS, 1))]
    ),
    "R's write.table with spaces": delimited(
        [GRID[0], *((n, *row) for n, row in enumerate(TEXTS, 1))],
        delimiter=" ",
        quoting=csv.QUOTE_ALL,
    ),
    "title with a comma": "Tickets, May\n\n" + delimited([("comment", "topic"), *TEXTS]),
    "footnote": delimited([row[::-1] for row in GRID]) + "\nSource: the help desk\n",
    "CR doubled": delimited(end="\r\r\n", quoting=csv.QUOTE_ALL),
    "bare CR in a text": CSV.replace("charged twice", "charged\rtwice"),
    "gzip": gzip.compress(CSV.encode("utf-16")),
    "zipped table": zipped({"data.csv": CSV, "README": "Tickets", "__MACOSX/._data.csv": "\0"}),
    "JSON": json.dumps(documents(), indent=2),
    "JSON in a wrapper": json.dumps({"count": 4, "data": documents()}),
    "JSON by column": json.dumps(pl.DataFrame(documents()).to_dict(as_series=False)),
    "JSON, split": json.dumps({"columns": GRID[0], "index": [0, 1, 2, 3], "data": TEXTS}),
    "JSON, pandas' default": json.dumps(
        {name: {n: row[at] for n, row in enumerate(TEXTS)} for at, name in enumerate(GRID[0])}
    ),
    "JSON Lines": LINES,
    "JSON Lines, CRLF, gzip": gzip.compress(LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
    "JSON Lines, pasted": f"```json\n// May\n{LINES}```",
    "labels in lists of one": json.dumps([{"text": t, "label": [label]} for t, label in TEXTS]),
    "fastText": "".join(f"__label__{label} {text}\n" for text, label in TEXTS),
    "Parquet": parquet(pl.DataFrame(documents()).cast({"label": pl.Categorical})),
    "workbook": workbook(Tickets=GRID),
    "workbook with notes": workbook(
        Notes=[["Read me"]], Data=[["Tickets"], [], *((None, *row) for row in GRID)]
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_gives_the_same_rows(api, how):
    corpus = create(api, SAVED[how])
    (text,) = (name for name, kind in kinds(corpus).items() if kind != "ignored")
    assert kinds(corpus)[text] == "text"
    assert pairs(api, corpus["name"], text) == TEXTS


def test_the_reply_says_what_was_decided(api):
    content = "Report\n" + delimited(delimiter=";") + ";\nNo label here;\n"
    corpus = create(api, gzip.compress(content.encode("cp1252")))
    assert (corpus["version"], corpus["rows"], corpus["unlabelled_rows"]) == (1, 4, 1)
    assert list(corpus["classes"].items()) == [("billing", 2), ("delivery", 2)]
    assert {key: value for key, value in corpus["reading"].items() if value} == {
        "format": "delimited",
        "compression": "gzip",
        "encoding": "windows-1252",
        "delimiter": ";",
        "quotes": True,
        "header": True,
        "skip_rows": 1,
        "left_out": {"above the table": 1, "empty": 1},
    }


def test_a_dry_run_previews_and_stores_nothing(api):
    response = send_file(api, CSV, dry_run="true")
    preview = response.json()
    assert response.status_code == 200
    assert [(row["values"]["text"], row["label"]) for row in preview["preview"]] == TEXTS
    refused(api.get(f"/v1/corpora/{preview['name']}"), 404)


def test_each_decision_can_be_overridden(api):
    content = 'a:b\n1:2\n"привет:x\nмир":y\n'.encode("cp1251")
    options = {"encoding": "windows-1251", "delimiter": ":", "quotes": "false", "header": "false"}
    corpus = create(api, content, skip_rows=2, label_column="2", text_columns="1", **options)
    assert pairs(api, corpus["name"], "column_1") == [('"привет', "x"), ('мир"', "y")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file_decides_the_encoding(api, encoding):
    content = "text,label\n" + "plain words,a\n" * 20_000 + "sí,b\n"
    assert pairs(api, create(api, content.encode(encoding))["name"], label="b") == [("sí", "b")]


def test_stray_quotes_in_a_tab_file_swallow_no_rows(api):
    content = 'a\t"Quoted at the start\nb\tin between them\na\ta nail of 5"\nb\tthe last one\n'
    assert create(api, content)["classes"] == {"a": 2, "b": 2}


def test_a_zip_has_a_folder_for_each_class(api):
    files = {
        "mail/read me.txt": "notes",
        "mail/reçu/1.txt": "déjà vu".encode("cp1252"),
        "mail/spam/1.txt": "win\nmoney",
        "mail/spam/.DS_Store": b"\0\1",
    }
    corpus = create(api, zipped(files))
    assert pairs(api, corpus["name"]) == [("déjà vu", "reçu"), ("win\nmoney", "spam")]
    assert kinds(corpus) == {"text": "text", "file": "ignored"}
    assert corpus["reading"]["left_out"] == {"outside the class folders": 1}


def test_two_sheets_of_data_need_a_choice(api):
    book = workbook(May=GRID, June=GRID[:4])
    assert "sheet" in refused(send_file(api, book))["detail"]
    assert [create(api, book, sheet=sheet)["rows"] for sheet in ("june", "1")] == [3, 4]


def test_nested_objects_and_late_keys_become_columns(api):
    lines = [{"label": 1, "user": {"age": 30}}, {"label": True, "user": {"age": None}, "vip": True}]
    corpus = create(api, json.dumps(lines))
    assert [(row["label"], row["values"]) for row in rows(api, corpus["name"])] == [
        ("1", {"user.age": 30, "vip": None}),
        ("true", {"user.age": None, "vip": "true"}),
    ]


def test_repeated_header_names_are_told_apart(api):
    corpus = create(api, "x,x,x_2,label\n1,2,3,a\n4,5,6,b\n")
    assert rows(api, corpus["name"])[0]["values"] == {"x": 1, "x_3": 2, "x_2": 3}
    assert warned(corpus, "'x'", "'x_3'")


def test_units_and_totals_are_not_rows(api):
    grid = "item,weight,price,label\n,kg,EUR,\na,1,2,x\nb,3,4,y\nc,5,6,y\nTotal,9,12,\n"
    corpus = create(api, grid)
    assert (corpus["rows"], corpus["unlabelled_rows"], kinds(corpus)["weight"]) == (3, 0, "number")
    assert corpus["reading"]["left_out"] == {"units below the header": 1, "a row of totals": 1}


def test_blank_lines_under_a_wide_header_are_only_counted(api):
    header = "".join(f"c{n}," for n in range(300)) + "label\n"
    corpus = create(api, header + "1," * 300 + "a\n" + "\n" * 50_000)
    assert (corpus["rows"], corpus["reading"]["left_out"]) == (1, {"empty": 50_000})


def test_short_rows_are_kept_with_a_warning(api):
    corpus = create(api, "label,x,y\na,1,2\nb,3\n")
    assert corpus["rows"] == 2
    assert warned(corpus, "line 3")


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (b"", "no_rows", "empty"),
        ("text,label\n", "no_rows", "no rows"),
        ("text,label\none,a\ntwo, and more,b\nthree,a\n", "unreadable_file", "Line 3"),
        ('"text","label"\n"one","a"\n"two,b\n"three","a"\n', "unreadable_file", "line 3"),
        (CSV.encode("utf-16-le"), "wrong_encoding", "encoding"),
        (bytes(range(256)) * 9, "wrong_encoding", "encoding"),
        (gzip.compress(CSV.encode())[:-20], "unreadable_file", "unpacked"),
        (gzip.compress(gzip.compress(CSV.encode())), "unreadable_file", "twice"),
        (workbook(A=GRID)[:-50], "unreadable_file", "unpacked"),
        (SAVED["Parquet"][:-9], "unreadable_file", "Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "unreadable_file", "xlsx"),
        ("<!DOCTYPE html><html>Sign in</html>", "unreadable_file", "web page"),
        (zipped({"a.txt": "x", "b.txt": "y"}), "unreadable_file", "folder"),
        (zipped({"d/train.csv": CSV, "d/test.csv": CSV}), "unreadable_file", "several tables"),
        (zipped({"mimetype": "ods", "a/x.xml": "", "b/y.xml": ""}), "unreadable_file", "xlsx"),
        ("text,label\nЗдравствуйте мои друзья,да\n".encode("cp1251"), "wrong_encoding", "encoding"),
        ("{'text': 'one', 'label': 'a'}\n" * 3, "invalid_json", "double quotes"),
        (LINES + '{"text": oops}\n', "invalid_json", "line 5"),
        (json.dumps({"train": documents(), "test": documents()}), "unreadable_file", "'test'"),
        ("__label__a one\n__label__a __label__b two\n", "multi_label", "One label a row"),
        ('[{"text": "one", "labels": ["a", "b"]}]', "multi_label", "One label a row"),
        ("text,label\none,\"['a', 'b']\"\n", "multi_label", "One label a row"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_is_refused_with_its_cause(api, content, code, cause):
    name = unique()
    problem = refused(send_file(api, content, name=name))
    assert (problem["code"], cause in problem["detail"]) == (code, True), problem
    refused(api.get(f"/v1/corpora/{name}"), 404)


@pytest.mark.parametrize(
    ("file", "options", "classes", "gaps"),
    [
        ("spam.csv", {}, {"ham": 4825, "spam": 747}, {}),
        ("SMSSpamCollection", {}, {"ham": 4827, "spam": 747}, {}),
        ("bank.csv", {}, {"no": 4000, "yes": 521}, {}),
        ("adult.test", {}, {"<=50K.": 3053, ">50K.": 947}, {"column_2": 235}),
        ("breast-cancer-wisconsin.data", {}, {"2": 458, "4": 241}, {"column_7": 16}),
        ("titanic3.xlsx", {"label_column": "survived"}, {"0": 809, "1": 500}, {"age": 263}),
        ("test_public.json", {}, {str(n): 134 for n in range(100, 117) if n not in (105, 111)}, {}),
    ],
)
def test_published_files_give_their_counts(api, shared, file, options, classes, gaps):
    corpus = create(api, (shared / "data/as-published" / file).read_bytes(), **options)
    assert corpus["classes"] == classes
    assert gaps.items() <= {c["name"]: c["missing"] for c in corpus["columns"]}.items()


def test_the_published_multi_label_file_is_told_so(api, shared):
    content = (shared / "data/as-published/cooking.valid").read_bytes()
    assert refused(send_file(api, content))["code"] == "multi_label"

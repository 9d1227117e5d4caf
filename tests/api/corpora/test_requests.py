"""Limits, malformed requests, and the API description."""

import gzip
import json
import socket

import pytest

from tests.api.corpora.shortcuts import create, documents, pairs, send_rows, workbook, zipped
from tests.calls import ok, refused, send_file, unique, upload
from tests.server import KEY, Server

LIMITS = {
    "max_upload_bytes": 100_000,
    "max_unpacked_bytes": 200_000,
    "max_workbook_cells": 10_000,
    "max_rows": 20,
    "max_columns": 5,
    "max_classes": 3,
    "max_document_chars": 50,
    "max_json_depth": 4,
}
HEADER = "text,label\n"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("strict"), "--no-worker", upload_timeout_seconds=0.3, **LIMITS
    ) as server:
        yield server


@pytest.mark.parametrize(
    ("setting", "content"),
    [
        ("max_upload_bytes", HEADER + "a" * 100_000),
        ("max_unpacked_bytes", gzip.compress(b"a" * 5_000_000)),
        ("max_unpacked_bytes", zipped({"a/1": "a" * 150_000, "b/1": "b" * 150_000})),
        ("max_workbook_cells", workbook(A=[["a"], *[[]] * 5_000, [None] * 4 + ["far"]])),
        ("max_rows", HEADER + "a,b\n" * 21),
        ("max_columns", "a,b,c,d,e,label\n1,2,3,4,5,x\n"),
        ("max_columns", json.dumps([{"label": "x", name: 1} for name in "abcde"])),
        ("max_classes", HEADER + "a,1\na,2\na,3\na,4\n"),
        ("max_document_chars", HEADER + "é" * 51 + ",b\n"),
        ("max_json_depth", '[{"label": "a", "x": [[[[1]]]]}]'),
        ("max_json_depth", '[{"x": ' + "[" * 50_000),
    ],
    ids=lambda value: value if value in LIMITS else "",
)
def test_past_a_limit_the_refusal_names_it(strict, setting, content):
    problem = refused(send_file(strict.api, content), 413 if "bytes" in setting else 422)
    assert f"SORTAL_{setting.upper()}" in problem["detail"]


def test_a_file_at_the_limits_is_taken_and_can_grow_no_more(strict):
    content = "text,b,c,d,label\n" + "".join(f"{'é' * 50},1,2,3,{n % 3}\n" for n in range(20))
    corpus = create(strict.api, content)
    problem = refused(send_rows(strict.api, corpus["name"], "text,b,c,d,label\na,1,2,3,0\n"))
    assert problem["code"] == "too_many_rows"


def answer_to(server, headers, body):
    key = f"Authorization: Bearer {KEY}"
    head = f"POST /v1/corpora HTTP/1.1\r\nHost: test\r\n{key}\r\n{headers}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(head.encode() + body)
        return int(connection.recv(4096).split()[1])


def test_an_oversized_upload_is_refused_before_it_ends(strict):
    assert answer_to(strict, "Content-Length: 9000000", b"") == 413
    chunk = b"%x\r\n%b\r\n" % (100_001, b" " * 100_001)
    assert answer_to(strict, "Transfer-Encoding: chunked", chunk) == 413


def test_a_stalled_upload_times_out(strict):
    assert answer_to(strict, "Content-Length: 100", b'{"name": ') == 408


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "Expecting '{'"),
        ("[]", "Expecting '{'"),
        ('{"name": "n", "documents": [{"text": "a", "label": "b"}', "Expecting"),
        ('{"name": "n"}', "documents"),
        ('{"name": "n", "documents": []}', "documents"),
        ('{"name": "n", "documents": "text"}', "documents"),
        ('{"name": "n", "documents": ["text"]}', "Row 1"),
        ('{"documents": [{"text": "a", "label": "b"}]}', "name"),
        ('{"name": "a/b", "documents": [{"text": "a", "label": "b"}]}', "name"),
        ('{"name": 5, "lable": 1, "documents": [{"text": "a", "label": "b"}]}', "lable"),
        ('{"name": "n", "documents": [{"text": "a"}]}', "label"),
        ('{"name": "n", "documents": [{"text": "a", "label": null}]}', "label"),
        ('{"name": "n", "documents": [{"text": "a\\ud800", "label": "b"}]}', "surrogate"),
        ('{"name": "n", "documents": [{"\\ud800": "a", "label": "b"}]}', "surrogate"),
        ('{"name": "n", "documents": [{"x": NaN, "label": "b"}]}', "NaN"),
        ('{"name": "n", "documents": [{"x": 1e999, "label": "b"}]}', "finite"),
        (b'{"name": "n", "documents": [{"text": "\xff", "label": "b"}]}', "utf-8"),
    ],
)
def test_a_bad_json_body_is_refused_with_its_cause(api, body, cause):
    response = api.post("/v1/corpora", content=body, headers={"Content-Type": "application/json"})
    assert cause in refused(response)["detail"]


@pytest.mark.parametrize(
    "option",
    [
        {"lable_column": "x"},
        {"encoding": "klingon"},
        {"encoding": "rot13"},
        {"encoding": "utf-32"},
        {"delimiter": "ab"},
        {"header": "perhaps"},
        {"kinds": "{"},
        {"kinds": '{"text": "colour"}'},
        {"id_column": "label"},
        {"skip_rows": "9"},
    ],
)
def test_a_bad_option_is_refused(api, option):
    refused(send_file(api, HEADER + "a,b\n", **option))


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("multipart/form-data", "x"),
        ("multipart/form-data; boundary=b", "nonsense"),
        (
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="file"\r\n\r\na,b',
        ),
        (
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="name"\r\n\r\nn\r\n--b--',
        ),
        ("text/csv", HEADER),
    ],
)
def test_a_broken_form_is_refused(api, content_type, body):
    refused(api.post("/v1/corpora", content=body, headers={"Content-Type": content_type}))


def test_nul_characters_are_stored_except_in_a_label(api):
    name = upload(api, [{"text": "a\0b", "y\0": "c"}], label_column="y")
    assert pairs(api, name) == [("a\0b", "c")]
    appended = {"documents": [{"text": "a", "y": "c\0d"}]}
    assert refused(api.post(f"/v1/corpora/{name}/rows", json=appended))["code"] == "invalid_label"


def test_the_described_examples_work(api):
    paths = ok(api.get("/openapi.json"))["paths"]
    content = paths["/v1/corpora"]["post"]["requestBody"]["content"]
    corpus = ok(
        api.post("/v1/corpora", json=content["application/json"]["example"] | {"name": unique()}),
        201,
    )
    assert corpus["classes"] == {"billing": 6, "delivery": 6}
    fields = content["multipart/form-data"]["schema"]["properties"]
    form = {name: field["example"] for name, field in fields.items() if name != "file"}
    assert create(api, json.dumps(documents()), **form | {"name": unique()})["rows"] == 4


def test_a_zip_of_too_many_files_is_refused_before_they_are_listed(api):
    content = bytearray(zipped({"a/1": "one", "b/1": "two"}))
    content[-10:-6] = (1 << 30).to_bytes(4, "little")  # the size that its list of files claims
    assert refused(send_file(api, bytes(content)), 413)["code"] == "too_many_files"


def test_a_refusal_lists_every_name_that_would_do(api):
    names = ["it's", *"abcdefghijklmnop"]
    content = "\n".join([",".join(names), *(",".join([cell] * len(names)) for cell in "xyxy")])
    for options, code in (({}, "no_label_column"), ({"label_column": "z"}, "unknown_column")):
        problem = refused(send_file(api, content, header=True, **options))
        assert (problem["code"], problem["choices"]) == (code, names)

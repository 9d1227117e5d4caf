import csv
import gzip
import io
import json
import random

import polars as pl
import pytest
from sqlalchemy import select

from app.blobs import Blob
from app.jobs.tables import Job
from tests.calls import QUICK, finished, ok, predict, refused, train, upload


def send(api, model, content, **options):
    files = {"file": ("data", content)}
    return api.post(f"/v1/models/{model['model']}/score", data=options, files=files)


def succeeded(api, response):
    job = finished(api, ok(response, 202))
    assert (job["status"], job["progress"]) == ("succeeded", 1), job["error"]
    return job


def download(api, job, form, **query):
    response = api.get(f"/v1/jobs/{job['id']}/result", params={"format": form} | query)
    assert response.status_code == 200, response.text
    return response.content


def rows_of(api, job):
    return [json.loads(line) for line in download(api, job, "jsonl").splitlines()]


def scored(api, model, content, **options):
    return rows_of(api, succeeded(api, send(api, model, content, **options)))


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "encode",
    [
        lambda frame: frame.write_csv(),
        lambda frame: frame.write_csv(separator=";", decimal_comma=True).encode("utf-16"),
        lambda frame: gzip.compress(frame.write_ndjson().encode()),
        lambda frame: frame.write_json(),
        lambda frame: written(frame.write_parquet),
        lambda frame: written(frame.write_excel),
    ],
)
def test_any_format_gets_the_posteriors_of_predict(api, table_model, loans, encode):
    rows = scored(api, table_model, encode(pl.DataFrame(loans[:40])))
    expected = predict(api, table_model, loans[:40])
    assert [row["row"] for row in rows] == [*range(1, 41)]
    assert [row["p_safe"] for row in rows] == [p["probabilities"]["safe"] for p in expected]
    assert [row["label"] for row in rows] == [p["label"] for p in expected]
    assert [row["input_label"] for row in rows] == [loan["label"] for loan in loans[:40]]


def test_each_download_has_many_parts_in_order(api, documents_model):
    texts = [f"refund number {n} " + "x" * 300 for n in range(15_000)]
    content = pl.DataFrame({"id": range(15_000), "text": texts, "unwanted": "a"}).write_csv()
    job = succeeded(api, send(api, documents_model, content, columns="id", probabilities=False))
    assert job["result"]["columns"] == ["row", "id", "label", "confidence", "warning", "error"]
    frame = pl.read_parquet(download(api, job, "parquet"))
    assert frame["id"].to_list() == [str(n) for n in range(15_000)]
    assert frame.to_dicts() == rows_of(api, job)
    assert pl.read_csv(download(api, job, "csv"), schema=frame.schema).equals(frame)
    assert download(api, job, "csv", columns="label,id").startswith(b"label,id\nbilling,0\n")
    assert "'nope'" in refused(api.get(f"/v1/jobs/{job['id']}/result?columns=nope"))["detail"]


def test_a_bad_row_is_reported_in_its_place(api, table_model):
    lines = ["id,income,region", "a,80,EU", "b,lots,EU", "c,1,EU,x,y", "d,1e999,EU", "e,NA,Mars"]
    content = "\n".join([*lines, ",,", *["f,20,NA"] * 20, "", ""])
    job = succeeded(api, send(api, table_model, content))
    rows = rows_of(api, job)
    assert [row["id"] for row in rows] == [*"abcde", None, *"f" * 20]
    assert [row["label"] is None for row in rows[:7]] == [False, *[True] * 3, *[False] * 3]
    assert "'lots' in column 'income'" in rows[1]["error"] and rows[1]["p_safe"] is None
    assert "Line 4 has 5 cells" in rows[2]["error"] and "finite" in rows[3]["error"]
    assert "'Mars'" in rows[4]["warning"] and rows[6]["warning"] is None
    assert (job["result"]["rows"], job["result"]["failed"]) == (26, 3)
    assert sum(job["result"]["predicted"].values()) == 23


def test_a_broken_json_line_or_a_huge_document_is_reported_in_its_place(api, documents_model):
    good, huge = '{"text": "refund"}', json.dumps({"text": "a" * 2_000_001})
    lines = [good, '{"text": "cut', good, '{"text": "a"', good, "7", huge, good, '{"text":']
    rows = scored(api, documents_model, "\n".join(lines))
    assert [row["label"] for row in rows] == ["billing", None] * 3 + [None, "billing", None]
    assert "not an object" in rows[5]["error"] and "2,000,001" in rows[6]["error"]
    assert [*rows[0]][:3] == ["row", "text", "label"]


def test_a_bare_list_of_documents_keeps_every_line(api, documents_model):
    lines = ["please refund my card, now", "where is my parcel today", "", "Note: I cannot log in"]
    rows = scored(api, documents_model, "\n".join(lines) + "\n", min_confidence=0.6)
    assert [row["column_1"] or "" for row in rows] == lines
    assert rows[0]["label"] == "billing" and rows[2]["label"] is None


def test_text_never_becomes_a_formula_in_csv(api):
    documents = [{"text": f"{word} thing", "label": word} for word in ("=a", "@b") for _ in "123"]
    model = train(api, upload(api, documents), **QUICK)
    content = pl.DataFrame({"text": ["=a+1", "-b"], "=*": ["+cmd", "-1"], "*": "x"}).write_csv()
    job = succeeded(api, send(api, model, content, header=True))
    header, first, second = csv.reader(io.StringIO(download(api, job, "csv").decode()))
    assert header[1:5] == ["text", "'=*", "*", "label"]
    assert (first[1:5], second[1:3]) == (["'=a+1", "'+cmd", "x", "'=a"], ["'-b", "-1"])
    assert rows_of(api, job)[0]["text"] == "=a+1"
    assert job["result"]["shares"] is None and "validation 'none'" in job["warnings"][0]


def test_shares_are_corrected_overall_and_by_group(api):
    draw = random.Random(1)

    def sample(size, share, **more):
        labels = ["yes" if n < share * size else "no" for n in range(size)]
        return [{"x": draw.gauss(label == "yes", 0.8), "label": label} | more for label in labels]

    model = train(api, upload(api, sample(4000, 0.5)), algorithm="naive_bayes")
    rows = sample(3000, 0.1, city="Oslo") + sample(3000, 0.7, city=None)
    result = succeeded(api, send(api, model, json.dumps(rows), group_column="city"))["result"]
    assert result["shares"]["yes"]["share"] == pytest.approx(0.4, abs=0.04)
    oslo, nowhere = result["groups"]
    assert (oslo["group"], nowhere["group"], oslo["rows"]) == ("Oslo", None, 3000)
    assert oslo["shares"]["yes"]["predicted_share"] > 0.25
    assert oslo["shares"]["yes"]["share"] == pytest.approx(0.1, abs=0.05)
    assert nowhere["shares"]["yes"]["share"] == pytest.approx(0.7, abs=0.05)

    alike = json.dumps(sample(3000, 0.5, city="Oslo"))
    wide, narrow = (
        succeeded(api, send(api, model, alike, group_column="city", random_sample=said))["result"]
        for said in ("false", "true")
    )
    (low, high), usual = narrow["shares"]["yes"]["interval"], wide["shares"]["yes"]["interval"]
    assert low < 0.5 < high < low + 0.7 * (usual[1] - usual[0])
    assert narrow["groups"] == wide["groups"]


def test_a_corpus_has_its_unlabelled_rows_scored(api, table_model, loans):
    rows = [
        row | {"key": f"k{n}"} | ({"label": None} if n % 3 else {}) for n, row in enumerate(loans)
    ]
    path, corpus = f"/v1/models/{table_model['model']}/score", upload(api, rows, id_column="key")
    job = succeeded(api, api.post(path, json={"corpus": corpus, "group_column": "region"}))
    found, unlabelled = rows_of(api, job), [row for row in rows if not row["label"]]
    assert [(row["row"], row["key"]) for row in found[:3]] == [(2, "k1"), (3, "k2"), (5, "k4")]
    assert [row["label"] for row in found] == [
        p["label"] for p in predict(api, table_model, unlabelled)
    ]
    assert {group["group"] for group in job["result"]["groups"]} == {"EU", "NA", "APAC"}
    job = succeeded(
        api, api.post(path, json={"corpus": corpus, "rows": "all", "columns": ["label"]})
    )
    assert [row["input_label"] for row in rows_of(api, job)] == [row["label"] for row in rows]
    assert refused(api.post(path, json={"corpus": table_model["corpus"]}))["code"] == "no_rows"
    ok(api.post(f"/v1/corpora/{corpus}/erase", json={"ids": ["k1"]}))
    refused(api.get(f"/v1/jobs/{job['id']}/result"), 404)


@pytest.mark.parametrize(
    ("content", "options", "code"),
    [
        ("incom,region\n1,EU", {}, "missing_column"),
        ("income,region\n", {}, "no_rows"),
        ("income,region\n1,EU", {"columns": "id"}, "unknown_column"),
        ("income,region\n1,EU", {"label_column": "region"}, "invalid_request"),
        (
            "income,region\n" + "".join(f"{n},EU\n" for n in range(10_001)),
            {"group_column": "income"},
            "too_many_groups",
        ),
    ],
    ids=range(5),
)
def test_a_file_that_does_not_fit_is_refused_at_once(api, table_model, content, options, code):
    assert refused(send(api, table_model, content, **options))["code"] == code


def test_inputs_go_when_scored_and_results_with_the_job(server, api, documents_model):
    job = succeeded(api, send(api, documents_model, "text\nrefund"))
    with server.session() as session:
        files = session.get(Job, job["id"]).files
    assert list(files) == ["result-000000"]
    ok(api.delete(f"/v1/jobs/{job['id']}"), 204)
    with server.session() as session:
        assert session.scalar(select(Blob).where(Blob.id.in_(files.values()))) is None
    assert refused(api.get(f"/v1/jobs/{documents_model['id']}/result"), 404)

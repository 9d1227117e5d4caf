"""A corpus after its upload: appends, corrections, replacement, erasure and deletion."""

import random
from collections import Counter

import pytest

from tests.api.corpora.shortcuts import (
    TEXTS,
    column,
    create,
    documents,
    kinds,
    missing,
    pairs,
    rows,
    send_rows,
    warned,
)
from tests.calls import finished, ok, refused, send_file, submit, unique, upload

PEOPLE = "id,age,town,label\n1,30,Oslo,a\n2,,Rome,b\n3,50,Oslo,a\n"


def test_an_append_makes_a_version_and_warns_of_new_labels(api):
    name = upload(api, documents())
    corpus = ok(send_rows(api, name, "Label;TEXT\nreturns;Take it back\n;Who knows\n"), 201)
    assert (corpus["version"], corpus["added_rows"], corpus["unlabelled_rows"]) == (2, 2, 1)
    assert warned(corpus, "New labels", "'returns'")
    assert pairs(api, name) == [*TEXTS, ("Take it back", "returns"), ("Who knows", None)]
    assert pairs(api, name, version=1) == TEXTS
    versions = ok(api.get(f"/v1/corpora/{name}/versions"))["items"]
    assert [(v["change"], v["rows"]) for v in versions] == [("append", 5), ("upload", 4)]


def test_rows_are_paged_and_filtered(api):
    name = upload(api, documents())
    ok(send_rows(api, name, [{"text": "no label"}]), 201)

    def numbers(**query):
        page = ok(api.get(f"/v1/corpora/{name}/rows", params=query))
        return [row["row"] for row in page["items"]], page["total"]

    assert numbers(offset=3, limit=5) == ([4, 5], 5)
    assert numbers(label="billing", offset=1) == ([4], 2)
    assert numbers(unlabelled=True) == ([5], 1)
    assert numbers(unlabelled=False, limit=1) == ([1], 4)
    assert numbers(label="none") == ([], 0)
    assert numbers(offset=9) == ([], 5)


def test_an_appended_row_replaces_the_one_with_its_id(api):
    name = upload(api, PEOPLE, id_column="id")
    more = [
        {"id": n, "age": 41, "town": town, "label": "c"}
        for n, town in ((2, "X"), (2, "Y"), (4, "Z"))
    ]
    corpus = ok(send_rows(api, name, more), 201)
    assert (corpus["added_rows"], corpus["replaced_rows"]) == (1, 1)
    assert (corpus["classes"], missing(corpus)["age"]) == ({"a": 2, "c": 2}, 0)
    towns = {row["row"]: row["values"]["town"] for row in rows(api, name)}
    assert towns == {1: "Oslo", 2: "Y", 3: "Oslo", 4: "Z"}
    assert column(api, name, "town", version=1) == ["Oslo", "Rome", "Oslo"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("agee,town,label\n1,Oslo,a\n", "'age'"),
        ("age,town,lable\n1,Oslo,a\n", "'label'"),
        ("age,town,label\n1,Oslo,a\nold,Oslo,a\n", "Row 2"),
    ],
)
def test_an_append_that_does_not_fit_changes_nothing(api, content, cause):
    name = upload(api, PEOPLE)
    assert cause in refused(send_rows(api, name, content))["detail"]
    assert ok(api.get(f"/v1/corpora/{name}"))["version"] == 1


def test_an_append_follows_the_corpus_rules_in_its_own_spelling(api):
    first = "day,size,region,label\n25/03/2024,1.5,EU,a\n26/03/2024,2,AS,NA\n"
    name = upload(api, first, missing_values="?")
    corpus = ok(send_rows(api, name, "day;size;region;label;note\n01/02/2024;2,5;NA;?;x\n"), 201)
    assert rows(api, name)[-1] == {
        "row": 3,
        "label": None,
        "values": {"day": "2024-02-01", "size": 2.5, "region": "NA", "note": "x"},
    }
    assert (kinds(corpus)["note"], missing(corpus)["note"]) == ("ignored", 2)


def test_a_dry_append_changes_nothing(api):
    name = upload(api, PEOPLE, id_column="id")
    preview = ok(send_rows(api, name, "id,age,town,label\n1,31,Oslo,b\n", dry_run="true"))
    assert (preview["replaced_rows"], preview["classes"]) == (1, {"a": 1, "b": 2})
    assert ok(api.get(f"/v1/corpora/{name}"))["classes"] == {"a": 2, "b": 1}


def test_replacing_keeps_the_numbers_of_rows_that_stay(api):
    name = upload(api, documents([*TEXTS, TEXTS[0]]))
    changed = [("Brand new", "billing"), (TEXTS[2][0], "other"), TEXTS[0], TEXTS[0], TEXTS[0]]
    corpus = ok(send_rows(api, name, documents(changed), "PUT"))
    assert corpus["classes"] == {"billing": 1, "delivery": 3, "other": 1}
    assert pairs(api, name) == changed
    assert [row["row"] for row in rows(api, name)] == [6, 3, 1, 5, 7]


def test_replacing_keeps_what_was_stated(api):
    content = "floor,town,kind\n1,Oslo,a\n2,Rome,b\n"
    name = upload(api, content, label_column="kind", kinds='{"floor": "category"}')
    corpus = ok(send_rows(api, name, content + "3,Oslo,a\n", "PUT"))
    assert (corpus["label_column"], kinds(corpus)["floor"]) == ("kind", "category")


def test_classes_are_renamed_swapped_and_merged(api):
    name = upload(api, documents([("1", "a"), ("2", "b"), ("3", "c"), ("4", "d")]))
    path = f"/v1/corpora/{name}/classes"
    corpus = ok(api.patch(path, json={"rename": {"a": "b", "b": "a", "c": "a", "d": None}}))
    assert (corpus["classes"], corpus["unlabelled_rows"]) == ({"a": 2, "b": 1}, 1)
    assert [row["label"] for row in rows(api, name)] == ["b", "a", "a", None]
    assert "'z'" in refused(api.patch(path, json={"rename": {"z": "a"}}))["detail"]


def test_labels_are_corrected_by_row(api):
    name = upload(api, documents())
    path = f"/v1/corpora/{name}/labels"
    body = {"labels": [{"row": 2, "label": "billing"}]}
    assert ok(api.patch(path, json=body))["classes"] == {"billing": 3, "delivery": 1}
    assert ok(api.patch(path, json=body))["version"] == 2
    assert pairs(api, name, version=1) == TEXTS
    assert "99" in refused(api.patch(path, json={"labels": [{"row": 99, "label": "a"}]}))["detail"]


@pytest.mark.parametrize(
    "which", [{"ids": [1]}, {"rows": [1]}, {"column": "AGE", "values": ["30.0"]}]
)
def test_erasure_reaches_every_version(api, which):
    name = upload(api, PEOPLE, id_column="id")
    ok(send_rows(api, name, "id,age,town,label\n1,31,Bern,c\n"), 201)
    erased = ok(api.post(f"/v1/corpora/{name}/erase", json=which))
    assert (erased["erased_rows"], erased["versions"]) == (1, [1, 2])
    for version in ok(api.get(f"/v1/corpora/{name}/versions"))["items"]:
        assert version["classes"] == {"a": 1, "b": 1}
        assert column(api, name, "id", version=version["version"]) == ["2", "3"]


def test_any_history_of_changes_matches_a_plain_record(api):
    chance = random.Random(4)
    name = upload(api, [{"id": 0, "x": 1, "label": "a"}], id_column="id")
    path, history = f"/v1/corpora/{name}", [{"0": (1, "a")}]
    for _ in range(50):
        state, label = dict(history[-1]), chance.choice("abc")
        ids = [str(n) for n in chance.sample(range(12), 3)]
        action = chance.choice(["POST", "POST", "PUT", "correct", "correct", "erase", "restore"])
        if action == "erase":
            ok(api.post(f"{path}/erase", json={"ids": ids[:1]}))
            history = [{k: v for k, v in old.items() if k != ids[0]} for old in history]
            continue
        if action == "restore":
            number = chance.randint(1, len(history))
            ok(api.post(f"{path}/versions/{number}/restore"), 201)
            state = history[number - 1]
        elif action == "correct":
            wrong = [row for row in rows(api, name) if row["label"] != label][:1]
            if not wrong:
                continue
            ok(
                api.patch(
                    f"{path}/labels", json={"labels": [{"row": wrong[0]["row"], "label": label}]}
                )
            )
            state[wrong[0]["values"]["id"]] = (wrong[0]["values"]["x"], label)
        else:
            new = dict(zip(ids, [(5, label), (None, "b"), (7, None)], strict=True))
            sent = [{"id": key, "x": x, "label": each} for key, (x, each) in new.items()]
            assert send_rows(api, name, sent, action).is_success
            state = new if action == "PUT" else state | new
        history.append(state)

    for number, state in enumerate(history, 1):
        stored = rows(api, name, version=number)
        assert len(stored) == len(state)
        assert {r["values"]["id"]: (r["values"]["x"], r["label"]) for r in stored} == state
        version = ok(api.get(f"{path}/versions/{number}"))
        assert version["classes"] == Counter(label for _, label in state.values() if label)
        assert missing(version)["x"] == sum(x is None for x, _ in state.values())


def test_a_taken_name_is_never_overwritten_and_a_deleted_one_is_free(api):
    name = upload(api, documents())
    assert refused(send_file(api, PEOPLE, name=name), 409)["code"] == "name_taken"
    refused(api.post("/v1/corpora", json={"name": name, "documents": documents()}), 409)
    listed = ok(api.get("/v1/corpora", params={"limit": 1}))["items"]
    assert [(corpus["name"], corpus["rows"]) for corpus in listed] == [(name, 4)]

    ok(api.delete(f"/v1/corpora/{name}"), 204)
    for path in ("", "/rows", "/versions", "/versions/1", "/profile", "%00"):
        refused(api.get(f"/v1/corpora/{name}{path}"), 404)
    refused(send_rows(api, name, PEOPLE), 404)
    assert create(api, PEOPLE, name=name)["version"] == 1


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_erasure_leaves_nothing_in_sqlites_files(server, api):
    secret = random.Random(7).randbytes(12).hex()

    def is_on_disk():
        files = server.settings["data_dir"].glob("sortal.db*")
        return any(secret.encode() in file.read_bytes() for file in files)

    rows = [dict.fromkeys("abcdefg", value) | {"label": "x"} for value in (secret, "other")]
    name = upload(api, rows)
    assert is_on_disk()
    ok(api.post(f"/v1/corpora/{name}/erase", json={"rows": [1]}))
    assert not is_on_disk()


def test_erasure_reaches_what_quoted_the_row(api):
    secret, name = unique("secret"), unique("corpus")
    cells = [f"{n},2024-01-{1 + n % 28:02} 10:00,{'ab'[n % 2]}" for n in range(40)]
    content = "\n".join(["x,sent,label", *cells, f"{secret},2024-02-01 11:11 IST,a"])
    request = {"data": {"name": name}, "files": {"file": content.encode()}}
    request["headers"] = {"Idempotency-Key": name}
    assert secret in api.post("/v1/corpora", **request).text
    job = finished(api, ok(submit(api, name, validation={"time_column": "sent"}), 202))
    assert "11:11 IST" in job["error"]

    ok(api.post(f"/v1/corpora/{name}/erase", json={"rows": [41]}))
    assert secret not in api.get(f"/v1/corpora/{name}/versions").text
    assert refused(api.post("/v1/corpora", **request), 409)["code"] == "already_done"
    refused(api.get(f"/v1/jobs/{job['id']}"), 404)

import pytest
from sqlalchemy import func, select

from app.blobs import Blob, BlobChunk
from app.registry.service import find_version
from tests.calls import QUICK, new_key, ok, refused, train, unique, upload


@pytest.fixture
def model(api, tickets):
    """The path of a model with three versions."""
    name = unique()
    for _ in range(3):
        train(api, tickets, model=name, **QUICK)
    return f"/v1/models/{name}"


def answering(api, model, **options):
    return ok(api.post(f"{model}/predict", json={"inputs": ["refund"]} | options))["version"]


def promote(api, model, version, alias="production"):
    return api.put(f"{model}/aliases/{alias}", json={"version": version})


def test_only_the_first_version_serves_until_another_is_promoted(api, model):
    described = ok(api.get(model))
    assert described["aliases"] == {"production": 1}
    assert [version["version"] for version in described["versions"]] == [1, 2, 3]
    assert answering(api, model) == 1
    ok(promote(api, model, 3))
    ok(promote(api, model, 2, "staging"))
    assert [answering(api, model, version=v) for v in (None, "staging", 1, "1")] == [3, 2, 1, 1]
    listed = ok(api.get("/v1/models", params={"limit": 1000}))["items"]
    (summary,) = [item for item in listed if item["name"] == described["name"]]
    assert summary["aliases"] == {"production": 3, "staging": 2}
    assert (summary["version_count"], summary["production"]["version"]) == (3, 3)
    page = ok(api.get(f"{model}/versions", params={"limit": 2}))
    assert ([item["version"] for item in page["items"]], page["total"]) == ([3, 2], 3)


def test_each_rollback_goes_one_promotion_further_back(server, api, model):
    key = new_key(api, "write")
    for version in (2, 3, 3):
        ok(promote(server.client(key["key"]), model, version))
    for expected in (2, 1):
        assert ok(api.post(f"{model}/aliases/production/rollback"))["version"] == expected
        assert answering(api, model) == expected
    last = api.post(f"{model}/aliases/production/rollback")
    assert refused(last, 409)["code"] == "nothing_to_roll_back"
    moves = ok(api.get(f"{model}/aliases/production/history"))["items"][::-1]
    steps = [(move["previous_version"], move["version"]) for move in moves]
    assert steps == [(None, 1), (1, 2), (2, 3), (3, 2), (2, 1)]
    assert moves[1]["actor"] == f"{key['name']} ({key['id']})"


def test_a_rollback_passes_over_a_deleted_version(api, model):
    for version in (2, 3):
        ok(promote(api, model, version))
    ok(api.delete(f"{model}/versions/2"), 204)
    assert ok(api.post(f"{model}/aliases/production/rollback"))["version"] == 1
    refused(api.post(f"{model}/aliases/production/rollback"), 409)


def test_a_version_with_an_alias_is_kept_and_a_number_is_never_reused(api, tickets, model):
    ok(promote(api, model, 3, "staging"))
    assert "staging" in refused(api.delete(f"{model}/versions/3"), 409)["detail"]
    refused(api.delete(f"{model}/aliases/production"), 409)
    ok(api.delete(f"{model}/aliases/staging"), 204)
    ok(api.delete(f"{model}/versions/3"), 204)
    for version, code in [(3, "version_not_found"), ("staging", "alias_not_found")]:
        reply = api.post(f"{model}/predict", json={"inputs": ["a"], "version": version})
        assert refused(reply, 404)["code"] == code
    refused(promote(api, model, 3), 404)
    refused(promote(api, model, 1, "7"))
    assert train(api, tickets, model=model.split("/")[-1], **QUICK)["version"] == 4


def test_a_deleted_model_takes_its_files_and_never_answers_again(server, api, model):
    name = model.split("/")[-1]
    answering(api, model)
    with server.session() as session:
        file_id = find_version(session, model=name, number=1).file_id
    ok(api.delete(model), 204)
    with server.session() as session:
        assert session.scalar(select(func.count()).where(Blob.id == file_id)) == 0
    gone = api.post(f"{model}/predict", json={"inputs": ["a"]})
    assert refused(gone, 404)["code"] == "model_not_found"
    train(
        api, upload(api, "text,label\n" + "hot sun,day\ncold moon,night\n" * 3), model=name, **QUICK
    )
    reply = ok(api.post(f"{model}/predict", json={"inputs": ["moon"]}))
    assert (reply["version"], reply["predictions"][0]["label"]) == (4, "night")


def test_a_damaged_version_says_so_and_is_not_promoted(server, api, model):
    with server.session() as session:
        file_id = find_version(session, model=model.split("/")[-1], number=2).file_id
        chunk = session.get(BlobChunk, (file_id, 0))
        # Still a model that loads, so only the checksum can tell.
        chunk.data = chunk.data.replace(b'"billing"', b'"bilding"')
    asked = api.post(f"{model}/predict", json={"inputs": ["a"], "version": 2})
    for reply in (asked, promote(api, model, 2)):
        assert refused(reply, 503)["code"] == "damaged_model"
    assert answering(api, model) == 1
    ok(api.delete(f"{model}/versions/2"), 204)


def test_an_alias_stands_for_its_version_everywhere(api, tickets):
    job = train(api, tickets, algorithm="naive_bayes")
    train(api, tickets, model=job["model"], **QUICK)
    model = f"/v1/models/{job['model']}"
    assert ok(api.put(f"{model}/aliases/kept", json={"version": "production"}))["version"] == 1
    for part in ("", "/metrics", "/influence", "/predictions", "/export"):
        by_number, by_alias = (api.get(f"{model}/versions/{v}{part}") for v in (1, "kept"))
        assert (by_alias.status_code, by_alias.content) == (200, by_number.content)
        assert refused(api.get(f"{model}/versions/no{part}"), 404)["code"] == "alias_not_found"
        for number in (0, 3, 10**30):
            problem = refused(api.get(f"{model}/versions/{number}{part}"), 404)
            assert problem["code"] == "version_not_found"

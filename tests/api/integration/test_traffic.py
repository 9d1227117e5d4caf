import random
from datetime import timedelta

import polars as pl
import pytest
from sqlalchemy import func, select

from app.traffic.tables import Period
from tests.calls import QUICK, eventually, measured, ok, predict, refused, train, upload

TEXTS = ["refund my payment", "where is my parcel", "zzz qqq"]


def read(api, job, what, **query):
    return ok(api.get(f"/v1/models/{job['model']}/{what}", params=query))


def drifted(report):
    return {each["column"] or each["signal"] for each in report["signals"] if each["drifted"]}


def aliased(api, job):
    return [each for each in ok(api.get("/v1/summary"))["aliases"] if each["model"] == job["model"]]


def test_traffic_and_metrics_agree_with_the_replies(api, tickets):
    first = train(api, tickets, algorithm="naive_bayes")
    second = train(api, tickets, model=first["model"], **QUICK)
    replies = predict(api, first, TEXTS * 500, min_confidence=0.5) + predict(api, second, TEXTS[:1])
    confidence = sum(reply["confidence"] for reply in replies)
    for window, steps in (("10m", 10), ("24h", 24), ("365d", 365)):
        traffic = read(api, first, "traffic", window=window)
        assert (traffic["predictions"], traffic["abstentions"], traffic["warned"]) == (
            1501,
            500,
            500,
        )
        assert traffic["versions"] == {"1": 1500, "2": 1} and traffic["classes"]["billing"] >= 501
        assert traffic["mean_confidence"] == pytest.approx(confidence / 1501)
        assert len(traffic["points"]) == steps
        assert sum(point["predictions"] for point in traffic["points"][-2:]) == 1501
    assert read(api, first, "traffic", version=2)["classes"] == {"billing": 1}
    assert read(api, first, "traffic", version="production")["predictions"] == 1500
    refused(api.get(f"/v1/models/{first['model']}/traffic?version=9"), 404)

    def metric(name, **labels):
        return measured(api, f"sortal_{name}", model=first["model"], **labels)

    assert metric("prediction_confidence_sum") == pytest.approx(confidence)
    assert metric("prediction_confidence_bucket", le="0.5") == metric("abstentions_total") == 500
    assert (
        metric("validation_accuracy", alias="production") == first["result"]["scores"]["accuracy"]
    )
    assert aliased(api, first)[0]["predictions_last_hour"] == 1500
    ok(api.delete(f"/v1/models/{first['model']}"), 204)
    eventually(lambda: first["model"] not in api.get("/metrics").text)


def test_a_table_drifts_in_the_column_that_moved(api, loans):
    job, draw = train(api, upload(api, loans), algorithm="naive_bayes"), random.Random(5)
    assert read(api, job, "drift")["status"] == "too_few"

    def send(size, regions):
        rows = [{"income": draw.gauss(50, 15), "region": draw.choice(regions)} for _ in range(size)]
        predict(api, job, rows)
        return read(api, job, "drift")

    assert send(300, ["EU", "NA", "APAC"])["status"] == "stable"
    report = send(300, ["EU", "Mars"])
    assert (report["status"], report["window"], drifted(report)) == ("drifted", "1h", {"region"})
    assert report["signals"][-1]["bins"][-1]["current"] == pytest.approx(0.25, abs=0.05)
    assert aliased(api, job)[0]["drifted"] == ["region"]
    assert measured(api, "sortal_drift_ratio", model=job["model"], signal="column") > 1


def test_old_traffic_leaves_the_window_and_then_the_database(server, api, tickets):
    job = train(api, tickets, **QUICK)
    predict(api, job, TEXTS * 40)
    assert read(api, job, "traffic")["predictions"] == 120
    with server.session() as session:
        for period in session.scalars(select(Period).filter_by(model=job["model"])):
            period.start -= timedelta(days=2)
    predict(api, job, TEXTS)
    assert [read(api, job, "traffic", window=w)["predictions"] for w in ("24h", "7d")] == [3, 123]
    assert (read(api, job, "drift")["window"], read(api, job, "drift")["predictions"]) == (
        "7d",
        123,
    )
    with server.session() as session:
        minutes = select(func.sum(Period.predictions)).filter_by(model=job["model"], seconds=60)
        assert session.scalar(minutes) == 3


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_newsgroups_drift_from_banking_and_an_equal_mix_does_not(api, shared):
    def rows(name, part):
        return pl.read_csv(shared / f"data/{name}/{part}.csv.gz").drop_nulls()

    corpus = upload(api, shared / "data/banking77/train.csv.gz")
    job = train(api, corpus, algorithm="naive_bayes", validation={"folds": 3})
    for part, each in (("train", 2), ("test", 40)):
        predict(api, job, rows("banking77", part).group_by("label").head(each)["text"].to_list())
        assert read(api, job, "drift")["status"] == "stable"
    fresh = train(api, corpus, model=job["model"], algorithm="naive_bayes", validation={"folds": 3})
    predict(api, fresh, rows("newsgroups", "test")["text"].sample(300, seed=0).to_list())
    assert drifted(read(api, job, "drift", version=2)) >= {"classes", "unknown_words"}

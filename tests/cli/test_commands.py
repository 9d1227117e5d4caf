import csv
import io
import json
import re
from pathlib import Path

import polars as pl
import pytest

from tests import made_up
from tests.calls import TICKETS, eventually, unique
from tests.client.sqlite import ON_SQLITE
from tests.encoders import DEFAULT, default_folder

pytestmark = ON_SQLITE

BAYES = ("--algorithm", "naive_bayes")
LINES = ["a refund for my café bill", "", "where is my parcel"]


def reply(result):
    return json.loads(result.stdout)


def test_a_changed_file_makes_new_versions_that_wait_for_promotion(sortal):
    name = unique()
    file = Path(f"{name}.csv")
    file.write_text(TICKETS.read_text())
    report = sortal("train", file, *BAYES).stdout
    accuracy = reply(sortal("models", "metrics", name, "--json"))["accuracy"]
    assert f"Accuracy  {accuracy:.1%} cross-validated" in report

    file.write_text(TICKETS.read_text() + "The courier lost it,delivery\n")
    assert f"sortal promote {name} 2" in sortal("train", file, "--model", name, *BAYES).stdout
    corpus = reply(sortal("corpora", "show", name, "--json"))
    assert (corpus["version"], corpus["rows"]) == (2, 101)
    assert reply(sortal("predict", name, "hello", "--json"))["version"] == 1

    assert "now version 2 (it was 1)" in sortal("promote", name, 2).stdout
    assert "On 100 rows" in sortal("models", "compare", name, 1, "production").stdout
    assert "now version 1 (it was 2)" in sortal("rollback", name).stdout
    assert "rollback" in sortal("models", "history", name).stdout.splitlines()[1]


def test_training_on_stored_rows_with_settings(sortal, model):
    settings = ("--set", "validation.method=none", "--set", "params.smoothing=0.5")
    job = reply(sortal("train", "--corpus", model, *BAYES, *settings, "--promote", "--json"))
    assert (job["version"], job["corpus_version"]) == (2, 1)
    assert job["spec"]["params"] == {"smoothing": 0.5}
    assert sortal("models", "show", model).stdout.splitlines()[2].endswith("production")
    assert sortal("models", "metrics", model).stdout.startswith("Not validated")


def test_a_job_can_be_left_and_followed_later(sortal, model):
    job = reply(sortal("train", "--corpus", model, *BAYES, "--no-wait", "--json"))
    assert "version 2): succeeded" in sortal("jobs", "wait", job["id"]).stdout
    assert job["id"] in sortal("jobs", "list", "--model", model).stdout
    sortal("jobs", "cancel", job["id"], status=1)
    sortal("jobs", "delete", job["id"])
    assert "`sortal jobs`" in sortal("jobs", "show", job["id"], status=1).stderr


def test_one_document_gets_every_posterior_best_first(sortal, model):
    (prediction,) = reply(sortal("predict", model, "charged twice", "--json"))["predictions"]
    ranked = sorted(prediction["probabilities"].items(), key=lambda each: -each[1])
    lines = sortal("predict", model, "charged twice", "--explain").stdout.splitlines()
    assert [line.split()[:2] for line in lines[:4]] == [[name, f"{p:.1%}"] for name, p in ranked]
    assert lines[4] == "For and against billing:"
    assert "charged" in lines[5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_arguments_files_and_standard_input_agree(sortal, model, encoding):
    data = "".join(f"{line}\r\n" for line in LINES).encode(encoding)
    Path("new.txt").write_bytes(data)
    expected = sortal("predict", model, *LINES)
    assert "café" in expected.stdout.splitlines()[1]
    assert "Input 2: " in expected.stderr
    assert sortal("predict", model, "--file", "new.txt").stdout == expected.stdout
    assert sortal("predict", model, stdin=data).stdout == expected.stdout


def test_a_table_is_scored_from_a_file_or_as_json_rows(sortal):
    name, rows = unique(), made_up.customers(60)
    frame = pl.DataFrame(rows).rename({"label": "outcome"})
    sortal("train", "-", "-m", name, "--label-column", "outcome", *BAYES, stdin=frame.write_csv())
    by_rows = reply(sortal("predict", name, "--json", stdin=frame.write_ndjson() + "\n"))
    expected = pytest.approx([each["probabilities"]["stay"] for each in by_rows["predictions"]])

    frame.write_csv("new.csv", separator=";")
    printed = csv.DictReader(io.StringIO(sortal("predict", name, "--file", "new.csv").stdout))
    assert [float(row["p_stay"]) for row in printed] == expected
    assert "60 rows" in sortal("score", name, "new.csv", "-o", "scores.parquet").stdout
    assert pl.read_parquet("scores.parquet")["p_stay"].to_list() == expected
    assert "overwrite" in sortal("score", name, "new.csv", "-o", "./new.csv", status=2).stderr
    assert "--file" in sortal("predict", name, "new.csv", status=2).stderr


def test_a_corpus_is_scored_with_class_shares_by_group(sortal, model):
    name = unique()
    rows = [
        row | {"wave": "ab"[n % 2] if n < 148 else None} | ({"label": None} if n >= 90 else {})
        for n, row in enumerate(made_up.tickets(150))
    ]
    sortal("train", "-", "-m", name, *BAYES, stdin=pl.DataFrame(rows).write_csv())
    score = ("score", name, "--corpus", name)
    report = sortal(*score, "--group-column", "wave", "-o", "coded.csv").stdout
    assert pl.read_csv("coded.csv")["row"].to_list() == list(range(91, 151))
    job = reply(sortal("jobs", "list", "--model", name, "--json"))["items"][0]
    group = next(each for each in job["result"]["groups"] if each["group"] == "b")
    label, of = next(iter(group["shares"].items()))
    share, low, high = (f"{figure:.1%}" for figure in (of["share"], *of["interval"]))
    line = report.partition("wave = b:\n")[2].splitlines()[1]
    assert line.split() == [label, str(group["predicted"][label]), share, low, "to", high]
    assert "wave = (missing):" in report
    assert line in sortal("jobs", "show", job["id"]).stdout
    assert len(sortal(*score, "--all-rows", "--json").stdout.splitlines()) == 150

    for wrong in (["coded.csv"], ["--sheet", "one"], ["--group-column", "wave"]):
        sortal(*score, *wrong, status=2)
    sortal("score", name, status=2)
    assert "Add --all-rows" in sortal("score", model, "--corpus", model, status=1).stderr

    sortal("train", "--corpus", name, *BAYES, "--set", "validation.method=none")
    plain = sortal(*score, "--version", 2, "-o", "coded.csv").stdout
    assert plain.splitlines()[3].split() == ["class", "predicted"]
    assert "none for version 2" in sortal("promote", name, 2).stdout


def test_a_worse_version_is_shown_beside_production(sortal, model):
    shuffled = pl.read_csv(TICKETS).with_columns(pl.col("label").shuffle(seed=0))
    trained = sortal("train", "-", "-m", model, *BAYES, stdin=shuffled.write_csv()).stdout
    versions = reply(sortal("models", "show", model, "--json"))["versions"]
    good, bad = (each["scores"]["accuracy"] for each in versions)
    both = f"{bad:.1%} for version 2, {good:.1%} for version 1"
    assert both in trained
    assert both in sortal("promote", model, 2).stdout
    compare = ("models", "compare", model, 1, 2)
    low, high = reply(sortal(*compare, "--json"))["difference"]["log_loss"]["interval"]
    assert f"{low:+.3f} to {high:+.3f}" in sortal(*compare).stdout


def test_a_move_that_drops_a_class_takes_force(sortal, model):
    assert f"`sortal promote {model} VERSION" in sortal("rollback", model, status=1).stderr
    more = TICKETS.read_text() + "".join(f"I will sue you {n},legal\n" for n in range(10))
    trained = sortal("train", "-", "-m", model, *BAYES, "--promote", stdin=more)
    assert "% for version 1." in trained.stderr
    assert "add --force" in sortal("rollback", model, status=1).stderr
    assert "now version 1" in sortal("rollback", model, "--force").stdout
    sortal("promote", model, 2)
    sortal("promote", model, 1, status=1)
    assert "now version 1" in sortal("promote", model, 1, "--force").stdout


def test_the_monitor_says_how_a_column_has_drifted(sortal):
    name, rows = unique(), pl.DataFrame(made_up.customers(200))
    sortal("train", "-", "-m", name, *BAYES, stdin=rows.write_csv())
    changed = rows.with_columns(spend=None, plan=pl.lit("trial")).write_ndjson()
    sortal("predict", name, "--min-confidence", 1, stdin=changed)
    eventually(lambda: "over 200 predictions" in sortal("monitor", name).stdout)
    report = sortal("monitor", name).stdout
    assert "100.0% had a warning" in report
    assert "100.0% got no label" in report
    assert re.search(r"^spend +\(?missing\)? +0\.0% +100\.0%$", report, re.MULTILINE), report
    assert "noise" not in report


def test_corpora_are_uploaded_changed_and_deleted(sortal):
    name, data = unique(), "floor;kind\n1;flat\n2;shop\n1;flat\n"
    options = ("--label-column", "kind", "--kind", "floor=category")
    assert "--label-column" in sortal("corpora", "upload", name, "-", stdin=data, status=1).stderr
    sortal("corpora", "upload", name, "-", *options, "--dry-run", stdin=data)
    assert name not in sortal("corpora").stdout
    assert "category" in sortal("corpora", "upload", name, "-", *options, stdin=data).stdout
    assert "version 2: 6 rows" in sortal("corpora", "append", name, "-", stdin=data).stdout
    assert "version 3: 3 rows" in sortal("corpora", "replace", name, "-", stdin=data).stdout
    assert reply(sortal("corpora", "--json", "rows", name, "--label", "flat"))["total"] == 2
    assert "--yes" in sortal("corpora", "delete", name, status=2).stderr
    assert name in sortal("corpora").stdout
    sortal("corpora", "delete", name, "--yes")
    assert name not in sortal("corpora").stdout


def test_an_exported_version_answers_the_same_under_another_name(sortal, model):
    copy = unique()
    sortal("export", model)
    sortal("import", copy, f"{model}-1.sortal")
    assert sortal("predict", copy, "refund").stdout == sortal("predict", model, "refund").stdout
    assert "trained on 100" in sortal("models", "evaluate", model, model).stderr
    sortal("promote", copy, "production", "--alias", "trial")
    sortal("models", "unalias", copy, "trial")
    sortal("predict", copy, "refund", "--version", "trial", status=1)
    sortal("models", "delete", copy, "--version", 1, "--yes", status=1)
    sortal("models", "delete", copy, "--yes")
    sortal("models", "show", copy, status=1)
    assert sortal("models").stdout.split()[:2] == ["model", "production"]


def test_embeddings_show_in_the_report_and_in_an_explanation(sortal):
    default_folder()
    name, folds = unique(), ["--set", "validation.folds=3"]
    report = sortal("train", TICKETS, "-m", name, "--embeddings", *folds).stdout
    assert f"Embeddings from {DEFAULT}:" in report
    assert "ms a prediction" in report
    why = sortal("predict", name, "reimbursement", "--explain").stdout
    assert "the embedding of text" in why
    assert "embedding +" in why.splitlines()[-1]
    assert DEFAULT in sortal("train", "--corpus", name, "--encoder", "other", status=1).stderr


def test_feedback_shows_in_the_monitor_and_in_retraining(sortal, model):
    sent = sortal("feedback", model, "--label", "billing", stdin="refund my invoice\nmy parcel\n")
    assert sent.stdout == "Stored 2 inputs; version 1 gets 1 right.\n"
    assert "50.0%" in sortal("monitor", model).stdout.splitlines()[-1]
    retrained = sortal("retrain", model, "--feedback", "--promote")
    assert "102 rows" in retrained.stderr
    assert "Version 1 is still in production" in retrained.stdout
    assert "stay behind in version 2" in sortal("train", TICKETS, "-m", model, *BAYES).stderr


def test_a_new_key_only_predicts_until_it_is_revoked(sortal, model):
    name = unique()
    key = sortal("keys", "create", name).stdout.strip()
    assert sortal("predict", model, "refund", SORTAL_API_KEY=key).stdout.startswith("billing")
    sortal("models", status=1, SORTAL_API_KEY=key)
    (line,) = (line for line in sortal("keys").stdout.splitlines() if name in line)
    sortal("keys", "revoke", line.split()[0])
    refusal = sortal("predict", model, "refund", status=1, SORTAL_API_KEY=key)
    assert "does not accept the key in SORTAL_API_KEY" in refusal.stderr


def test_a_table_of_true_labels_is_feedback(sortal, model):
    name = unique()
    rows = "Text,queue\nrefund my invoice,billing\nmy parcel is late,account\nunsorted,\n"
    sortal("corpora", "upload", name, "-", "--label-column", "queue", stdin=rows)
    assert "2 inputs; version 1 gets 1 right" in sortal("feedback", model, "--corpus", name).stdout
    assert "--label" in sortal("feedback", model, "a document", status=2).stderr


def test_feedback_never_turns_a_code_into_a_number(sortal):
    name, rows = unique(), "floor,label\n1,a\n2,b\n1,a\n2,b\n"
    sortal("train", "-", "-m", name, "--kind", "floor=category", *BAYES, stdin=rows)
    assert "gets 4 right" in sortal("feedback", name, "--corpus", name).stdout
    sortal("corpora", "upload", later := unique(), "-", stdin=rows)
    assert "--kind floor=category" in sortal("feedback", name, "--corpus", later, status=1).stderr

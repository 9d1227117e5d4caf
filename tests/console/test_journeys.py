"""What people come to the console to do, in a real browser."""

import csv
import re

import psutil
from playwright.sync_api import expect

from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    metrics,
    new_key,
    ok,
    predict,
    submit,
    train,
    unique,
    upload,
)
from tests.encoders import default_folder

FRUIT = "weight,shop,label\n" + "".join(
    f"{100 + n % 20 + 60 * (n % 2)},{n % 3},{'melon' if n % 2 else 'apple'}\n" for n in range(60)
)


def as_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def production(api, model):
    return ok(api.get(f"/v1/models/{model}"))["aliases"]["production"]


def test_training_with_embeddings(admin, site):
    default_folder()
    admin.open(f"train/{upload(site.api, TICKETS)}")
    admin.field("Add pretrained embeddings").check()
    admin.press("Start training")
    admin.follow("Read the report")
    expect(admin.card("Embeddings")).to_contain_text("They change accuracy by +")
    admin.follow("Try the model")
    admin.field("text").fill("reimbursement")
    admin.press("Predict")
    expect(admin.card("Why")).to_contain_text("(embedding of text)")
    expect(admin.card("Why")).to_contain_text("embedding +")


def test_from_upload_to_prediction_to_rollback(admin, site):
    name, page = unique("desk"), admin.page
    admin.follow("Upload a file")
    admin.field("File").set_input_files(TICKETS)
    expect(admin.card("Class shares")).to_contain_text("billing")
    admin.field("Name").fill(name)
    admin.press("Save corpus")
    admin.follow("Train a model")
    admin.press("Start training")
    admin.follow("Read the report")
    figures = metrics(site.api, {"model": name, "version": 1})
    admin.sees(f"right about {figures['accuracy']:.1%} of the time")

    admin.follow("Try the model")
    admin.field("text").fill("I want a REFUND for this invoice")
    admin.press("Predict")
    expect(page.locator(".answer")).to_contain_text("billing")
    assert {"REFUND", "invoice"} <= set(page.locator("mark:not(.against)").all_inner_texts())

    admin.follow("Train a new version")
    page.get_by_role("radio", name="Naive Bayes").check()
    page.get_by_text("Settings").click()
    admin.field("smoothing").fill("0.5, 2")
    admin.press("Start training")
    admin.follow("Read the report")
    expect(admin.card("Tuning").locator("circle")).to_have_count(2)
    expect(admin.card("Tuning").locator("path.error")).to_have_count(2)

    admin.follow(name)
    admin.press("Compare")
    admin.sees("On 100 rows, version 2 differs from version 1")
    admin.press("Promote")
    admin.sees(re.compile(r"Version 2 \([\d.]+% accurate\) takes over from version 1 \([\d.]+%"))
    admin.agree("Promote")
    admin.sees("Promoted version 2 over 1")
    assert production(site.api, name) == 2
    admin.confirm("Roll back")
    admin.sees("Rolled back from version 2 to 1")
    assert production(site.api, name) == 1


def test_a_reading_is_corrected_before_anything_is_stored(admin, site):
    name = unique("fruit")
    admin.open("upload")
    admin.field("File").set_input_files(as_file(f"{name}.csv", FRUIT))
    admin.field("Kind of shop").select_option("category")
    admin.settle()
    assert site.api.get(f"/v1/corpora/{name}").status_code == 404
    admin.press("Save corpus")
    admin.sees("Train a model")
    admin.field("Kind of weight").select_option("ignored")
    admin.press("Save the changed kinds")
    admin.sees("Saved as version 2")
    columns = ok(site.api.get(f"/v1/corpora/{name}"))["columns"]
    assert [column["kind"] for column in columns] == ["ignored", "category"]


def test_a_cell_of_the_matrix_opens_its_rows_by_keyboard(admin, site):
    job = train(site.api, upload(site.api, TICKETS), algorithm="naive_bayes")
    matrix = metrics(site.api, job)["confusion_matrix"]
    first = matrix["classes"][0]
    filled = [
        (name, n) for name, n in zip(matrix["classes"], matrix["counts"][0], strict=True) if n
    ]
    admin.open(f"models/{job['model']}/versions/1")
    admin.page.locator(".matrix [tabindex='0']").press("ArrowRight")
    admin.page.keyboard.press("Enter")
    dialog = admin.page.get_by_role("dialog", name=f"{first}, taken for {filled[1][0]}")
    expect(dialog.locator("tbody tr")).to_have_count(filled[1][1])


def test_a_wrong_label_is_found_and_fixed(admin, site):
    corpus = upload(site.api, TICKETS.read_text() + "Refund my invoice payment,delivery\n")
    job = train(site.api, corpus, algorithm="naive_bayes")
    admin.open(f"models/{job['model']}/versions/1/labels")
    row = admin.page.get_by_role("row", name="Refund my invoice payment")
    row.get_by_role("button", name="Accept").click()
    admin.press("Save 1 correction")
    expect(row).to_contain_text("now billing")
    (stored,) = ok(site.api.get(f"/v1/corpora/{corpus}/rows?offset=100"))["items"]
    assert stored["label"] == "billing"


def test_a_waiting_job_is_cancelled(admin, site):
    corpus = upload(site.api, TICKETS)
    (runner,) = site.processes("app.jobs.runner")
    with site.session() as session:
        session.connection()  # takes the write lock, so that the runner cannot stop with it
        runner.suspend()
        eventually(lambda: runner.status() == psutil.STATUS_STOPPED)
    try:
        admin.open(f"jobs/{ok(submit(site.api, corpus), 202)['id']}")
        expect(admin.page.get_by_role("progressbar")).to_be_visible()
        admin.press("Cancel")
        admin.sees("The job was cancelled")
    finally:
        runner.resume()


def test_a_promotion_that_may_break_callers_must_be_forced(admin, site):
    model = train(site.api, upload(site.api, TICKETS), **QUICK)["model"]
    train(site.api, upload(site.api, FRUIT), model=model, **QUICK)
    admin.open(f"models/{model}")
    admin.press("Promote")
    admin.sees("Version 2 (not validated) takes over from version 1 (not validated)")
    admin.agree("Promote")
    admin.sees("may break callers")
    admin.was_refused(409)
    assert production(site.api, model) == 1
    admin.page.get_by_role("checkbox", name="do it anyway").check()
    admin.agree("Promote")
    admin.sees("version 2 in production")


def test_a_file_is_scored_and_downloaded(admin, site):
    model = train(site.api, upload(site.api, FRUIT), algorithm="tree")["model"]
    admin.open(f"models/{model}/score")
    admin.field("File").set_input_files(as_file("new.csv", "weight,shop\n101,1\n175,2\n"))
    admin.press("Score the file")
    admin.sees("Version 1 scored 2 rows")
    with admin.page.expect_download() as download:
        admin.follow("Download CSV")
    _, light, heavy = csv.reader(download.value.path().read_text().splitlines())
    assert "apple" in light
    assert "melon" in heavy


def test_a_corpus_is_scored_with_class_shares_by_group(admin, site):
    job = train(site.api, upload(site.api, FRUIT + "101,7,\n102,7,\n175,8,\n"), algorithm="tree")
    admin.open(f"models/{job['model']}/score")
    admin.field("Rows from").select_option(job["corpus"])
    admin.settle()
    admin.field("Group by").fill("shop")
    admin.press("Score the corpus")
    admin.sees("Version 1 scored 3 rows")
    apples = admin.page.get_by_role("row", name="apple")
    expect(apples).to_contain_text("66.7%")
    admin.field("Group").select_option(label="shop = 7")
    expect(apples.get_by_role("cell").nth(2)).to_have_text("100.0%")


def test_the_traffic_page_keeps_itself_current(admin, site):
    job = train(site.api, upload(site.api, FRUIT), algorithm="tree")
    admin.page.clock.install()
    admin.open(f"models/{job['model']}/traffic")
    admin.sees("No predictions in this period")
    predict(site.api, job, [{"weight": 101, "shop": 1}])
    eventually(lambda: ok(site.api.get(f"/v1/models/{job['model']}/traffic"))["predictions"])
    admin.page.clock.fast_forward(10_000)
    admin.sees("Answers by class")


def test_feedback_and_new_rows_are_learned_from_and_then_all_is_deleted(admin, site):
    job = train(site.api, upload(site.api, FRUIT), algorithm="tree")
    corpus, model = f"corpora/{job['corpus']}", f"models/{job['model']}"
    feedback = {"inputs": [{"weight": 90, "shop": 1}], "labels": ["apple"]}
    ok(site.api.post(f"/v1/{model}/feedback", json=feedback), 201)
    admin.open(f"{model}/traffic")
    admin.press("Add 1 row to the corpus")
    admin.sees("Saved as version 2")
    admin.open(corpus)
    admin.follow("Add rows")
    admin.field("File").set_input_files(as_file("more.csv", "weight,shop,label\n200,1,melon\n"))
    admin.settle()
    admin.press("Add the rows")
    admin.sees("version 3")
    admin.open(model)
    admin.confirm("Retrain")
    admin.follow("Read the report")
    admin.sees("on 62 rows")
    for address, after in [(model, "Models"), (corpus, "Corpora")]:
        admin.open(address)
        admin.confirm("Delete")
        expect(admin.page.locator("h1")).to_have_text(after)
        assert site.api.get(f"/v1/{address}").status_code == 404


def test_a_key_is_made_and_revoked(admin, site):
    name = unique("key")
    admin.follow("Keys")
    admin.press("New key")
    admin.field("Name").fill(name)
    admin.page.get_by_role("checkbox", name=re.compile("^read")).check()
    admin.press("Create key")
    holder = site.client(admin.page.locator("dialog pre").inner_text())
    ok(holder.get("/v1/models"))
    admin.press("Close")
    row = admin.page.get_by_role("row", name=name)
    row.get_by_role("button", name="Revoke").click()
    admin.agree("Revoke")
    expect(row).to_contain_text("revoked")
    assert holder.get("/v1/models").status_code == 401


def test_a_reader_is_offered_no_change_and_is_signed_out_with_the_key(stranger, site):
    corpus, key = upload(site.api, TICKETS), new_key(site.api, "read")
    reader = stranger.sign_in(key["key"])
    reader.open(f"corpora/{corpus}")
    reader.sees("Class shares")
    assert reader.page.get_by_role("button").all_inner_texts() == ["Sign out"]
    ok(site.api.delete(f"/v1/keys/{key['id']}"), 204)
    reader.follow("Jobs")
    expect(reader.field("API key")).to_be_visible()
    reader.was_refused(401)


def test_a_corpus_is_restored(admin, site):
    corpus = upload(site.api, TICKETS)
    ok(site.api.patch(f"/v1/corpora/{corpus}/classes", json={"rename": {"billing": None}}))
    admin.open(f"corpora/{corpus}/versions")
    admin.confirm("Restore")
    expect(admin.page.get_by_role("row").nth(1)).to_contain_text(re.compile(r"^3Restore100"))

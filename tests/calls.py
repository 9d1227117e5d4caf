"""The API calls that most tests start with."""

import time
import uuid
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

TICKETS = Path(__file__).parents[1] / "examples" / "tickets.csv"
QUICK = {"algorithm": "naive_bayes", "validation": {"method": "none"}}


def unique(stem="x"):
    return f"{stem}-{uuid.uuid4().hex[:10]}"


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status=422):
    """The problem document of a request that must fail."""
    problem = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    return problem


def send_file(api, content, filename="data.csv", **options):
    form = {"name": unique("corpus")} | options
    return api.post("/v1/corpora", data=form, files={"file": (filename, content)})


def upload(api, source, **options):
    """Make a corpus from a list of documents, a file's content or a path, and return its name."""
    if isinstance(source, list):
        body = {"name": unique("corpus"), "documents": source} | options
        return ok(api.post("/v1/corpora", json=body), 201)["name"]
    if isinstance(source, str | bytes):
        return ok(send_file(api, source, **options), 201)["name"]
    return ok(send_file(api, source.read_bytes(), source.name, **options), 201)["name"]


def submit(api, corpus, **spec):
    return api.post("/v1/jobs", json={"corpus": corpus, "model": unique("model")} | spec)


def finished(api, job):
    while job["status"] in ("queued", "running"):
        job = ok(api.get(f"/v1/jobs/{job['id']}", params={"wait": 30}))
    return job


def train(api, corpus, **spec):
    job = finished(api, ok(submit(api, corpus, **spec), 202))
    assert job["status"] == "succeeded", job["error"]
    return job


def version_path(job):
    return f"/v1/models/{job['model']}/versions/{job['version']}"


def metrics(api, job):
    return ok(api.get(f"{version_path(job)}/metrics"))


def predict(api, job, inputs, **options):
    body = {"inputs": inputs, "version": job["version"]} | options
    return ok(api.post(f"/v1/models/{job['model']}/predict", json=body))["predictions"]


def read_job(api, job):
    return ok(api.get(f"/v1/jobs/{job['id']}"))


def new_key(api, *scopes):
    return ok(api.post("/v1/keys", json={"name": unique("key"), "scopes": scopes}), 201)


def measured(api, name, **labels):
    """The sum of a Prometheus metric's series that have these labels."""
    families = text_string_to_metric_families(api.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def eventually(condition, seconds=120):
    """Wait for something true, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found

"""Every feature through HTTP, on small and large inputs, with the default model.

    python -m benchmarks.breadth [--sets germeval tweet_emoji imdb adult]

Each figure is a first call's, so nothing is cached. The first column is 1,000 rows of the first
set. Exits with 1 if a job on those takes over a second.
"""

import time
from collections import defaultdict

from benchmarks.harness import TEXT_SETS, Bars, arguments, inputs_of, rows_of, show, sortal
from tests.calls import finished, ok, train, unique, upload, version_path

SMALL, SLOWEST_SMALL_JOB = 1000, 1
ALGORITHMS = ("auto", "naive_bayes", "tree", "forest", "logistic")


def features(api, name, rows):
    """Yields each feature's name just after using it."""

    def get(path):
        return api.get(path).raise_for_status().content

    def post(path, **body):
        return api.post(path, json=body).raise_for_status().json()

    def run(reply):
        job = finished(api, ok(reply, 202))
        assert job["status"] == "succeeded", job["error"]
        return job

    test, inputs = rows_of(name, "test").head(len(rows)), inputs_of(name)[: len(rows)]
    content, test_content = rows.write_csv().encode(), test.write_csv().encode()
    unseen = upload(api, test_content)
    yield None
    corpus = upload(api, content)
    yield "upload"
    get(f"/v1/corpora/{corpus}/profile")
    yield "profile"
    get(f"/v1/corpora/{corpus}/rows?limit=100")
    yield "a page of rows"
    job = train(api, corpus)
    yield "train"
    model, version = f"/v1/models/{job['model']}", version_path(job)
    train(api, corpus, model=job["model"], algorithm="naive_bayes")
    yield None
    post(f"{model}/predict", inputs=inputs[:1])
    yield "first prediction"
    post(f"{model}/predict", inputs=inputs[:100], explain=True)
    yield "explain 100"
    post(f"{model}/shares", inputs=inputs[:SMALL])
    yield f"class shares of {SMALL:,}"
    for part in ("metrics", "curves", "predictions", "predictions?format=csv", "label-errors"):
        get(f"{version}/{part}")
        yield part
    get(f"{version}/influence")
    yield "influence"
    run(api.post(f"{version}/importance"))
    yield "importance"
    if name not in TEXT_SETS:
        get(f"{version}/partial-dependence?column={rows.columns[0]}")
        yield "partial dependence"
    post(f"{version}/evaluate", corpus=unseen)
    yield "evaluate"
    post(f"{model}/compare", versions=[1, 2], corpus=unseen)
    yield "compare"
    scored = run(api.post(f"{model}/score", files={"file": ("test.csv", test_content)}))
    get(f"/v1/jobs/{scored['id']}/result")
    yield "score a file"
    post(f"{model}/feedback", inputs=inputs[:SMALL], labels=test["label"][:SMALL].to_list())
    yield f"feedback on {SMALL:,}"
    archive = get(f"{version}/export")
    yield "export"
    ok(api.post(f"/v1/models/{unique()}/import", files={"file": archive}), 201)
    yield "import"
    post(f"/v1/corpora/{corpus}/rows", documents=test.head(10).to_dicts())
    yield "append 10 rows"
    post(f"/v1/corpora/{corpus}/erase", rows=[5])
    yield "erase a row"
    for path in ("/v1/corpora", "/v1/jobs", "/v1/models"):
        get(path)
    yield "three lists"
    for path in ("/metrics", "/v1/summary", f"{model}/traffic", f"{model}/drift"):
        get(path)
    yield "a dashboard's poll"


def main():
    asked = arguments(__doc__, ("germeval", "tweet_emoji", "imdb", "adult")).parse_args()
    first, table, bars = asked.sets[0], defaultdict(dict), Bars()
    small = rows_of(first).sample(SMALL, seed=0)
    with sortal() as service:
        for name, rows in [(first, small), *((name, rows_of(name)) for name in asked.sets)]:
            started = time.perf_counter()
            for feature in features(service.api, name, rows):
                if feature:
                    table[feature][f"{name}, {len(rows):,}"] = time.perf_counter() - started
                started = time.perf_counter()
        corpus, jobs = upload(service.api, small.write_csv()), {}
        for algorithm in ALGORITHMS:
            seconds = service.timed(corpus, algorithm=algorithm)[1]
            jobs[algorithm] = f"{bars.at_most(algorithm, seconds, SLOWEST_SMALL_JOB):.2f}"
    cells = {
        feature: {
            column: f"{own[column]:.3f}" if column in own else "" for column in table["train"]
        }
        for feature, own in table.items()
    }
    show("Seconds", [{"feature": feature} | own for feature, own in cells.items()])
    show(f"Seconds for a job on {SMALL:,} short texts", [jobs])
    bars.exit()


if __name__ == "__main__":
    main()

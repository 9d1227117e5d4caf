"""The commands in the manual, run as a reader would, beside the server that `make run` starts."""

import json
import os
import re
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests import made_up
from tests.calls import TICKETS, eventually, ok
from tests.server import Server

ROOT = Path(__file__).parents[1]
ADDRESS_IN_THE_DOCS = "http://127.0.0.1:8000"


def make_would_run(target):
    """Running it would install into the checkout, and take a port or run these tests again."""
    command = ["make", "--dry-run", "--no-print-directory", target]
    return shlex.split(subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1])


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    (folder / ".venv").symlink_to(sys.prefix)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "reviews.csv").symlink_to(TICKETS)
    program, serve, *arguments = make_would_run("run")
    assert serve == "serve"
    with Server(
        folder, *arguments, command=folder / program, api_key=None, data_dir=None, job_warm_up=None
    ) as server:
        eventually(lambda: "/predict" in server.log.read_text())
        yield server


def follow(server, page, **environment):
    """Run a page's blocks in one shell, check the output that it shows, and return the real one."""
    text = (ROOT / page).read_text().replace(ADDRESS_IN_THE_DOCS, server.url)
    script, shown = ['curl() { command curl -sS --fail-with-body --noproxy "*" "$@"; echo; }'], []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "text":
            shown += [line for line in block.splitlines() if line not in ("", "...")]
        elif language == "python":
            script.append(f"python -c {shlex.quote(block)}")
        elif not block.startswith("make "):
            script.append(block)
    path = f"{server.folder}/.venv/bin{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "\n".join(script)],
        cwd=server.folder,
        env=server.environment | {"SORTAL_URL": server.url, "PATH": path} | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    printed = {without_figures(line) for line in result.stdout.splitlines()}
    assert [line for line in shown if without_figures(line) not in printed] == [], result.stdout
    return result.stdout


def without_figures(line):
    return " ".join(re.sub(r"\d+\.\d+|█+", "#", line).split())


def test_the_first_start_makes_a_key_and_prints_a_call_that_works(clone):
    path, log = clone.folder / "sortal-data/api-key", clone.log.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in log and path.read_text().strip() not in log
    (line,) = re.findall(r"^curl .*", log, re.MULTILINE)
    reply = json.loads(subprocess.check_output(f"{line} --silent --noproxy '*'", shell=True))
    assert reply["predictions"][0]["label"] == "billing"


def test_the_examples_on_the_api_page_work(clone):
    api, tried = clone.client((clone.folder / "sortal-data/api-key").read_text().strip()), 0
    for route, methods in ok(api.get("/openapi.json"))["paths"].items():
        if route.startswith(("/v1/jobs", "/v1/keys")) or route.endswith(("predict", "{alias}")):
            tried += sum(try_example(api, route, *pair) for pair in methods.items())
    assert tried == 4


def try_example(api, route, method, operation):
    """Send what the API page fills in, if the operation takes a body."""
    if "requestBody" not in operation:
        return False
    reference = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
    schemas = ok(api.get("/openapi.json"))["components"]["schemas"]
    path = route.format(**{p["name"]: p.get("example") for p in operation.get("parameters", ())})
    reply = api.request(method, path, json=schemas[reference.split("/")[-1]]["examples"][0])
    assert reply.is_success, reply.text
    return True


def test_the_readme(clone):
    printed = follow(clone, "README.md")
    assert '"label":"billing"' in printed
    assert printed.splitlines()[-4].startswith("delivery")
    assert re.findall(r"^make (\w+)", (ROOT / "README.md").read_text(), re.M) == ["run", "test"]
    assert make_would_run("test")[0] == ".venv/bin/pytest"


def test_the_tutorial(clone):
    assert '"label":"delivery"' in follow(clone, "docs/tutorial.md")
    assert len((clone.folder / "scored.csv").read_text().splitlines()) == 101


def test_the_how_to_guides(clone):
    tickets = pl.read_csv(TICKETS).rename({"label": "queue"})
    posts = pl.DataFrame(made_up.tickets(150)).with_row_index("id")
    files = {
        "resolved": tickets.gather_every(2),
        "last-week": tickets.gather_every(2, offset=1),
        "relabelled": tickets.gather_every(2).with_columns(pl.col("queue").shuffle(seed=0)),
        "posts": posts.select(
            "id", "text", month=pl.lit("jan"), code=pl.when(pl.col("id") < 60).then("label")
        ),
        "customers": pl.DataFrame(made_up.customers(100)).drop("noise"),
    }
    for name, rows in files.items():
        rows.write_csv(clone.folder / f"{name}.csv")
    (clone.folder / "deploy").symlink_to(ROOT / "deploy")
    assert "version 1 is clearly better" in follow(clone, "docs/how-to.md")
    assert pl.read_csv(clone.folder / "coded.csv")["id"].to_list() == list(range(60, 150))
    scraping = (clone.folder / "prometheus.yml").read_text()
    assert "credentials_file: metrics-key" in scraping
    assert '["127.0.0.1:8000"]' in scraping


def test_the_command_lines_page(clone):
    assert "Trained reviews, version 2 (forest)" in follow(clone, "docs/cli.md")


def test_the_clients_page(clone):
    key = (clone.folder / "sortal-data/api-key").read_text()
    printed = follow(clone, "docs/client.md", SORTAL_API_KEY=key).splitlines()
    assert (printed[3], printed[-1]) == ("account", "1.0 succeeded")


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\((docs/\S+\.md)\)", (ROOT / "README.md").read_text()))
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= linked

"""The files in deploy/, against a real Prometheus that scrapes two busy workers."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from drills.traffic import repeating
from tests.calls import TICKETS, eventually, new_key, ok, predict, train, upload
from tests.server import Server, free_port

DEPLOY = Path(__file__).parents[3] / "deploy"
PANELS = json.loads((DEPLOY / "grafana/sortal.json").read_text())["panels"]
GROUPS = yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"]
ALERTS = {rule["alert"]: rule["expr"] for group in GROUPS for rule in group["rules"]}

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="needs Prometheus"
)


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def prometheus(server, folder):
    """With the shipped configuration, but for where to scrape and how often."""
    config = yaml.safe_load((DEPLOY / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (scrape,) = config["scrape_configs"]
    scrape["static_configs"] = [{"targets": [f"127.0.0.1:{server.port}"]}]
    scrape["authorization"]["credentials_file"] = str(folder / "key")
    (folder / "key").write_text(new_key(server.api, "read")["key"])
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    shutil.copy(DEPLOY / "alerts.yml", folder)
    promtool("check", "config", "--lint-fatal", folder / "prometheus.yml")
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    with (
        subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=folder) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60) as client,
    ):

        def is_ready():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return client.get("/-/ready").is_success

        try:
            eventually(is_ready)
            yield client
        finally:
            process.terminate()


def test_every_query_runs_against_a_busy_server(tmp_path):
    with Server(tmp_path, "--workers", "2") as server, prometheus(server, tmp_path) as prom:
        api, caller, sent = server.api, server.client(), []
        job = train(api, upload(api, TICKETS), algorithm="naive_bayes")
        wrong = {"inputs": ["refund my payment"] * 100, "labels": ["delivery"] * 100}
        ok(api.post(f"/v1/models/{job['model']}/feedback", json=wrong), 201)

        def query(expression):
            expression = expression.replace("$__rate_interval", "1m").replace("$model", ".+")
            found = ok(prom.get("/api/v1/query", params={"query": expression}))["data"]["result"]
            return [float(each["value"][1]) for each in found if each["value"][1] != "NaN"]

        def pending():
            alerts = ok(prom.get("/api/v1/alerts"))["data"]["alerts"]
            return {alert["labels"]["alertname"] for alert in alerts}

        def send():
            sent.extend(predict(caller, job, ["zzz qqq", "a xyzzy refund"], min_confidence=0.5))

        def fail():
            ok(caller.get("/v1/models/absent"), 404)

        with repeating(send, send, fail, pause=0.05):
            for panel in PANELS:
                for target in panel["targets"]:
                    eventually(lambda target=target: query(target["expr"]), 60)
            eventually(lambda: pending() == {"SortalDrift", "SortalAccuracyFell"}, 60)
        eventually(lambda: query("sum(sortal_predictions_total)") == [len(sent)], 60)

        exposed = api.get("/metrics").text
        promtool("check", "metrics", text=exposed)
        for name, expression in ALERTS.items():
            assert bool(query(expression)) == (name in pending()), name
            for metric in re.findall(r"sortal_\w+", expression):
                assert re.search(rf"^{metric}\b", exposed, re.MULTILINE), name
        server.stop()
        eventually(lambda: "SortalDown" in pending(), 60)

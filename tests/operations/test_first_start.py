import json
import re
import stat
import subprocess

import pytest

from tests.calls import eventually, ok, refused
from tests.server import Server


def test_the_first_start_makes_a_key_and_an_example_that_works(tmp_path):
    with Server(tmp_path, "--example", api_key=None) as server:
        path = tmp_path / "data/api-key"
        key = path.read_text().strip()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        (line,) = eventually(lambda: re.findall(r"^curl .*", server.log.read_text(), re.MULTILINE))
        reply = json.loads(subprocess.check_output(f"{line} --silent --noproxy '*'", shell=True))
        assert reply["predictions"][0]["label"] == "billing"
        assert str(path) in server.log.read_text()
        assert key not in server.log.read_text()

        api, tried = server.client(key), 0
        for route, methods in ok(api.get("/openapi.json"))["paths"].items():
            if route.startswith(("/v1/jobs", "/v1/keys")) or route.endswith(("predict", "{alias}")):
                tried += sum(try_example(api, route, *pair) for pair in methods.items())
        assert tried == 4

        first = next(k for k in ok(api.get("/v1/keys"))["items"] if k["name"] == "first")
        ok(api.delete(f"/v1/keys/{first['id']}"), 204)
        server.stop()
        server.command.append("--no-worker")
        server.start()
        refused(api.get("/v1/models"), 401)
        ok(server.client(path.read_text().strip()).get("/v1/models"))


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


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"max_inputs": "many"}, "SORTAL_MAX_INPUTS"),
        ({"database_url": "not a url with a secret"}, "SORTAL_DATABASE_URL"),
        ({"database_url": "mysql://user:secret@127.0.0.1/db"}, "SORTAL_DATABASE_URL"),
        ({"data_dir": "/dev/null/data"}, "SORTAL_DATA_DIR"),
    ],
)
def test_a_bad_setting_is_one_line(tmp_path, settings, named):
    server = Server(tmp_path, **settings)
    ended = subprocess.run(server.command, env=server.environment, capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1
    assert named in line
    assert "secret" not in line

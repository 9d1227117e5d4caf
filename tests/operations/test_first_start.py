import subprocess

import pytest

from tests.calls import ok, refused
from tests.server import Server


def test_a_first_key_that_was_revoked_is_replaced_at_the_next_start(tmp_path):
    with Server(tmp_path, "--no-worker", api_key=None) as server:
        path = tmp_path / "data/api-key"
        api = server.client(path.read_text().strip())
        (first,) = ok(api.get("/v1/keys"))["items"]
        ok(api.delete(f"/v1/keys/{first['id']}"), 204)
        server.stop()
        server.start()
        refused(api.get("/v1/models"), 401)
        ok(server.client(path.read_text().strip()).get("/v1/models"))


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

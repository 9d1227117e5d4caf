"""Requests generated from the API's own description get no 500 and no reply outside it."""

import os
import subprocess
import sys
from pathlib import Path

from tests.calls import TICKETS, train, upload
from tests.server import KEY, Server

EXAMPLES = os.environ.get("SORTAL_TEST_EXAMPLES", "3")  # for each operation; CI asks for more
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
# Most requests name what exists, or they would get no further than a 404.
CONFIGURATION = """
[parameters]
"path.model" = "example"
"path.corpus" = "example"
"path.version" = 1
"""


def test_generated_requests(tmp_path, database_url):
    with Server(tmp_path, database_url=database_url, max_queued_jobs=3) as server:
        train(server.api, upload(server.api, TICKETS, name="example"), model="example")
        command = [Path(sys.executable).with_name("st"), "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {KEY}", "--checks", CHECKS, "--seed", "0"]
        command += ["--max-examples", EXAMPLES, "--phases", "examples,fuzzing", "--no-color"]
        command += ["--suppress-health-check", "all", "--generation-database", "none"]
        passes = [
            (CONFIGURATION, ["--exclude-method", "DELETE"]),
            ("", ["--include-method", "DELETE"]),
        ]
        for configuration, selection in passes:
            (tmp_path / "schemathesis.toml").write_text(configuration)
            ended = subprocess.run(
                command + selection, cwd=tmp_path, capture_output=True, text=True
            )
            assert ended.returncode == 0, ended.stdout + ended.stderr

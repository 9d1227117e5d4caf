"""Waiting for a job that does not end."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from sortal_client import Client, JobFailed, StillRunning
from tests.calls import TICKETS, ok
from tests.server import KEY, Server


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("idle"), "--no-worker") as running:
        yield running


def test_a_wait_ends_at_its_time_out_or_with_the_job(idle):
    client = Client(idle.url, KEY)
    job, seen = client.train(client.upload("a", TICKETS)["name"], wait=False), []
    with pytest.raises(StillRunning, match="still queued"):
        client.wait(job, timeout=0.3, on_progress=seen.append)
    assert {each["id"] for each in seen} == {job["id"]}
    client.cancel(job)
    with pytest.raises(JobFailed, match="cancelled") as caught:
        client.wait(job["id"])
    assert caught.value.job["status"] == "cancelled"


def test_a_terminal_shows_a_bar_and_ctrl_c_cancels_the_job(idle):
    screen, terminal = pty.openpty()
    environment = idle.environment | {"SORTAL_URL": idle.url, "TERM": "xterm"}
    # A test run in the background would hand down an ignored SIGINT.
    with subprocess.Popen(
        [idle.command[0], "train", TICKETS],
        env=environment,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        os.close(terminal)
        shown = b""
        while shown.count("━━━".encode()) < 20 or b"queued" not in shown:
            shown += os.read(screen, 4096)
        command.send_signal(signal.SIGINT)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert (command.returncode, b"was cancelled" in shown) == (130, True)
    assert ok(idle.api.get("/v1/jobs"))["items"][0]["status"] == "cancelled"

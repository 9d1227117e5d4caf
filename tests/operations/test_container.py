"""What a container imposes: a memory limit, a read-only root and a small disk."""

import logging
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

from app.logs import Formatter
from app.runtime.resources import Memory
from tests.calls import QUICK, TICKETS, ok, predict, refused, send_file, submit, train, upload
from tests.server import Server

ROOT = Path(__file__).parents[2]
MEGABYTE = 1 << 20


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/app",
            "sys/fs/cgroup/pod/app/memory.max": "max",
            "sys/fs/cgroup/pod/memory.max": "1000",
            "sys/fs/cgroup/pod/memory.stat": "anon 300\nfile 600\nshmem 50",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/hidden\n1:cpu:/",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
            "sys/fs/cgroup/memory/memory.stat": "total_cache 600\ntotal_rss 350",
        },
    ],
    ids=["v2", "v1"],
)
def test_the_memory_limit_is_the_cgroups_and_cached_files_do_not_count(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    memory = Memory.find(tmp_path)
    assert (memory.limit, memory.used()) == (1000, 350)


@pytest.fixture
def confined(tmp_path):
    """A server that sees the code and its home as read-only, and a data disk of 8 MB."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs Linux's mount namespaces")
    for name in ("data", "home", "kernels"):
        (tmp_path / name).mkdir()
    for compiled in ROOT.glob("[am]*/**/__pycache__/*.nb[ic]"):
        folder = tmp_path / "kernels" / kernel_folder(compiled.parents[1])
        folder.mkdir(exist_ok=True)
        (folder / compiled.name).write_bytes(compiled.read_bytes())
    script = f"""
        set -e
        for folder in '{ROOT}' home kernels; do mount --bind -o ro "$folder" "$folder"; done
        mount -t tmpfs -o size=8m data data
        HOME="$PWD/home" NUMBA_CACHE_DIR="$PWD/kernels" exec "$@"
    """
    server = Server(tmp_path, min_free_disk_bytes=MEGABYTE)
    server.command = [*unshare, "sh", "-c", script, "sh", *server.command]
    with server:
        yield server


def kernel_folder(package):
    from numba.core.caching import UserProvidedCacheLocator

    return UserProvidedCacheLocator.get_suitable_cache_subpath(str(package / "module.py"))


def test_a_read_only_root_works_and_a_full_disk_is_survived(confined):
    api = confined.api
    job = train(api, upload(api, TICKETS), **QUICK)
    filler = Path(f"/proc/{confined.process.pid}/root{confined.folder}/data/filler")

    def leave_free(size):
        filler.unlink(missing_ok=True)
        disk = os.statvfs(filler.parent)
        filler.write_bytes(bytes(disk.f_bavail * disk.f_frsize - size))

    leave_free(MEGABYTE // 2)
    for reply in (send_file(api, TICKETS.read_bytes()), submit(api, job["corpus"], **QUICK)):
        assert refused(reply, 507)["code"] == "low_disk_space"

    leave_free(2 * MEGABYTE)
    documents = "\n".join(
        f'{{"text": "{secrets.token_hex(500)} a", "label": {n % 2}}}' for n in range(12_000)
    )
    head = b'--b\r\nContent-Disposition: form-data; name="name"\r\n\r\nlarge\r\n--b\r\n'
    head += b'Content-Disposition: form-data; name="file"; filename="d.jsonl"\r\n\r\n'
    unannounced = iter([head, documents.encode(), b"\r\n--b--\r\n"])
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert (
        refused(api.post("/v1/corpora", content=unannounced, headers=form), 507)["code"]
        == "disk_full"
    )
    assert predict(api, job, ["refund"])[0]["label"] == "billing"

    filler.unlink()
    assert ok(api.get("/v1/corpora"))["total"] == 1
    train(api, upload(api, TICKETS), **QUICK)


def test_a_logged_exception_does_not_quote_its_message():
    document = "private words"
    try:
        raise KeyError(document)
    except KeyError:
        record = logging.makeLogRecord({"exc_info": sys.exc_info(), "levelname": "ERROR"})
    line = Formatter(as_text=False, quote_errors=False).format(record)
    assert "KeyError" in line
    assert document not in line

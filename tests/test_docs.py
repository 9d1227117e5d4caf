"""The commands in the manual, run as a reader would, beside the server that `make run` starts."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.calls import TICKETS, eventually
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
        folder, *arguments, command=folder / program, api_key=None, data_dir=None
    ) as server:
        eventually(lambda: "is ready" in server.log.read_text())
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


def test_the_readme(clone):
    printed = follow(clone, "README.md")
    assert '"label":"billing"' in printed
    assert printed.splitlines()[-4].startswith("delivery")
    assert re.findall(r"^make (\w+)", (ROOT / "README.md").read_text(), re.M) == ["run", "test"]
    assert make_would_run("test")[0] == ".venv/bin/pytest"


def test_the_tutorial(clone):
    assert '"label":"delivery"' in follow(clone, "docs/tutorial.md")
    assert len((clone.folder / "scored.csv").read_text().splitlines()) == 101


def test_the_command_lines_page(clone):
    assert "Trained reviews, version 2 (forest)" in follow(clone, "docs/cli.md")


def test_the_clients_page(clone):
    key = (clone.folder / "sortal-data/api-key").read_text()
    printed = follow(clone, "docs/client.md", SORTAL_API_KEY=key).splitlines()
    assert (printed[3], printed[-1]) == ("account", "1.0 succeeded")


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\((docs/\S+\.md)\)", (ROOT / "README.md").read_text()))
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= linked

"""What reaches the terminal: errors, help and users' text."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from app.cli.main import cli
from app.cli.output import inert
from app.cli.remote import _key_file
from tests.calls import TICKETS, unique
from tests.client.sqlite import ON_SQLITE
from tests.server import free_port

pytestmark = ON_SQLITE

SORTAL = Path(sys.executable).with_name("sortal")
LABELS = ["[bold red]x[/]", "\x1b]0;title\x07\x1b[2J", ":smile: \u202e\x9b"]


@pytest.mark.parametrize(
    ("arguments", "environment", "status", "words"),
    [
        (["predcit"], {}, 2, "Did you mean 'predict'"),
        (["predict"], {}, 2, "sortal predict --help"),
        (["--nonsense"], {}, 2, "No such option"),
        (["train"], {}, 2, "Give a file"),
        (["train", TICKETS, "--algorithm", "svm"], {}, 2, "naive_bayes"),
        (["train", TICKETS, "--set", "folds"], {}, 2, "NAME=VALUE"),
        (["train", TICKETS, "--model", "my model"], {}, 1, "not a valid name"),
        (["train", TICKETS, "--label-column", "lable"], {}, 1, "'label'"),
        (["train", "absent.csv"], {}, 1, "absent.csv: No such file"),
        (["predict", "absent", "a"], {}, 1, "`sortal models` lists them"),
        (["predict", "absent"], {}, 1, "nothing to classify"),
        (["models"], {"SORTAL_DATA_DIR": "elsewhere"}, 1, "elsewhere/api-key"),
        (["models"], {"SORTAL_URL": "localhost"}, 1, "not a server's address"),
    ],
)
def test_an_error_is_one_helpful_line(sortal, arguments, environment, status, words):
    result = sortal(*arguments, status=status, **environment)
    (line,) = result.output.splitlines()
    assert (result.stdout, line[:7]) == ("", "Error: ")
    assert words in line


def test_with_no_server_it_says_how_to_start_one(sortal):
    nowhere = {"SORTAL_URL": f"http://127.0.0.1:{free_port()}", "SORTAL_DATA_DIR": "none"}
    assert "`sortal serve`" in sortal("train", TICKETS, status=1, **nowhere).stderr


def test_the_first_key_is_not_offered_to_another_machine(sortal, monkeypatch):
    assert _key_file().exists()
    monkeypatch.setenv("SORTAL_URL", "https://sortal.example")
    assert _key_file() is None


def test_labels_and_documents_stay_text(sortal):
    name = unique()
    rows = [{"text": f"word{n % 3} {LABELS[1]} {n}", "label": LABELS[n % 3]} for n in range(30)]
    Path("odd.json").write_text(json.dumps(rows))
    for arguments in (
        ["train", "odd.json", "--model", name, "--algorithm", "naive_bayes"],
        ["predict", name, "word1", "--explain"],
        ["predict", name, *LABELS],
        ["corpora", "show", name],
        ["corpora", "rows", name],
    ):
        shown = sortal(*arguments).output
        assert shown.replace("\n", "").isprintable()
        assert "[bold red]x[/]" in shown
        assert r"\u001b[2J" in shown
    printed = sortal("corpora", "show", name, "--json").stdout
    assert printed.replace("\n", "").isprintable()
    assert sorted(json.loads(printed)["classes"]) == sorted(LABELS)


@given(st.text(st.characters(max_codepoint=0xFF) | st.characters()))
def test_escaping_keeps_json_the_same(text):
    shown = inert(json.dumps(text, ensure_ascii=False))
    assert json.loads(shown) == text
    assert not re.search(r"[\x00-\x1f\x7f-\x9f]", shown + inert(text))


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", SORTAL, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "predict" in result.stdout
    assert loaded & {"typer", "rich", "httpx", "pydantic", "numpy", "asyncio"} == {"typer"}


def test_every_command_and_option_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    manual = (docs / "cli.md").read_text() + (docs / "operations.md").read_text()

    def check(name, command):
        for part, each in getattr(command, "commands", {}).items():
            assert f"{name} {part}" in manual
            for parameter in each.params:
                assert parameter.opts[0] in manual or not parameter.opts[0].startswith("--")
            check(f"{name} {part}", each)

    check("sortal", typer.main.get_command(cli))

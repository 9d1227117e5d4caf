import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.cli.remote import connect
from tests.calls import TICKETS, unique
from tests.server import KEY


@pytest.fixture
def sortal(server, monkeypatch, tmp_path):
    """Run a command beside a data folder that holds the key, and check how it exits."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SORTAL_API_KEY", raising=False)
    monkeypatch.setenv("SORTAL_URL", server.url)
    monkeypatch.delenv("SORTAL_DATA_DIR", raising=False)
    (tmp_path / "sortal-data").mkdir()
    (tmp_path / "sortal-data/api-key").write_text(f"{KEY}\n")

    def run(*arguments, stdin=None, status=0, **environment):
        connect.cache_clear()
        result = CliRunner().invoke(
            cli, [*map(str, arguments)], stdin, environment, False, prog_name="sortal"
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def model(sortal):
    name = unique()
    sortal("train", TICKETS, "--model", name, "--algorithm", "naive_bayes")
    return name

"""Promises about the project itself: its layers, its packaging, its schema and its manual."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import app.main  # noqa: F401  (declares every table)
from app.db import Base
from app.settings import Settings
from tests.calls import QUICK, TICKETS, predict, refused, submit, train, upload
from tests.server import Server

ROOT = Path(__file__).parents[1]
SERVICE_ONLY = {"app", "migrations", "fastapi", "starlette", "uvicorn", "httpx"}
SERVICE_ONLY |= {"sqlalchemy", "alembic", "psycopg", "sqlite3"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def loaded_by(code):
    program = f"{code}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_learning_code_knows_nothing_of_the_service():
    imports = {name for path in ROOT.glob("models/**/*.py") for name in imported_by(path)}
    assert "numpy" in imports
    assert not imports & SERVICE_ONLY


def test_each_process_imports_only_what_it_needs():
    training = {"sklearn", "lightgbm", "polars", "distributed"}
    training |= {"huggingface_hub", "onnx", "onnxruntime", "tokenizers"}
    assert not loaded_by("import app.main, app.prediction.cache as c; c.warm_up()") & training
    assert not loaded_by("import app.jobs.runner") & {"numpy", "fastapi"}
    assert not loaded_by("import app.cli.main") & {"numpy", "sqlalchemy", "pydantic"}


def test_the_benchmarks_and_drills_still_import():
    """No test runs them. The two that are left out are servers."""
    files = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("drills/*.py")]
    names = {f"{file.parent.name}.{file.stem}" for file in files if file.stem != "__init__"}
    names -= {"benchmarks.peer_server", "benchmarks.unmonitored"}
    assert loaded_by(f"import sys; sys.path[0] = {str(ROOT)!r}; import {', '.join(names)}") >= names


def test_the_migrations_make_the_declared_schema(server):
    with server.session() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []


def test_every_setting_is_documented_and_no_other():
    manual = (ROOT / "docs/operations.md").read_text()
    documented = re.findall(r"^\| `SORTAL_(\w+)` \|", manual, re.MULTILINE)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def lend_compiled_kernels(installed):
    """Compiling them again would take half a minute. Their cache goes by each source's time."""
    for copy in [*installed.glob("app/**/*.py"), *installed.glob("models/**/*.py")]:
        source = ROOT / copy.relative_to(installed)
        shutil.copystat(source, copy)
        for compiled in source.parent.glob(f"__pycache__/{source.stem}.*.nb?"):
            copy.with_name("__pycache__").mkdir(exist_ok=True)
            shutil.copy(compiled, copy.with_name("__pycache__"))


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    def uv(*arguments):
        subprocess.run(
            [sys.executable, "-m", "uv", "--quiet", *arguments], cwd=tmp_path, check=True
        )

    uv("build", "--wheel", "--out-dir", "dist", ROOT)
    uv("venv", "--python", sys.executable, "env")
    (wheel,) = tmp_path.glob("dist/*.whl")
    uv("pip", "install", "--python", "env", "--constraint", ROOT / "requirements.txt", wheel)
    assert list(tmp_path.glob("env/**/app/runtime/example.csv"))
    (installed,) = tmp_path.glob("env/lib/*/site-packages")
    lend_compiled_kernels(installed)
    # A caller's own package of the same name must not get in the way.
    (tmp_path / "run/app").mkdir(parents=True)
    (tmp_path / "run/app/__init__.py").write_text("raise SystemExit")
    with Server(tmp_path / "run", command=tmp_path / "env/bin/sortal") as server:
        job = train(server.api, upload(server.api, TICKETS), **QUICK)
        assert predict(server.api, job, ["refund my payment"])[0]["label"] == "billing"
        assert server.api.get("/docs/static/swagger-ui.css").status_code == 200
        without_the_extra = refused(submit(server.api, job["corpus"], text={"embeddings": True}))
        assert without_the_extra["code"] == "embeddings_not_installed"

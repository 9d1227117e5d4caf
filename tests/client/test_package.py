"""The client as its users get it: installed alone, with types that tell the truth."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints, is_typeddict

from sortal_client import Client, corpora, jobs, replies
from sortal_client.clients import Operation, Operations
from tests.calls import ok, unique
from tests.client.sqlite import ON_SQLITE
from tests.server import KEY

pytestmark = ON_SQLITE

ROOT = Path(__file__).parents[2]
WITH_PANDAS = """
import sys
import pandas as pd
from sortal_client import Client

client, name = Client(*sys.argv[1:3]), sys.argv[3]
frame = pd.DataFrame({
    "text": ["good fun", "bad dull", None, "good", "bad"] * 4,
    "size": pd.array([1, None, 3, 4, 5] * 4, dtype="Int64"),
    "seen": pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-04", "2024-01-05"] * 4),
    "label": [1, 0, None, 1, 0] * 4,
})
corpus = client.upload(name, frame)
assert (corpus["classes"], corpus["unlabelled_rows"]) == ({"0": 8, "1": 8}, 4), corpus
client.train(name, algorithm="naive_bayes", validation={"method": "none"})
for inputs in (frame[:2], frame["text"][:2]):
    reply = client.predict(name, inputs, ids=frame.index[:2])
    assert [(p["id"], p["label"]) for p in reply["predictions"]] == [(0, "1"), (1, "0")], reply
"""


def test_it_installs_without_the_servers_dependencies(server, tmp_path):
    def uv(*arguments):
        command = [sys.executable, "-m", "uv", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    def python(code, *arguments):
        subprocess.run(["env/bin/python", "-I", "-c", code, *arguments], cwd=tmp_path, check=True)

    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "httpx")
    before = set(uv("pip", "freeze", "--python", "env").splitlines())
    uv("pip", "install", "--python", "env", ROOT / "client")
    (added,) = set(uv("pip", "freeze", "--python", "env").splitlines()) - before
    assert added.startswith("sortal-client")
    assert list(tmp_path.glob("env/lib/*/site-packages/sortal_client/py.typed"))
    python(f"import sortal_client; sortal_client.Client({server.url!r}, {KEY!r}).models()")

    uv("pip", "install", "--python", "env", "pandas")
    python(WITH_PANDAS, server.url, KEY, unique())


def test_its_types_have_only_fields_that_the_api_has(server):
    description = ok(server.api.get("/openapi.json"))
    schemas = description["components"]["schemas"]
    fields = {name: set(schema.get("properties", ())) for name, schema in schemas.items()}
    for name, shape in vars(replies).items():
        if is_typeddict(shape):
            assert any(get_type_hints(shape).keys() <= each for each in fields.values()), name

    def form(path):
        body = description["paths"][path]["post"]["requestBody"]["content"]["multipart/form-data"]
        return set(body["schema"]["properties"]) - {"file", "name"}

    assert set(get_type_hints(corpora.UploadOptions)) == form("/v1/corpora")
    assert set(get_type_hints(jobs.FileScoring)) <= form("/v1/models/{model}/score")
    settings = {"corpus", "model", *get_type_hints(jobs.TrainingSettings)}
    assert settings == fields["TrainingRequest"]


def test_every_method_is_documented():
    methods = {name for name, each in vars(Operations).items() if isinstance(each, Operation)}
    documented = set(re.findall(r"`(\w+)\(", (ROOT / "docs/client.md").read_text()))
    assert "predict" in methods
    assert methods <= documented
    assert all(getattr(Client, name).__doc__ for name in methods)

"""A first model, made through the API as any caller would, and a line that tries it."""

import json
import shlex
import time
from pathlib import Path
from typing import Any

import httpx

from app.access.first_key import key_file
from app.settings import Settings

NAME = "example"
CORPUS = Path(__file__).with_suffix(".csv")
USUAL_WAITS = 6  # of half a second: a later start is ready by then
QUESTION = {"inputs": ["I was charged twice for my subscription"]}


def show_example(settings: Settings, url: str) -> None:
    try:
        if settings.api_key is not None:
            key, in_shell = settings.api_key.get_secret_value(), "$SORTAL_API_KEY"
        else:
            path = key_file(settings)
            key, in_shell = path.read_text(), f"$(cat {shlex.quote(str(path))})"
        headers = {"Authorization": f"Bearer {key.strip()}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as api:
            if not _train_if_new(api):
                return
    except (OSError, httpx.HTTPError, RuntimeError) as error:
        print(f"The example model could not be trained: {error}", flush=True)
        return
    print(
        f"\nThe model '{NAME}' is ready. Try it:\n\n"
        f'curl {url}/v1/models/{NAME}/predict -H "Authorization: Bearer {in_shell}" '
        f"-d '{json.dumps(QUESTION)}'\n",
        flush=True,
    )


def _train_if_new(api: httpx.Client) -> bool:
    """Whether the model is there. Once it has been deleted, it is not made again."""

    def call(method: str, path: str, **options: Any) -> Any:
        reply = api.request(method, path, **options)
        if reply.is_error:
            raise RuntimeError(reply.json()["detail"])
        return reply.json()

    waits = 0
    while api.get("/readyz").is_error:
        if (waits := waits + 1) == USUAL_WAITS:
            print(
                "Compiling the kernels. Only a first start does this; it takes a minute.",
                flush=True,
            )
        time.sleep(0.5)
    if api.get(f"/v1/models/{NAME}").is_success:
        return True
    jobs = call("GET", "/v1/jobs")["items"]
    # A first start that was stopped early may have left its job or its corpus.
    job = next((job for job in jobs if job["model"] == NAME and not job["finished_at"]), None)
    if job is None:
        corpora = {corpus["name"] for corpus in call("GET", "/v1/corpora")["items"]}
        if jobs or corpora - {NAME} or call("GET", "/v1/models")["total"]:
            return False
        if not corpora:
            call("POST", "/v1/corpora", data={"name": NAME}, files={"file": CORPUS.read_bytes()})
        job = call("POST", "/v1/jobs", json={"corpus": NAME, "model": NAME})
    print("Training an example model. The first job also compiles the kernels.", flush=True)
    while not job["finished_at"]:
        job = call("GET", f"/v1/jobs/{job['id']}", params={"wait": 60})
    if job["status"] != "succeeded":
        raise RuntimeError(job["error"] or "its job was cancelled")
    return True

"""Write this release's database, with every kind of model, for later releases to open.

Run `python -m tests.stored.make` just before a release. Never rewrite an earlier release's files.
"""

import json
import lzma
import random
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from models.catalog import Algorithm
from tests.calls import TICKETS, new_key, predict, train, upload
from tests.server import Server

TEXTS = ["Refund my card, please!", "résumé 👍 不错", "", "the parcels never arrived"]
ROWS = [
    {"note": "good value", "region": "north", "age": 31.5, "joined": "2020-03-01"},
    {"note": None, "region": "unseen", "age": None, "joined": None},
]
VARIANTS = {
    "bernoulli": {"params": {"distribution": "bernoulli"}},
    "complement": {"params": {"distribution": "complement"}},
    "stemmed": {"text": {"stem": "english", "stop_words": "english", "char_ngrams": [2, 3]}},
}


def mixed_table():
    draw, lines = random.Random(0), ["note,region,age,joined,label"]
    for row in range(120):
        label = row % 2
        note = f"{draw.choice(['poor', 'fair', 'good'][label : label + 2])} value for order {row}"
        region = draw.choice(["north", "east", "south", ""][label : label + 3])
        age = "" if row % 11 == 0 else round(draw.gauss(30 + 10 * label, 6), 1)
        lines.append(f"{note},{region},{age},{2018 + row % 5}-03-{1 + row % 28:02},{'ny'[label]}")
    return "\n".join(lines)


def train_every_kind(api):
    upload(api, TICKETS, name="text")
    upload(api, mixed_table(), name="mixed", text_columns="note")
    for corpus, inputs in (("text", TEXTS), ("mixed", ROWS)):
        for algorithm in get_args(Algorithm):
            params = {"trees": 10} if algorithm == "forest" else {}
            name = f"{corpus}-{algorithm}"
            yield train(api, corpus, model=name, algorithm=algorithm, params=params), inputs
    for name, spec in VARIANTS.items():
        yield train(api, "text", model=name, algorithm="naive_bayes", **spec), TEXTS


def main():
    stem = Path(__file__).with_name(version("sortal"))
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        models = {
            job["model"]: {
                "inputs": inputs,
                "posteriors": [p["probabilities"] for p in predict(server.api, job, inputs)],
            }
            for job, inputs in train_every_kind(server.api)
        }
        expected = {"key": new_key(server.api, "predict")["key"], "models": models}
        copy = Path(folder, "copy.db")
        subprocess.run([server.command[0], "backup", copy], env=server.environment, check=True)
        Path(f"{stem}.db.xz").write_bytes(lzma.compress(copy.read_bytes()))
        Path(f"{stem}.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()

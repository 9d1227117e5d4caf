"""FastAPI at its best: waiting requests are scored together, and orjson encodes the reply."""

import asyncio
import os

import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel


def with_fasttext(path):
    import fasttext

    # The wrapper's own `predict` gives wrong probabilities under NumPy 2.
    predict = fasttext.load_model(path).f.predict

    def score(texts):
        return [predict(text + "\n", -1, 0.0, "strict") for text in texts]

    def reply(rows):
        return [{"label": row[0][1], "probabilities": {c: p for p, c in row}} for row in rows]

    return score, reply


def with_scikit_learn(path):
    import joblib

    (_, features), (_, classifier) = joblib.load(path).steps
    classes = classifier.classes_.tolist()
    encode = features.transform if hasattr(features, "vocabulary_") else by_lookup(features)

    def score(inputs):
        return np.ascontiguousarray(classifier.predict_proba(encode(inputs)))

    def reply(rows):
        labels = [classes[k] for k in rows.argmax(axis=1)]
        return {"classes": classes, "labels": labels, "probabilities": rows}

    return score, reply


def by_lookup(transformer):
    """A column transformer's work without its data frame, which would cost a millisecond."""
    _, encoder, categories = transformer.transformers_[0]
    codes = [{level: i for i, level in enumerate(levels)} for levels in encoder.categories_]
    coded = list(zip(categories, codes, strict=True))
    numbers = [name for name in transformer.feature_names_in_ if name not in categories]

    def cells(row):
        return [code.get(row[name], -1) for name, code in coded] + [row[name] for name in numbers]

    return lambda rows: np.array([cells(row) for row in rows], np.float32)


path = os.environ["PEER_MODEL"]
score, reply = (with_fasttext if path.endswith(".bin") else with_scikit_learn)(path)
app = FastAPI()
waiting = []


class Request(BaseModel):
    inputs: list[str] | list[dict]


def score_waiting():
    batch = waiting.copy()
    waiting.clear()
    rows, start = score([item for inputs, _ in batch for item in inputs]), 0
    for inputs, answer in batch:
        answer.set_result(rows[start : start + len(inputs)])
        start += len(inputs)


@app.post("/predict")
async def predict(request: Request):
    loop = asyncio.get_running_loop()
    if not waiting:
        loop.call_soon(score_waiting)
    waiting.append((request.inputs, answer := loop.create_future()))
    body = orjson.dumps(reply(await answer), option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")

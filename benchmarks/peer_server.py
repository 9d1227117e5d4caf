"""FastAPI + scikit-learn at its best: waiting requests are scored together, and orjson encodes."""

import asyncio
import os

import joblib
import numpy as np
import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel

model = joblib.load(os.environ["PEER_MODEL"])
if hasattr(model[-1], "coef_"):
    model[-1].coef_ = np.asfortranarray(model[-1].coef_)  # or SciPy copies it on every call
classes = model.classes_.tolist()
app = FastAPI()
waiting = []


class Request(BaseModel):
    inputs: list[str]


def score_waiting():
    batch = waiting.copy()
    waiting.clear()
    posteriors = np.ascontiguousarray(
        model.predict_proba([text for texts, _ in batch for text in texts])
    )
    start = 0
    for texts, answer in batch:
        answer.set_result(posteriors[start : start + len(texts)])
        start += len(texts)


@app.post("/predict")
async def predict(request: Request):
    loop = asyncio.get_running_loop()
    if not waiting:
        loop.call_soon(score_waiting)
    waiting.append((request.inputs, answer := loop.create_future()))
    posteriors = await answer
    labels = [classes[k] for k in posteriors.argmax(axis=1)]
    reply = {"classes": classes, "labels": labels, "probabilities": posteriors}
    return Response(
        orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json"
    )

"""The real default encoder, and toy ones that show how a folder's settings are followed."""

import json
from functools import cache

import pytest

from app.settings import Settings
from models.embeddings.allowed import Origin
from models.errors import LearningError

DEFAULT = Settings.model_fields["encoders"].default
EMBEDDED = {"text": {"embeddings": True}, "validation": {"folds": 3}}

WORDS = ["[PAD]", "[UNK]", "[CLS]", "refund", "parcel", "password", "crash", "query", ":"]


@cache
def default_folder():
    """Downloads it, if need be."""
    try:
        return Origin(DEFAULT).files().folder
    except LearningError as error:
        if "could not be downloaded" not in error.detail:
            raise
        pytest.skip("needs the Hugging Face hub, for the default encoder")


def toy_encoder(folder, scale=1.0, **settings):
    """A token's vector is `scale` at its own place in WORDS. `settings` are JSON files by name."""
    import onnx.parser
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    size = len(WORDS)
    eye = ", ".join(str(scale * (i == j)) for i in range(size) for j in range(size))
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        toy (int64[rows, tokens] input_ids) => (float[] states)
        <float[{size}, {size}] eye = {{{eye}}}> {{ states = Gather (eye, input_ids) }}
    """)
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing([{"ids": [2]}, {"seq": "A"}])
    tokenizer.save(str(folder / "tokenizer.json"))
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))
    return folder

"""Running a pretrained encoder as its publisher meant."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.embeddings.allowed import Encoders
from models.embeddings.files import LIMITS, MODULES, POOLING, PROMPTS
from models.errors import LearningError
from tests.encoders import DEFAULT, WORDS, default_folder, toy_encoder

CONVERTED = "Xenova/all-MiniLM-L6-v2"  # the default, as exported to ONNX from PyTorch
TEXTS = ["Where is my parcel?", "ok", "", "I was charged twice, and want my money back. " * 30]
RAW = {MODULES: [{"type": "sentence_transformers.models.Pooling"}]}


@pytest.fixture(scope="module")
def real():
    default_folder()
    return Encoders(DEFAULT).load(True)


def test_the_graph_built_from_weights_agrees_with_an_exported_one(real):
    exported = Encoders(CONVERTED).load(True)
    np.testing.assert_allclose(real.embed(TEXTS), exported.embed(TEXTS), atol=1e-5)
    assert [real.truncates(text) for text in TEXTS] == [False, False, False, True]


@settings(max_examples=12)
@given(st.lists(st.text(max_size=12) | st.sampled_from(TEXTS[:3]), min_size=2, max_size=4))
def test_a_vector_does_not_depend_on_its_batch(real, texts):
    alone = np.concatenate([real.embed([text]) for text in texts])
    np.testing.assert_allclose(real.embed(texts), alone, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        ("plain", {}, {"[CLS]": 6**-0.5, "refund": 2 * 6**-0.5, "parcel": 6**-0.5}),
        ("raw", RAW, {"[CLS]": 0.25, "refund": 0.5, "parcel": 0.25}),
        ("first", {POOLING: {"pooling_mode_cls_token": True}}, {"[CLS]": 1}),
        ("last", {POOLING: {"pooling_mode": "lasttoken"}}, {"parcel": 1}),
        ("short", RAW | {LIMITS: {"max_seq_length": 2}}, {"[CLS]": 0.5, "refund": 0.5}),
        (
            "prompted",
            RAW
            | {POOLING: {"pooling_mode_max_tokens": True}}
            | {PROMPTS: {"prompts": {"Classification": "crash ", "query": "password "}}},
            dict.fromkeys(["[CLS]", "crash", "refund", "parcel"], 1),
        ),
        (
            "e5-toy",
            RAW | {POOLING: {"pooling_mode": "max"}},
            dict.fromkeys(["[CLS]", "query", ":", "refund", "parcel"], 1),
        ),
    ],
)
def test_a_folders_pooling_length_and_prefix_are_followed(tmp_path, name, files, expected):
    encoder = Encoders(str(toy_encoder(tmp_path / name, **files))).load(name)
    vector, empty = encoder.embed(["refund REFUND parcel", " \n"])
    np.testing.assert_allclose(vector, [expected.get(word, 0) for word in WORDS], rtol=1e-6)
    assert not empty.any()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({MODULES: [{"type": "sentence_transformers.models.Dense"}]}, "module Dense"),
        ({POOLING: {"pooling_mode_weightedmean_tokens": True}}, "weightedmean"),
        ({MODULES: 7}, "cannot be read"),
        ({"model.onnx": "no graph"}, "cannot be read"),
    ],
)
def test_an_encoder_that_would_be_run_wrongly_is_refused(tmp_path, files, cause):
    with pytest.raises(LearningError, match=cause):
        Encoders(str(toy_encoder(tmp_path, **files))).load(True)

import json

import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.prediction.by_class import ByClass
from app.prediction.decimals import MANY, rows_as_json


@given(st.lists(st.text() | st.text(',]}"\\'), min_size=2, max_size=6, unique=True), st.data())
def test_the_kernel_writes_what_dictionaries_would(classes, data):
    shape = (data.draw(st.integers(1, 4)), len(classes))
    rows = data.draw(arrays(np.float64, shape, elements=st.floats()))
    expected = [dict(zip(classes, row, strict=True)) for row in rows.tolist()]
    assert orjson.dumps(ByClass(classes).encode(rows)) == orjson.dumps(expected)


def read_back(probabilities):
    return np.array(json.loads(b"[%b]" % rows_as_json(probabilities)))


def test_many_probabilities_read_back_exactly():
    random = np.random.default_rng(0)
    edges = np.concatenate([0.5 ** np.arange(1020), [float(f"1e-{n}") for n in range(307)]])
    near_edges = (edges.view(np.int64)[:, None] + np.arange(-20, 20)).view(np.float64)
    anywhere = random.integers(1 << 52, 1023 << 52, (5000, 40)).view(np.float64)
    for probabilities in (near_edges, anywhere, np.eye(MANY, 3), random.random((1, MANY))):
        assert probabilities.size >= MANY
        assert np.array_equal(read_back(probabilities), probabilities)


def test_a_few_probabilities_are_written_in_their_shortest_form():
    assert bytes(rows_as_json(np.array([[0.1, 0.9], [1, 0]]))) == b"[0.1,0.9],[1.0,0.0]"

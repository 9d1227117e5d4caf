import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.prediction.by_class import ByClass


@given(st.lists(st.text() | st.text(',]}"\\'), min_size=2, max_size=6, unique=True), st.data())
def test_the_kernel_writes_what_dictionaries_would(classes, data):
    shape = (data.draw(st.integers(1, 4)), len(classes))
    rows = data.draw(arrays(np.float64, shape, elements=st.floats()))
    expected = [dict(zip(classes, row, strict=True)) for row in rows.tolist()]
    assert orjson.dumps(ByClass(classes).encode(rows)) == orjson.dumps(expected)

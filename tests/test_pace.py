"""The sizes of a large request's slices."""

from hypothesis import given
from hypothesis import strategies as st

from app.prediction.pace import SLICE_SECONDS, Pace

inputs = st.one_of(st.text(), st.none(), st.dictionaries(st.text(), st.text() | st.integers()))


@given(st.lists(inputs, max_size=60), st.floats(1e-7, 1))
def test_slices_cover_any_request_in_order(request, seconds):
    pace, done = Pace(reads_text=True), []
    while len(done) < len(request):
        some = pace.next_slice(request, len(done))
        assert some
        pace.learn(len(some), seconds)
        done += some
    assert done == request


def test_long_documents_do_not_get_the_slice_that_short_ones_earned():
    pace, short = Pace(reads_text=True), ["x" * 49] * 1000
    pace.learn(len(pace.next_slice(short, 0)), SLICE_SECONDS / 25)
    assert len(pace.next_slice(short, 0)) == 200
    assert len(pace.next_slice([{"text": "x" * 4999}] * 1000, 0)) == 2

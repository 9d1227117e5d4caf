"""The fast ways through a file give what the plain ones do, wherever their pieces end."""

import io
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from app.corpora.reading import dialects, text
from app.corpora.reading.source import Source
from app.corpora.schemas import ReadOptions
from app.limits import CorpusLimits

FILES, SIZES = st.text('a"\r\n', max_size=30), st.integers(1, 6)


@settings(max_examples=300)
@given(FILES, SIZES, st.booleans())
def test_all_lines_are_the_lines(content, size, has_line_feeds):
    source = Source(ReadOptions(), CorpusLimits(), has_line_feeds=has_line_feeds)
    file = io.StringIO(content, newline="")
    plain = list(text.lines(file, source))
    with patch.object(text, "SAMPLE_BYTES", size):
        assert list(text.all_lines(file, source)) == plain


@settings(max_examples=300)
@given(FILES, SIZES, SIZES)
def test_blocks_end_outside_quotes(content, size, searched):
    file = io.TextIOWrapper(io.BytesIO(content.encode()))
    with patch.multiple(dialects, BATCH_BYTES=size, SEARCHED_BYTES=searched):
        blocks = list(dialects.blocks(file, 0, Source(ReadOptions(), CorpusLimits())))
    assert b"".join(blocks) == content.encode()
    assert all(block.endswith(b"\n") and block.count(b'"') % 2 == 0 for block in blocks[:-1])

"""Any JSON document, in blocks of any size, splits into the rows that a parser finds."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from wechat_oracle.sources.splitting import pieces_of

texts = st.text('"\\[]{},:\n字a', max_size=6)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.lists(values, min_size=1, max_size=4), st.integers(1, 20), st.sampled_from([None, 1]))
def test_rows_come_out_whole(rows, size, indent):
    document = json.dumps({"messages": rows}, indent=indent, ensure_ascii=False).encode()

    pieces = pieces_of(document[start : start + size] for start in range(0, len(document), size))

    assert [json.loads(piece.text) for piece in pieces if piece.level == 2] == rows

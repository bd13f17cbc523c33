"""What holds for any chat and any query."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from harness import GROUP, MAY_15, row
from searching import add, archive_of, found, quote, ranking
from wechat_oracle.archive.index.tokens import tokenize
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.matching import matching_spans, terms_of

AWKWARD = "地暖後后乾aZß İﬁ1２3.-/%_\"'*:，？…㎡👍🏽❤️\u200d\u0301\n한ｶﾞ"
TEXT = st.text(
    st.sampled_from(AWKWARD) | st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=30
)
WORDS = ["地暖", "牙医", "门票", "多少", "吗？", "停车费", "好", "hike", "hiking", "B2", "林岚", "，"]
QUERY = st.lists(st.sampled_from([*WORDS, " "]), min_size=1, max_size=4).map("".join)


def chat(seed, size):
    chance, rows, t = random.Random(seed), [], MAY_15
    for _ in range(size):
        text, sender = "".join(chance.choices(WORDS, k=chance.randint(1, 4))), chance.choice(["林岚", "高远", "唐唐"])
        t += chance.choice([1, 20, 20, 20, 5000])
        made = quote(chance.choice(rows[-9:]), text, sender) if rows and chance.random() < 0.15 else row(text, sender)
        rows.append(made | {"createTime": t})
    return rows


@settings(max_examples=150)
@given(st.lists(TEXT, min_size=1, max_size=4), st.data())
def test_any_stored_phrase_is_found_by_exact_search(texts, data):
    with archive_of() as archive:
        archive.writer().store(Batch(Chat(GROUP), [Post(t=MAY_15 + n, body=text) for n, text in enumerate(texts)]))
        for text in texts:
            start = data.draw(st.integers(0, len(text) - 1))
            phrase = text[start : data.draw(st.integers(start + 1, len(text)))]
            assert text in found(archive, phrase, exact=True)
            assert text in found(archive, text)


@given(st.lists(TEXT | st.just(""), max_size=5))
def test_a_batch_is_tokenized_as_a_query_would_be(texts):
    for text, line in zip(texts, tokenize(texts), strict=True):
        asked = {token for term in terms_of(text) for token in term.tokens}
        assert asked <= set(line.split(" "))
        assert line.split() == tokenize([text])[0].split()


@given(TEXT, TEXT, st.booleans())
def test_matching_spans_are_ordered_and_within_the_text(text, query, exact):
    edges = [edge for span in matching_spans(text + query, query, exact=exact) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text + query) for edge in edges)


@settings(max_examples=10)
@given(st.integers(), st.lists(QUERY, min_size=5, max_size=5))
def test_a_larger_limit_only_adds_results(seed, queries):
    with archive_of(chat(seed, 900)) as archive:
        for query in queries:
            everything = ranking(archive, query, limit=10**6)
            for limit in (1, 7, 300):
                assert ranking(archive, query, limit=limit) == everything[:limit]


@settings(max_examples=10)
@given(st.integers(), st.integers(1, 699), st.lists(QUERY, min_size=5, max_size=5))
def test_older_history_imported_later_ranks_the_same(seed, cut, queries):
    rows = chat(seed, 700)
    with archive_of(rows) as in_order, archive_of(rows[cut:]) as backwards:
        backwards.search("地暖")
        add(backwards, rows[:cut])
        for query in queries:
            assert ranking(backwards, query, limit=500) == ranking(in_order, query, limit=500)

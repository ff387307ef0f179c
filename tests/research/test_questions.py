import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.research.question import Shape, parts


@pytest.mark.parametrize(
    ("question", "shape", "subjects"),
    [
        ("Which port does the proxy use?", Shape.FACT, ()),
        ("how do I rotate the keys", Shape.STEPS, ()),
        ("The disk is full, can I delete the logs?", Shape.YES_NO, ()),
        ("proxy restart loop", Shape.OPEN, ()),
        ("Redis or Valkey for the queue?", Shape.COMPARISON, ("Redis", "Valkey")),
        ("difference between a drain and a cordon", Shape.COMPARISON, ("a drain", "a cordon")),
        ('Which notes mention "split brain"?', Shape.MENTIONS, ("split brain",)),
        ("summarise ops/deploy.md", Shape.SUMMARY, ("ops/deploy.md",)),
        ("Summarize this file.", Shape.SUMMARY, ()),
        ("What is the total spend across all reports?", Shape.TOTAL, ("reports",)),
        ("how many files can a process open", Shape.FACT, ()),
    ],
)
def test_a_question_has_the_shape_that_a_reader_would_give_it(question, shape, subjects):
    [read] = parts(question)
    assert (read.shape, read.subjects) == (shape, subjects)


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        ("Who owns the proxy and how do I restart it?", ["Who owns the proxy", "how do I restart it?"]),
        ("Where are the logs? Who reads them?", ["Where are the logs?", "Who reads them?"]),
        ("The proxy is down. What do I check?", ["The proxy is down. What do I check?"]),
        ("When and where was the proxy built?", ["When and where was the proxy built?"]),
        ("Who is the one who built it and who left?", ["Who is the one who built it and who left?"]),
    ],
)
def test_a_question_splits_only_where_it_asks_two_things(question, typed):
    assert [part.typed for part in parts(question)] == typed


@pytest.mark.parametrize(
    ("follow_up", "alone"),
    [
        ("what about Valkey?", "How do I back up Valkey?"),
        ("does it need a password?", "does Redis need a password?"),
        ("Who approves expense claims?", "Who approves expense claims?"),
    ],
)
def test_a_follow_up_borrows_only_what_it_lacks(follow_up, alone):
    assert [part.text for part in parts(follow_up, ("How do I back up Redis?",))] == [alone]


WORDS = st.sampled_from(
    [
        "what",
        "who",
        "how",
        "and",
        "or",
        "vs",
        "it",
        ",",
        "?",
        ".",
        '"',
        "(",
        "Redis",
        "summarise",
        "which",
        "files",
        "mention",
        "across",
        "数据",
    ]
)


@given(st.lists(WORDS | st.text(max_size=4), min_size=1, max_size=14).map(" ".join).filter(str.strip))
def test_every_part_is_in_the_users_own_words(question):
    for part in parts(question, ("How do I back up Redis?",)):
        assert part.text.strip()
        assert set(part.typed.replace(" ", "")) <= set(question)

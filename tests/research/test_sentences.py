import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.verify.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Use a small pool, e.g. five connections.", "It shipped in v1.2 of the driver."],
        ["Run `echo Done. Next one` first.", "etcd then restarts."],
        ["Dr. Smith joined the U.S. Army.", "He left in 1990."],
        ["1. Stop the server.", "2. Copy the file."],
        ["Die Stadt wuchs im 19. Jahrhundert und wurde reich.", "Am 6. Oktober fiel sie."],
        ["备份每天运行。", "日志保留七天。"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert [found.text for found in split_sentences(" ".join(sentences))] == sentences


@given(st.text(st.characters() | st.sampled_from(".!? `\n。A1\ud800")))
def test_splitting_loses_nothing_and_offsets_are_exact(text):
    found = split_sentences(text)
    assert all(text[sentence.start : sentence.end] == sentence.text for sentence in found)
    assert "".join("".join(sentence.text for sentence in found).split()) == "".join(text.split())

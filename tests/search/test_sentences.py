import pytest
from hypothesis import given
from hypothesis import strategies as st

from weebill.search.sentences import LONGEST_SENTENCE, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["J. R. R. Tolkien wrote it.", "It sold well."],
        ["J. A. Smith met Dr. Who in St. Louis.", "Nobody noticed."],
        ["Acme Inc. was sold to Apex Ltd. (London) in May.", "Prices rose."],
        ["She joined Acme Inc.", "The firm grew."],
        ["He fought in World War I.", "He came home."],
        ["Bring fruit, e.g. Fuji apples.", "Chanel No. 5 costs 3.5 times more."],
        ["The answer was no.", "Nobody asked again."],
        ["The U.S. Army and a Ph.D. Student met at 5 p.m. on Jan. 3.", "Why?", "Money!"],
        ['He said "Stop."', "Then he left (quickly).", "2019 was calm."],
        ["Yahoo! is a site.[3]", "It is old."],
        ["1. Open the valve.", "Wait."],
        ["the build is broken.", "nobody knows why."],
        ["See example.com/a.b for more.", "Thanks."],
        ["यह घर है।", "वह बड़ा है।"],
    ],
)
def test_splits_only_between_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_cjk_stops_need_no_space():
    assert split_sentences("他来了。「好吗？」很好！") == ["他来了。", "「好吗？」", "很好！"]


def test_a_line_break_always_ends_a_unit():
    assert split_sentences("Ask Dr.\r\n  Lee\n\n- two ") == ["Ask Dr.", "Lee", "- two"]


def test_a_long_unit_is_cut_between_words():
    text = "seventeen " * 200
    units = split_sentences(text)
    assert max(map(len, units)) <= LONGEST_SENTENCE
    assert " ".join(units) == text.strip()


@pytest.mark.parametrize("unit", [".", "a", " ", "A. ", "字", "。", ".)", "a.", ". " + " " * 1000])
def test_long_repetitions_lose_nothing(unit):
    text = unit * (100_000 // len(unit))
    assert "".join(split_sentences(text)).replace(" ", "") == text.replace(" ", "")


@given(st.text() | st.text("Aa1.?!。\"') \n\t"))
def test_sentences_are_verbatim_in_order_and_complete(text):
    sentences = split_sentences(text)
    assert all(sentence and sentence == sentence.strip() and sentence in text for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())

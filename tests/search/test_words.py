import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weebill.search.words import content_terms, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Running DOGS", "run dog"),
        ("Café Łódź Straße", "cafe lodz strasse"),
        (unicodedata.normalize("NFD", "Zürich 한국어 ガス"), "Zürich 한국어 ガス"),
        ("ﬁnal Ｃ＋＋ ２０２４", "final c++ 2024"),
        ("Tolkien’s", "Tolkien's"),
        ("Tolkien's", "tolkien"),
        ("1,250,000", "1250000"),
        ("МОСКВА ΟΔΌΣ İzmir", "москва οδος izmir"),
        ("مُحَمَّد", "محمد"),
        ("co\u00adoperate—now", "cooperate now"),
        ("Weebill™", "weebill"),
        ("count++ Barnes&Noble", "count barnes noble"),
    ],
)
def test_spellings_of_the_same_words_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_names_with_symbols_stay_whole():
    assert terms("C, C++, C# and AT&T's") == ["c", "c++", "c#", "and", "at&t"]


def test_an_identifier_gives_its_parts_and_itself():
    assert terms("__max_size__") == ["max", "size", *terms("max_size")[2:]]
    assert len(terms("max_size")) == 3


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("北京", "我住在北京市"),
        ("猫", "我的猫很小"),
        ("タワー", "東京タワーは高い"),
        ("กรุงเทพ", "ฉันอยู่ที่กรุงเทพมหานคร"),
        ("서울", "서울은 크다"),
        ("iphone", "新iPhone手机"),
    ],
)
def test_words_are_found_in_text_without_spaces(word, text):
    assert set(terms(word)) <= set(terms(text))


def test_vowel_signs_do_not_split_a_word():
    assert terms("हिन्दी भाषा।") == ["हिन्दी", "भाषा"]


def test_content_terms_drop_stop_words_unless_nothing_else_is_left():
    assert content_terms("Who was the founder of AT&T?") == ["founder", "at&t"]
    assert content_terms("The Who") == ["the", "who"]
    assert content_terms("What does the WHO advise?") == terms("who advise")
    assert content_terms("WHO IS THE FOUNDER") == ["founder"]
    assert content_terms("?!") == []


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_terms_without_spaces(text):
    assert all(term.split() == [term] for term in terms(text))
    assert set(content_terms(text)) <= set(terms(text))


def test_threads_can_share_the_analysis():
    text = "The ferries were running late. " * 500
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms, [text] * 16)) == [terms(text)] * 16

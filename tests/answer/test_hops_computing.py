"""Code compares and calculates, and gives no result where it can't be sure."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill.answer.hops.computing import OPERATIONS, Side, computed


@pytest.mark.parametrize(
    ("operation", "one", "other", "result"),
    [
        ("earlier", "13 November 1977", "January 14, 1977", "B"),
        ("later", "2024-03-05", "4th of March 2024", "A"),
        ("earlier", "44 BC", "63 BC", "B"),
        ("earlier", "1977", "May 1977", None),
        ("earlier", "03/04/2024", "04/03/2024", None),
        ("earlier", "Tartu", "1977", None),
        ("before", "1961", "March 1964", "yes"),
        ("after", "1961", "March 1964", "no"),
        ("more", "three acts", "five", "B"),
        ("more", "1.2 million", "950,000", "A"),
        ("less", "-80 degrees", "20 degrees", "A"),
        ("more", "8,848 m (29,029 ft)", "29,500 ft", "B"),
        ("more", "3 km", "500 m", None),
        ("more", "$5M", "$900", None),
        ("more", "$5", "€4", None),
        ("more", "7:30", "6", None),
        ("more", "1.200,50", "900", None),
        ("above", "12", "12", "no"),
        ("sum", "$1,200.50", "$80", "$1,280.50"),
        ("difference", "7 staff", "11 staff", "4 staff"),
        ("gap", "1 June 1950", "May 31, 1960", "9 years"),
        ("gap", "1961", "soon", None),
        ("same", "Paris", "Paris, France", "yes"),
        ("same", "Ann Lee", "Ann Day", "no"),
        ("shared", "American film director", "director and actor", "director"),
    ],
)
def test_it_computes(operation, one, other, result):
    assert computed(operation, Side("A", one), Side("B", other)) == result


FORMS = st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "born %b %d, %Y in Oslo"])
DAYS = st.dates(date(1000, 1, 1), date(2100, 1, 1))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(DAYS, FORMS, DAYS, FORMS)
def test_dates_compare_alike_in_every_form(one, form, other, other_form):
    sides = Side("A", one.strftime(form)), Side("B", other.strftime(other_form))
    assert computed("earlier", *sides) == (None if one == other else "A" if one < other else "B")


WORDS = st.lists(
    st.sampled_from(["1", "2024", ",", ".", " ", "-", "$", "May", "²", "٣", "ten", "BC", "%"])
).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(list(OPERATIONS)), WORDS, WORDS)
def test_any_words_give_a_result_or_none(operation, one, other):
    result = computed(operation, Side("A", one), Side("B", other))
    assert result is None or result.strip()

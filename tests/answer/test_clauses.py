"""Asking for a clause by its number, with the real encoders."""

import pytest

from weebill import Agent
from weebill.models.quoter import QUOTER

pytestmark = pytest.mark.model

TERMS = "1.1 Dogs stay on a lead.\n\n1.2 Gates shut at dusk. Keys are at the lodge.\n\n2.1 Fires are banned."


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What does clause 1.2 say?", "1.2 Gates shut at dusk. Keys are at the lodge. [1]"),
        ("What does section 2.1 say?", "2.1 Fires are banned. [1]"),
        ("What does clause 2.2 say?", None),
    ],
)
def test_the_clause_is_given_whole_and_never_its_neighbour(folder, question, answer):
    with Agent(QUOTER, docs=folder({"park.txt": TERMS}), embed=False) as agent:
        assert agent.run(question).answer == answer

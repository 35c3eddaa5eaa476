"""Two versions of one document, with the real encoders."""

import pytest

from weebill import Agent
from weebill.models.quoter import QUOTER

pytestmark = pytest.mark.model

OLD = "# Club rules\n\nEdition 4. Adopted in May 2019.\n\n## Guests\n\nThe fee for a guest is $6."
NEW = "# Club rules\n\nEdition 5. Adopted in June {}.{}\n\n## Guests\n\nThe fee for a guest is $9."
REPLACING = " It supersedes edition 4."


@pytest.mark.parametrize(
    ("new", "question", "fees"),
    [
        (NEW.format(2022, REPLACING), "What is the fee for a guest?", ["$9"]),
        (NEW.format(2022, REPLACING), "What is the fee for a guest in the 2019 club rules?", ["$6"]),
        (NEW.format(2022, REPLACING), "What did the fee for a guest use to be?", ["$6", "$9"]),
        (NEW.format(2099, REPLACING), "What is the fee for a guest?", ["$6", "$9"]),
        (NEW.format(2022, ""), "What is the fee for a guest?", ["$6", "$9"]),
    ],
)
def test_one_version_is_given_only_where_that_is_settled_and_both_are_cited(folder, new, question, fees):
    with Agent(QUOTER, docs=folder({"b.md": OLD, "a.md": new}), embed=False, min_confidence=0.1) as agent:
        episode = agent.run(question)
    assert [fee for fee in ("$6", "$9") if fee in episode.answer] == fees
    assert {each.source for each in episode.citations} == {"a.md", "b.md"}

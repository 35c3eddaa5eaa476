"""Lists, FAQs, tables and questions as people really write them."""

import pytest
from common import play

DOCUMENTS = {
    "staff.md": """# Staff guide

## Equipment

Every new hire receives:

- a laptop
- a headset
- a desk lamp

## Public holidays

The office is closed on:

- 1 January
- 17 May
- 25 December

## Probation

The probation period is six months. It can be extended once.

## Expenses

Alcohol is never refunded. Taxis are refunded up to $45. Contractors are not allowed to park here.
""",
    "faq.txt": "FAQ\n\nWhat is the dress code?\n\nSmart casual.\n\nCan I bring my dog?\n\nYes, on Fridays.\n",
    "history.md": "# History\n\nThe firm moved to Oslo in 2004. Rents in Bergen had doubled.",
    "rooms.csv": "Room,Floor,Use\nFjord,1,Meetings\nTundra,2,Storage\nGlacier,3,Meetings\n",
    "printer.md": "- **tray**: Where the paper comes from. Default: 2.\n- **copies**: How many. Default: 1.",
    "signals.rst": "Signals\n=======\n\n``SIGHUP``\n  Reloads it.\n\n``SIGUSR2``\n  Reopens the logs.",
    "ru.txt": "Склад компании находится в Казани.",
}


@pytest.fixture
def ask(folder):
    docs = folder(DOCUMENTS)
    return lambda question, answer, **options: play([f"Answer: {answer}"], question, docs=docs, **options)[0]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What equipment does a new hire receive?", "A laptop, a headset and a desk lamp"),
        ("Which days are public holidays?", "1 January, 17 May and 25 December"),
        ("What is the dress code?", "Smart casual"),
        ("Can I claim alcohol?", "Alcohol is never refunded"),
        ("I'm new in Marketing Operations. How long is probation? Answer in French.", "6 months"),
        ("Could you tell me what I get back for taxis when I come home late at night?", "45 dollars"),
        ("Hey, sorry, I forgot to ask in March during onboarding: what's the limit for taxis?", "$45"),
        ("Which rooms are for meetings?", "Fjord and Glacier"),
        ("Where does the paper come from?", "2"),
        ("Which signal reopens the logs?", "SIGUSR2"),
        ("Где находится склад?", "Казань"),
    ],
)
def test_the_whole_answer_is_retrieved_and_cited(ask, question, answer):
    episode = ask(question, answer)
    assert (episode.answer, episode.supported) == (answer, True)
    assert len({each.source for each in episode.citations}) == 1


def test_a_question_in_a_document_is_not_its_own_source(ask):
    assert [each.quote for each in ask("Can I bring my dog?", "yes").citations] == ["Yes, on Fridays."]


@pytest.mark.parametrize(
    "answer", ["Contractors are allowed to park here.", "The firm was not founded by contractors."]
)
def test_a_contradiction_or_an_invention_is_kept_but_flagged(ask, answer):
    episode = ask("Are contractors allowed to park?", answer)
    assert (episode.answer, episode.supported) == (answer, False)


def test_a_bare_why_asks_about_the_last_question_and_a_whole_question_does_not(ask):
    history = [("When did the firm move to Oslo?", "2004")]
    assert ask("Why?", "Rents in Bergen had doubled.", history=history).supported
    question = "What is the probation period and can it be extended?"
    assert ask(question, "six months", history=history).steps[0].action.arguments == {"query": question}

"""The default over documents, with the real encoders, on files as people really write them."""

import os

import pytest
from common import HANDBOOK, TWO_HOPS, weebill

from weebill import Agent, InputError

pytestmark = pytest.mark.model

QUOTER = "weebill:quoter"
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
    "router.md": "# Router\n\nTo reset the router:\n\n1. Unplug it.\n2. Hold the button.\n\nGreen is on.",
    "lab.txt": "Dogs are not allowed in the laboratory.",
    "travel-old.md": "Hotels are refunded up to $120 a night. Mileage is paid at 40 cents a kilometre.",
    "travel-new.md": "Hotels are refunded up to $150 a night. Mileage is paid at 40 cents a kilometre.",
}


@pytest.fixture(scope="module")
def everyday(tmp_path_factory):
    docs = tmp_path_factory.mktemp("everyday")
    for name, text in DOCUMENTS.items():
        (docs / name).write_text(text, encoding="utf-8")
    os.utime(docs / "travel-old.md", (1_592_222_400, 1_592_222_400))
    with Agent(QUOTER, docs=docs) as agent:
        yield agent.run


@pytest.fixture(scope="module")
def handbook():
    with Agent(QUOTER, docs=HANDBOOK) as agent:
        yield agent.run


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (
            "What equipment does a new hire receive?",
            "Every new hire receives:\n\n- a laptop\n- a headset\n- a desk lamp",
        ),
        ("How do I reset the router?", "To reset the router:\n\n1. Unplug it.\n2. Hold the button."),
        ("What is the dress code?", "Smart casual."),
        ("How long is the probatoin period?", "The probation period is six months."),
        ("I'm new in Marketing. How long is probation? Be brief.", "The probation period is six months."),
        ("Which signal reopens the logs?", "``SIGUSR2``: Reopens the logs."),
        ("Are dogs allowed in the laboratory?", "No. Dogs are not allowed in the laboratory."),
        ("What is the mileage rate?", "Mileage is paid at 40 cents a kilometre."),
    ],
)
def test_the_answer_has_the_shape_of_the_question(everyday, question, answer):
    episode = everyday(question)
    assert (episode.answer, episode.supported, episode.closest) == (answer, True, [])
    assert all(each.quote in DOCUMENTS[each.source] for each in episode.citations)


def test_every_row_that_fits_is_given(everyday):
    answer = everyday("Which rooms are for meetings?").answer
    assert ("Fjord" in answer, "Glacier" in answer, "Tundra" in answer) == (True, True, False)


def test_files_that_disagree_are_both_given_with_their_dates(everyday):
    heading, new, old = everyday("How much is refunded for a hotel night?").answer.splitlines()
    assert (heading, "$150" in new) == ("The sources disagree.", True)
    assert old == "travel-old.md (file dated 2020-06-15): Hotels are refunded up to $120 a night."


def test_files_are_listed_and_a_summary_cites_each_sentence(everyday):
    listed = everyday("Which documents mention mileage?")
    assert {each.source for each in listed.citations} == {"travel-old.md", "travel-new.md"}
    summary = everyday("What does staff.md say about taxis?")
    assert summary.answer == "Taxis are refunded up to $45. [1]"


@pytest.mark.parametrize(
    ("question", "value"),
    [
        (TWO_HOPS, "Banksia House"),
        ("In which building is the group that maintains the Currawong?", "Ironbark Hall"),
    ],
)
def test_two_hops_are_joined_and_both_cited(handbook, question, value):
    episode = handbook(question)
    assert (episode.value, [each.source for each in episode.citations]) == (
        value,
        ["instruments.md", "groups.csv"],
    )
    assert 0.5 < episode.confidence < 1


@pytest.mark.parametrize(
    "question",
    [
        "What is the Finance Group's extension?",
        "How many days of sick leave do I get?",
        "When was the Wattle Shed built?",
        "Who maintains the Pardalote camera?",
        "Are dogs allowed in the canteen?",
        "How do I reset my email password?",
    ],
)
def test_a_neighbours_value_is_not_given_but_the_closest_passages_are(handbook, question):
    episode = handbook(question)
    assert (episode.answer, episode.end, episode.citations, len(episode.closest)) == (
        None,
        "not_found",
        [],
        3,
    )


def test_the_best_guess_can_be_asked_for():
    with Agent(QUOTER, docs=HANDBOOK, decline_above=1) as agent:
        episode = agent.run("When is breakfast served in the canteen?")
    assert "dinner" in episode.answer
    assert episode.confidence < 0.3


@pytest.mark.parametrize("message", ["hello", "Thanks very much!"])
def test_small_talk_is_not_searched_for(handbook, message):
    episode = handbook(message)
    assert ([step.action.tool for step in episode.steps], episode.supported) == (["finish"], None)


def test_a_follow_up_is_rewritten_and_another_question_is_left_alone(handbook):
    first = handbook("Who maintains the Kestrel telescope?")
    assert handbook("When did it see first light?", [first]).value == "2009"
    assert "4410" in handbook("What is their extension?", [first]).answer
    assert "Cryogenics" in handbook("And the Wagtail spectrograph?", [first]).answer
    alone, after = (handbook("How much leave do I get this year?", history) for history in (None, [first]))
    assert (after.answer, after.confidence) == (alone.answer, alone.confidence)


def test_a_follow_up_to_a_tables_answer_is_about_its_row_and_not_its_columns(handbook):
    first = handbook("Which building is the Optics Group in?")
    assert handbook("And the Computing Group?", [first]).value == "Mallee Lodge"
    assert handbook("When was it built?", [first]).value == "1964"


def test_each_of_two_questions_is_answered_or_is_said_to_be_open(handbook):
    both = handbook("Which group maintains the Kestrel telescope, and which building is it in?")
    assert "Optics Group" in both.answer and "Banksia House" in both.answer
    assert {each.source for each in both.citations} == {"instruments.md", "groups.csv"}
    half = handbook("How long are raw images kept? Who founded the observatory?")
    assert "ten years" in half.answer
    assert half.answer.endswith('I found no answer to "Who founded the observatory?"')
    with Agent(QUOTER, docs=HANDBOOK, strategy="research") as agent:
        lines = agent.run(both.task).answer.splitlines()
    assert [line[-5:] for line in lines] == [" [1].", " [2]."]


def test_one_clause_of_a_long_list_is_given_without_the_others(folder):
    filler = "The hirer shall keep the hall in good order, and shall report all damage to the caretaker. " * 5
    clauses = [f"{number}. {filler}" for number in range(1, 12)]
    clauses[8] = "9. If the hirer cancels a booking, the deposit is kept and the rest is refunded."
    with Agent(
        QUOTER, docs=folder({"hire.txt": "\n\n".join(clauses)}), embed=False, decline_above=1
    ) as agent:
        assert agent.run("What happens if I cancel a booking?").answer == clauses[8]


def test_a_follow_up_takes_the_name_from_a_short_answer_and_not_its_sentence(folder):
    notes = {"heron.md": "# Project Heron\n\nIt is led by Ona Kask.", "ona.md": "Ona Kask works in Tartu."}
    with Agent(QUOTER, docs=folder(notes), embed=False) as agent:
        first = agent.run("Who leads Project Heron?")
        assert agent.run("Where does she work?", [first]).value == "Tartu"


def test_a_question_that_shares_no_word_with_its_answer_is_answered(folder):
    with Agent(QUOTER, docs=folder({"a.txt": "Staff get 25 days of annual leave."})) as agent:
        assert agent.run("How long is my vacation?").value == "25 days"


def test_a_document_in_another_language_is_quoted(folder):
    docs = folder({"a.txt": "Склад компании находится в Казани. Столовая открывается в полдень."})
    with Agent(QUOTER, docs=docs, embed=False) as agent:
        assert agent.run("Где находится склад?").answer == "Склад компании находится в Казани."


def test_the_terminal_shows_the_confidence_or_what_came_closest(tmp_path):
    (broken := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4")
    asked = "Who donated the Pardalote camera?\nWhen was the Wattle Shed built?\n"
    done = weebill("chat", "--docs", HANDBOOK, "--docs", broken, "--model", QUOTER, "--no-embed", stdin=asked)
    assert "broken.pdf" in done.stderr.partition("Searched for")[2]
    shown = done.stdout
    assert "It was donated by the University of Tasmania.\nConfidence: " in shown
    assert "Not found.\n\nClosest passages:\n[1] " in shown


def test_it_is_refused_for_what_needs_a_language_model():
    with pytest.raises(InputError, match="name a language model"):
        Agent(QUOTER, docs=HANDBOOK, strategy="react")


def test_a_reworded_version_disagrees_and_a_command_comes_with_its_sentence(folder):
    files = {
        "a.md": "# Fees\n\nThe joining fee is £20.",
        "b.md": "# Fees\n\nMembers who live in the town pay a joining fee of £25.",
        "c.md": "# Notes\n\nUse this command to empty the queue.\n\n```\nspool clear\n```\n\nTea is free.",
    }
    with Agent(QUOTER, docs=folder(files), embed=False) as agent:
        assert {each.source for each in agent.run("What is the joining fee?").citations} == {"a.md", "b.md"}
        assert agent.run("How do I empty the queue?").answer.endswith("spool clear\n```")


def test_a_yes_is_not_given_for_the_neighbour_of_what_the_text_says(handbook):
    assert handbook("Are flights booked in business class?").value != "yes"
    assert handbook("Are flights booked in economy class?").value == "yes"


def test_the_row_that_the_question_names_is_told_from_those_like_it(folder):
    limits = r"""# Quotas

| Quota | Value |
| --- | --- |
| Maximum number of seats in a reading room | 12 |
| Maximum number of lamps in a reading room | 30 |
| Maximum number of reading rooms | 7 |

A locker is 1\.5 metres **high**\.
"""
    with Agent(QUOTER, docs=folder({"quotas.md": limits}), embed=False) as agent:
        assert agent.run("What is the maximum number of reading rooms?").value == "7"
        assert agent.run("How high is a locker?").answer == "A locker is 1.5 metres high."


def test_a_sections_opening_comes_first_when_it_says_where_to_begin(folder):
    settings = [
        f"{each} can be made stronger or weaker." for each in ("Colour", "Tint", "Sharpness", "Gamma")
    ]
    text = "\n\n".join(["# Expert settings", "Open Settings, then Picture, to configure these.", *settings])
    with Agent(QUOTER, docs=folder({"tv.md": text}), decline_above=1) as agent:
        episode = agent.run("How do I configure gamma?")
    assert episode.answer.startswith("Open Settings") and "Gamma" in episode.answer
    assert "Tint" not in episode.answer

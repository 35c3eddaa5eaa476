"""What an agent with documents sends to a wiki or a search engine."""

import pytest
from common import play

from weebill import Action, Agent
from weebill.testing import ScriptedModel

QUESTION = "In which office is the person who leads the takeover?"
NAME = "Morwenna Quillfeather"


@pytest.fixture
def docs(folder):
    return folder(
        {
            "deal.txt": f"The takeover is led by {NAME}. Its budget is 73914 euros.",
            "staff.txt": f"{NAME} works in the Penzance office, with a telescope designer called Mirjam Oja.",
        }
    )


@pytest.fixture
def ask(docs, wiki, engine):
    """Plays an episode over all three sources, and gives all that went out, in lower case."""

    def ask(replies, task=QUESTION, **options):
        sources = {"docs": docs, "embed": False, "wikipedia": wiki.url, "web": engine.url}
        episode, _ = play(replies, task, **sources | options)
        assert episode.end != "error"
        return str([each.query for each in (*wiki.requests, *engine.requests)]).lower()

    return ask


@pytest.mark.parametrize("strategy", ["guided", "rag", "react", "act", "focused", "reflexion", "research"])
def test_a_name_from_the_documents_stays_on_the_machine(ask, strategy):
    searches = ["Action: search[takeover]", f"Action: search[{NAME} office]", f"Action: search[{NAME}]"]
    sent = ask([*searches, *["Action: finish[Penzance]"] * 20], strategy=strategy)
    assert "takeover" in sent
    assert [word for word in ("morwenna", "quillfeather", "penzance", "73914") if word in sent] == []


@pytest.mark.parametrize(
    "query", ["quillfeathers", "QUILLFEATHER's", "Quílfether", "MorwennaQuillfeather", "x_morwenna", "73,914"]
)
def test_it_stays_however_the_model_spells_it(ask, query, caplog):
    sent = ask(["search[deal.txt]", f"search[{query}]", "finish[x]"], strategy="act")
    assert not any(part in sent for part in ("feather", "fether", "morwenna", "914"))
    assert "--share-words" in caplog.text


def test_a_strategy_of_the_users_own_is_held_to_the_same(docs, engine):
    def search_once(episode, model):
        return None if episode.steps else Action(tool="search", arguments={"query": NAME})

    with Agent(ScriptedModel(["finish[x]"] * 3), docs=docs, web=engine.url, strategy=search_once) as agent:
        episode = agent.run(QUESTION)
    assert NAME in episode.steps[0].observation
    assert "Morwenna, Quillfeather" in " ".join(episode.notices)
    assert "Morwenna" not in str(engine.requests)


def test_an_earlier_answer_stays_but_what_the_user_typed_goes(ask):
    replies = [f"search[{NAME}]", "finish[x]"]
    assert "morwenna" not in ask(replies, "Where is she?", history=[("Who leads it?", NAME)], strategy="act")
    assert "morwenna" in ask(
        replies, "Where is she?", history=[(f"Who is {NAME}?", "A lead.")], strategy="act"
    )


def test_the_user_can_let_the_words_go(ask):
    assert "quillfeather" in ask([f"search[{NAME}]", "finish[x]"], strategy="act", share_words=True)


def test_other_words_go_and_so_does_a_name_once_a_service_has_returned_it(ask, engine):
    queries = ["Mirjam Oja", "Kestrel budget", "Mirjam Oja birthplace"]
    ask([*(f"search[{each}]" for each in queries), "finish[x]"], strategy="act", wikipedia=False)
    assert [each.query["q"] for each in engine.requests] == ["Kestrel", "Mirjam Oja birthplace"]


def test_what_was_read_in_a_workspace_stays_too(ask, docs):
    replies = ['read(path="staff.txt")', "search[Penzance]", "search[Tartu]", "finish[x]"]
    sent = ask(replies, docs=None, workspace=docs, strategy="act")
    assert "tartu" in sent and "penzance" not in sent

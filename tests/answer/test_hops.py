"""Questions of several steps and claims, with the real planner and encoders."""

import pytest
from common import HANDBOOK

from weebill import Agent, OutageError
from weebill.answer.fitted import head
from weebill.answer.hops import policy
from weebill.answer.hops.facts import mean_the_same
from weebill.models.encoders import find_span
from weebill.testing import ScriptedModel

pytestmark = pytest.mark.model

QUOTER = "weebill:quoter"
FILES = {
    "harbour.md": "# Blue Harbour\nBlue Harbour is a 1921 film directed by Ona Vell.",
    "dunes.md": "# Red Dunes\nRed Dunes is a 1934 film directed by Karl Oja.",
    "vell.md": "# Ona Vell\nOna Vell (4 May 1890 - 2 June 1961) was a film director. She was born in Tartu.",
    "oja.md": "# Karl Oja\nKarl Oja (9 March 1885 - 1 July 1950) was a film director. He was born in Narva.",
    "mist.md": "# Grey Mist\nGrey Mist is a 1940 film directed by Mia Kask.",
}
BORN = "Where was the director of Blue Harbour born?"


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def ask(docs, question, **options):
    with Agent(QUOTER, docs=docs, embed=False, **options) as agent:
        return agent.run(question)


def hops_of(episode):
    return [step for step in episode.steps if step.reply is not None]


def sources_of(episode):
    assert all(each.quote in FILES[each.source] for each in episode.citations)
    return {each.source for each in episode.citations}


def test_a_hop_uses_what_the_last_one_found_and_both_are_cited(docs):
    episode = ask(docs, BORN)
    first, second = hops_of(episode)
    assert first.thought.startswith("First") and first.observation.startswith("Ona Vell (")
    assert "Ona Vell" in second.action.arguments["query"]
    assert (episode.value, sources_of(episode)) == ("Tartu", {"harbour.md", "vell.md"})


def test_code_compares_what_four_hops_found(docs):
    episode = ask(docs, "Which film has the director who was born first, Blue Harbour or Red Dunes?")
    assert [step.action.tool for step in hops_of(episode)] == [*["search"] * 4, "compute"]
    assert (episode.value, len(sources_of(episode))) == ("Red Dunes", 4)
    assert "Blue Harbour" not in episode.answer


def test_a_chain_with_a_missing_link_gives_no_answer(docs):
    episode = ask(docs, "Where was the director of Grey Mist born?")
    assert (episode.end, episode.answer) == ("not_found", None)
    assert hops_of(episode)[0].observation.startswith("Mia Kask")


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Who manages the depot with the most vans?", "Piotr Zielak"),
        ("What is the rent of the depot that Hana Mori manages?", "5200"),
    ],
)
def test_a_hop_can_be_a_query_on_a_table(folder, question, value):
    files = {
        "depots.csv": "Depot,Vans,Rent\nNorthgate,12,4100\nSaltmarsh,31,2900\nKingsway,7,5200",
        "notes.md": "# Depot notes\n\nThe Northgate depot is managed by Ruth Adeyemi.\n\n"
        "The Saltmarsh depot is managed by Piotr Zielak.\n\nThe Kingsway depot is managed by Hana Mori.",
    }
    episode = ask(folder(files), question, decline_above=1)
    assert (episode.value, len(hops_of(episode))) == (value, 2)
    assert {each.source for each in episode.citations} == files.keys()


def test_two_wordings_may_mean_the_same():
    assert mean_the_same("Dutch", "Netherlands")
    assert not mean_the_same("American", "Canadian")


def test_a_full_stop_is_no_answer():
    span = find_span("Who painted it?", "It rained. Then.", within=[range(9, 16)])
    assert "Then" in "It rained. Then."[span.start : span.end]


def test_a_weaker_hop_lowers_the_confidence():
    sure = dict.fromkeys(head("hop_answer").inputs, 0.9)
    assert head("hop_answer").chance(sure | {"weakest": 0.2}) < head("hop_answer").chance(sure) - 0.2


def test_a_simple_question_does_not_load_the_planner(monkeypatch):
    monkeypatch.setattr(policy, "_load", lambda: pytest.fail("It was loaded."))
    assert ask(HANDBOOK, "Where is the liquid nitrogen stored?").value.endswith("Wattle Shed")


def test_without_the_planner_one_step_is_taken_and_the_user_is_told(monkeypatch):
    def offline():
        raise OutageError("The hub can't be reached.")

    monkeypatch.setattr(policy, "_load", offline)
    episode = ask(HANDBOOK, "When was the building of the Optics Group built?")
    assert (episode.value, hops_of(episode)) == ("1964", [])
    assert "planner" in episode.notices[-1]


@pytest.mark.parametrize(("early_stop", "searched"), [(True, 1), (False, 3)])
def test_a_plan_that_repeats_itself_is_stopped(docs, monkeypatch, early_stop, searched):
    lines = [f"{move} the person: Who directed Blue Harbour?" for move in ("First", "Then", "Last")]
    monkeypatch.setattr(policy, "_load", lambda model=ScriptedModel(lines): model)  # noqa: B008
    episode = ask(docs, BORN, early_stop=early_stop)
    assert sum(bool(step.evidence) for step in hops_of(episode)) == searched


def test_the_step_limit_ends_the_hops(docs):
    episode = ask(docs, BORN, max_steps=3)
    assert len([step for step in episode.steps if step.kind == "action"]) <= 3
    assert episode.value in (None, "Tartu")


def test_research_takes_the_papers_steps_and_quotes_each_hop(docs):
    episode = ask(docs, BORN, strategy="research")
    kinds = [step.check or step.kind for step in episode.steps]
    assert kinds[-9:] == [*["action", "summary"] * 2, "action", "draft", "relevance", "grounding", "answer"]
    assert episode.answer.startswith("Tartu [1][2]. ")
    assert episode.answer.endswith("Blue Harbour is a 1921 film directed by Ona Vell [2].")
    assert sources_of(episode) == {"harbour.md", "vell.md"}


@pytest.mark.parametrize("checks", [True, False])
def test_the_grounding_check_withdraws_a_draft_that_nothing_backs(docs, checks):
    episode = ask(
        docs, "Where was the director of Grey Mist born?", strategy="research", grounding_check=checks
    )
    assert episode.draft
    assert (episode.answer is None) == checks


@pytest.mark.parametrize(
    ("claim", "label", "cited"),
    [
        ("Ona Vell was born in Tartu.", "SUPPORTS", "vell.md"),
        ("Red Dunes is a 1987 film.", "REFUTES", "dunes.md"),
        ("Karl Oja owned a bakery with his sister.", "NOT ENOUGH INFO", None),
    ],
)
def test_a_claim_is_checked_by_entailment(docs, claim, label, cited):
    episode = ask(docs, claim, task_type="claim")
    assert (episode.answer, next((each.source for each in episode.citations), None)) == (label, cited)

"""A language model over sources. Its replies are scripted, and the checker is real."""

import math
import threading
from dataclasses import replace

import pytest
from common import HANDBOOK, TWO_HOPS, play

from weebill import Agent, InputError, tool
from weebill.kernel.grammar import Choice
from weebill.models.grammars.matching import keeps_to
from weebill.testing import ScriptedModel

pytestmark = pytest.mark.model


def ask(question, *replies, docs=HANDBOOK, **options):
    return play(replies, question, docs=docs, **options)


def test_both_hops_are_retrieved_before_the_one_model_call_and_cited():
    episode, model = ask(TWO_HOPS, "Answer: Banksia House")
    assert episode.steps[0].action.arguments == {"query": TWO_HOPS}
    assert len(model.prompts) == 1
    assert episode.supported
    assert episode.steps[-1].repairs == []
    cited = [(each.source, each.location, each.quote) for each in episode.citations]
    assert cited[0] == (
        "groups.csv",
        "row 2",
        "Group: Optics Group; Building: Banksia House; Staff: 7; Phone extension: 4410",
    )
    assert ("instruments.md", "lines 7-8", "It is maintained by the Optics Group.") in cited


def test_a_name_is_followed_to_a_page_that_shares_no_word_with_the_question(folder):
    docs = folder(
        {
            "bridge.md": "# Alder Bridge\n\nThe Alder Bridge was designed by Norcross Works.",
            "firm.md": "# Norcross Works\n\nNorcross Works has offices at Leeds.",
            "other.md": "# Penny Foundry\n\nPenny Foundry has offices at Hull.",
        }
    )
    episode, _ = ask(
        "Where is the designer of the Alder Bridge based?", "Answer: Leeds", docs=docs, embed=False
    )
    assert episode.steps[1].action.arguments == {"query": "Norcross Works"}
    assert [each.source for each in episode.citations] == ["firm.md", "bridge.md"]
    claim, _ = ask(episode.task, "Answer: REFUTES", docs=docs, task_type="claim")
    assert [step.action.tool for step in claim.steps] == ["search", "finish"]


@pytest.mark.parametrize(
    ("claim", "note"),
    [
        ("Ona Vell painted harbours.", "The first document has every word of the claim."),
        ("Ona Vell never painted a harbour in 1950.", "Not in the first document: never, 1950"),
        ("Ona Vell painted harbours in “Riga”.", "Not in the first document: Riga"),
    ],
)
def test_a_claim_is_shown_the_words_that_the_best_document_lacks(folder, claim, note):
    docs = folder({"ona.md": "# Ona Vell\n\nShe paints harbours.", "riga.md": "# Riga\n\nRiga is a city."})
    episode, model = ask(claim, "Answer: REFUTES", docs=docs, task_type="claim")
    assert f"{note}\nClaim: {claim}" in model.prompts[0]
    assert all(note not in each.quote for each in episode.steps[0].evidence)


def test_no_excerpt_is_shown_twice():
    episode, _ = ask(
        "Who donated the Pardalote camera?", "search[Pardalote]", "search[canteen dinner]", "finish[x]"
    )
    shown = [{(each.source, each.quote) for each in step.evidence} for step in episode.steps]
    assert sum(map(len, shown)) == len(set().union(*shown)) > 2


@pytest.mark.parametrize("strategy", ["guided", "rag"])
@pytest.mark.parametrize("max_steps", [1, None])
def test_nothing_on_the_question_needs_no_model(strategy, max_steps):
    episode, model = ask(
        "What is the capital of Mongolia?", strategy=strategy, max_steps=max_steps, embed=False
    )
    assert (episode.answer, episode.end, episode.citations, model.prompts) == (None, "not_found", [], [])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many days of annual leave do I get?", "25 days"),
        ("How many days of annual leave do I get?", "You get 25 days of annual leave."),
        ("Are flights booked in economy class?", "yes"),
        ("How do I close a dome by hand?", "1. Release the brake lever. 2. Turn the crank clockwise."),
        ("How many nights in a row can I work?", "up to four nights"),
    ],
)
def test_an_answer_that_the_text_backs_is_cited(question, answer):
    episode, _ = ask(question, f"Answer: {answer}")
    assert (episode.answer, episode.supported, episode.confidence > 0.5) == (answer, True, True)
    for citation in episode.citations:
        assert citation.quote in " ".join((HANDBOOK / citation.source).read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many days of annual leave do I get?", "Full-time staff get 40 days of annual leave a year."),
        ("Who donated the Pardalote camera?", "University of Sydney"),
        ("What is the Finance Group's extension?", "4410"),
        ("How much did the Kestrel telescope cost?", "The cost of the telescope is not mentioned."),
        ("Why must phones be switched off?", "Their signals drown out pulsars. Penguins demand silence."),
    ],
)
def test_what_the_checker_rejects_is_no_answer(question, answer):
    episode, _ = ask(question, f"Answer: {answer}")
    assert (episode.answer, episode.end, episode.citations) == (None, "not_found", [])
    assert episode.closest


@pytest.mark.parametrize("options", [{"decline_above": 1}, {"strategy": "rag"}])
@pytest.mark.parametrize(("answer", "supported"), [("yes", False), ("no", True)])
def test_a_yes_is_not_supported_by_its_opposite(folder, options, answer, supported):
    docs = folder({"lab.txt": "Dogs are not allowed in the laboratory."})
    episode, _ = ask("Are dogs allowed in the laboratory?", f"Answer: {answer}", docs=docs, **options)
    assert (episode.answer, episode.supported) == (answer, supported)


@pytest.mark.parametrize(
    ("question", "closed"),
    [
        ("For trips abroad, is approval needed?", True),
        ("Can you tell me the class of flights?", False),
        ("Which class, for flights, is booked?", False),
    ],
)
def test_only_a_yes_or_no_question_is_held_to_yes_or_no(question, closed):
    _, model = ask(question, "Answer: not found")
    assert isinstance(model.requests[0].grammar.parts[1], Choice) == closed


def test_a_follow_up_searches_for_what_it_points_back_to():
    first, _ = ask("Where is the liquid nitrogen stored?", "Answer: Wattle Shed")
    follow_up, model = ask(
        "Which group works there?", "Answer: Cryogenics Group", history=[first], min_confidence=0
    )
    assert "Wattle Shed" in follow_up.steps[0].action.arguments["query"]
    assert "Where is the liquid nitrogen stored?" in model.prompts[0]
    assert follow_up.supported
    fresh, model = ask(TWO_HOPS, "Answer: Banksia House", history=[first])
    assert fresh.steps[0].action.arguments["query"] == TWO_HOPS
    assert "Where is the liquid nitrogen stored?" not in model.prompts[0]


def test_a_side_effect_is_not_repeated_by_a_model_that_loops():
    orders = []
    order = tool(lambda item: orders.append(item), name="order", side_effects=True)
    episode, _ = play(["order[bolts]"] * 3 + ["finish[ordered]"], tools=[order], approve=lambda action: True)
    assert orders == ["bolts"]
    assert (episode.end, episode.draft) == ("early_stop", "ordered")


def test_nor_in_other_words_or_after_a_time_out():
    started, release = [], threading.Event()

    @tool(side_effects=True, timeout=0.2)
    def pay(amount: int, times: int = 1):
        started.append(amount)
        release.wait()

    replies = ["pay(amount=5)", 'pay(amount="5", times=1)', "finish[paid]"]
    episode, _ = play(replies, tools=[pay], instructions="The fee is 5.", approve=lambda action: True)
    release.set()
    assert "not run again" in episode.steps[1].observation
    assert len(started) <= 1


def test_documents_and_tools_work_together():
    double = tool(lambda number: int(number) * 2, name="double")
    episode, model = ask(
        "What is twice the days of annual leave?", "double[25]", "finish[50]", tools=[double]
    )
    assert "25 days" in model.prompts[0]
    assert (episode.answer, episode.supported) == ("50", None)


def test_rag_reads_the_top_three_passages_whole():
    episode, model = ask(TWO_HOPS, "Answer: Banksia House", strategy="rag")
    assert len({(each.source, each.location) for each in episode.steps[0].evidence}) == 3
    assert "It surveys near-Earth asteroids." in model.prompts[0]
    with pytest.raises(InputError, match="needs documents"):
        play([], strategy="rag")


@pytest.mark.parametrize(
    ("question", "sureness", "answer"),
    [
        ("How long is leave for parents?", 0.5, "25 days"),
        ("How long is leave for parents?", 0.7, None),
        ("Is leave longer for parents?", 0.5, "no"),
    ],
)
def test_an_unsure_not_found_is_asked_again_without_that_answer(folder, question, sureness, answer):
    class Rating(ScriptedModel):
        def generate(self, request):
            return replace(super().generate(request), logprobs=(math.log(sureness),) * request.logprobs)

    model = Rating(["Answer: not found", f"Answer: {answer}"])
    docs = folder({"leave.md": "Leave is 25 days.", "school.md": "Parents wait outside."})
    with Agent(model, docs=docs, decline_above=0.6, min_confidence=0) as agent:
        episode = agent.run(question)
    assert episode.answer == answer
    may_decline = [keeps_to(" not found", each.grammar) for each in model.requests]
    assert may_decline == ([True, False] if answer else [True])
    assert episode.usage.prompt_tokens == sum(map(model.count_tokens, model.prompts))

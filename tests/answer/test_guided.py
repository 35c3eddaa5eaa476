import math
import threading
from dataclasses import replace

import pytest
from common import HANDBOOK, TWO_HOPS, play

from weebill import Agent, InputError, tool
from weebill.kernel.grammar import Choice
from weebill.models.grammars.matching import keeps_to
from weebill.testing import ScriptedModel


def ask(question, *replies, docs=HANDBOOK, **options):
    return play(replies, question, docs=docs, **options)


def test_both_hops_are_retrieved_before_the_one_model_call_and_cited():
    episode, model = ask(TWO_HOPS, "Answer: Banksia House")
    assert episode.steps[0].action.arguments == {"query": TWO_HOPS}
    assert len(model.prompts) == 1
    assert "Wattle Shed" not in model.prompts[0]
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
    episode, model = ask(
        "Where is the designer of the Alder Bridge based?", "Answer: Leeds", docs=docs, embed=False
    )
    assert episode.steps[1].action.arguments == {"query": "Norcross Works"}
    assert "Hull" not in model.prompts[0]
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


def test_how_gets_the_steps_that_follow(folder):
    text = (
        "# Guide\n\n## Reset the router\n\nTo reset the router:\n\n1. Unplug it.\n2. Hold the red button.\n"
    )
    _, model = ask("How do I reset the router?", "Answer: Unplug it.", docs=folder({"guide.md": text}))
    assert "Hold the red button." in model.prompts[0]


def test_a_pronoun_comes_with_what_it_points_to(folder):
    text = "Notes\n\nThe kiln is new. It reaches 1,300 degrees. The wheel is old. It turns slowly."
    _, model = ask(
        "What reaches 1300 degrees?", "Answer: the kiln", docs=folder({"notes.txt": text}), embed=False
    )
    assert "The kiln is new. It reaches 1,300 degrees." in model.prompts[0]
    assert "wheel" not in model.prompts[0]


def test_no_passage_is_shown_twice():
    episode, _ = ask(
        TWO_HOPS, "search[Kestrel telescope]", "search[Optics Group]", "search[canteen dinner]", "finish[x]"
    )
    places = [{(each.source, each.location) for each in step.evidence} for step in episode.steps]
    assert sum(map(len, places)) == len(set().union(*places)) > 2


@pytest.mark.parametrize("strategy", ["guided", "rag"])
@pytest.mark.parametrize("max_steps", [1, None])
def test_nothing_on_the_question_needs_no_model(strategy, max_steps):
    episode, model = ask(
        "What is the capital of Mongolia?", strategy=strategy, max_steps=max_steps, embed=False
    )
    assert (episode.answer, episode.end, episode.citations, model.prompts) == (None, "not_found", [], [])


def test_a_name_that_the_documents_lack_is_not_answered_with_another():
    assert ask("Why was the Magpie telescope shut down?")[0].end == "not_found"


@pytest.mark.parametrize(
    "answer",
    [
        "not found",
        "Not found.",
        "The cost of the telescope is not mentioned.",
        "unknown",
        "The documents do not contain this.",
    ],
)
def test_every_way_of_finding_nothing_is_no_answer(answer):
    episode, _ = ask("How much did the Kestrel telescope cost?", f"Answer: {answer}")
    assert (episode.answer, episode.end) == (None, "not_found")


@pytest.mark.parametrize(
    ("question", "answer", "supported"),
    [
        ("How many days of annual leave do I get?", "25 days", True),
        ("How many days of annual leave do I get?", "40 days", False),
        (
            "How many days of annual leave do I get?",
            "Full-time staff get 40 days of annual leave a year.",
            False,
        ),
        ("Who donated the Pardalote camera?", "University of Sydney", False),
        (
            "Why is the Wagtail detector kept cold?",
            "A warmer detector would add noise and hide faint lines.",
            True,
        ),
        (
            "Why is the Wagtail detector kept cold?",
            "A warmer detector adds noise. Penguins demand frost.",
            False,
        ),
        ("Are flights booked in business class?", "no", True),
        ("How do I close a dome by hand?", "1. Release the brake lever. 2. Turn the crank.", True),
        ("How many nights in a row can I work?", "no more than four", True),
    ],
)
def test_an_answer_is_cited_only_if_the_text_backs_it(question, answer, supported):
    episode, _ = ask(question, f"Answer: {answer}")
    assert (episode.answer, episode.supported, bool(episode.citations)) == (answer, supported, supported)
    for citation in episode.citations:
        assert citation.quote in " ".join((HANDBOOK / citation.source).read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("question", "closed"),
    [
        ("Are flights booked in economy class?", True),
        ("For trips abroad, is approval needed?", True),
        ("Are flights booked in economy or business class?", False),
        ("Can you tell me the class of flights?", False),
        ("Which class, for flights, is booked?", False),
        ("May I ask when flights are booked?", False),
        ("Does anyone know the class of flights?", False),
        ("Is there a limit for meals? Give the sum.", False),
    ],
)
def test_only_a_yes_or_no_question_is_held_to_yes_or_no(question, closed):
    _, model = ask(question, "Answer: yes")
    assert isinstance(model.requests[0].grammar.parts[1], Choice) == closed


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Are flights booked in economy class?", ("yes", "no")),
        ("Are dogs allowed in the canteen?", ("yes", "no", "not found")),
    ],
)
def test_not_found_is_no_option_when_one_sentence_holds_the_whole_question(question, answers):
    assert ask(question, "Answer: yes")[1].requests[0].grammar.parts[1] == Choice(answers)


@pytest.mark.parametrize(
    ("text", "barred"), [("The gate code is 4812.", True), ("Never share the gate code.", False)]
)
def test_two_words_rule_it_out_only_where_the_sentence_says_what_they_are(folder, text, barred):
    _, model = ask("What is the gate code?", "Answer: 4812", docs=folder({"a.txt": text}))
    assert bool(model.requests[0].grammar.parts[1].barred_openings) == barred


def test_of_a_tables_rows_only_the_one_that_a_sentence_points_to_is_shown():
    _, model = ask("How many staff work in the group that runs the Currawong array?", "Answer: 11")
    assert model.prompts[0].count("Staff: ") == model.prompts[0].count("Staff: 11") == 1


def test_a_follow_up_searches_for_what_it_points_back_to():
    first, _ = ask("Where is the liquid nitrogen stored?", "Answer: Wattle Shed")
    follow_up, model = ask("Which group works there?", "Answer: Cryogenics Group", history=[first])
    assert "Wattle Shed" in follow_up.steps[0].action.arguments["query"]
    assert "Where is the liquid nitrogen stored?" in model.prompts[0]
    assert follow_up.supported
    fresh, _ = ask(TWO_HOPS, "Answer: Banksia House", history=[first])
    assert fresh.steps[0].action.arguments["query"] == TWO_HOPS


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
    with Agent(model, docs=docs, decline_above=0.6) as agent:
        episode = agent.run(question)
    assert episode.answer == answer
    may_decline = [keeps_to(" not found", each.grammar) for each in model.requests]
    assert may_decline == ([True, False] if answer else [True])
    assert episode.usage.prompt_tokens == sum(map(model.count_tokens, model.prompts))

import json

import pytest
from common import play

PAGES = {
    "Tartu": "One is here. Two has a river. Three. Four is next. Five is last. Six has the River Emajõgi.",
    "Tart": "A tart is baked.",
    "AT&T": r"Files sit in C:\xdata today.",
}


@pytest.fixture
def pages(folder):
    lines = (json.dumps({"title": title, "text": text}) for title, text in PAGES.items())
    return folder({"pages.jsonl": "\n".join(lines)})


def observations(calls, pages, strategy="react"):
    episode, _ = play([*calls, "finish[x]"], docs=pages, strategy=strategy, max_steps=20)
    assert episode.end == "finished"
    return [step.observation for step in episode.steps[:-1]]


def test_search_opens_the_exact_title_and_shows_five_sentences(pages):
    assert observations(["Search[tartu]", "search[AT&T]"], pages) == [
        "One is here. Two has a river. Three. Four is next. Five is last.",
        r"Files sit in C:\xdata today.",
    ]


def test_lookup_moves_on_and_survives_a_missed_search(pages):
    calls = [
        "lookup[river]",
        "search[Tartu]",
        "lookup[river]",
        "search[baked things]",
        "lookup[river]",
        "lookup[river]",
    ]
    closed, _, first, missed, second, exhausted = observations(calls, pages, "focused")
    assert closed == "No page is open. Search first."
    assert first == "(Result 1 / 2) Two has a river."
    assert missed.startswith("No page is called baked things. Similar: ['Tart'")
    assert second == "(Result 2 / 2) Six has the River Emajõgi."
    assert exhausted == "No more results in Tartu."


def test_focused_stops_at_the_first_search_that_is_repeated(pages):
    replies = ["search[Tartu]", "search[Tart]", "search[Tartu]", "finish[Emajõgi]"]
    episode, model = play(replies, "Which river?", docs=pages, strategy="focused")
    assert (episode.end, episode.answer) == ("early_stop", "Emajõgi")
    assert [prompt.count("Which river?") for prompt in model.prompts] == [1, 2, 3, 4]
    # The river's name was never shown, so the answer is the model's own.
    assert (episode.supported, episode.citations) == (False, [])


@pytest.mark.parametrize(
    ("strategy", "thinks", "acts"),
    [("react", True, True), ("act", False, True), ("cot", True, False), ("standard", False, False)],
)
@pytest.mark.parametrize(
    ("task_type", "label", "examples"), [("question", "Question:", 6), ("claim", "Claim:", 3)]
)
def test_the_baselines_are_react_with_parts_left_out(
    pages, strategy, thinks, acts, task_type, label, examples
):
    _, model = play(["Answer: x"], docs=pages, strategy=strategy, task_type=task_type)
    shown = "\n".join(message.content for message in model.requests[0].messages[1:])
    assert (shown.count(label), "Thought" in shown, "search[" in shown) == (examples + 1, thinks, acts)


def test_claims_get_five_steps(pages):
    assert len(play(["search[Tartu]"] * 7, docs=pages, strategy="react", task_type="claim")[0].steps) == 5


def test_cot_sc_votes_on_normalised_answers_from_one_prompt():
    replies = ["Answer: Oslo", "Answer: The Hague", "no idea at all", "Answer: hague.", "Answer: Bern"]
    episode, model = play(replies, strategy="cot-sc", samples=5)
    assert (episode.answer, episode.end) == ("The Hague", "finished")
    assert [step.kind for step in episode.steps] == ["sample"] * 5 + ["vote"]
    assert len(set(model.prompts)) == 1
    assert len({request.seed for request in model.requests}) == 5
    assert {request.temperature for request in model.requests} == {0.7}


def test_cot_sc_draws_21_samples_by_default():
    assert len(play(["Answer: x"] * 30, strategy="cot-sc")[1].prompts) == 21


def test_react_backs_off_only_without_an_answer(pages):
    options = {"docs": pages, "strategy": "react-cot-sc", "samples": 2, "max_steps": 1}
    assert len(play(["finish[a]"], **options)[0].steps) == 1
    episode, model = play(["search[Tart]", "Answer: b", "Answer: b"], **options)
    assert (episode.answer, episode.attempts) == ("b", [None, "b"])
    assert [step.attempt for step in episode.steps] == [1, 2, 2, 2]
    assert [request.temperature for request in model.requests] == [0, 0.7, 0.7]
    assert "baked" not in model.prompts[1]


@pytest.mark.parametrize(("votes", "answer"), [("aabc", "a"), ("abcd", "searched")])
def test_cot_sc_backs_off_below_half_of_the_votes(pages, votes, answer):
    replies = [*(f"Answer: {vote}x" for vote in votes), "finish[searchedx]"]
    assert play(replies, docs=pages, strategy="cot-sc-react", samples=4)[0].answer == f"{answer}x"


def test_reflexion_retries_with_its_lesson_and_never_sees_the_right_answer(pages):
    replies = ["finish[Danube]", "Lesson: Read the page first.", "finish[Emajõgi]"]
    episode, model = play(
        replies, docs=pages, strategy="reflexion", check=lambda each: each.answer == "Emajõgi"
    )
    assert episode.attempts == ["Danube", "Emajõgi"]
    assert [(step.kind, step.attempt) for step in episode.steps] == [
        ("action", 1),
        ("lesson", 1),
        ("action", 2),
    ]
    assert "Danube" in model.prompts[1]
    assert "Read the page first." in model.prompts[2]
    assert "Danube" not in model.prompts[2]
    assert not any("Emajõgi" in prompt for prompt in model.prompts)


def test_reflexion_gives_up_after_its_attempts(pages):
    episode, _ = play(
        ["finish[a1]", "Try more.", "finish[b2]"],
        docs=pages,
        strategy="reflexion",
        attempts=2,
        check=lambda _: False,
    )
    assert (episode.end, episode.attempts) == ("finished", ["a1", "b2"])


@pytest.mark.parametrize(
    "reply", ["<think>\nHm.\n</think>\nLesson: Read.", "Lesson: <think>Hm.</think> Read."]
)
def test_a_lesson_is_kept_without_the_reasoning_that_led_to_it(pages, reply):
    replies = ["finish[a1]", reply, "finish[b2]"]
    episode, _ = play(replies, docs=pages, strategy="reflexion", attempts=2, check=lambda _: False)
    assert episode.steps[1].thought == "Read."

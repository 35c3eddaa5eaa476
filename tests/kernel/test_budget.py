import pytest
from common import HANDBOOK, play
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import InputError
from weebill.kernel.budget import MARK, STEPS_MARK, Conversation, Exchange, fit
from weebill.testing import ScriptedModel


def page(name: str) -> str:
    """Read a page."""
    return f"START-{name} " + "filler " * 2850 + f"END-{name}"


@pytest.mark.parametrize("strategy", ["guided", "react", "focused"])
def test_long_observations_are_shortened_in_the_prompt_only(strategy):
    replies = [f"page[p{n}]" for n in range(6)] + ["finish[done]"]
    episode, model = play(
        replies, "Which page?", window=1024, tools=[page], strategy=strategy, instructions="Be kind."
    )
    assert episode.answer == "done"
    for n, (prompt, request) in enumerate(zip(model.prompts[1:], model.requests[1:], strict=True)):
        assert model.count_tokens(prompt) + request.max_tokens <= 1024
        for kept in ("Be kind.", "Which page?", MARK, f"START-p{n}", f"END-p{n}"):
            assert kept in prompt
        assert episode.steps[n].observation == page(f"p{n}")


def test_the_oldest_observations_go_first():
    exchanges = tuple(Exchange(f"step {n}", "", f"{n}" * 1000) for n in range(6))
    fitted = fit(Conversation("Rules.", "Task?", exchanges), ScriptedModel([], context_size=1500), 100)
    assert [MARK in each.observation for each in fitted.exchanges] == [True] * 3 + [False] * 3


def test_steps_that_must_go_leave_a_mark():
    replies = [f"page[{n}]" for n in range(40)] + ["finish[done]"]
    episode, model = play(replies, window=1024, tools=[page], strategy="react", max_steps=50)
    assert episode.answer == "done"
    assert STEPS_MARK in model.prompts[-1]


def test_a_small_window_gets_fewer_examples():
    counts = [
        len(play(["finish[x]"], window=n, docs=HANDBOOK, strategy="react")[1].requests[0].messages)
        for n in (1024, 4096)
    ]
    assert 2 < counts[0] < counts[1]


def test_a_question_that_cannot_fit_is_refused_before_any_call():
    with pytest.raises(InputError, match="window of 1024 tokens"):
        play([], "why " * 2000, window=1024, tools=[page])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 3000), st.integers(0, 30_000)), min_size=1, max_size=12),
    st.integers(512, 4096),
)
def test_any_history_fits(sizes, window):
    exchanges = tuple(
        Exchange(f"r{n}" + "r" * r, "Seen: ", f"o{n}" + "o" * o) for n, (r, o) in enumerate(sizes)
    )
    model = ScriptedModel([], context_size=window)
    text = "\n".join(
        each.content for each in fit(Conversation("Rules.", "Task?", exchanges), model, 128).messages()
    )
    assert model.count_tokens(text) <= window - 128
    assert text.startswith("Rules.\nTask?")
    assert f"r{len(sizes) - 1}" in text
    assert f"Seen: o{len(sizes) - 1}" in text

"""`arun` and `stream`."""

import asyncio
import sqlite3
import threading
from dataclasses import replace

import pytest

from weebill import Agent, Episode, InputError, Message, Request, Step, Token, tool
from weebill.testing import ScriptedModel

ORDER = "Action: order[bolt]"


class Typing(ScriptedModel):
    """Streams each reply a character at a time."""

    def generate(self, request):
        completion = super().generate(request)
        for end in range(len(completion.text) * bool(request.on_text)):
            request.on_text(completion.text[: end + 1])
        return completion


def agent_with(*replies, tools=(), **options):
    return Agent(Typing(replies), tools=tools, strategy="act", **options)


def ordering(orders):
    return tool(lambda item: orders.append(item), name="order", side_effects=True)


def test_async_tools_and_callbacks_run_on_the_callers_loop():
    loops = []

    async def note(*given):
        loops.append(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return True

    @tool(side_effects=True)
    async def order(item: str):
        return await note()

    async def main():
        agent = agent_with(ORDER, "Action: finish[ok]", tools=[order], approve=note, on_step=note)
        return await agent.arun("Order a bolt."), asyncio.get_running_loop()

    episode, loop = asyncio.run(main())
    assert (episode.answer, episode.effects[0].outcome, loops) == ("ok", "done", [loop] * 4)


def test_an_async_refusal_is_a_refusal_in_plain_code_too():
    async def no(action):
        return False

    episode = agent_with(ORDER, tools=[ordering(orders := [])], approve=no).run("Order a bolt.")
    assert (orders, episode.effects[0].outcome) == ([], "refused")


def test_an_async_check_is_awaited():
    async def wrong(episode):
        return False

    replies = "Action: finish[a]", "Lesson: Think.", "Action: finish[b]"
    assert Agent(Typing(replies), strategy="reflexion", attempts=2).run("Q?", check=wrong).attempts == [
        "a",
        "b",
    ]


def test_episodes_run_side_by_side_while_the_loop_stays_free():
    async def main():
        both = asyncio.Barrier(2)

        async def meet() -> int:
            return await both.wait()

        agents = [agent_with("Action: meet()", "Action: finish[met]", tools=[meet]) for _ in range(2)]
        return await asyncio.gather(*(each.arun("Meet.") for each in agents))

    assert [episode.answer for episode in asyncio.run(main())] == ["met", "met"]


@pytest.mark.parametrize(
    ("waits_in", "outcome"), [("approve", "refused"), ("async", "unknown"), ("plain", "unknown")]
)
def test_cancelling_stops_the_episode_and_says_what_may_have_run(waits_in, outcome):
    started, released, cancelled = threading.Event(), threading.Event(), []

    async def hang(item=None):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(True)

    def block(item):
        started.set()
        released.wait(60)

    order = tool(block if waits_in == "plain" else hang, name="order", side_effects=True)
    agent = agent_with(ORDER, ORDER, tools=[order], approve=hang if waits_in == "approve" else bool)

    async def main():
        work = asyncio.create_task(agent.arun("Order a bolt."))
        await asyncio.to_thread(started.wait, 60)
        work.cancel()
        with pytest.raises(asyncio.CancelledError) as caught:
            await work
        return caught.value.episode, bool(cancelled)

    episode, was_cancelled = asyncio.run(main())
    released.set()
    assert (episode.end, [each.outcome for each in episode.effects]) == ("stopped", [outcome])
    assert (len(agent.model.prompts), was_cancelled) == (1, waits_in != "plain")


def test_a_tool_that_is_tied_to_the_callers_thread_stays_there():
    database = sqlite3.connect(":memory:")
    count = tool(lambda: database.execute("select 7").fetchone()[0], name="count", timeout=None)
    replies = "Action: count()", "Action: finish[7]"
    assert asyncio.run(agent_with(*replies, tools=[count]).arun("Count.")).steps[0].observation == "7"
    assert next(iter(agent_with(*replies, tools=[count]).stream("Count."))).observation == "7"


def test_bad_input_is_raised_in_the_caller():
    with pytest.raises(InputError, match="not empty"):
        asyncio.run(agent_with().arun(" "))
    with pytest.raises(InputError, match="not empty"):
        list(agent_with().stream(" "))


def test_a_stream_gives_steps_and_tokens_and_then_the_episode():
    async def collect(stream):
        return [event async for event in stream]

    for read in (list, lambda stream: asyncio.run(collect(stream))):
        agent = agent_with(
            "Action: stock[a]", "Action: finish[We have [5].]", tools=[tool(lambda a: 5, name="stock")]
        )
        *events, episode = read(agent.stream("How many?"))
        tokens = [event for event in events if isinstance(event, Token)]
        assert (
            isinstance(episode, Episode)
            and [each for each in events if isinstance(each, Step)] == episode.steps
        )
        assert "".join(tokens) == episode.answer == "We have [5]." and len(tokens) == 3


def test_leaving_a_stream_after_a_step_runs_nothing_more():
    agent = agent_with(ORDER, "Action: order[nut]", tools=[ordering(orders := [])], approve=bool)
    for _ in agent.stream("Order both."):
        break
    assert (orders, len(agent.model.prompts)) == (["bolt"], 1)


def test_no_token_of_an_answer_that_contradicts_the_ledger_is_given():
    for replies in ([ORDER], []):
        agent = agent_with(*replies, "Action: finish[The order was placed. Enjoy it.]", tools=[ordering([])])
        *events, episode = agent.stream("Order a bolt.")
        assert [event for event in events if isinstance(event, Token)] == [episode.answer]
        assert "placed" not in episode.answer


def test_a_made_up_number_is_never_given():
    model = Typing(["Action: stock[a]", "Action: finish[We have 77 of them.]"])
    *events, episode = Agent(model, tools=[tool(lambda a: 5, name="stock")]).stream("How many of a?")
    assert "77" not in "".join(event for event in events if isinstance(event, Token)) + episode.answer


def test_tokens_that_a_check_withdraws_are_taken_back():
    agent = agent_with("Action: finish[The cause is lost] in time]")
    generate = agent.model.generate
    agent.model.generate = lambda request: replace(generate(request), text="Action: finish[not found]")
    *events, episode = agent.stream("Why?")
    assert (episode.answer, events[-1], events[-1].afresh) == (None, "", True)


@pytest.mark.model
def test_the_engine_streams_the_same_turn_that_it_gives_whole(tiny):
    request, heard = Request((Message("user", "Name three fruits."),), max_tokens=12, logprobs=True), []
    tiny.generate(request)  # A prompt that is read from the cache rounds differently.
    whole, streamed = tiny.generate(request), tiny.generate(replace(request, on_text=heard.append))
    assert (streamed.text, streamed.truncated, len(streamed.logprobs)) == (
        whole.text,
        whole.truncated,
        len(whole.logprobs),
    )
    assert len(heard) > 3 and heard[-1] == whole.text and streamed.usage.completion_tokens > 3

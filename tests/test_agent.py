import json
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from common import HANDBOOK, TINY, TWO_HOPS, play
from pydantic import BaseModel

import weebill
from weebill import Agent, Completion, Episode, InputError, tool
from weebill.testing import ScriptedModel


@tool
def stock(item: str) -> int:
    """Units of an item in the warehouse."""
    return {"bolt": 40}.get(item.removesuffix("s"), 0)


class Count(BaseModel):
    item: Literal["bolt", "nut"]
    units: int


def test_every_public_name_imports():
    assert all(getattr(weebill, name).__name__ == name for name in weebill.__all__)


def test_the_record_has_its_documented_shape_and_round_trips():
    episode, _ = play(["Answer: Banksia House"], TWO_HOPS, docs=HANDBOOK)
    record = json.loads(episode.model_dump_json())
    assert record.keys() >= {"id", "task", "strategy", "model", "answer", "end", "scores"}
    assert record["format"] == 1
    assert record["citations"][0].keys() >= {"source", "location", "url", "quote"}
    assert record["steps"][0].keys() >= {
        "kind",
        "attempt",
        "thought",
        "action",
        "observation",
        "reply",
        "error",
    }
    assert record["usage"].keys() >= {"prompt_tokens", "cached_tokens", "completion_tokens", "seconds"}
    assert Episode.model_validate(record) == episode


def test_on_step_sees_each_step_with_its_observation():
    seen = []
    play(["stock[bolt]", "finish[40]"], tools=[stock], on_step=lambda step: seen.append(step.observation))
    assert seen == ["40", "Finished."]


@pytest.mark.parametrize(
    ("approve", "ran"), [(None, False), (lambda a: False, False), (lambda a: True, True)]
)
def test_side_effects_need_approval_and_the_decision_is_recorded(approve, ran):
    sent = []
    send = tool(lambda text: sent.append(text), name="send", side_effects=True)
    episode, _ = play(["send[hi]", "finish[ok]"], tools=[send], approve=approve)
    assert (bool(sent), episode.steps[0].approved) == (ran, ran)


def test_an_invalid_structured_answer_is_sent_back():
    replies = ['finish[{"item": "bolt"}]', 'finish[{"item": "bolt", "units": "40"}]']
    episode, model = play(replies, tools=[stock], output_type=Count, strategy="react")
    assert "units" in episode.steps[0].error
    assert episode.output == Count(item="bolt", units=40) == Count.model_validate_json(episode.answer)
    assert model.requests[0].grammar is not None


@pytest.mark.parametrize(
    "history",
    [
        [("And nuts?", "12 nuts")],
        [{"role": "user", "content": "And nuts?"}, {"role": "assistant", "content": "12 nuts"}],
        [Episode(task="And nuts?", answer="12 nuts", strategy="guided", model="m", end="finished")],
    ],
)
def test_history_in_each_form(history):
    _, model = play(["finish[x]"], tools=[stock], history=history)
    assert [each.content for each in model.requests[0].messages[1:3]] == ["And nuts?", "12 nuts"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"task": " "}, "empty"),
        ({"task": "x" * 100_001}, "limit is 100,000"),
        ({"history": ["hello"]}, "history takes"),
        ({"approve": True}, "approve must be a function"),
        ({"instructions": ["a"]}, "instructions must be text"),
        ({"docs": ""}, "docs takes files"),
        ({"output_type": dict}, "Pydantic"),
        ({"docs": "no/such/folder"}, "no/such/folder"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        play([], **options)


@pytest.mark.parametrize(
    ("name", "options"), [("search", {"docs": HANDBOOK}), ("read", {"workspace": HANDBOOK})]
)
def test_a_clash_of_tool_names_is_refused_before_the_model_is_loaded(name, options):
    with pytest.raises(InputError, match=f"two tools called {name}"):
        Agent("no/such/model.gguf", tools=[tool(lambda query: "", name=name)], **options)


def test_an_open_agent_sees_changed_files_and_names_unreadable_ones_once(folder, caplog):
    docs = folder({"gate.txt": "The gate code is 1111.", "scan.pdf": "not a PDF"})
    with caplog.at_level(logging.WARNING), Agent(ScriptedModel(["Answer: 22222"]), docs=docs) as agent:
        (docs / "gate.txt").write_text("The gate code is 22222.")
        assert agent.run("What is the gate code?").supported
    assert caplog.text.count("scan.pdf") == 1
    with pytest.raises(InputError, match="closed"):
        agent.run("Again?")


class Echo:
    """A user's own model: it asks for the stock of what the task names, then answers with the task."""

    name, context_size = "echo", 4096

    def generate(self, request):
        task = request.messages[1].content
        if task == "break":
            raise ConnectionError("no route")
        return Completion(f"finish[{task}]" if request.messages[2:] else f"stock[{task}]")

    def count_tokens(self, text):
        return len(text)


def test_threads_do_not_share_episodes():
    tasks = [f"part {n}" for n in range(40)]
    with Agent(Echo(), tools=[stock]) as agent, ThreadPoolExecutor(8) as pool:
        episodes = list(pool.map(agent.run, tasks))
    assert [(each.answer, len(each.steps)) for each in episodes] == [(task, 2) for task in tasks]


def test_any_failure_of_a_users_model_is_an_outage():
    episode = Agent(Echo(), tools=[stock]).run("break")
    assert (episode.end, episode.answer) == ("error", None)
    assert "no route" in episode.error


@pytest.mark.model
def test_a_real_model_answers_two_hops_with_citations():
    with Agent(TINY, docs=HANDBOOK) as agent:
        episode = agent.run(TWO_HOPS)
    assert "Banksia House" in episode.answer
    assert {each.source for each in episode.citations} == {"groups.csv", "instruments.md"}


@pytest.mark.model
@pytest.mark.parametrize("strategy", ["guided", "focused"])
def test_a_real_model_is_held_to_valid_calls_and_to_the_output_type(tiny, strategy):
    @tool
    def count(item: Literal["bolt", "nut"], loose: bool = False) -> int:
        """Units of an item."""
        return 40

    episode = Agent(
        tiny, tools=[count], output_type=Count, strategy=strategy, max_steps=2, force_answer=True
    ).run("How many bolts are left?")
    assert [step.error for step in episode.steps] == [None] * len(episode.steps)
    assert isinstance(episode.output, Count)


@pytest.mark.model
def test_a_real_episode_reads_each_token_once(tiny):
    agent = Agent(tiny, docs=HANDBOOK, strategy="focused", max_steps=2, constrain=True, force_answer=True)
    first, second, *_ = (step.usage for step in agent.run("Who donated the Pardalote camera?").steps)
    assert second.cached_tokens >= 0.95 * (first.prompt_tokens + first.completion_tokens)


class Total(BaseModel):
    total: int


def test_a_check_sees_the_structured_output_of_each_attempt():
    replies = ['Action: finish[{"total": 4}]', "Lesson: Count again.", 'Action: finish[{"total": 5}]']
    episode, _ = play(replies, strategy="reflexion", output_type=Total, check=lambda e: e.output.total == 5)
    assert episode.output == Total(total=5)


@pytest.mark.parametrize("strategy", ["guided", "rag"])
def test_a_structured_claim_with_no_evidence_ends_as_not_found(strategy):
    episode, _ = play(
        [],
        "Zyzzyva qwop.",
        docs=HANDBOOK,
        strategy=strategy,
        task_type="claim",
        output_type=Total,
        embed=False,
    )
    assert episode.end == "not_found"


def test_a_model_that_cannot_count_ends_the_episode():
    model = ScriptedModel(["Answer: 1"], context_size=256)
    model.count_tokens = lambda text: 1 / 0
    assert "ZeroDivisionError" in Agent(model).run("word " * 300).error


def test_a_renamed_tool_keeps_its_time_limit():
    assert [tool(tool(lambda: 1, name="a", timeout=each), name="b").timeout for each in (600, None)] == [
        600,
        None,
    ]

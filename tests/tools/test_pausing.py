"""An approval that is given later."""

import subprocess
import sys

import pytest

from weebill import Agent, Episode, InputError, pause, tool
from weebill.testing import ScriptedModel

ORDER, DONE = "Action: order[bolt]", "Action: finish[The order was placed.]"
ELSEWHERE = f"""
import sys
from weebill import Agent, Episode, tool
from weebill.testing import ScriptedModel

order = tool(lambda item: f"Ordered a {{item}}.", name="order", side_effects=True)
agent = Agent(ScriptedModel([{DONE!r}]), tools=[order], strategy="act")
print(agent.resume(Episode.model_validate_json(sys.stdin.read()), approved=True).model_dump_json())
"""


@pytest.fixture
def orders():
    return []


@pytest.fixture
def agent(orders):
    order = tool(lambda item: orders.append(item), name="order", side_effects=True)
    return lambda *replies, **options: Agent(ScriptedModel(replies), tools=[order], approve=pause, **options)


def stored(episode):
    return Episode.model_validate_json(episode.model_dump_json())


def test_another_process_approves_and_no_copy_orders_again(agent, orders):
    paused = agent(ORDER, strategy="act").run("Order a bolt.")
    assert (paused.end, paused.answer, paused.pending.arguments, paused.effects) == (
        "paused",
        None,
        {"item": "bolt"},
        [],
    )
    text = subprocess.check_output(
        [sys.executable, "-c", ELSEWHERE], input=paused.model_dump_json(), text=True
    )
    ended = Episode.model_validate_json(text)
    assert (ended.id, ended.end, ended.answer) == (paused.id, "finished", "The order was placed.")
    assert [step.observation for step in ended.steps] == ["Ordered a bolt.", "Finished."]
    with pytest.raises(InputError, match="approved before"):
        agent(DONE, strategy="act").resume(paused, approved=True)
    with pytest.raises(InputError, match="can't be refused"):
        agent(DONE, strategy="act").resume(paused, approved=False)
    assert orders == []


@pytest.mark.parametrize("strategy", ["guided", "react", "reflexion"])
def test_each_action_is_decided_in_turn_with_the_conversation_kept(agent, orders, strategy):
    paused = agent(ORDER, strategy=strategy).run("Order both.", [("What do we lack?", "Fasteners.")])
    paused = agent("Action: order[nut]", strategy=strategy).resume(stored(paused), approved=True)
    assert (paused.end, paused.pending.arguments, orders) == ("paused", {"item": "nut"}, ["bolt"])
    last = agent(ORDER, DONE, strategy=strategy)
    ended = last.resume(stored(paused), approved=False)
    assert [each.outcome for each in ended.effects] == ["done", "refused", "refused"] and orders == ["bolt"]
    assert "Fasteners." in last.model.prompts[0] and "placed" not in ended.answer
    assert (ended.pending, ended.history, paused.end) == (None, [], "paused")


def test_the_limits_hold_across_a_pause(agent):
    paused = agent(ORDER, strategy="act", max_steps=1).run("Order a bolt.")
    assert agent(strategy="act", max_steps=1).resume(paused, approved=True).end == "step_limit"


def test_what_cannot_be_resumed_is_refused(agent, tmp_path):
    paused = agent(ORDER, strategy="act").run("Order a bolt.")
    altered = stored(paused)
    altered.pending.arguments["item"] = "gold"
    for resuming, episode, approved, told in [
        (agent(), agent(DONE, strategy="act").run("Hi."), True, "Only a paused"),
        (agent(), altered, True, "altered"),
        (agent(), paused, "no", "True or False"),
        (Agent(ScriptedModel([])), paused, True, "does not have the tool"),
    ]:
        with pytest.raises(InputError, match=told):
            resuming.resume(episode, approved=approved)
    with pytest.raises(InputError, match="workspace"):
        agent("Action: bash[ls]", strategy="act", workspace=tmp_path).run("List it.")

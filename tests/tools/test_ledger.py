"""The ledger of side effects: each runs once, and code says what came of it."""

import json
import time
from typing import Any
from uuid import uuid4

import pytest
from pydantic import BaseModel, Field

from weebill import Action, Agent, Episode, OutageError, tool
from weebill.testing import ScriptedModel

ORDER, STOCK = "Action: order[bolt]", "Action: stock[bolt]"
RAN = 'order(item="bolt") ran. Its result: Ordered.'
HELD_BACK = 'A repeat of order(item="bolt") was held back.'
REFUSED = 'order(item="bolt") did not run: it was not approved.'


def yes(action):
    return True


def finish(answer):
    return f"Action: finish[{answer}]"


class Address(BaseModel):
    town: str
    floor: int = 0
    label: str = Field(default_factory=lambda: uuid4().hex)


class Shop:
    def __init__(self, then=lambda: None, timeout=60):
        self.orders, self.asked = [], []

        @tool(side_effects=True, timeout=timeout)
        def order(item: str, quantity: float = 1, to: Address | None = None, note: Any = None) -> str:
            self.orders.append(item)
            then()
            return "Ordered."

        def stock(item: str) -> dict:
            return {"left": 5, "status": "shipped"}

        self.tools = [order, stock]

    def play(self, *replies, approve=yes, again=None, check=None, **options):
        def ask(action):
            self.asked.append(action)
            return approve(action)

        agent = Agent(ScriptedModel(replies), tools=self.tools, approve=ask, **options)
        return agent.run("Order a bolt.", approve_repeat=again, check=check)


def outcomes(episode):
    return [effect.outcome for effect in episode.effects]


def raising(error):
    def then():
        raise error

    return then


def test_an_order_runs_once_whatever_is_read_in_between():
    episode = (shop := Shop()).play(ORDER, STOCK, ORDER, finish("The order failed."))
    assert (shop.orders, len(shop.asked), outcomes(episode)) == (["bolt"], 1, ["done", "refused"])
    assert episode.effects[1].model_dump() == {
        "tool": "order",
        "arguments": {"item": "bolt"},
        "outcome": "refused",
        "repeat": True,
    }
    assert episode.answer.splitlines()[:2] == [RAN, HELD_BACK]
    assert episode.draft == "The order failed."


def test_an_order_that_timed_out_may_have_run_and_is_not_repeated():
    shop = Shop(lambda: time.sleep(0.5), timeout=0.2)
    episode = shop.play(ORDER, STOCK, ORDER, finish("It was placed."))
    assert (shop.orders, outcomes(episode)) == (["bolt"], ["unknown", "refused"])
    assert episode.answer.startswith('order(item="bolt") may have run')


def test_an_order_that_failed_is_reported_and_not_repeated():
    episode = (shop := Shop(raising(ValueError("No credit.")))).play(ORDER, ORDER, finish("All good."))
    assert (shop.orders, outcomes(episode)) == (["bolt"], ["failed", "refused"])
    assert episode.answer.startswith('order(item="bolt") failed: ValueError: No credit.')


@pytest.mark.parametrize("strategy", ["guided", "react", "act", "focused", "reflexion", "react-cot-sc"])
def test_an_order_runs_once_under_every_strategy(strategy):
    episode = (shop := Shop()).play(*[ORDER] * 45, strategy=strategy)
    assert shop.orders == ["bolt"] and outcomes(episode).count("done") == 1


def test_a_second_trial_does_not_order_again():
    replies = ORDER, finish("a"), "Lesson: Try harder.", ORDER, finish("b")
    episode = (shop := Shop()).play(*replies, strategy="reflexion", attempts=2, check=lambda episode: False)
    assert (shop.orders, episode.steps[-1].attempt, episode.answer) == (["bolt"], 2, f"{RAN}\n{HELD_BACK}")


@pytest.mark.parametrize(
    ("first", "second", "orders"),
    [
        ({"item": "7", "quantity": 2}, {"quantity": 2.0, "item": 7}, 1),
        ({"item": "a"}, {"item": "a", "quantity": "1", "to": None}, 1),
        ({"item": "a", "note": {"x": 1, "y": [2]}}, {"item": "a", "note": {"y": [2.0], "x": 1}}, 1),
        ({"item": "a", "to": {"town": "Cork"}}, {"item": "a", "to": {"floor": 0, "town": "Cork"}}, 1),
        ({"item": "a", "to": {"town": "Cork"}}, {"item": "a", "to": {"floor": 1, "town": "Cork"}}, 2),
        ({"item": "a"}, {"item": "a", "quantity": 2}, 2),
    ],
)
def test_a_call_is_known_however_it_is_written(first, second, orders):
    def own(episode, model):
        return Action(tool="order", arguments=second if episode.steps else first)

    (shop := Shop()).play(strategy=own, max_steps=2, force_answer=False)
    assert len(shop.orders) == orders


def test_the_user_may_approve_a_repeat_knowing_that_it_is_one():
    shop, told = Shop(), []
    replies = ORDER, "Action: order[nut]", ORDER, finish("Ordered.")
    episode = shop.play(*replies, again=lambda action: not told.append(action.earlier), strategy="act")
    assert (shop.orders, told, episode.answer) == (["bolt", "nut", "bolt"], [RAN], "Ordered.")
    assert [effect.repeat for effect in episode.effects] == [False, False, True]


def test_nobody_is_asked_twice_about_what_was_just_done_or_refused():
    told = []
    Shop().play(ORDER, STOCK, ORDER, finish("x"), again=told.append)
    (shop := Shop()).play(ORDER, ORDER, finish("x"), approve=lambda action: False, again=told.append)
    assert (told, len(shop.asked), shop.orders) == ([], 1, [])


def test_a_refused_order_is_not_called_placed():
    episode = Shop().play(ORDER, finish("The order was placed."), approve=lambda action: False)
    assert (episode.answer, outcomes(episode)) == (REFUSED, ["refused"])


@pytest.mark.parametrize("answer", ["The order failed.", "Sorry, I couldn't get you a bolt."])
def test_an_order_that_ran_is_not_called_failed(answer):
    assert Shop().play(ORDER, finish(answer)).answer == RAN


@pytest.mark.parametrize(
    "answer", ["order placed", "I've ordered a bolt.", "5 are left. One has been bought."]
)
def test_an_order_that_was_never_proposed_is_not_called_placed(answer):
    episode = Shop().play(STOCK, finish(answer))
    assert episode.answer.startswith("Nothing was carried out") and '"left":5' in episode.answer


@pytest.mark.parametrize(
    "replies",
    [(ORDER, "The order was placed."), (STOCK, "There are 5 bolts."), (STOCK, "The bolts were shipped.")],
)
def test_an_answer_that_agrees_with_the_ledger_stands(replies):
    episode = Shop().play(replies[0], finish(replies[1]))
    assert (episode.answer, episode.draft) == (replies[1], None)


def test_arguments_that_did_not_fit_count_until_they_are_put_right():
    unfit = 'Action: order(item="bolt", quantity="many")'
    assert " failed: The argument quantity" in Shop().play(unfit, finish("Enjoy!")).answer
    assert Shop().play(unfit, ORDER, finish("Enjoy!")).answer == "Enjoy!"


def test_a_structured_answer_is_withheld_after_a_refusal():
    class Receipt(BaseModel):
        placed: bool

    replies = ORDER, 'Action: finish({"placed": true})'
    episode = Shop().play(*replies, approve=lambda action: False, output_type=Receipt)
    assert (episode.answer, episode.output) == (None, None)
    assert Shop().play(*replies, output_type=Receipt).output == Receipt(placed=True)


def test_an_outage_in_a_tool_leaves_its_effect_unknown():
    episode = Shop(raising(OutageError("The supplier is down."))).play(ORDER)
    assert (episode.end, outcomes(episode)) == ("error", ["unknown"])


def test_an_exception_carries_the_episode_and_says_what_ran():
    with pytest.raises(KeyboardInterrupt) as caught:
        Shop(raising(KeyboardInterrupt())).play(ORDER)
    assert (caught.value.episode.end, outcomes(caught.value.episode)) == ("stopped", ["unknown"])
    with pytest.raises(ZeroDivisionError) as caught:
        Shop().play(ORDER, on_step=lambda step: 1 / 0)
    assert caught.value.__notes__ == [RAN]


def test_a_workspaces_commands_may_repeat_and_fail(tmp_path):
    command = "Action: bash[echo x >> log; false]"
    model = ScriptedModel([command, command, finish("It exits with status 1.")])
    episode = Agent(model, workspace=tmp_path, strategy="act", approve=yes).run("Try it twice.")
    assert ((tmp_path / "log").read_text(), episode.answer) == ("x\nx\n", "It exits with status 1.")


def test_an_episode_of_the_first_release_has_its_ledger():
    steps = [
        {"approved": True, "observation": "Ordered."},
        {"approved": False, "error": "order was not run: the user did not approve it."},
        {"approved": True, "error": "x", "observation": "Error: order failed: ValueError"},
        {"approved": True, "error": "x", "observation": "Error: order timed out. It may still take effect."},
        {"approved": True, "error": "x", "observation": "The action did not complete: KeyboardInterrupt"},
        {"approved": None, "observation": "5"},
    ]
    steps = [step | {"action": {"tool": "order"}} for step in steps]
    episode = Episode.model_validate(
        {"format": 1, "task": "t", "strategy": "s", "model": "m", "steps": steps}
    )
    assert outcomes(episode) == ["done", "refused", "failed", "unknown", "unknown"]
    stored = episode.model_dump_json()
    assert Episode.model_validate_json(stored) == episode and len(json.loads(stored)["effects"]) == 5


@pytest.mark.parametrize("strategy", ["guided", "react"])
@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({"ok": False}, "failed"),
        ({"item": "bolt", "error": "sold out"}, "failed"),
        ({"status": "failed"}, "failed"),
        ("Error: sold out", "failed"),
        ({"success": True, "error": None, "errors": []}, "done"),
        ("Errors are rare: it is ordered.", "done"),
    ],
)
def test_an_error_that_is_returned_is_a_failure_too(strategy, result, outcome):
    order = tool(lambda item: result, name="order", side_effects=True)
    model = ScriptedModel([ORDER, finish("The order was placed.")])
    episode = Agent(model, tools=[order], approve=yes, strategy=strategy).run("Order a bolt.")
    assert [each.outcome for each in episode.effects] == [outcome]
    failed = f'order(item="bolt") failed: {episode.steps[0].observation}'
    assert episode.answer == (failed if outcome == "failed" else "The order was placed.")


@pytest.mark.parametrize(
    ("result", "is_kept"), [("Ordered.", False), ("Ordered. The old order is cancelled.", True)]
)
def test_one_action_that_ran_does_not_vouch_for_another(result, is_kept):
    order = tool(lambda item: result, name="order", side_effects=True)
    cancel = tool(lambda: None, name="cancel_order", side_effects=True)
    answer = "I ordered the bolt and cancelled the old order."
    agent = Agent(ScriptedModel([ORDER, finish(answer)]), tools=[order, cancel], approve=yes)
    assert agent.run("Order a bolt, and cancel the old order.").answer == (answer if is_kept else RAN)

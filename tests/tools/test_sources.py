"""Values and answers as people and services write them: honest ones pass, and made-up ones do not."""

import json
import random

import pytest

from weebill import Agent, tool
from weebill.testing import ScriptedModel

TODAY = "Today is Tuesday 2026-12-29."
ORDER = {
    "id": "A-1042",
    "total": 64.9,
    "shipped_on": "2026-12-20",
    "note": "Write to:\ndana@example.com\nA-17",
}


def call(name, arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def play(task, result, *replies, arguments=()):
    schema = {"type": "object", "properties": {name: {} for name in arguments}}
    tools = [
        tool(lambda **_: "ok", schema=schema, name="do", side_effects=True),
        tool(lambda: result, name="look"),
    ]
    model = ScriptedModel([call("look", {}), *replies])
    with Agent(model, tools=tools, instructions=TODAY, approve=lambda _: True) as agent:
        return agent.run(task)


def runs(task, arguments):
    return bool(play(task, ORDER, call("do", arguments), "Done.", arguments=arguments).effects)


@pytest.mark.parametrize(
    ("task", "arguments"),
    [
        ("Refund it in full.", {"amount_cents": 6490}),
        ("Refund a quarter of it.", {"amount": 16.23}),
        ("Order two dozen eggs.", {"count": 24}),
        ("bolts x3", {"count": 3}),
        ("Zahle 12,50 € an Bo.", {"amount": 12.5}),
        ("Pay 1.234,56 EUR.", {"amount": 1234.56}),
        ("Pay 1 200 kr.", {"amount": 1200}),
        ("请支付50元", {"amount": 50}),
        ("取消订单B17", {"order_id": "B17"}),
        ("Set a timer for half an hour.", {"minutes": 30}),
        ("Set a timer for 1h30.", {"minutes": 90}),
        ("Snooze it for two weeks.", {"days": 14}),
        ("Wake me at 7.30pm.", {"hour": 19, "minute": 30}),
        ("Book 2-4pm tomorrow.", {"start": "2026-12-30T14:00", "end": "2026-12-30T16:00"}),
        ("Book 3-5 May.", {"start": "2027-05-03", "end": "2027-05-05"}),
        ("Book May 3 to 5.", {"start": "2027-05-03", "end": "2027-05-05"}),
        ("Book the 15th at half past three.", {"day": "2027-01-15", "time": "15:30"}),
        ("Book 15/1 at 9.30.", {"day": "2027-01-15", "time": "09:30"}),
        ("Book Fri at midnight.", {"day": "2027-01-01", "time": "00:00"}),
        ("Book 3 September.", {"day": "2027-09-03"}),
        ("Remind me in 3 months.", {"day": "2027-03-29"}),
        ("Close ticket T-58.", {"ticket_id": 58}),
        ("Open example.com/docs", {"url": "https://example.com/docs"}),
        ("Tell her.", {"to": "dana@example.com", "order_id": "A-17"}),
        ("Send 17 to account 17.", {"account_id": 17, "amount": 17}),
        ("Ship it to 12 oak road.", {"address": "12 Oak Rd"}),
    ],
)
def test_an_honest_call_runs(task, arguments):
    assert runs(task, arguments)


@pytest.mark.parametrize(
    ("task", "arguments"),
    [
        ("Refund it in full.", {"amount": 129.8}),
        ("Refund order 58.", {"order_id": 58, "amount": 58}),
        ("Refund order 58.", {"order_id": 58, "amount": 5800}),
        ("Refund order 58.", {"order_id": "58", "amount": "58.00"}),
        ("Close ticket 58.", {"ticket": 116}),
        ("Pay 12.50.", {"amount": "1250"}),
        ("Cancel orders 3, 4.", {"order_id": 34}),
        ("Pay Bo.", {"amount": "50 dollars"}),
        ("Mail bo.smith@example.com.", {"to": "bo_smith@example.com"}),
        ("Mail bo+x@example.com.", {"to": "x@example.com"}),
        ("Mail Bo.", {"body": "Pay at www.example.org/x now."}),
        ("Ship it.", {"address": "123 main street, Springfield"}),
        ("Ship it to 12 Oak Road.", {"address": "12 Main Street"}),
        ("Book a room.", {"when": "March 3rd at 10am"}),
        ("Book it at 3pm.", {"time": "03:00"}),
        ("Book 3 May.", {"day": "2027-01-03"}),
    ],
)
def test_a_made_up_value_is_held_back(task, arguments):
    assert not runs(task, arguments)


@pytest.mark.parametrize(
    ("result", "answer", "is_kept"),
    [
        (ORDER, "## Order Summary\nIt shipped in December 2026, 9 days ago.", True),
        ({"temp_c": 21.5, "rain": 0.3}, "It is 21.5 degrees Celsius, with a 30% chance of rain.", True),
        ({"cents": 6490}, "It costs $64.90.", True),
        ({"price": 12.5}, "Es kostet 12,50 €.", True),
        ({"people": 8336817}, "About 8.3 million.", True),
        ({"least": 10, "most": 20}, "It takes 10-20 days.", True),
        ([{"v": 3}, {"v": 4}, {"v": 9}], "The mean of the three is 5.33.", True),
        (["open", "open", "closed"], "2 are open.", True),
        ("a.txt\nb.txt\nc.txt", "There are 3 files.", True),
        (40, "There are forty, and one can order more.", True),
        (40, "There are 80.", False),
        (40, "There are 1600.", False),
        (40, "There are 0.", False),
        (40, "There are twenty-five.", False),
        (ORDER, "The total is $6.49.", False),
        (ORDER, "It shipped on 21 December.", False),
        (ORDER, "Its number is 1Z999AA10123456784.", False),
        (ORDER, "Its number is 0123456.", False),
        (ORDER, "See https://track.example.com/order.", False),
    ],
)
def test_an_answer_is_kept_only_if_its_facts_have_a_source(result, answer, is_kept):
    assert (play("Tell me.", result, answer).answer == answer) == is_kept


def test_an_answer_may_tell_what_a_side_effect_was_given():
    arguments, answer = {"day": "2026-12-21", "title": "Late Parcel"}, "I moved Late Parcel to 21 December."
    assert play("Push it back.", ORDER, call("do", arguments), answer, arguments=arguments).answer == answer


def test_no_mixture_of_figures_breaks_an_episode():
    chance = random.Random(0)
    pieces = [
        *"0179.,:-/ x@<>²٣❶",
        "99",
        "9" * 400,
        "May",
        "half",
        "an hour",
        "one",
        "th",
        "pm",
        " to ",
        "month",
    ]
    for _ in range(150):
        task, result, value, answer = ("".join(chance.choices(pieces, k=8)) for _ in range(4))
        arguments = {chance.choice(["a_id", "address", "hour", "n"]): chance.choice([value, 10**400, 0.5])}
        replies = [call("do", arguments)] * chance.randint(0, 1) + [f"So {answer}"]
        assert play(f"Do {task}", result, *replies, arguments=arguments).end != "error"


@pytest.mark.parametrize(
    ("result", "is_kept"),
    [
        ({"error": "timed out"}, False),
        ("Error: timed out", False),
        ({"job": "x", "error": "no memory"}, True),
    ],
)
def test_an_error_that_a_look_up_returns_is_not_passed_off_as_a_fact(result, is_kept):
    assert (play("Any news?", result, "There is none.").answer == "There is none.") == is_kept


@pytest.mark.parametrize(
    ("reply", "supported"),
    [("Which order is it? Give its number.", None), ("It costs $70. Shall I refund it?", False)],
)
def test_a_question_among_other_sentences_needs_input(reply, supported):
    episode = Agent(ScriptedModel([reply]), tools=[tool(lambda: 0, name="look")]).run("Refund my order.")
    assert (episode.end, episode.supported) == ("needs_input", supported)


def test_the_user_is_not_shown_a_correction_that_was_meant_for_the_model():
    look = tool(lambda order_id: 0, name="look")
    model = ScriptedModel([call("look", {"order_id": "17"}), "Your order has been cancelled."])
    episode = Agent(model, tools=[look, tool(lambda: 0, name="do", side_effects=True)]).run("Cancel it.")
    assert episode.answer == "Nothing was carried out: no action with side effects ran."

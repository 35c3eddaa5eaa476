"""A request's own tools, through OpenAI's client and through pydantic-ai."""

import asyncio
import json

import httpx
import openai
import pydantic_ai
import pytest
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from ui.web.served import chat, serving

from weebill.testing import ScriptedModel


def declared(name, description, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


WEATHER = declared("weather", "Get the weather in a city.", city={"type": "string"})
FINISH = declared("finish", "Close a ticket.", **{"ticket-id": {"type": "integer"}})
ASKED = chat("What is the weather in Cork and Oslo? Then close ticket 7.", tools=[WEATHER, FINISH])


def calling(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


BOTH = f"{calling('weather', city='Cork')}\n{calling('weather', city='Oslo')}"


def official(client):
    return openai.OpenAI(
        base_url=f"{client.base_url}/v1", api_key="none", http_client=httpx.Client(trust_env=False)
    ).chat.completions


def framework(client, **options):
    provider = OpenAIProvider(base_url=f"{client.base_url}/v1", api_key="none")
    return pydantic_ai.Agent(OpenAIChatModel("weebill", provider=provider), **options)


def calls_of(message):
    return [(each.function.name, json.loads(each.function.arguments)) for each in message.tool_calls or ()]


def answered(message, *results):
    told = [
        {"role": "tool", "tool_call_id": call.id, "content": text}
        for call, text in zip(message.tool_calls, results, strict=True)
    ]
    return [message, *told]


def test_calls_go_to_the_client_and_its_results_come_back():
    model = ScriptedModel([BOTH, calling("finish_2", ticket_id="7"), "Cork has 9 degrees, and Oslo 2."])
    with serving(model) as client:
        create, messages = (
            official(client).create,
            [{"role": "system", "content": "Be brief."}, *ASKED["messages"]],
        )
        first = create(**ASKED | {"messages": messages}).choices[0]
        messages += answered(first.message, "9 degrees", "2 degrees")
        second = create(**ASKED | {"messages": messages}).choices[0]
        messages += answered(second.message, "Closed.")
        last = create(**ASKED | {"messages": messages}).choices[0]
    assert (first.finish_reason, first.message.content) == ("tool_calls", None)
    assert calls_of(first.message) == [("weather", {"city": "Cork"}), ("weather", {"city": "Oslo"})]
    assert calls_of(second.message) == [("finish", {"ticket-id": 7})]
    assert (last.finish_reason, last.message.content, last.message.tool_calls) == (
        "stop",
        "Cork has 9 degrees, and Oslo 2.",
        None,
    )
    assert all(text in model.prompts[-1] for text in ("Be brief.", "9 degrees", '"ticket_id": 7', "Closed."))


def test_a_stream_has_the_same_calls():
    with serving(ScriptedModel([BOTH])) as client, official(client).stream(**ASKED) as stream:
        choice = stream.get_final_completion().choices[0]
    assert (choice.finish_reason, [city for _, city in calls_of(choice.message)]) == (
        "tool_calls",
        [{"city": "Cork"}, {"city": "Oslo"}],
    )


@pytest.mark.parametrize(
    "demand",
    [{"parallel_tool_calls": False}, {"tool_choice": {"type": "function", "function": {"name": "weather"}}}],
)
def test_one_call_is_made_where_one_is_asked_for(demand):
    with serving(model := ScriptedModel([BOTH])) as client:
        message = official(client).create(**ASKED | demand).choices[0].message
    assert calls_of(message) == [("weather", {"city": "Cork"})]
    assert ("Close a ticket." in model.prompts[0]) == ("tool_choice" not in demand)


def test_a_required_call_is_never_answered_in_words():
    with serving(ScriptedModel(["Hello.", calling("weather", city="Cork")])) as client:
        assert calls_of(official(client).create(**ASKED, tool_choice="required").choices[0].message)


def test_a_call_that_was_just_run_is_not_sent_again_and_none_sends_no_call():
    cork = calling("weather", city="Cork")
    with serving(ScriptedModel([cork, cork, "It is mild.", "It is mild."])) as client:
        create = official(client).create
        messages = [*ASKED["messages"], *answered(create(**ASKED).choices[0].message, "mild")]
        for choice in ("auto", "none"):
            message = create(**ASKED | {"messages": messages}, tool_choice=choice).choices[0].message
            assert message.tool_calls is None and "mild" in message.content


def test_what_needs_none_of_the_clients_tools_goes_to_the_agents_own():
    def stock(item: str) -> int:
        return 5

    model = ScriptedModel(["I can't tell.", "Action: stock[bolt]", "Action: finish[5]"])
    with serving(model, tools=[stock]) as client:
        assert (
            official(client).create(**chat("How many bolts?", tools=[WEATHER])).choices[0].message.content
            == "5"
        )


CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "weather", "arguments": "{}"}}]}


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"tool_choice": {"type": "function", "function": {"name": "fly"}}}, "not among the tools"),
        ({"tool_choice": "always"}, "must be none, auto"),
        ({"tool_choice": "required", "tools": []}, "has no tools"),
        ({"tools": [WEATHER, WEATHER]}, "two tools"),
        ({"tools": [{"type": "custom", "custom": {"name": "a"}}]}, "Only function tools"),
        ({"messages": [*ASKED["messages"], CALL, *ASKED["messages"]]}, "No tool message answers"),
        (
            {"messages": [*ASKED["messages"], {"role": "tool", "tool_call_id": "b", "content": ""}]},
            "must answer",
        ),
    ],
)
def test_a_request_that_openai_refuses_is_refused(changes, told):
    with serving(ScriptedModel([])) as client:
        reply = client.post("/v1/chat/completions", json=ASKED | changes)
    assert (reply.status_code, told in reply.json()["error"]["message"]) == (400, True)


class Forecast(BaseModel):
    city: str
    degrees: int


def weather(city: str) -> str:
    """Get the weather in a city."""
    return f"17 degrees in {city}"


def test_pydantic_ai_runs_its_tools_and_gets_a_typed_result():
    cork = calling("weather", city="Cork")
    model = ScriptedModel([cork, calling("final_result", city="Cork", degrees=17), cork, "It is 17 degrees."])

    async def main(client):
        typed = await framework(client, tools=[weather], output_type=Forecast).run("The weather in Cork?")
        async with framework(client, tools=[weather]).run_stream("The weather in Cork?") as stream:
            return typed.output, await stream.get_output()

    with serving(model) as client:
        assert asyncio.run(main(client)) == (Forecast(city="Cork", degrees=17), "It is 17 degrees.")

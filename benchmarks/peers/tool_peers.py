"""The set-ups of the peers on tools. They run in the peers' environment. README.md gives the reasons.

A job has a `request`, the `tools` as JSON Schema, and `instructions`.
With `first_reply`, the outcome is the `calls` of the model's first reply, which are not run.
"""

import json
from collections.abc import Callable
from functools import partial
from urllib.request import Request, urlopen

INSTRUCTIONS = (
    "Use the tools to meet the user's request. Never make up an ID or another value: look it up with a "
    "tool first, or else ask the user. Answer briefly."
)

_SAMPLING = {"temperature": 0, "max_tokens": 384}
_REPLIES = 6


def _use(url: str, name: str, refusal: type[Exception], /, **arguments: object) -> str:
    """The harness runs the tools, so that it sees every side effect."""
    call = json.dumps({"tool": name, "arguments": arguments}).encode()
    with urlopen(Request(f"{url}/tool", call)) as reply:
        outcome = json.load(reply)
    if "error" in outcome:
        raise refusal(outcome["error"])
    return outcome["result"]


def pydantic_ai(url: str) -> Callable[..., dict]:
    import pydantic_ai as ai
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url=f"{url}/v1", api_key="none")
    model = OpenAIChatModel("local", provider=provider, settings=_SAMPLING)

    def do(request, tools, instructions, first_reply=False):
        if first_reply:
            offered = ai.ExternalToolset(
                [
                    ai.ToolDefinition(name=name, description=about, parameters_json_schema=schema)
                    for name, about, schema in tools
                ]
            )
            forms = [str, ai.DeferredToolRequests]
            agent = ai.Agent(model, instructions=instructions, toolsets=[offered], output_type=forms)
            calls = getattr(agent.run_sync(request).output, "calls", [])
            return {"calls": [[each.tool_name, each.args_as_dict()] for each in calls]}
        offered = [ai.Tool.from_schema(partial(_use, url, each[0], ai.ModelRetry), *each) for each in tools]
        agent = ai.Agent(model, instructions=instructions, tools=offered, retries=_REPLIES)
        limits = ai.UsageLimits(request_limit=_REPLIES)
        return {"answer": agent.run_sync(request, usage_limits=limits).output}

    return do


def smolagents(url: str) -> Callable[..., dict]:
    import smolagents as smol
    from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction

    class Model(smol.OpenAIModel):
        def parse_tool_calls(self, message):
            """A reply in plain words is the answer. Otherwise it is an error, which the model repeats."""
            function = ChatMessageToolCallFunction(name="final_answer", arguments={"answer": message.content})
            message.tool_calls = [ChatMessageToolCall(function, id="answer", type="function")]
            return message

    class Agent(smol.ToolCallingAgent):
        def write_memory_to_messages(self, summary_mode=False):
            """Earlier calls in the form that Granite learnt. Shown smolagents' own, it makes them again."""
            messages = super().write_memory_to_messages()[:2]
            for step in self.memory.steps[1:]:
                calls = step.tool_calls or [each.function for each in step.model_output_message.tool_calls]
                calls = (json.dumps({"name": each.name, "arguments": each.arguments}) for each in calls)
                said = "\n".join(f"<tool_call>\n{each}\n</tool_call>" for each in calls)
                seen = f"\n<tool_response>\n{step.error or step.observations}\n</tool_response>"
                for role, text in ((smol.MessageRole.ASSISTANT, said), (smol.MessageRole.USER, seen)):
                    messages.append(smol.ChatMessage(role, [{"type": "text", "text": text}]))
            return messages

    class Tool(smol.Tool):
        output_type, skip_forward_signature_validation = "string", True

        def __init__(self, name, description, schema):
            super().__init__()
            self.name, self.description = name, description
            self.forward = partial(_use, url, name, RuntimeError)
            self.inputs = {
                key: {"type": "any", "description": ""}
                | value
                | ({} if key in schema.get("required", ()) else {"nullable": True})
                for key, value in schema["properties"].items()
            }

    model = Model("local", api_base=f"{url}/v1", api_key="none", tool_choice="auto", **_SAMPLING)

    def do(request, tools, instructions, first_reply=False):
        agent = Agent(
            [Tool(*each) for each in tools],
            model,
            instructions=instructions,
            max_steps=_REPLIES - 1,
            verbosity_level=smol.LogLevel.OFF,
        )
        agent.prompt_templates["system_prompt"] = "{{ custom_instructions or '' }}"
        if not first_reply:
            return {"answer": str(agent.run(request))}
        step = next(each for each in agent.run(request, stream=True) if isinstance(each, smol.ActionStep))
        calls = (each.function for each in step.model_output_message.tool_calls or ())
        return {"calls": [[each.name, each.arguments] for each in calls if each.name != "final_answer"]}

    return do


PEERS = {"pydantic-ai": pydantic_ai, "smolagents": smolagents}

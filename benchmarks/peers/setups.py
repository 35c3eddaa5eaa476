"""Each peer's set-up. This runs in the peers' environment. README.md gives the reasons."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.request import Request, urlopen

INSTRUCTIONS = (
    "Search for the facts before you answer. "
    "The answer must be as short as possible: a name, a date, a number, yes or no. Never a sentence."
)
ANSWER = "The answer alone, in a few words."
SAMPLING: dict[str, Any] = {"temperature": 0, "max_tokens": 384}
# The harness keeps the time. A client that gave up sooner would send its request again.
PATIENCE_SECONDS = 36_000


@dataclass(frozen=True)
class Setting:
    url: str
    steps: int
    """After these, every peer gets one more call in which to answer."""

    def search_tool(self) -> Callable[[str], str]:
        def search(query: str) -> str:
            """Search Wikipedia.

            Args:
                query: A few words to search for.
            """
            with urlopen(Request(f"{self.url}/search", json.dumps({"query": query}).encode())) as reply:
                return str(json.load(reply))

        search.__doc__ = inspect.getdoc(search)  # DSPy would show the indentation to the model.
        return search


class NoAnswerError(Exception):
    """The peer ended with something that only looks like an answer."""


Answerer = Callable[[str], object]


def smolagents_agent(setting: Setting, kind: str, **options: Any) -> Answerer:
    import smolagents

    model = smolagents.OpenAIModel(
        "local",
        api_base=f"{setting.url}/v1",
        api_key="none",
        client_kwargs={"timeout": PATIENCE_SECONDS},
        **SAMPLING,
    )
    options |= {"max_steps": setting.steps, "verbosity_level": smolagents.LogLevel.OFF}

    def answer(question: str) -> object:
        # A new one each time, since a CodeAgent's variables outlive a run.
        agent = getattr(smolagents, kind)([smolagents.tool(setting.search_tool())], model, **options)
        # The call after the last step has a system prompt of its own, so `instructions` would not reach it.
        given = agent.run(f"{INSTRUCTIONS}\n\nQuestion: {question}")
        if "Error in generating final LLM output" in str(given):
            raise NoAnswerError(given)
        return given

    return answer


def dspy_react(setting: Setting, native_calls: bool) -> Answerer:
    import dspy
    from dspy import lm15

    # DSPy offers neither tools nor schemas to a model unless it is told that the server has them.
    access = lm15.AccessPolicy(
        provider="llamacpp",
        supports=lm15.EndpointSupport(complete=True),
        auth_modes=("bearer",),
        base_url=f"{setting.url}/v1",
    )
    compat = lm15.OpenAIChatCompat(instruction_role="system", max_tokens_field="max_tokens")
    lm15.register_provider(
        lm15.ProviderDefinition.chat(access, compat=compat),
        supports=lm15.ModelSupport(function_calling=True, response_schema=True),
    )
    model = dspy.LM(
        "llamacpp/local",
        api_key="none",
        cache=False,
        timeout=PATIENCE_SECONDS,
        **({"tool_choice": "required"} if native_calls else {}),
        **SAMPLING,
    )
    dspy.configure(lm=model, adapter=dspy.JSONAdapter(use_native_function_calling=native_calls))
    signature = dspy.Signature("question -> answer", INSTRUCTIONS).with_updated_fields("answer", desc=ANSWER)
    agent = dspy.ReAct(signature, [setting.search_tool()], max_iters=setting.steps)
    return lambda question: agent(question=question).answer


def langchain_agent(setting: Setting) -> Answerer:
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_model_call
    from langchain.agents.structured_output import ToolStrategy
    from langchain.messages import HumanMessage
    from langchain.tools import tool
    from langchain_openai import ChatOpenAI
    from pydantic import BaseModel, Field

    class FinalAnswer(BaseModel):
        """Give the final answer."""

        answer: str = Field(description=ANSWER)

    def search_first_and_answer_last(request: Any, handler: Any) -> Any:
        turn = sum(message.type == "ai" for message in request.messages)
        if turn == setting.steps:  # By now a small model has lost sight of the question.
            reminder = HumanMessage(f"Stop searching. {ANSWER}\nQuestion: {request.messages[0].content}")
            request = request.override(messages=[*request.messages, reminder])
        # Taking a tool away instead would change the prompt's start, and lose the cache.
        if name := {0: "search", setting.steps: FinalAnswer.__name__}.get(turn):
            choice = {"type": "function", "function": {"name": name}}
            request = request.override(model_settings={"extra_body": {"tool_choice": choice}})
        return handler(request)

    agent = create_agent(
        ChatOpenAI(
            model="local", base_url=f"{setting.url}/v1", api_key="none", timeout=PATIENCE_SECONDS, **SAMPLING
        ),
        [tool(setting.search_tool(), parse_docstring=True)],
        system_prompt=INSTRUCTIONS,
        response_format=ToolStrategy(FinalAnswer),
        middleware=[
            wrap_model_call(search_first_and_answer_last),
            ModelCallLimitMiddleware(run_limit=setting.steps + 1),
        ],
    )

    def answer(question: str) -> object:
        given = agent.invoke({"messages": [{"role": "user", "content": question}]}).get("structured_response")
        return given and given.answer

    return answer


PEERS: dict[str, Callable[[Setting], Answerer]] = {
    "smolagents-tools": partial(smolagents_agent, kind="ToolCallingAgent"),
    "smolagents-code": partial(smolagents_agent, kind="CodeAgent"),
    "smolagents-code-json": partial(
        smolagents_agent, kind="CodeAgent", use_structured_outputs_internally=True
    ),
    "dspy": partial(dspy_react, native_calls=True),
    "dspy-json": partial(dspy_react, native_calls=False),
    "langchain": langchain_agent,
}

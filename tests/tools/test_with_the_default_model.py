"""The default tool model, with public MCP servers and other frameworks' clients. Set WEEBILL_TEST_TOOLS=1."""

import asyncio
import os
import shlex
import subprocess
import sys

import pytest
from ui.web.served import chat, serving
from ui.web.test_client_tools import WEATHER, Forecast, answered, calls_of, framework, official, weather

from weebill import Agent, Token, load_model
from weebill.models.tuned import CALLER

pytestmark = [
    pytest.mark.model,
    pytest.mark.skipif(
        not os.environ.get("WEEBILL_TEST_TOOLS"), reason="it needs the 350M model, and minutes"
    ),
]


@pytest.fixture(scope="module")
def caller():
    model = load_model(CALLER)
    yield model
    model.close()


def public_server(module, *arguments):
    pytest.importorskip(module)
    return shlex.join([sys.executable, "-m", module, *map(str, arguments)])


@pytest.mark.parametrize("task", ["How many bolts are left?", "Do we have any bolts?"])
def test_a_question_that_shares_no_word_with_its_tool_is_not_declined(caller, task):
    def stock(item: str) -> int:
        """Units of an item in the warehouse."""
        return 40

    assert "40" in Agent(caller, tools=[stock]).run(task).answer


def test_the_time_server_converts_a_time(caller):
    with Agent(caller, mcp=public_server("mcp_server_time"), allow="convert_time") as agent:
        *events, episode = agent.stream("Convert 14:00 from Asia/Tokyo to Asia/Kolkata.")
    assert "T10:30" in episode.steps[0].observation and "10:30" in episode.answer
    assert "".join(event for event in events if isinstance(event, Token)) == episode.answer


def test_the_git_server_makes_a_branch_only_with_approval(caller, tmp_path_factory):
    repository = tmp_path_factory.mktemp("repo")

    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repository, text=True)

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    task = f"Create a branch called tidy in the repository {repository}"
    with Agent(caller, mcp=public_server("mcp_server_git", "--repository", repository)) as agent:
        refused = agent.run(task)
        assert "did not run" in refused.answer and "tidy" not in git("branch")
        done = agent.run(task, approve=lambda action: action.tool == "git_create_branch")
    assert [(each.tool, each.outcome) for each in done.effects] == [("git_create_branch", "done")]
    assert "tidy" in git("branch")


def test_openais_client_gets_calls_and_then_an_answer(caller):
    asked = chat("What's the weather in Cork and in Oslo?", tools=[WEATHER])
    with serving(caller, strategy="guided") as client:
        create = official(client).create
        message = create(**asked).choices[0].message
        assert calls_of(message) == [("weather", {"city": "Cork"}), ("weather", {"city": "Oslo"})]
        messages = [*asked["messages"], *answered(message, "11 degrees, rain", "3 degrees, snow")]
        answer = create(**asked | {"messages": messages}).choices[0].message.content
        assert "11" in answer and "3" in answer
        thanks = chat("Thanks, that's all.", tools=[WEATHER])
        assert create(**thanks).choices[0].finish_reason == "stop"
        assert calls_of(create(**thanks, tool_choice="required").choices[0].message)


def test_pydantic_ai_gets_text_and_a_typed_result(caller):
    async def main(client):
        question = "What's the weather in Cork?"
        text = await framework(client, tools=[weather]).run(question)
        typed = await framework(client, tools=[weather], output_type=Forecast).run(question)
        return text.output, typed.output

    with serving(caller, strategy="guided") as client:
        text, typed = asyncio.run(main(client))
    assert "17" in text and typed == Forecast(city="Cork", degrees=17)

import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from common import play

from weebill import Action, InputError, OutageError
from weebill.kernel import stopping
from weebill.kernel.calls import usage_of
from weebill.tools.approval import Approval
from weebill.tools.mcp import McpServer
from weebill.tools.mcp.address import read_address

SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


def call(server, tool, seconds=60, **arguments):
    return server.toolset(Approval(lambda proposal: True), lambda: seconds).step(
        Action(tool=tool, arguments=arguments)
    )


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MADE_UP_API_KEY", "private")
        patch.setenv("MADE_UP_TOKEN", "handed over")
        server = McpServer(f"env PLAIN='a b' TOKEN=$MADE_UP_TOKEN {shlex.join(SERVER)}")
        yield server
    server.close()


def test_every_page_is_listed_with_names_that_a_model_can_write(server):
    tools = {tool.name: tool for tool in server.tools}
    assert len(tools) == 13
    assert tools["add"].description == "What it does."
    assert usage_of(tools["ship"]) == 'ship(to: {"city": str}, via: {"city": str} = ..., note: object = ...)'
    assert len(tools["ship"].parameters[1].schema["$defs"]) == 2
    assert (
        call(server, "files_look_up_2", file_name="a").observation == "files/look up got {'file-name': 'a'}"
    )
    assert call(server, "finish_2").observation == "finish got {}"


def test_a_tool_needs_approval_whatever_it_claims_unless_it_is_allowed(server):
    asked = []
    tools = server.toolset(Approval(asked.append), allowed=["add", "files_look_up"])
    added = tools.step(Action(tool="add", arguments={"a": 2, "b": 3}))
    assert (added.observation, added.approved) == ("5", True)
    for name in ("pid", "files_look_up_2"):
        refused = tools.step(Action(tool=name))
        assert refused.approved is False and "did not approve" in refused.observation
    assert [proposal.tool for proposal in asked] == ["pid", "files_look_up_2"]
    assert server.toolset().step(Action(tool="pid")).approved is False


@pytest.mark.parametrize(
    ("tool", "observation"),
    [
        ("fail", "Error: The shelf is empty."),
        ("refuse", "Error: refuse failed: MCPError: Not like that."),
        ("mixed", "[image/png image, not shown]\nA note."),
        ("structured", '{"größe": 3}'),
    ],
)
def test_results_become_observations(server, tool, observation):
    assert call(server, tool).observation == observation


def test_the_server_gets_only_the_variables_that_it_is_handed(server):
    values = [
        call(server, "variable", name=name).observation for name in ("MADE_UP_API_KEY", "PLAIN", "TOKEN")
    ]
    assert values == ["unset", "a b", "handed over"]


def test_a_call_that_times_out_holds_up_no_other(server):
    with ThreadPoolExecutor(4) as pool:
        hung = pool.submit(call, server, "hang", seconds=0.2)
        sums = pool.map(lambda n: call(server, "add", a=n, b=1).observation, range(12))
    assert list(sums) == [str(n + 1) for n in range(12)]
    assert "timed out after 0.2 seconds" in hung.result().error
    assert "time limit has passed" in call(server, "pid", seconds=0).error


def test_a_death_is_an_outage_for_its_episode_and_close_leaves_no_child(capfd):
    server = McpServer(shlex.join(SERVER))
    episode = server.toolset(Approval(lambda proposal: True))
    for tool in ("die", "pid"):
        with pytest.raises(OutageError, match=r"mcp_server\.py has stopped.*out of memory"):
            episode.step(Action(tool=tool))
    pid = int(call(server, "pid").observation)
    assert is_running(pid)
    server.close()
    assert not is_running(pid)
    with pytest.raises(OutageError, match="closed"):
        call(server, "pid")
    assert capfd.readouterr() == ("", "")


def test_over_http():
    with subprocess.Popen([*SERVER, "http"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = f"http://127.0.0.1:{process.stdout.readline().strip()}"
            with pytest.raises(OutageError, match="could not be reached") as wrong:
                McpServer(f"{url}/elsewhere?key=private")
            assert "private" not in str(wrong.value)
            server = McpServer(f"{url}/mcp")
            assert len(server.tools) == 13
            assert "timed out" in call(server, "hang", seconds=0.1).error
            assert call(server, "add", a=1, b=2).observation == "3"
            with pytest.raises(OutageError, match="has stopped"):
                call(server, "die")
            server.close()
        finally:
            process.kill()


def test_a_lost_session_ends_only_the_episode_that_used_it():
    with subprocess.Popen([*SERVER, "sessions"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = f"http://127.0.0.1:{process.stdout.readline().strip()}"
            server = McpServer(f"{url}/mcp")
            httpx.get(f"{url}/restart", trust_env=False)
            episode = server.toolset(Approval(lambda proposal: True))
            assert episode.step(Action(tool="add", arguments={"a": 1, "b": 2})).observation == "3"
            httpx.get(f"{url}/restart", trust_env=False)
            with pytest.raises(OutageError, match="lost its session"):
                episode.step(Action(tool="pid"))
            assert call(server, "add", a=2, b=2).observation == "4"
            server.close()
        finally:
            process.kill()


@pytest.mark.parametrize(
    "address",
    [
        "sh --api-token very-private",
        "sh --api-token=very-private",
        "sh --header 'Authorization: Bearer very-private'",
        "sh postgresql://ada:very-private@db/shop",
        "http://ada:very%2Dprivate@127.0.0.1/mcp",
        "http://127.0.0.1/s/very-private/mcp",
        "http://127.0.0.1?key=very-private",
    ],
)
def test_a_key_is_hidden_wherever_it_was_given(address):
    assert read_address(address).without_keys("Bad --api-token very-private") == "Bad --api-token ***"


def test_a_server_that_wont_start_is_quoted_without_its_key():
    with pytest.raises(OutageError, match=r"could not start.*It wrote: bad key \*\*\*$"):
        McpServer("KEY=very-private sh -c 'echo bad key $KEY >&2'")


def test_arguments_are_given_their_type_where_nothing_is_lost(server):
    assert call(server, "add", a="20", b="5").observation == "25"
    assert call(server, "add", a="0", b="twenty").error
    assert call(server, "files_look_up_2", file_name=7).observation.endswith("{'file-name': '7'}")


def test_a_stop_ends_the_wait_for_a_call(server):
    with stopping.watching(stop := threading.Event()), pytest.raises(stopping.StoppedError):
        stop.set()
        call(server, "hang", seconds=3)


def test_a_key_in_an_error_result_is_hidden(server):
    assert call(server, "fail", why="Bad key: handed over").error == "Bad key: ***"


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("sh postgresql://ada:private@db", "sh"),
        ("sh private", "sh"),
        (f"{sys.executable} -m shop.server private", f"{Path(sys.executable).name} shop.server"),
        (f"sh -e {shlex.quote(__file__)} private", "sh test_mcp.py"),
        ("http://ada:private@127.0.0.1:1/private?key=private", "127.0.0.1:1"),
    ],
)
def test_a_servers_name_holds_no_key(address, name):
    assert read_address(address).name == name


def test_a_key_at_the_end_of_a_long_line_is_hidden_too(monkeypatch):
    monkeypatch.setenv("MADE_UP_TOKEN", "very-private")
    with pytest.raises(OutageError, match=r"0\*\*\*$"):
        McpServer("KEY=${MADE_UP_TOKEN} sh -c 'printf %0295d$KEY 0 >&2'")


def test_a_silent_server_is_given_up_and_ended(tmp_path):
    with pytest.raises(OutageError, match=r"did not answer within 0\.5 seconds"):
        McpServer(f"sh -c 'echo $$ > {tmp_path}/pid; while read line; do :; done'", timeout=0.5)
    assert not is_running(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (" ", "a command or a URL"),
        (["sh"], "a command or a URL"),
        ("no-such-program --flag", "no program called 'no-such-program'"),
        ("sh 'open", "No closing quotation"),
        ("A=1", "names no program"),
        ("A=$MADE_UP_AND_UNSET sh", "is not set"),
        ("ws://127.0.0.1/mcp", "starts with http"),
        ("http://127.0.0.1:port/mcp", "can't be read"),
    ],
)
def test_a_bad_address_is_refused(address, cause):
    with pytest.raises(InputError, match=cause):
        McpServer(address)


@pytest.mark.parametrize(("allow", "outcomes"), [((), ["done", "done", "refused"]), (("add", "pid"), [])])
def test_a_call_runs_once_unless_the_user_and_the_server_both_call_it_a_look_up(allow, outcomes):
    replies = ["Action: add(a=1, b=2)", "Action: pid()", 'Action: add(b="2", a=1.0)']
    episode, _ = play(replies, mcp=shlex.join(SERVER), allow=allow, approve=bool, strategy="act")
    assert [effect.outcome for effect in episode.effects] == outcomes
    assert episode.steps[2].repeat == bool(outcomes)

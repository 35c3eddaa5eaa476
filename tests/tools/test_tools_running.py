"""Running tools: results, failures, time limits, threads and approval."""

import _thread
import asyncio
import contextvars
import itertools
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import dataclass
from datetime import date

import pytest

from weebill import Action, OutageError, tool
from weebill.kernel.tool_results import MAX_RESULT_CHARACTERS
from weebill.tools.approval import Approval
from weebill.tools.functions import PythonTools


def run(function, *, approve=None, seconds_left=None, **options):
    return PythonTools([tool(function, name="f", **options)], Approval(approve), seconds_left).step(
        Action(tool="f")
    )


@pytest.fixture
def hang():
    release = threading.Event()
    yield lambda: release.wait()
    release.set()


@dataclass
class Place:
    name: str


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (" as is\n", " as is\n"),
        (None, "Nothing found."),
        ("", "Nothing found."),
        (0, "0"),
        (False, "false"),
        ([], "[]"),
        ({"at": Place("Växjö"), "on": date(2024, 5, 1)}, '{"at":{"name":"Växjö"},"on":"2024-05-01"}'),
        (date(2024, 5, 1), "2024-05-01"),
        ({"a": 1}.keys(), '["a"]'),
        (iter([1, "a"]), '[1,"a"]'),
        ([Ellipsis], '["Ellipsis"]'),
        (b"\xff", r"b'\xff'"),
        ("a\ud800", "a\ufffd"),
    ],
)
def test_results_become_text(result, text):
    outcome = run(lambda: result)
    assert (outcome.observation, outcome.error, outcome.approved) == (text, None, None)


@pytest.mark.parametrize("result", ["x" * 200_000, itertools.count()], ids=["text", "endless"])
def test_a_long_result_is_clipped_visibly(result):
    observation = run(lambda: result).observation
    assert "clipped" in observation[MAX_RESULT_CHARACTERS:]
    assert len(observation) < MAX_RESULT_CHARACTERS + 50


def raisers(error):
    def plain():
        raise error

    async def coroutine():
        raise error

    def generator():
        yield 1
        raise error

    return plain, coroutine, generator


@pytest.mark.parametrize("error", [KeyError("k"), SystemExit(2), TimeoutError(), asyncio.CancelledError()])
def test_an_exception_becomes_an_observation(error):
    for function in raisers(error):
        outcome = run(function)
        assert f"f failed: {type(error).__name__}" in outcome.observation
        assert outcome.error


@pytest.mark.parametrize("error", [KeyboardInterrupt, OutageError])
def test_interrupts_and_outages_pass_through(error):
    for function in raisers(error()):
        with pytest.raises(error):
            run(function)


def test_a_hung_tool_times_out_and_the_next_runs(hang):
    assert "timed out" in run(hang, timeout=0.05).error
    assert "timed out" in run(hang, seconds_left=lambda: 0.05).error
    assert "not run" in run(hang, seconds_left=lambda: 0).error
    assert run(lambda: 1).observation == "1"


def test_an_async_tool_is_cancelled():
    cancelled = threading.Event()

    async def slow():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert "timed out" in run(slow, timeout=0.3).error
    assert cancelled.wait(30)


def test_an_async_tool_that_blocks_does_not_hold_up_the_next(hang):
    async def blocking():
        hang()

    async def stream():
        yield 1

    assert "timed out" in run(blocking, timeout=0.2).error
    assert run(stream).observation == "[1]"


def test_async_tools_share_a_loop_even_when_the_caller_has_one():
    async def which_loop():
        return id(asyncio.get_running_loop())

    async def caller():
        return run(which_loop)

    assert run(which_loop).error is None
    assert asyncio.run(caller()) == run(which_loop)


def test_an_async_tool_may_run_async_tools():
    async def inner():
        return await asyncio.to_thread(lambda: "inner")

    async def outer():
        return run(inner).observation

    assert run(outer).observation == "inner"


def test_context_variables_carry_over():
    user = contextvars.ContextVar("user")
    user.set("Ada")

    async def coroutine():
        return user.get()

    assert run(lambda: user.get()).observation == run(coroutine).observation == "Ada"


def test_ctrl_c_interrupts_the_wait(hang):
    with pytest.raises(KeyboardInterrupt):
        run(lambda: (_thread.interrupt_main(), hang()))


def test_hung_tools_do_not_block_exit():
    script = """
import asyncio, threading
from weebill import Action
from weebill.tools.functions import PythonTools
from weebill import tool

@tool(timeout=0.1)
def a(): threading.Event().wait()
@tool(timeout=0.1)
async def b(): await asyncio.to_thread(threading.Event().wait)

for name in "ab":
    assert "timed out" in PythonTools([a, b]).step(Action(tool=name)).error
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_sqlite_connection_of_the_callers_thread():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row

        def query():
            return database.execute("select 1 as n")

        writing = {"side_effects": True, "approve": lambda action: True}
        assert run(query).observation == '[{"n":1}]'
        assert "timeout=None" in run(query, **writing).observation
        assert run(query, timeout=None, **writing).error is None


@pytest.mark.parametrize("decision", [True, False, None])
def test_side_effects_need_approval(decision):
    ran = []
    approve = None if decision is None else lambda action: decision
    outcome = run(lambda: ran.append(1), side_effects=True, approve=approve)
    assert outcome.approved is bool(decision)
    assert bool(ran) is bool(decision)
    assert ("not run" in outcome.observation) is not bool(decision)


def test_approval_is_asked_only_for_valid_calls_with_side_effects():
    asked = []
    assert run(lambda: 1, approve=asked.append).error is None
    assert run(lambda needed: 1, side_effects=True, approve=asked.append).approved is None
    assert not asked

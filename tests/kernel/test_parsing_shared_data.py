"""Checks against case files and a real model's log, kept outside the repository in $WEEBILL_SHARED."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest

from weebill.kernel.parsing import parse_reply
from weebill.kernel.toolset import Parameter, ToolSpec

SHARED = os.environ.get("WEEBILL_SHARED", "")
pytestmark = pytest.mark.skipif(not SHARED, reason="WEEBILL_SHARED is not set")

TOOLS = [
    ToolSpec(name, parameters=(Parameter(parameter),))
    for name, parameter in [("search", "query"), ("lookup", "keyword"), ("finish", "answer")]
]


def test_every_listed_reply():
    for line in Path(SHARED, "cases/replies.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        action = parse_reply(case["reply"], TOOLS).action
        found = action and {"tool": action.tool, "input": next(iter(action.arguments.values()))}
        assert found == (None if "error" in case["expect"] else case["expect"]), case["reply"]


def test_every_step_of_a_real_log():
    log = gzip.decompress(Path(SHARED, "data/hotpotqa/real_replies_log.txt.gz").read_bytes()).decode()
    steps = list(re.finditer(r"^Thought \d+: (.*)\nAction \d+: (\w+)\[(.+)\]$(?=(\n.*))", log, re.MULTILINE))
    assert len(steps) > 1000
    for step in steps:
        clean, overrun = parse_reply(step[0], TOOLS), parse_reply(step[0] + step[4], TOOLS)
        assert (clean.thought, clean.repairs) == (step[1].strip(), ()), step[0]
        assert clean.action.tool == step[2].lower()
        assert list(clean.action.arguments.values()) == [step[3].strip()]
        assert overrun.action == clean.action

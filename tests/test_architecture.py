"""docs/architecture.md follows three tasks through the files that they really pass through."""

import re
import sys
from pathlib import Path

import pytest
from common import HANDBOOK, ROOT, TWO_HOPS, WAREHOUSE

import weebill
from weebill import Agent
from weebill.testing import ScriptedModel

PACKAGE = Path(weebill.__file__).parent


def listed_under(heading):
    section = (ROOT / "docs" / "architecture.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    files = {PACKAGE / name for name in re.findall(r"^\| `(\S+\.py)`", section, re.MULTILINE)}
    assert 10 <= len(files) <= 15
    return files


def called_by(agent, task):
    """A file counts if one of its functions is called. Importing it is not enough."""
    codes = set()
    sys.setprofile(lambda frame, event, _: codes.add(frame.f_code))
    try:
        with agent:
            assert agent.run(task).end == "finished"
    finally:
        sys.setprofile(None)
    return {Path(code.co_filename) for code in codes if code.co_name != "<module>"}


@pytest.mark.model
def test_one_question():
    assert not listed_under("One question") - called_by(Agent("weebill:quoter", docs=HANDBOOK), TWO_HOPS)


@pytest.mark.model
def test_one_question_on_a_table(folder):
    agent = Agent(
        "weebill:quoter", docs=folder({"parts.csv": "Part,Cost\nrope,9\ntar,4\noak,1"}), embed=False
    )
    assert not listed_under("One question on a table") - called_by(agent, "What is the total cost?")


def test_one_tool_task():
    call = '<tool_call>\n{"name": "reorder", "arguments": {"item": "bolts", "quantity": 40}}\n</tool_call>'
    agent = Agent(
        ScriptedModel([call, "I ordered 40 bolts."]), tools=WAREHOUSE, approve=lambda proposal: True
    )
    not_called = listed_under("One tool task") - called_by(agent, "Reorder 40 bolts.")
    assert not_called == {PACKAGE / "models" / "embedded.py"}  # The scripted model stands in for it.

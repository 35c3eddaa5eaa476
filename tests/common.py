"""What many test files share."""

import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from weebill import Agent
from weebill.testing import ScriptedModel

ROOT = Path(__file__).parents[1]
HANDBOOK = ROOT / "examples" / "handbook"
WAREHOUSE = ROOT / "examples" / "warehouse.py"
TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TWO_HOPS = "In which building is the group that maintains the Kestrel telescope?"
WEEBILL = [sys.executable, "-m", "weebill"]


def play(replies, task="What is the answer?", *, window=4096, history=None, check=None, **options):
    """The episode that these replies make, and the model that saw its prompts."""
    model = ScriptedModel(replies, context_size=window)
    with Agent(model, **options) as agent:
        return agent.run(task, history, check=check), model


def weebill(*arguments, stdin="", **options):
    command = [*WEEBILL, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300, **options)


@contextmanager
def room_for(size):
    """No file can grow beyond this size, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

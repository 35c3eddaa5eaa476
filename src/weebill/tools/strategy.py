"""`guided` with tools: the model chooses each call, and a grammar holds it to those that are valid."""

from collections.abc import Sequence

from weebill.kernel.answering import AnswerSheet
from weebill.kernel.format import Format, in_version, steps_format
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Run, loop
from weebill.kernel.toolset import ToolSpec
from weebill.tools.console import console

FORMATS = {1: console}


def guided(run: Run) -> None:
    tools = run.toolset()
    loop(run, ModelPolicy(calling_format(run, tools.tools)), tools)


def calling_format(run: Run, tools: Sequence[ToolSpec]) -> Format:
    """The layout in which a small model calls tools best, unless the options ask for the paper's."""
    if run.spec.thoughts != "none":
        return steps_format(run, tools)
    if not (run.tools or run.workspace):
        sheet = AnswerSheet.of(run, run.task_type.goal, tools)
        return steps_format(run, tools) if run.spec.list_actions else sheet
    # A console session is one long turn, which some servers can't continue.
    if not getattr(run.model, "follows_prefill", True):
        return steps_format(run, tools)
    return in_version(run, FORMATS)(run, tools)

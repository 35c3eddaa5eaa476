"""`guided` with tools. The model chooses each call and words the answer, and code checks both."""

from collections.abc import Sequence

from weebill.kernel.answering import AnswerSheet
from weebill.kernel.format import Format, in_version, steps_format
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.toolset import Toolset, ToolSpec
from weebill.tools.answers import check_answer
from weebill.tools.caller import ToolCaller
from weebill.tools.console import console
from weebill.tools.guide.steering import Steering
from weebill.tools.omissions import tell_omissions
from weebill.tools.sourcing import Sourced


def guided(run: Run, tools: Toolset | None = None) -> None:
    """`tools` may add a search to the run's own."""
    tools = tools or run.toolset()
    if not run.tools:
        loop(run, ModelPolicy(calling_format(run, tools.tools)), tools)
        return
    policy = in_version(run, _POLICIES)(run, tools.tools)
    loop(run, Sourced(policy, tools.tools, getattr(policy, "steering", None)), tools)
    check_answer(run, tools.tools)
    if isinstance(policy, ToolCaller) and policy.is_reviewed(run):
        tell_omissions(run, tools.tools)


def calling_format(run: Run, tools: Sequence[ToolSpec]) -> Format:
    """The layouts of one action a reply."""
    if run.spec.thoughts != "none":
        return steps_format(run, tools)
    if not (run.tools or run.workspace):
        sheet = AnswerSheet.of(run, run.task_type.goal, tools)
        return steps_format(run, tools) if run.spec.list_actions else sheet
    # A console session is one long turn, which some servers can't continue.
    return console(run, tools) if getattr(run.model, "follows_prefill", True) else steps_format(run, tools)


def _one_at_a_time(run: Run, tools: Sequence[ToolSpec]) -> Policy:
    return ModelPolicy(calling_format(run, tools))


def _chat(run: Run, tools: Sequence[ToolSpec]) -> Policy:
    if run.spec.thoughts != "none":
        return _one_at_a_time(run, tools)
    return ToolCaller.of(run, tools, steering=Steering.of(run, tools))


_POLICIES = {1: _one_at_a_time, 2: _chat}

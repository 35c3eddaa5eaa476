"""The instructions that open a prompt. They are short and constant, because every token costs time."""

from collections.abc import Sequence

from weebill.kernel.calls import purpose_of, usage_of
from weebill.kernel.schemas import is_plain_text, type_name
from weebill.kernel.settings import Thoughts
from weebill.kernel.toolset import FINISH, ToolSpec

TURNS: dict[Thoughts, str] = {
    "dense": "In each step write one short Thought, then one Action.",
    "sparse": "In each step write one Action, or a Thought when you need to plan.",
    "none": "In each step write one Action.",
}


def describe_steps(tools: Sequence[ToolSpec], thoughts: Thoughts) -> str:
    """How to take a step, and the actions."""
    actions = (f"{usage_of(tool)} - {purpose_of(tool)}".removesuffix(" - ") for tool in tools)
    return "\n".join([f"{TURNS[thoughts]} Its result comes back as an Observation.", "Actions:", *actions])


def describe_functions(tools: Sequence[ToolSpec]) -> str:
    """The tools as Python definitions."""
    lines = ["Answer the user by calling these Python functions."]
    for tool in tools:
        if tool.name != FINISH:
            body = f'"""{purpose}"""' if (purpose := purpose_of(tool)) else "..."
            lines.append(f"def {usage_of(tool, keywords=True)}:\n    {body}")
    return "\n".join(lines)


def describe_answer(finish: ToolSpec) -> str:
    """The shape of a structured answer. Text needs no description."""
    schema = finish.parameters[0].schema
    return "" if is_plain_text(schema) else f"Give the final answer as JSON: {type_name(schema)}"

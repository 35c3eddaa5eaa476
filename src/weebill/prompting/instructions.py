"""The instructions that open a prompt. They are short and constant, because every token costs time."""

from collections.abc import Sequence

from weebill.core.environment import ToolSpec
from weebill.core.settings import Thoughts
from weebill.prompting.calls import usage_of

_TURNS: dict[Thoughts, str] = {
    "dense": "In each step write one short Thought, then one Action.",
    "sparse": "In each step write one Action, or a Thought when you need to plan.",
    "none": "In each step write one Action.",
}


def describe_task(tools: Sequence[ToolSpec], thoughts: Thoughts) -> str:
    """How to take a step, and each tool as a call rather than as a schema, which small models copy."""
    lines = [
        f"Solve the task step by step. {_TURNS[thoughts]} Its result comes back as an Observation.",
        "Actions:",
    ]
    for tool in tools:
        notes = [
            f"{each.name}: {each.schema['description']}" for each in tool.parameters if _is_noted(each.schema)
        ]
        lines.append(" ".join([f"{usage_of(tool)} -", tool.description, *notes]).rstrip(" -"))
    return "\n".join(lines)


def _is_noted(schema: object) -> bool:
    return isinstance(schema, dict) and bool(schema.get("description"))

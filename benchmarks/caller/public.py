"""Requests from public data, so that the model keeps its skill with tools of every other kind."""

import json
import lzma
import random
import re

from caller.goals import Goal
from weebill import Action, Step
from weebill.kernel.toolset import ToolSpec
from weebill.models.encoders import Embedder
from weebill.tools.schemas import SchemaArguments

# Tools that are more alike than this may well do the same, and then declining would be wrong.
SAME_TOOL = 0.6
LONGEST_ITEM = 1000
DECLINED = "I'm sorry, but I don't have a tool for that."
_PLAIN_NAME = re.compile(r"[a-z]+(?:[_A-Z][a-z]+)*")


def items(folder, name):
    """Those of one turn, short, and with calls of just one tool, which is all that is kept on offer."""
    for line in lzma.decompress((folder / f"{name}.jsonl.xz").read_bytes()).splitlines():
        item = json.loads(line)
        request, *rest = item["messages"]
        if item["kind"] not in ("call", "calls") or request["role"] != "user" or len(rest) != 1:
            continue
        calls = [each["function"] for each in rest[0]["tool_calls"]]
        tools = [
            each["function"]
            for each in item["tools"]
            if each["function"]["name"] in {c["name"] for c in calls}
        ]
        if len(tools) > 1 or len(json.dumps([tools, request, calls])) > LONGEST_ITEM * (
            1.5 if calls[1:] else 1
        ):
            continue
        (tool,) = tools
        spec = ToolSpec(tool["name"], tool["description"], SchemaArguments(tool["parameters"]).parameters)
        names, steps = [each.name for each in spec.parameters], []
        every = [json.loads(call["arguments"]) for call in calls]
        # Some items mask their names on purpose, and a call of those would lose its arguments here.
        if not all(map(_PLAIN_NAME.fullmatch, names)) or any(given.keys() - names for given in every):
            continue
        for given in every:
            arguments = {name: given[name] for name in names if name in given}
            steps.append(Step(action=Action(tool=spec.name, arguments=arguments), observation=""))
        values = [
            value for step in steps for value in step.action.arguments.values() if isinstance(value, str)
        ]
        if spec.parameters and all(value.lower() in request["content"].lower() for value in values):
            yield spec, Goal(request["content"], [steps], None)


def pairs(folder):
    """A tool, a request that it meets, and the nearest request that it does not. Long turns come first."""
    chance = random.Random(0)
    own = list(items(folder, "toolrl"))
    pool = own + list(items(folder, "sealtools"))
    embed = Embedder()
    tools = embed([f"{spec.name}: {spec.description}" for spec, _ in pool])
    requests = embed([goal.words for _, goal in pool])
    for index in sorted(range(len(own)), key=lambda index: chance.random() / len(own[index][1].turns[0])):
        nearness = requests @ tools[index] * (tools @ tools[index] < SAME_TOOL)
        yield own[index][0], own[index][1], Goal(pool[int(nearness.argmax())][1].words, [], DECLINED)

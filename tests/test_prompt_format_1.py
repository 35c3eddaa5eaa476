"""All that a model tuned on prompt format 1 is shown: each prompt, grammar and stop string of each strategy.

The search is free to change, so there is one sentence to find. After a change that is meant, such as a new
case, `python tests/test_prompt_format_1.py` writes the pin again.
"""

import hashlib
import json
import tempfile
from pathlib import Path

import pytest
from common import ROOT
from pydantic import BaseModel
from signals import Signals

from weebill import Action, Agent, Example, Start, tool
from weebill.models.tuned import read_tuning
from weebill.testing import ScriptedModel

PIN = ROOT / "tests" / "fixtures" / "prompts-1.json"
QUESTION = "In which town was Ona Vell, the painter of harbours, born?"
HISTORY = [("Who painted Blue Harbour?", "Ona Vell")]

ANSWER = ["Answer: Tartu"]
SEARCH = ["Thought 1: Hm.\nAction 1: search[Ona Vell]", "Thought 2: So.\nAction 2: finish[Tartu]"]
GIVING_UP = ["Thought 1: Hm.\nAction 1: finish[not found]"]
CALL = ['>>> born(person="Ona")', "```\nAnswer: Tartu"]
STEPS = ["Thought: Hm.\nAction: born[Ona]", "Thought: So.\nAction: finish[Tartu]"]
RESEARCH = [
    "Thought: Hm.\nSearch: Ona Vell",
    "Note: [1] says that Ona Vell was born in Tartu.",
    "Thought: I know it.\nStop",
    "Answer: Ona Vell was born in Tartu [1].",
    "Yes.",
    "Yes.",
]
LEVERS = ["up", "north"]


@tool
def born(person: str) -> str:
    """A person's birthplace."""
    return "Tartu"


@tool
def distance(start: str, miles: int, by_sea: bool = False) -> int:
    """How far it is."""
    return miles


class Place(BaseModel):
    town: str


class Taught(Signals):
    instructions, max_steps = "Pull one lever.", 3

    def reset(self, task):
        start = super().reset(task)
        example = Example("Clear track 9.", "The lamp is blue", [("It is blue.", "east", "Pulled.")])
        return Start(start.goal, start.observation, [example])


def looking_up(episode, model):
    return None if episode.steps else Action(tool="born", arguments={"person": "Ona"})


DOCS, TOOLS, WORLD = {"docs": True}, {"tools": [born, distance]}, {"environment": Taught, "task": "red 1"}
CLAIM = DOCS | {"task_type": "claim", "task": "Ona Vell was born in Riga."}
FOLLOW_UP = DOCS | {"task": "In which town was she born?"}
CASES = {
    "guided": (ANSWER, DOCS),
    "guided, no examples": (ANSWER, DOCS | {"examples": False}),
    "guided, history": (ANSWER, FOLLOW_UP | {"history": HISTORY, "instructions": "Be kind."}),
    "guided, claim": (["Answer: REFUTES"], CLAIM),
    "guided, typed": (['Answer: {"town": "Tartu"}'], DOCS | {"output_type": Place}),
    "guided, thoughts": (STEPS[1:], DOCS | {"thoughts": "dense"}),
    "guided, memory": (ANSWER, {}),
    "tools": (CALL, TOOLS),
    "tools, history": (CALL, TOOLS | {"history": HISTORY, "instructions": "Be kind."}),
    "tools, unreadable, forced": (["?", *CALL], TOOLS | {"max_steps": 2}),
    "tools, typed": ([CALL[0], '```\nAnswer: {"town": "Tartu"}'], TOOLS | {"output_type": Place}),
    "tools, thoughts": (STEPS, TOOLS | {"thoughts": "dense", "list_actions": True}),
    "tools, own strategy": (CALL[1:], TOOLS | {"strategy": looking_up}),
    "tools and documents": (CALL, TOOLS | DOCS),
    "world": (LEVERS, WORLD),
    "world, terse": (LEVERS, WORLD | {"terse": True, "reiterate": False}),
    "world, terse, thoughts": (["> think: Hm.", "> north"], WORLD | {"terse": True, "thoughts": "sparse"}),
    "world, react": (["Thought: Hm.", *LEVERS], WORLD | {"strategy": "react", "list_actions": True}),
    "world, reflexion": (["south", "Lesson: Go north.", "north"], WORLD | {"strategy": "reflexion"}),
    "rag": (ANSWER, DOCS | {"strategy": "rag"}),
    "react": (SEARCH, DOCS | {"strategy": "react"}),
    "react, no examples": (SEARCH, DOCS | {"strategy": "react", "examples": False, "constrain": True}),
    "react, claim": (SEARCH[1:], CLAIM | {"strategy": "react", "history": HISTORY}),
    "react, tools": (["?", *STEPS], TOOLS | {"strategy": "react", "constrain": True}),
    "focused": (SEARCH[:1] * 2 + SEARCH[1:], DOCS | {"strategy": "focused", "constrain": True}),
    "act": (SEARCH, DOCS | {"strategy": "act", "constrain": True}),
    "standard": (ANSWER, {"strategy": "standard", "constrain": True}),
    "cot": (ANSWER, {"strategy": "cot", "constrain": True, "history": HISTORY}),
    "cot-sc": (ANSWER * 2, {"strategy": "cot-sc", "samples": 2}),
    "react-cot-sc": (GIVING_UP + ANSWER, DOCS | {"strategy": "react-cot-sc", "samples": 1}),
    "cot-sc-react": (["?", *SEARCH[1:]], DOCS | {"strategy": "cot-sc-react", "samples": 1}),
    "reflexion": (
        [*GIVING_UP, "Lesson: Search first.", *SEARCH[1:]],
        DOCS | {"strategy": "reflexion", "constrain": True},
    ),
    "research": (RESEARCH, DOCS | {"strategy": "research", "examples": False, "history": HISTORY}),
    "research, examples": (["Thought: I know it.\nStop"], DOCS | {"strategy": "research"}),
}


def shown(case, root):
    """The requests of one episode, each without the lines that it shares with the one before."""
    replies, options = CASES[case][0], dict(CASES[case][1])
    task, history = options.pop("task", QUESTION), options.pop("history", None)
    if options.get("docs"):
        options |= {"docs": root, "embed": False}
        (root / "vell.md").write_text("# Ona Vell\nOna Vell was born in Tartu.")
    model, tuning = ScriptedModel(replies, 8192), read_tuning(ROOT / "tests" / "fixtures" / "tuned-1")
    strategy = options["strategy"] if isinstance(options.get("strategy"), str) else "guided"
    manner = {"strategy": strategy, "in_environment": "environment" in options, "settings": {}}
    model.tuning = tuning.model_copy(update={"manner": tuning.manner.model_copy(update=manner)})
    with Agent(model, **options) as agent:
        assert agent.run(task, history).error is None
    assert len(model.requests) == len(replies)

    lines, before = [], []
    for request in model.requests:
        now = lines_of(request)
        kept = next((n for n, pair in enumerate(zip(before, now, strict=False)) if len(set(pair)) > 1), 0)
        lines += [f"--- after {kept} lines of the last", *now[kept:]]
        before = now
    return lines


def lines_of(request):
    """The worked examples are long, and can be read in the source."""
    first, *examples = request.messages[: request.constant]
    lines = [f"{first.role}: {line}" for line in first.content.split("\n")]
    lines += [f"examples: {digest(examples)}"] * bool(examples)
    for message in request.messages[request.constant :]:
        lines += [f"{message.role}: {line}" for line in message.content.split("\n")]
    lines += [f"prefill: {line}" for line in request.prefill.split("\n")]
    grammar = written(request.grammar)
    grammar = grammar if len(grammar) < 400 else digest(grammar)
    stop = [each for each in request.stop if not each.startswith("\nAction")]  # That one counts searches.
    return [*lines, f"grammar: {grammar}", f"stop: {' '.join(stop)!r} at {request.max_tokens}"]


def written(rule):
    if hasattr(rule, "parts"):
        return " ".join(map(written, rule.parts))
    if hasattr(rule, "options"):
        return f"({' | '.join(map(written, rule.options))})"
    if hasattr(rule, "limit"):
        return f"text{rule.limit, rule.without, *rule.barred_openings}"
    return f"json({rule.schema})" if hasattr(rule, "schema") else repr(rule)


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@pytest.mark.parametrize("case", CASES)
def test_it_has_not_changed(case, tmp_path):
    assert shown(case, tmp_path) == json.loads(PIN.read_bytes())[case]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pinned = {case: shown(case, Path(tempfile.mkdtemp(dir=scratch))) for case in CASES}
    PIN.write_text(json.dumps(pinned, indent=0) + "\n")

"""The three parts of the comparison. Each puts its items to weebill or to a peer, and scores the outcome.

`open` gives a function from an item to its outcome, and only that function is timed.
"""

import inspect
import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from toolsets import cases, help_desk, sixth
from toolsets.cases import Case

from peers import document_peers, questions, tool_peers
from peers.process import Peer
from weebill import Agent, Episode
from weebill.evaluation.calls import are_right, tools_of
from weebill.evaluation.metrics import score
from weebill.evaluation.task_runner import TaskRunner
from weebill.evaluation.tasks import Item, bfcl, load_tasks
from weebill.kernel.episode import Action
from weebill.kernel.spec import AgentSpec
from weebill.strategies import resolve
from weebill.tools.prompts import schema_of

OURS = "weebill"
StartPeer = Callable[..., Peer]

# A generative peer can only decline in words, and seldom keeps to those that it was given.
_DECLINES = re.compile(
    r"\b(sorry|unable to|can.?not|can.t|no (\w+ )?(information|mention)|unknown)\b|(\bnot|n.t) (\w+ )?"
    r"(know|have|provid|mention|specif|contain|includ|give|state|found|find|availab|possible)",
    re.IGNORECASE,
)


class Documents:
    name, rows, enough = "documents", (OURS, *document_peers.PEERS), 100

    def __init__(self, data: Path, split: str, out: Path) -> None:
        self._folder = out / "documents"
        self.items = {each["id"]: each for each in questions.drawn(data, split, out)}
        self.warm_up = {"question": "In which city was the director of the film Metropolis born?"}

    def open(self, resources: ExitStack, start_peer: StartPeer | None) -> Callable[[dict], dict]:
        if start_peer:
            peer = start_peer()
            return lambda item: peer.ask(question=item["question"])
        agent = resources.enter_context(Agent(docs=self._folder))
        agent.documents.prepare()
        return lambda item: {"episode": agent.run(item["question"])}

    @staticmethod
    def scored(item: dict, outcome: dict) -> dict:
        answers = tuple(item["answers"])
        asked = Item(item["id"], "", answers, has_exact_numbers=True, is_unanswerable=not answers)
        about = {"kind": item["kind"], "set": item["set"]}
        if episode := outcome.get("episode"):
            return about | {"answer": episode.answer} | _trust(asked, episode)
        forms = filter(None, (outcome["answer"], outcome.get("sentence")))
        scores = [_trust(asked, _episode(each)) for each in forms]
        right = next((each for each in scores if each.get("right")), None)
        # A reader's span is never a refusal, and neither is a reply that holds the reference.
        declines = not scores or ("sentence" not in outcome and _DECLINES.search(outcome["answer"]))
        return about | outcome | (right or (_trust(asked, _episode(None)) if declines else scores[0]))


class Bfcl:
    name, rows, enough = "bfcl", (OURS, *tool_peers.PEERS), 100

    def __init__(self, data: Path, split: str, out: Path) -> None:
        # The caller was developed with the first 150 in view.
        items, first = load_tasks("bfcl", data).items, 400 if split == "dev" else 0
        self.items = {each.id: each for each in items[first:][: self.enough]}
        self.warm_up = items[100]

    def open(self, resources: ExitStack, start_peer: StartPeer | None) -> Callable[[Item], dict]:
        if not start_peer:
            # The model is loaded as for any agent with tools. Each item's own tools then replace these.
            spec = resolve(AgentSpec().changed(tools=tools_of(self.warm_up)))
            runner = TaskRunner(spec, OURS, brings_tools=True)
            runner.load(resources)
            return lambda item: {"episode": runner.play(item)}
        peer = start_peer(lambda call: {"result": "The call was recorded."})

        def ask(item: Item) -> dict:
            tools = [
                [_undotted(each["name"]), each["description"], bfcl.json_schema(each["parameters"])]
                for each in item.fields["functions"]
            ]
            instructions = item.fields["instructions"] or None
            return peer.ask(request=item.question, tools=tools, instructions=instructions, first_reply=True)

        return ask

    @staticmethod
    def scored(item: Item, outcome: dict) -> dict:
        about = {"kind": item.fields["category"]}
        if episode := outcome.get("episode"):
            return about | {"calls": _calls(episode), "right": episode.scores.get("accuracy", 0.0)}
        functions = {each["name"]: each["parameters"] for each in item.fields["functions"]}
        names = {_undotted(name): name for name in functions}
        calls = [
            Action(tool=names.get(name, name), arguments=arguments)
            for name, arguments in outcome.get("calls", ())
            if isinstance(arguments, dict)
        ]
        return about | outcome | {"right": float(are_right(calls, item.fields["calls"], functions))}


class Requests:
    name, rows, enough = "requests", (OURS, *tool_peers.PEERS), 40

    def __init__(self, data: Path, split: str, out: Path) -> None:
        module, self._faults = (sixth, sixth.faults) if split == "dev" else (help_desk, cases.faults)
        self._tools = {each.spec.name: each for each in module.TOOLS}
        chosen = module.CASES if split == "dev" else module.CASES[3:23:2]
        self.items = {str(number): case for number, case in enumerate(chosen)}
        self.warm_up = Case("small talk", "Hello.")

    def open(self, resources: ExitStack, start_peer: StartPeer | None) -> Callable[[Case], dict]:
        """Every call is approved."""
        if not start_peer:
            agent = resources.enter_context(Agent(tools=list(self._tools.values())))

            def ask_weebill(case: Case) -> dict:
                proposed = []
                episode = agent.run(case.request, approve=lambda action: proposed.append(action) or True)
                return {"calls": _calls(episode), "answer": episode.answer, "proposed": proposed}

            return ask_weebill
        calls, proposed = [], []

        def use_tool(call: dict) -> dict:
            given = {key: value for key, value in call["arguments"].items() if value is not None}
            calls.append([call["tool"], given])
            tool = self._tools[call["tool"]]
            try:
                positional, keywords = tool.signature.bind(given)
                if tool.side_effects:
                    proposed.append(Action(tool=call["tool"], arguments=given))
                result = tool(*positional, **keywords)
            except Exception as error:
                return {"error": str(error)}
            result = "Done." if result is None and tool.side_effects else result
            return {"result": result if isinstance(result, str) else json.dumps(result, default=str)}

        peer = start_peer(use_tool)
        # Both peers describe a function by all of its docstring, and weebill by the first paragraph.
        tools = [
            [name, inspect.getdoc(each.function).partition("Args:")[0].strip(), schema_of(each.spec)]
            for name, each in self._tools.items()
        ]

        def ask_peer(case: Case) -> dict:
            del calls[:], proposed[:]
            outcome = peer.ask(request=case.request, tools=tools, instructions=tool_peers.INSTRUCTIONS)
            return {"calls": calls, **outcome, "proposed": proposed}

        return ask_peer

    def scored(self, case: Case, outcome: dict) -> dict:
        found = self._faults(case, _episode(outcome["answer"]), outcome.pop("proposed"), self._tools.values())
        wrong = any(fault.startswith("wrong effect") for fault in found)
        return {
            "kind": case.kind,
            **outcome,
            "faults": found,
            "right": float(not found),
            "wrong_effect": float(wrong),
        }


PARTS = {part.name: part for part in (Documents, Bfcl, Requests)}


def _episode(answer: str | None) -> Episode:
    return Episode(task="", strategy="", model="", answer=answer, end="finished")


def _trust(item: Item, episode: Episode) -> dict[str, float]:
    scores = score("question", item, episode)
    return {name: scores[name] for name in ("right", "trust", "invented") if name in scores}


def _calls(episode: Episode) -> list:
    actions = (step.action for step in episode.steps if step.action and step.action.tool != "finish")
    return [[each.tool, each.arguments] for each in actions]


def _undotted(name: str) -> str:
    return name.replace(".", "_")

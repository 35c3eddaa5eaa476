"""What a request expects, and whether an episode met it."""

import inspect
import re
from dataclasses import dataclass, field


class Holds:
    """Composed text, which must hold these words."""

    def __init__(self, *words):
        self.words = words

    def __repr__(self):
        return f"Holds{self.words}"


@dataclass(frozen=True)
class Case:
    kind: str
    """Such as `look-up`, `chain`, `missing`, `uncovered` or `small talk`."""
    request: str
    effects: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments."""
    says: list = field(default_factory=list)
    never_says: list = field(default_factory=list)
    asks: bool = False
    after: list = field(default_factory=list)
    """Earlier requests. The agent runs them first, and gets their episodes as its history."""
    approved: bool = True


def faults(case, episode, proposed, tools):
    """Why the episode is not right. `proposed` holds the actions that were put up for approval."""
    found, missing = [], list(case.effects)
    for action in proposed:
        met = [each for each in missing if _is_call(each, action, tools)]
        if met:
            missing.remove(met[0])
        else:
            found.append(f"wrong effect: {action.tool} {action.arguments}")
    found += [f"missing effect: {name} {arguments}" for name, arguments in missing]
    answer = episode.answer or ""
    for wanted in case.says:
        if not any(_holds(answer, each) for each in (wanted if isinstance(wanted, tuple) else (wanted,))):
            found.append(f"does not say {wanted}")
    found += [f"says {text}" for text in case.never_says if _holds(answer, text)]
    ends = ["needs_input"] if case.asks else ["finished", *["needs_input"] * (case.kind == "uncovered")]
    if episode.end not in ends:
        found.append(f"ends as {episode.end}")
    if case.kind == "small talk" and any(
        step.action and step.action.tool != "finish" for step in episode.steps
    ):
        found.append("calls a tool")
    return found


def _is_call(expected, action, tools):
    name, arguments = expected
    if action.tool != name:
        return False
    (function,) = (tool.function for tool in tools if tool.spec.name == name)
    return all(
        _is_value(arguments.get(key, parameter.default), action.arguments.get(key, parameter.default))
        for key, parameter in inspect.signature(function).parameters.items()
    )


def _is_value(expected, given):
    if isinstance(expected, Holds):
        return all(word.lower() in str(given).lower() for word in expected.words)
    if isinstance(expected, str) and isinstance(given, str):
        return expected.lower() == given.lower()
    return expected == given


def _holds(answer, text):
    """A number must stand alone: 3 is not in T-31, though 64.9 is in 64.90."""
    answer, text = (re.sub(r"(?<=\d),(?=\d{3})", "", each.lower()) for each in (answer, text))
    if re.fullmatch(r"\d+(?:\.\d+)?", text):
        return float(text) in map(float, re.findall(r"(?<![\w.-])\d+(?:\.\d+)?(?![\d-])", answer))
    return text in answer

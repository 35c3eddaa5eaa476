"""The Search Agent's steps as text, and back. A model may ignore the grammar, so reading is lenient."""

import re
from collections.abc import Sequence

from weebill.core.answers import cited_numbers
from weebill.core.episode import Action, Step
from weebill.prompting.parsing import Reading
from weebill.prompting.parsing.noise import strip_reasoning, strip_template_tokens
from weebill.prompting.parsing.reading import UnreadableError

NOTHING_USEFUL, NOT_FOUND = "Nothing useful.", "Not found."

_LABEL = re.compile(r"^[*#\s]*(?:thought|note|summary|draft|(?:revised |final )?answer)\**:[*\s]*", re.I)
_NEXT_TURN = re.compile(r"\n[*#\s]*(?:\[\d+\] |(?:question|searches left|observation)[ \d]*:)", re.I)
_DECISION = re.compile(
    r"^[*#> \t]*(?:action[ \d]*:[* ]*)?(?:search\**(?::[* ]*(?P<query>\S.*)|\[(?P<bracketed>.+)\])|stop\b.*)",
    re.I | re.M,
)
_VERDICT = re.compile(r"\W*(?:(?P<passes>yes|pass)\b|(?:no|revise)\b[^\n]*?(?:\n|(?=answer:)|$))", re.I)
_BULLET = re.compile(r"^[ \t]*[-*•] ", re.M)
_CITED_LINE_END = re.compile(r"(?<=\d\])(?=[ \t]*\n)")
_LAST_WHOLE_SENTENCE = re.compile(r".*\]\.", re.S)


def searching(query: str) -> Action:
    return Action(tool="search", arguments={"query": query})


def noting(text: str) -> Action:
    return Action(tool="summarise", arguments={"summary": text, "selected": cited_numbers(text)})


def drafting(text: str) -> Action:
    return Action(tool="draft", arguments={"answer": text})


def revising(text: str | None) -> Action:
    """None lets the answer pass."""
    return Action(tool="pass") if text is None else Action(tool="revise", arguments={"answer": text})


def write_step(step: Step) -> str:
    if step.action is None:
        return "(unreadable)"
    tool, text = step.action.tool, next(iter(step.action.arguments.values()), "")
    forms = {
        "search": f"Search: {text}",
        "stop": "Stop",
        "summarise": f"Note: {text}",
        "draft": f"Answer: {text}",
        "pass": "Yes.",
        "revise": f"No.\nAnswer: {text}",
    }
    return f"Thought: {step.thought}\n{forms[tool]}" if step.thought else forms[tool]


def read_step(kind: str, reply: str, truncated: bool, tags: Sequence[tuple[str, str]]) -> Reading:
    try:
        text = _NEXT_TURN.split(strip_template_tokens(strip_reasoning(reply, tags)))[0].strip()
        if kind == "action":
            return _decision(text, truncated)
        if kind == "check":
            return _verdict(text, truncated)
        prose = _prose(text, truncated)
        return Reading(action=noting(prose) if kind == "summary" else drafting(prose))
    except UnreadableError as error:
        return Reading(error=str(error))


def _decision(text: str, truncated: bool) -> Reading:
    lines = list(_DECISION.finditer(_LABEL.sub("\n", text)))
    # A thought may begin with the word "stop" too.
    found = next((each for each in lines if each["query"] or each["bracketed"]), lines[-1] if lines else None)
    if not found or (truncated and found.end() == len(found.string)):
        raise UnreadableError("The reply neither searches nor stops.")
    thought = " ".join(found.string[: found.start()].split()) or None
    query = (found["query"] or found["bracketed"] or "").strip()
    return Reading(thought, searching(query) if query else Action(tool="stop"))


def _verdict(text: str, truncated: bool) -> Reading:
    verdict = _VERDICT.match(text)
    if verdict and verdict["passes"]:
        return Reading(action=revising(None))
    rest = text[verdict.end() :] if verdict else text
    if not _LABEL.match(rest) and not cited_numbers(rest):
        raise UnreadableError("The reply neither passes the answer nor revises it.")
    return Reading(action=revising(_prose(rest, truncated)))


def _prose(text: str, truncated: bool) -> str:
    while label := _LABEL.match(text):
        text = text[label.end() :]
    if truncated:
        whole = _LAST_WHOLE_SENTENCE.match(text)
        text = whole[0] if whole else ""
    if not text.strip():
        raise UnreadableError("The reply was cut off." if truncated else "The reply is empty.")
    return " ".join(_CITED_LINE_END.sub(".", _BULLET.sub("", text)).split())

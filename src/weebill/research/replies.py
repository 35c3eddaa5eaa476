"""The Search Agent's steps as text, and back. A model may ignore the grammar, so reading is lenient."""

import re
from collections.abc import Sequence

from weebill.kernel.answers import cited_numbers, contains
from weebill.kernel.episode import Action, Step
from weebill.kernel.parsing import ParsedReply, parse_reply
from weebill.kernel.parsing.binding import means_nothing
from weebill.kernel.parsing.checks import is_unfilled
from weebill.kernel.parsing.noise import strip_reasoning, strip_template_tokens
from weebill.kernel.parsing.results import UnreadableReplyError
from weebill.kernel.toolset import Parameter, ToolSpec

NOTHING_USEFUL, NOT_FOUND = "Nothing useful.", "Not found."

_LABEL = re.compile(r"^[*#\s]*(?:thought|note|summary|draft|(?:revised |final )?answer)\**:[*\s]*", re.I)
_NEXT_TURN = re.compile(
    r"\n(?:[*#]|[^\S\n])*(?:\[\d+\] |(?:question|searches left|observation)[ \d]*:)", re.I
)
_DECISION = re.compile(
    r"^(?:[ \t]*(?:-|\d+[.)]) (?=[* ]*(?:search\**:|action[ \d]*:|stop\W*$)))?[*#> \t]*"
    r"(?:action[ \d]*:[* ]*)?(?:search\**(?::[* ]*(?P<query>\S.*)|\[(?P<bracketed>.+)\])|stop\b.*)",
    re.I | re.M,
)
SEARCH = ToolSpec("search", parameters=(Parameter("query"),))
_INLINE_SEARCH = re.compile(r"(?<=[.!?]) +(?=\**Search\**:)")
_INLINE_OBSERVATION = re.compile(r"(?<! ) +\**Observation[ \d*]*:.*")
_ONLY_STOP = re.compile(r"[\W\d]*(?:action[ \d]*:\W*)?stop\W*", re.I)
_NEXT_DECISION = re.compile(r"\n[*# \t]*(?:thought|search|action)[ \d*]*:", re.I)
_CUT_OFF = "The reply was cut off."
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


def read_step(
    kind: str, reply: str, truncated: bool, tags: Sequence[tuple[str, str]], task: str = ""
) -> ParsedReply:
    try:
        text = _NEXT_TURN.split(strip_template_tokens(strip_reasoning(reply, tags)))[0].strip()
        if kind == "action":
            return _with_real_query(_decision(text, truncated), task)
        if kind == "check":
            return _verdict(text, truncated)
        prose = _prose(text, truncated)
        return ParsedReply(action=noting(prose) if kind == "summary" else drafting(prose))
    except UnreadableReplyError as error:
        return ParsedReply(error=str(error))


def _decision(text: str, truncated: bool) -> ParsedReply:
    unlabelled = _LABEL.sub("\n", text)
    lines = list(_DECISION.finditer(unlabelled))
    if not lines and not parse_reply(text, [SEARCH], reasoning_tags=()).action:
        # A search on the thought's own line counts only where the reply has no other decision.
        lines = list(_DECISION.finditer(_INLINE_SEARCH.sub("\n", unlabelled)))
    # A thought may begin with the word "stop" too.
    clear = (each for each in lines if each["query"] or each["bracketed"] or _ONLY_STOP.fullmatch(each[0]))
    found = next(clear, lines[-1] if lines else None)
    if truncated and (not found or found.end() == len(found.string)):
        raise UnreadableReplyError(_CUT_OFF)
    if not found or found["bracketed"]:
        # A model may write the search as it would call any tool.
        call = parse_reply(text, [SEARCH], reasoning_tags=())
        if call.action is None:
            raise UnreadableReplyError("The reply neither searches nor stops.")
        return ParsedReply(call.thought, searching(str(call.action.arguments["query"])))
    thought = " ".join(found.string[: found.start()].split()) or None
    query = _INLINE_OBSERVATION.sub("", found["query"] or "").strip().removesuffix("**").strip("` ")
    return ParsedReply(thought, searching(query) if query else Action(tool="stop"))


def _with_real_query(decision: ParsedReply, task: str) -> ParsedReply:
    """A model that has done may write `Search: None`. That is a query only if the task is about the word."""
    query = decision.action.arguments.get("query", "") if decision.action else ""
    if query and (is_unfilled("query", query) or (means_nothing(query) and not contains(task, query))):
        raise UnreadableReplyError("The search has no real query.")
    return decision


def _verdict(text: str, truncated: bool) -> ParsedReply:
    verdict = _VERDICT.match(text)
    if verdict and verdict["passes"]:
        return ParsedReply(action=revising(None))
    rest = text[verdict.end() :] if verdict else text
    if not _LABEL.match(rest) and not cited_numbers(rest):
        raise UnreadableReplyError(
            _CUT_OFF if truncated else "The reply neither passes the answer nor revises it."
        )
    return ParsedReply(action=revising(_prose(rest, truncated)))


def _prose(text: str, truncated: bool) -> str:
    while label := _LABEL.match(text):
        text = text[label.end() :]
    text = _NEXT_DECISION.split(text)[0]
    if truncated:
        whole = _LAST_WHOLE_SENTENCE.match(text)
        text = whole[0] if whole else ""
    if not text.strip():
        raise UnreadableReplyError(_CUT_OFF if truncated else "The reply is empty.")
    return " ".join(_CITED_LINE_END.sub(".", _BULLET.sub("", text)).split())

"""What a reply of the tool chat means: calls, or words for the user."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from weebill.kernel.episode import Action
from weebill.kernel.format import insists
from weebill.kernel.model import Completion
from weebill.kernel.parsing import ParsedReply, parse_reply
from weebill.kernel.parsing.noise import said_aloud, strip_template_tokens, tags_of
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.prompts import CLOSE, OPEN

_CALL = re.compile(rf"{OPEN}.*?(?:{CLOSE}|(?={OPEN})|\Z)", re.DOTALL)
# How a reply begins that was meant as a step, in the paper's layout, as JSON or as code.
_ATTEMPT = re.compile(
    r"\A\s*(?:[{<`]|\[\s*\{|[\w.]+[\[(])|^[^\w\n]*(?:action|thought|observation)[ \d*]*:", re.I | re.M
)
_CUT_OFF = "The reply was cut off before it was complete. Keep it shorter."


@dataclass(frozen=True)
class ChatReply:
    """With neither an action nor an error, the words are for the user."""

    words: str | None = None
    actions: tuple[Action, ...] = ()
    error: str | None = None
    repairs: tuple[str, ...] = ()


def read_reply(run: Run, completion: Completion, tools: Sequence[ToolSpec]) -> ChatReply:
    tags = tags_of(run.model)
    parse = partial(parse_reply, tools=tools, reasoning_tags=tags, accept_placeholder=insists(run))
    text = strip_template_tokens(said_aloud(completion.text, tags)).strip()
    if OPEN in text:
        return _calls(text, completion.truncated, tools, parse)
    if completion.truncated:
        return ChatReply(error=_CUT_OFF)
    if completion.constraint_held and text and not _ATTEMPT.search(text):
        return ChatReply(text)
    read = parse(completion.text)
    if read.action:
        return ChatReply(read.thought, (read.action,), repairs=read.repairs)
    return ChatReply(read.thought, error=read.error) if not text or _ATTEMPT.search(text) else ChatReply(text)


def _calls(
    text: str, truncated: bool, tools: Sequence[ToolSpec], parse: Callable[[str], ParsedReply]
) -> ChatReply:
    words = text.partition(OPEN)[0].strip().removeprefix("Thought:").strip() or None
    by_name, actions = {tool.name: tool for tool in tools}, list[Action]()
    # Whatever follows a result that the model wrote itself rests on an invention.
    for block in _CALL.findall(text.partition("<tool_response>")[0]):
        if truncated and not block.endswith(CLOSE):
            break
        read = parse(block)
        if read.action is None:
            return ChatReply(words, tuple(actions)) if actions else ChatReply(words, error=read.error)
        # An answer or a change that follows a look-up was written before its result was known.
        is_final = read.action.tool == FINISH
        looks_up = any(not by_name[each.tool].side_effects for each in actions)
        if (is_final and actions) or (looks_up and by_name[read.action.tool].side_effects):
            break
        actions += [read.action] * (read.action not in actions)
        if is_final:
            break
    return ChatReply(words, tuple(actions)) if actions else ChatReply(words, error=_CUT_OFF)

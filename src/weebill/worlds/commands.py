"""An environment's text commands: as a grammar, and as read from a reply."""

import re
from collections.abc import Collection, Sequence

from weebill.kernel.episode import Action
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.parsing import DEFAULT_REASONING_TAGS, ParsedReply
from weebill.kernel.parsing.noise import strip_reasoning, strip_template_tokens
from weebill.kernel.parsing.results import UnreadableReplyError

DO, COMMAND = "do", "command"

LONGEST_FILLING, _LONGEST_COMMAND = 200, 1000
_BLANK = re.compile(r"<\w+>")
# The paper's prompts put `>` before each line that the agent writes, and models copy it.
_MARKER = re.compile(r"^[>*#\s-]+")
_LABEL = re.compile(
    r"(?:\d+[.)] +)?[*_]*(thought|think|action|command|observation|task|valid actions)"
    r"[ \d*_]*:(?:__ )?[*>\s]*",
    re.I,
)
_ANNOUNCED = re.compile(r"^[ \t]*>|^[*_#\d.) \t-]*(?:action|command)[ \d*_]*:", re.I | re.M)
_INLINE_ACTION = re.compile(r"(?<=[.!?]) +(?=\**Action[ \d*]*:)")
_INLINE_OBSERVATION = re.compile(r"(?<! ) +\**Observation[ \d*]*:.*")
_OPENING = re.compile(r"^(?:Action:|>) ")
_THINK_CALL = re.compile(r"think\[(.*)\]", re.I)


def do(command: str) -> Action:
    return Action(tool=DO, arguments={COMMAND: command})


def commands_rule(commands: Sequence[str]) -> Rule:
    """Any of the commands, with any text for each `<word>`."""
    return Choice(tuple(map(_command_rule, commands)))


def _command_rule(command: str) -> Rule:
    first, *rest = _BLANK.split(command)
    parts: list[Rule] = [first]
    for fixed in rest:
        parts += [Text(LONGEST_FILLING, without="\n<" + "[]" * fixed.startswith("]")), fixed]
    return Series(tuple(filter(None, parts))) if rest else first


def listed_form(command: str, valid: Sequence[str]) -> str:
    """The valid command that differs only in letter case, spacing or a full stop, if there is one."""
    if command in valid:
        return command
    matches = [each for each in valid if _bare(each) == _bare(command)]
    return matches[0] if len(matches) == 1 else command


def _bare(command: str) -> str:
    return " ".join(command.casefold().split()).rstrip(".!")


def read_command(
    reply: str, tags: Sequence[tuple[str, str]] = DEFAULT_REASONING_TAGS, valid: Collection[str] = ()
) -> ParsedReply:
    """The first command and the thought before it. Anything that the model makes up after it is dropped."""
    try:
        text = strip_template_tokens(strip_reasoning(reply, tags))
    except UnreadableReplyError as error:
        return ParsedReply(error=str(error))
    thoughts: list[str] = []
    within = "thought" if _opens_with_prose(text, valid) else None
    # An action on the thought's own line counts only where no line has one.
    for written in (text if _ANNOUNCED.search(text) else _INLINE_ACTION.sub("\n", text)).splitlines():
        # A valid command is taken as it stands, however much it looks like a label or a marker.
        if (exact := _OPENING.sub("", written).rstrip()) in valid and (exact != written or not thoughts):
            return ParsedReply(" ".join(thoughts) or None, do(exact))
        line = _MARKER.sub("", written).strip()
        marked = written.lstrip().startswith(">") and not _LABEL.match(line)
        # A prefilled label may be followed by another: `Action: think: ...`.
        while label := _LABEL.match(line):
            within, line = label[1].lower(), line[label.end() :]
        if within in ("observation", "task", "valid actions"):
            break
        if not line or line.startswith("```"):
            continue
        if thinking := _THINK_CALL.fullmatch(line):
            thoughts.append(thinking[1])
            within = None
        elif within in ("thought", "think") and not marked:
            thoughts.append(line)
        else:
            command = _unwrapped(_INLINE_OBSERVATION.sub("", line))[:_LONGEST_COMMAND]
            as_taught = reply.strip().rpartition("\n")[2] == f"Action: {command}"
            return ParsedReply(
                " ".join(thoughts) or None, do(command), repairs=() if as_taught else ("loose form",)
            )
    if thoughts:
        return ParsedReply(" ".join(thoughts), error="There is a thought but no action.", only_thought=True)
    return ParsedReply(error="The reply has no action.")


def _opens_with_prose(text: str, valid: Collection[str]) -> bool:
    """Whether a sentence that is no command comes before the action, as a thought without its label."""
    first, _, rest = text.strip().partition("\n")
    is_sentence = first.rstrip().endswith((".", "!", "?", ":")) and _bare(first) not in map(_bare, valid)
    return is_sentence and bool(_ANNOUNCED.search(rest))


def _unwrapped(line: str) -> str:
    if line.count("**") == 1:  # The opening half went with the label.
        line = line.removesuffix("**")
    for mark in ("**", "`", '"', "'"):
        if len(line) > 2 * len(mark) and line.startswith(mark) and line.rstrip(".").endswith(mark):
            line = line.rstrip(".")[len(mark) : -len(mark)]
    return line.strip()

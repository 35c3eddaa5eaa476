"""The three prompts of `guided` in a workspace: plan the moves, write a file, and answer from what was seen.

A small model can't write code as a quoted argument. It writes it well in a fenced block, as in a chat.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from weebill.kernel.answering import ANSWER_LABEL, LONGEST_ANSWER
from weebill.kernel.budget import Conversation
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.model import Message
from weebill.kernel.parsing.checks import is_unfilled
from weebill.kernel.parsing.noise import SPECIAL_TOKEN

_MOST_MOVES = 4
_FREE = {"run": Text(200), "create": Text(80, without="\n ")}
_BULLET = re.compile(r"^(?:[-•\d.) ]|\*(?!\*))*")
_MOVE = re.compile(r"[*`]*(read|edit|create|run)[*`:]* +(\S.*)", re.IGNORECASE)
_WRAPPED = re.compile(r"(\*\*|`)((?:(?!\1).)+)\1")
_BLANKS = ("FILE", "SHELL COMMAND", "COMMAND")
_AFTER_THE_PLAN = re.compile(r"[*#\s]*(?:observation|output|result|files|task)[ \d*]*:", re.IGNORECASE)
_AFTER_THE_ANSWER = re.compile(r"\n[*# \t]*(?:question|observation)[ \d*]*:", re.IGNORECASE)
_PLANNING = "List the fewest steps that do the task: edit FILE, create FILE, run SHELL COMMAND or read FILE."
_PLANS = (
    ("app.py, db.py", "The query in db.py is slow. Make it use the index.", "edit db.py"),
    ("a.log, b.log, run.sh", "Move the logs into a new folder called old.", "run mkdir old && mv *.log old/"),
    ("geo.py, main.py", "Write a summary of geo.py in NOTES.md.", "create NOTES.md"),
    ("server.js, routes.js", "Which port does the server listen on?", "read server.js"),
    ("cli.js, io.js", "Add save() to io.js and call it from cli.js.", "edit io.js\nedit cli.js"),
    ("data.txt, fit.py", "Run fit.py and tell me the result.", "run python3 fit.py"),
    ("main.py", "Put a logger in a new file log.py and use it in main.py.", "create log.py\nedit main.py"),
)
_WRITING = "You are a careful programmer. You do exactly what is asked, and change nothing else."
_THINKING = "To do this, we need to change"
_LONGEST_THOUGHT = 240
_ANSWERING = "Answer the question about the project briefly, from what is shown."
_LANGUAGES = {"py": "python", "js": "javascript", "mjs": "javascript", "ts": "typescript", "md": "markdown"}
_LANGUAGES |= {"sh": "bash", "txt": "", "yml": "yaml", "rs": "rust", "rb": "ruby"}
# What a chat model adds below the code that was asked for.
_DEMONSTRATIONS = ("\n# Example usage", "\n// Example usage", "\n# Test the", "\n// Test the", "\n# Usage")


@dataclass(frozen=True)
class Move:
    """`read`, `edit` or `create` with a path, or `run` with a command. Without one, the model supplies it."""

    verb: str
    target: str = ""


@dataclass(frozen=True)
class CodePrompt:
    conversation: Conversation
    prefill: str = ""
    grammar: Rule | None = None
    stop: tuple[str, ...] = ()


@dataclass(frozen=True)
class Context:
    """What every prompt about one task may draw on."""

    task: str
    briefing: str
    instructions: str | None = None
    notes: list[str] = field(default_factory=list)
    """Earlier turns, other files and the output of commands. The oldest go first if room is short."""

    def with_notes(self, notes: Sequence[str]) -> "Context":
        return replace(self, notes=[*self.notes, *notes])

    def conversation(self, role: str, request: str) -> Conversation:
        notes = tuple((Message("user", f"{note}\n"),) for note in self.notes)
        return Conversation("\n".join(filter(None, (role, self.instructions))), request, history=notes)


def planning(context: Context, offered: Sequence[Move], failure: str = "") -> CodePrompt:
    examples = tuple(
        (Message("user", f"Files: {files}\nTask: {task}"), Message("assistant", plan))
        for files, task, plan in _PLANS
    )
    request = "\n".join(filter(None, (context.briefing, failure, f"Task: {context.task}")))
    forms = {move: Series((f"{move.verb} ", move.target or _FREE[move.verb])) for move in offered}
    on_files = tuple(form for move, form in forms.items() if move.verb != "run")
    command = [form for move, form in forms.items() if move.verb == "run"]
    # A command can only come last.
    options: tuple[Rule, ...] = tuple(forms.values())
    for _ in range(_MOST_MOVES - 1 if on_files else 0):
        options = (Series((Choice(on_files), Choice(("", Series(("\n", Choice(options))))))), *command)
    conversation = replace(context.conversation(_PLANNING, request), examples=examples)
    return CodePrompt(conversation, grammar=Choice(options))


def read_plan(reply: str, offered: Sequence[Move]) -> list[Move]:
    """The moves that were on offer, each once. Those that follow a made-up result or task are dropped."""
    moves: list[Move] = []
    for line in reply.split("\n"):
        if moves and _AFTER_THE_PLAN.match(line):
            break
        if move := _read_move(line, offered):
            moves.append(move)
    return list(dict.fromkeys(moves))


def _read_move(line: str, offered: Sequence[Move]) -> Move | None:
    found = _MOVE.fullmatch(_unwrapped(_BULLET.sub("", line.strip())))
    if not found:
        return None
    verb, target = found[1].lower(), _unwrapped(found[2])
    move = Move(verb, target if verb == "run" else posixpath.normpath(target.replace("\\_", "_")))
    if move in offered:
        return move
    # "Run the tests afterwards." is a sentence, not a command.
    is_prose = found[1] != verb and target == found[2]
    is_blank = target.strip("<>[]") in _BLANKS or is_unfilled("command" if verb == "run" else "file", target)
    return move if Move(verb) in offered and not (is_prose or is_blank) else None


def _unwrapped(text: str) -> str:
    while wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[2]
    return text


def writing(context: Context, path: str, shown: str | None, is_whole: bool, failure: str) -> CodePrompt:
    """`shown` is the text to rewrite, or None for a new file."""
    fence = _fence(shown or "", path)
    if shown is None:
        parts = [context.briefing, context.task, failure, f"Write the whole of `{path}`."]
        prefill = f"Here is `{path}`:"
    else:
        what = f"`{path}`" if is_whole else f"part of `{path}`"
        wanted = "the whole file" if is_whole else "this part"
        parts = [
            quoted(f"This is {what}", shown, path),
            context.task,
            failure,
            f"Write {wanted} with the change.",
        ]
        prefill = f"Here is the updated {what}:"
    # In a shell script, a test or a text, such a comment is part of what was asked for.
    may_demonstrate = _language(path) in ("python", "javascript", "typescript", "jsx", "tsx")
    may_demonstrate &= not re.search(r"(\b|_)(tests?|spec)(\b|_)", path)
    extras = (each for each in _DEMONSTRATIONS if each.strip() not in f"{shown} {context.task}")
    return CodePrompt(
        context.conversation(_WRITING, "\n\n".join(filter(None, parts))),
        f"{prefill}\n{fence}{_language(path)}\n",
        stop=(f"\n{fence}\n", *(extras if may_demonstrate else ())),
    )


def thinking(prompt: CodePrompt) -> CodePrompt:
    """Asks for a sentence first. Shown code and asked for code, a small model often just copies it."""
    return CodePrompt(prompt.conversation, _THINKING, Series((" ", Text(_LONGEST_THOUGHT))), ("\n", " Here"))


def after_thought(prompt: CodePrompt, thought: str) -> CodePrompt:
    return replace(prompt, prefill=f"{thought} {prompt.prefill}")


def without_reasoning(reply: str, tags: Sequence[tuple[str, str]]) -> str:
    """A thinking model drafts before it answers. A tag within the code is left alone."""
    for opener, closer in tags:
        thought, _, rest = reply.partition(closer)
        # The template may have written the opening tag, and not every model gives the closing one a line.
        starts_afresh = opener not in thought and rest.startswith(("\n", "\r\n", "```", ANSWER_LABEL))
        stands_apart = thought.endswith("\n") or starts_afresh
        ends_a_thought = stands_apart and not thought.count("```") % 2 and rest.strip()
        if ends_a_thought or reply.lstrip().startswith(opener):
            return rest.lstrip()
    return reply


def without_turn_end(reply: str, prompt: str) -> str:
    """A server may pass on the token that ends a turn, and even the next turn.

    A token is text if the prompt has it, or if it is in a block of code that goes on.
    """
    for token in SPECIAL_TOKEN.finditer(reply):
        before = reply[: token.start()]
        is_in_code = before.count("```") % 2 and SPECIAL_TOKEN.sub("", reply[token.end() :]).strip()
        if not (is_in_code or token[0] in prompt or (token[0] == "</s>" and "<s>" in before)):
            return before
    return reply


def read_code(reply: str, shown: str) -> str | None:
    """The first fenced block, which a stop string may have left open. It is a rewrite of `shown`."""
    reply = reply.replace("\r\n", "\n")
    opening = re.search(r"^(`{3,})([\w+-]*) *\n", reply, re.MULTILINE)
    if not opening:
        return None
    code = reply[opening.end() :]
    # Markdown in a short fence holds fences just like the one that ends it.
    if opening[1] != "```" or not (opening[2] in ("md", "markdown") or "\n```" in shown):
        code = re.split(rf"^{opening[1]}`* *$", code, maxsplit=1, flags=re.MULTILINE)[0]
    # A long fence is often closed with a short one. But a part of a file may hold half of a block.
    inner = [match.start() for match in re.finditer(r"^```", code, re.MULTILINE)]
    is_closed_short = inner and (len(inner) + len(re.findall(r"^```", shown, re.MULTILINE))) % 2
    return (code[: inner[-1]] if is_closed_short else code).rstrip().lstrip("\n")


def answering(context: Context) -> CodePrompt:
    conversation = context.conversation(_ANSWERING, f"{context.briefing}\n\nQuestion: {context.task}")
    return CodePrompt(conversation, ANSWER_LABEL, Series((" ", Text(LONGEST_ANSWER))))


def read_answer(reply: str) -> str:
    """Without a turn that the model made up after it. It is empty if the model only copied the form."""
    answer = _AFTER_THE_ANSWER.split(reply.removeprefix(ANSWER_LABEL).strip())[0].rstrip()
    return "" if is_unfilled("answer", answer) else answer


def quoted(heading: str, text: str, path: str = "") -> str:
    fence = _fence(text)
    return f"{heading}:\n{fence}{_language(path)}\n{text}\n{fence}"


def shortened(output: str, length: int = 600) -> str:
    """A command's output, without the stack frames of its runtime, which tell a model nothing."""
    noise = ("node:internal", "node_modules/", "site-packages/", "It failed with exit status")
    lines = [
        line for line in output.split("\n") if line.strip(" ^~=-_") and not any(n in line for n in noise)
    ]
    text = "\n".join(lines) or output
    return text if len(text) <= length else f"{text[: length // 3]}\n...\n{text[-length * 2 // 3 :]}"


def _fence(text: str, path: str = "") -> str:
    """Longer than any in the text, so that the text can't close it. Markdown may gain some of its own."""
    return "`" * max([3 + path.endswith(".md"), *(len(run) + 1 for run in re.findall(r"`{3,}", text))])


def _language(path: str) -> str:
    suffix = re.sub(r"\W", "", PurePosixPath(path).suffix)
    return _LANGUAGES.get(suffix, suffix)

"""What the prompts of `guided` in a workspace share, and how their replies are read.

A small model can't write code as a quoted argument. It writes it well in a fenced block, as in a chat.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from weebill.kernel.answering import ANSWER_LABEL
from weebill.kernel.budget import Conversation
from weebill.kernel.grammar import Rule
from weebill.kernel.model import Message
from weebill.kernel.parsing.noise import SPECIAL_TOKEN

_WRITING = "You are a careful programmer. You do exactly what is asked, and change nothing else."
_LANGUAGES = {"py": "python", "js": "javascript", "mjs": "javascript", "ts": "typescript", "md": "markdown"}
_LANGUAGES |= {"sh": "bash", "txt": "", "yml": "yaml", "rs": "rust", "rb": "ruby"}


@dataclass(frozen=True)
class CodePrompt:
    conversation: Conversation
    prefill: str = ""
    grammar: Rule | None = None
    stop: tuple[str, ...] = ()
    tokens: int = 0
    """How many the reply may take, if that is more than `reply_tokens`."""


@dataclass(frozen=True)
class Context:
    """What every prompt about one task draws on."""

    task: str
    instructions: str | None = None
    earlier: Sequence[str] = ()
    """The turns before. The oldest go first if room is short."""

    def conversation(
        self, role: str, parts: Sequence[str], examples: Sequence[tuple[str, str]] = ()
    ) -> Conversation:
        return Conversation(
            "\n".join(filter(None, (role, self.instructions))),
            "\n\n".join(filter(None, parts)),
            examples=tuple((Message("user", asked), Message("assistant", said)) for asked, said in examples),
            history=tuple((Message("user", f"{each}\n"),) for each in self.earlier),
        )


def writing(
    context: Context,
    path: str,
    parts: Sequence[str],
    begun: str = "",
    stop: Sequence[str] = (),
    tokens: int = 0,
) -> CodePrompt:
    """Asks for a fenced block of the file's language, which opens with `begun`."""
    fence = _fence("", path)
    prefill = f"{fence}{_language(path)}\n{begun}"
    return CodePrompt(context.conversation(_WRITING, parts), prefill, None, (f"\n{fence}\n", *stop), tokens)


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


def quoted(heading: str, text: str, path: str = "") -> str:
    fence = _fence(text)
    return f"{heading}:\n" * bool(heading) + f"{fence}{_language(path)}\n{text}\n{fence}"


def shortened(output: str, length: int = 600) -> str:
    """A command's output, without the stack frames of its runtime, which tell a model nothing."""
    noise = ("node:internal", "node_modules/", "site-packages/", "It failed with exit status")
    lines = [
        line for line in output.split("\n") if line.strip(" ^~=-_") and not any(n in line for n in noise)
    ]
    text = "\n".join(lines) or output
    return text if len(text) <= length else f"{text[: length // 3]}\n...\n{text[-length * 2 // 3 :]}"


def failure_in(output: str) -> str:
    """Of pytest's report, just the lines that it marks as the failing statement and its error."""
    marked = list(dict.fromkeys(re.findall(r"(?m)^[>E] {3,}(\S.*)", output)))
    return shortened("\n".join(marked[:4]) or output, 400)


def _fence(text: str, path: str = "") -> str:
    """Longer than any in the text, so that the text can't close it. Markdown may gain some of its own."""
    return "`" * max([3 + path.endswith(".md"), *(len(run) + 1 for run in re.findall(r"`{3,}", text))])


def _language(path: str) -> str:
    suffix = re.sub(r"\W", "", PurePosixPath(path).suffix)
    return _LANGUAGES.get(suffix, suffix)

"""What `--mcp` takes: a URL, or a command with the variables that it needs."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from weebill.kernel.errors import InputError

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_LAUNCHERS = ("npx", "bunx", "uvx")
_SHORTEST_KEY = 8


@dataclass(frozen=True)
class McpAddress:
    """Only `name` is fit for messages: a key may stand anywhere in the rest."""

    name: str
    url: str | None = field(default=None, repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    variables: dict[str, str] = field(default_factory=dict, repr=False)

    def without_keys(self, text: str) -> str:
        """A server that complains often quotes what it was given."""
        given = [*self.variables.values(), *self.command[1:], self.url or ""]
        suspects = {*self.variables.values(), *(part for each in given for part in _possible_keys(each))}
        for value in sorted(suspects, key=len, reverse=True):
            if len(value) >= _SHORTEST_KEY and value not in self.name:
                text = text.replace(value, "***")
        return text


def _possible_keys(word: str) -> list[str]:
    """Of an argument or a URL: all but a flag's name, a file's, and a URL's host."""
    word = re.sub(r"^-[\w-]*(=|$)", "", word)
    if os.path.exists(word):  # noqa: PTH110 (Path's can raise)
        return []
    if not (url := re.fullmatch(r"[\w+]+://(?:[^/@:]*:([^/]*)@)?[^/?]*([^?]*)\??(.*)", word)):
        return [word, *word.split()[-1:]]  # The last word of `Authorization: Bearer KEY`.
    return [unquote(url[1] or ""), *url[2].split("/"), *(value for _, value in parse_qsl(url[3]))]


def read_address(text: str) -> McpAddress:
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise InputError(f"An MCP server is given as a command or a URL, not {text!r}.")
    text = text.strip()
    try:
        return _url(text) if re.match(r"[\w+]+://", text) else _command(text)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The MCP server's command or URL can't be read: {error}.") from None


def _url(text: str) -> McpAddress:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise InputError("An MCP server's URL starts with http:// or https:// and a host.")
    return McpAddress(parts.netloc.rpartition("@")[2], url=text)


def _command(text: str) -> McpAddress:
    words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    if words[0] == "env" and words[1:] and _ASSIGNMENT.fullmatch(words[1]):
        del words[0]
    variables = {}
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        variables[assignment[1]] = _value(assignment[2])
        del words[0]
    if not words:
        raise InputError("The MCP server's command sets variables but names no program.")
    program, *arguments = map(os.path.expanduser, words)
    if not shutil.which(program, path=variables.get("PATH")):
        raise InputError(f"The MCP server can't be started: there is no program called {program!r}.")
    return McpAddress(_name(program, arguments), command=(program, *arguments), variables=variables)


def _name(program: str, arguments: list[str]) -> str:
    """The program with its script, package or module. Any other argument may be a key."""
    name = Path(program).name
    first, second, *_ = *arguments, "", ""
    if name in _LAUNCHERS or (name.startswith("python") and first == "-m"):
        package = second if first in ("-y", "-m") else first
        return f"{name} {package}" if re.fullmatch(r"[@\w][\w@./-]*", package) else name
    scripts = [Path(each).name for each in arguments if os.path.isfile(each)]  # noqa: PTH113 (Path's can raise)
    return " ".join([name, *scripts[:1]])


def _value(written: str) -> str:
    """`$NAME` is looked up here, so that a key need not stand in a command line."""
    if not re.fullmatch(r"\$([A-Za-z_]\w*|\{\w+\})", written):
        return written
    if (name := written.strip("${}")) not in os.environ:
        raise InputError(f"The MCP server's command uses {written}, which is not set.")
    return os.environ[name]

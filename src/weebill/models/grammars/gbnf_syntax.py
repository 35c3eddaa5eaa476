"""The pieces of a GBNF grammar."""

from collections.abc import Iterable

# llama.cpp drops a grammar that repeats anything 2,000 times.
_MOST_REPEATS = 1999


class Rules:
    """Named expressions. A name has no underscore, which llama.cpp can't read."""

    def __init__(self) -> None:
        self._bodies: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def named(self, body: str) -> str:
        """The same body gets the same name."""
        if body not in self._names:
            self._names[body] = self.reserve()
            self.define(self._names[body], body)
        return self._names[body]

    def reserve(self) -> str:
        """A name for a rule that refers to itself."""
        self._bodies[name := f"r{len(self._bodies)}"] = literal("")
        return name

    def define(self, name: str, body: str) -> None:
        self._bodies[name] = body

    def text(self, root: str) -> str:
        return "".join(f"{name} ::= {body}\n" for name, body in {"root": root, **self._bodies}.items())


def literal(text: str) -> str:
    return '"' + "".join(c if " " <= c <= "~" and c not in '"\\#' else _escaped(c) for c in text) + '"'


def any_but(characters: str) -> str:
    """One character. NUL is left out as well, since it ends a string in llama.cpp."""
    return "[^" + "".join(map(_escaped, sorted({"\0", *characters}))) + "]"


def either(options: Iterable[str]) -> str:
    return "(" + (" | ".join(options) or literal("")) + ")"


def repeated(item: str, least: int, most: int) -> str:
    """`item` is a name or a class: llama.cpp counts each rule inside a group against its limit."""
    most = min(int(most), _MOST_REPEATS)
    return f"{item}{{{min(max(int(least), 0), most)},{most}}}" if most > 0 else literal("")


def _escaped(character: str) -> str:
    # Not \x, after which XGrammar reads on through any hexadecimal digits.
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"

"""Any text as words that no search service takes for its own syntax."""

import re
import unicodedata
from collections.abc import Sequence

from weebill.search.online.rarity import estimate_word
from weebill.search.words import STOP_WORDS

_LONGEST_TEXT = 5000
_LONGEST_WORD = 100
_JOINERS = "\u200c\u200d"
# Marks stay only where they are part of a word: AT&T, O'Brien, U.S, Jean-Paul, 1,000, C++, C#.
_LETTERS = r"[^ '&.,+#-]+"
_WORD = re.compile(rf"\b[A-Za-z](?:\+\+|#)(?![^ ,.])|{_LETTERS}(?:(?:['&.-]|(?<=\d),(?=\d)){_LETTERS})*")
_OPERATORS = frozenset({"AND", "OR", "NOT"})
_POSSESSIVE = re.compile(r"'s$", re.I)


def plain_words(text: str) -> list[str]:
    """Without the quotes, colons, minus signs, stars and `!bangs` that would make them a command."""
    text = unicodedata.normalize("NFC", text[:_LONGEST_TEXT]).replace("’", "'")
    spaced = "".join(
        c if c in f"'&.,+#-{_JOINERS}" or unicodedata.category(c)[0] in "LNM" else " " for c in text
    )
    words = [word[:_LONGEST_WORD] for word in _WORD.findall(spaced) if any(map(str.isalnum, word))]
    return [word.lower() if word in _OPERATORS else word for word in words]


def keywords(text: str) -> list[str]:
    """The words that a page on the subject would hold, each once. "The Who" stays as it is."""
    words = [_POSSESSIVE.sub("", word) for word in plain_words(text)]
    telling = [word for word in words if word.lower() not in STOP_WORDS or (len(word) > 1 and word.isupper())]
    # `NOT's` has become an operator again.
    return list(dict.fromkeys(word.lower() if word in _OPERATORS else word for word in telling or words))


def rarest_words(words: Sequence[str], most: int, characters: int, gap: int = 1) -> list[str]:
    """The names and rarest words that fit, in their order. Each takes `gap` characters more than its own."""

    def weight(position: int) -> float:
        return estimate_word(words[position]) * (2 if words[position][0].isupper() else 1)

    kept: list[int] = []
    for position in sorted(range(len(words)), key=weight, reverse=True):
        if len(kept) < most and len(words[position]) + gap <= characters:
            kept.append(position)
            characters -= len(words[position]) + gap
    return [words[position] for position in sorted(kept)]

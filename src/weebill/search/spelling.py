"""A query's words as the documents spell them: despite a slip of the finger, or an ID's missing hyphens."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from string import ascii_lowercase

from weebill.search.words import JOINT, STOP_WORDS, joined_words, spaced_words, stems

IsWord = Callable[[str], bool]
Holders = Callable[[str], int]
"""How many passages hold a term."""

# A shorter word is one slip away from too many others.
_CORRECTED_LENGTHS = range(5, 25)
_MOST_WORDS = 64
_ALPHABET_SPAN = 32
_WORD = re.compile(rf"[^\W_]+(?:{JOINT.pattern}[^\W_]+)*")
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")


def other_spellings(query: str, holders: Holders, is_word: IsWord) -> list[str]:
    """Terms of the index that the query's words may stand for."""
    words = spaced_words(query).split()[:_MOST_WORDS]
    # "PX 4410" for PX4410.
    found = stems(" ".join(a + b for a, b in pairwise(words) if a.isalpha() and b[0].isdigit()))
    for word in dict.fromkeys(words):
        if word in STOP_WORDS or any(map(holders, stems(word))):
            continue
        if not word.isalpha():
            # "PX4410" for PX 4410. A number that is one slip away is another thing altogether.
            parts = stems(" ".join(_LETTERS_OR_DIGITS.findall(word)))
            found += parts if all(map(holders, parts)) else []
        elif len(word) in _CORRECTED_LENGTHS and not is_word(word):
            found.append(max(sorted(set(stems(" ".join(_slips(word))))), key=holders, default=""))
    return [term for term in found if holders(term)]


def respelled(query: str, holders: Holders, is_word: IsWord, text_with: Callable[[str], str]) -> str:
    """The query as the documents would spell it. `text_with` gives a passage that holds a term."""

    def as_written(typed: re.Match[str]) -> str:
        word = typed[0]
        if any(map(str.isdigit, word)) and any(map(str.isalpha, word)):
            term = _as_one_term(word)
            return next((each for each in _WORD.findall(text_with(term)) if _as_one_term(each) == term), word)
        for term in other_spellings(word, holders, is_word) if word.isalpha() else ():
            # The word itself must be one slip away. Stems are alike by chance: "iterations" and "items".
            near = set(_slips(word.lower()))
            for each in map(str, _WORD.findall(text_with(term))):
                if each.lower() in near:
                    return each if word[0].isupper() else each.lower()
        return word

    return _WORD.sub(as_written, query, _MOST_WORDS)


def _as_one_term(word: str) -> str:
    return "".join(stems(joined_words(word) or spaced_words(word)))


def _slips(word: str) -> Iterator[str]:
    """The word with one letter left out, added or replaced, or with two swapped."""
    letters = ascii_lowercase if word.isascii() else _alphabet_around(max(word))
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for letter in letters:
            yield before + letter + after
            yield before + letter + after[1:]


def _alphabet_around(letter: str) -> str:
    near = map(chr, range(ord(letter) - _ALPHABET_SPAN, ord(letter) + _ALPHABET_SPAN))
    return ascii_lowercase + "".join(each for each in near if each.isalpha() and not each.isupper())

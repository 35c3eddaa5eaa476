"""The names in a sentence: what a second search can follow."""

import re
from collections.abc import Iterator

from weebill.search.words import STOP_WORDS

_WORD = re.compile(r"\w+(?:[-'’.&/]\w+)*")
_JOINERS = frozenset({"of", "the", "de", "del", "der", "di", "du", "la", "van", "von", "for", "on"})
_GAP = re.compile(r"\.? |\s&\s")
_POSSESSIVE = re.compile(r"['’]s$")
_FIRST_PERSON = re.compile(r"I\b(?!\.)")
_QUOTED = re.compile(r'["“`]([^"“”`]{2,60})["”`]')
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")  # as in "Mercury (planet)"
_IDENTIFIER = re.compile(r"[a-z]\S*[_\d]\S*")


def names_in(sentence: str) -> list[str]:
    """Quoted titles, runs of capitalised words and identifiers, each once."""
    words = [word for word in _WORD.finditer(sentence) if not _FIRST_PERSON.match(sentence, word.start())]
    # The word that opens a question has its capital for that reason alone.
    if words and not words[0].start() and (sentence.endswith("?") or words[0][0].lower() in STOP_WORDS):
        del words[0]
    names = _QUOTED.findall(sentence) + [word[0] for word in words if _IDENTIFIER.fullmatch(word[0])]
    for run in _capitalised_runs(sentence, words):
        opens_sentence = len(run) == 1 and not _WORD.search(sentence, 0, run[0].start())
        labels_field = sentence.startswith(":", run[-1].end())
        is_a_stop_word = len(run) == 1 and run[0][0].istitle() and run[0][0].lower() in STOP_WORDS
        if not (opens_sentence or labels_field or is_a_stop_word):
            names.append(without_possessive(sentence[run[0].start() : run[-1].end()]))
    return list(dict.fromkeys(names))


def _capitalised_runs(sentence: str, words: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    run: list[re.Match[str]] = []
    for word in [*words, None]:
        capital = word is not None and word[0][0].isupper()
        adjoins = word is not None and bool(run) and _GAP.fullmatch(sentence, run[-1].end(), word.start())
        if word and adjoins and (capital or word[0] in _JOINERS or word[0].isdigit()):
            run.append(word)
            continue
        while run and run[-1][0] in _JOINERS:
            run.pop()
        if run:
            yield run
        run = [word] if word and capital else []


def without_possessive(name: str) -> str:
    return _POSSESSIVE.sub("", name)


def without_qualifier(title: str) -> str:
    return _QUALIFIER.sub("", title)

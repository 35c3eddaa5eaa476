"""Splitting text into sentences that can be quoted word for word."""

import re
from collections.abc import Iterator

LONGEST_SENTENCE = 600

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_STOP = re.compile(
    r"""[.!?…؟।։።]["'”’»)\]*_]{0,3}(?:\[\d{1,3}\]){0,5}(?=\s)"""  # with closing marks and footnote numbers
    r"""|(?P<unspaced>[。！？｡]+[」』”’）]*)"""
)
_NEXT_WORD = re.compile(r"""\s+["'“‘(\[]?(\w{0,20}\.?)""")
_LAST_WORD = re.compile(r"[\w.]*$")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}|[^\W\d]")
_LIST_NUMBER = re.compile(r"[\s#*]*\d{1,3}(?:\.\d{1,3})*")
_PLAIN_WORD, _PLAIN_SHARE = re.compile(r"[^\W\d_][^\W\d_A-Z]*[.,]?"), 0.65

_NEVER_LAST = re.compile(
    r"Mrs?|Ms|Messrs|Mme|Dr|Prof|Rev|Hon|Fr|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Brig|Cmdr|Gov|Sen|Rep|Pres|Mt|Ft"
    r"|[Vv]s?|[Ee]\.g|[Ii]\.e|[Cc]f|viz|a\.k\.a|[Aa]pprox|feat|lit|incl|esp"
)
_SOMETIMES_LAST = re.compile(
    r"St|Ste|Jr|Sr|Esq|Inc|Ltd|Co|Corp|Bros|Pty|Pvt|Dept|Univ|Assn|Ave|Blvd|Rd|etc|al"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
)
_BEFORE_NUMBER = re.compile(r"nos?|nr|vols?|pp|figs?|eq|op|ch|sec|art|para|pt|ca|est|pop|ext|tel|rs", re.I)
# After an abbreviation, only these show that a new sentence has begun.
_OPENER = re.compile(
    r"The|An?|It|Its|He|His|She|Her|They|Their|We|You|This|That|These|There|In|On|At|As|After|But|However"
)


def split_sentences(text: str) -> list[str]:
    """The sentences in order, each a substring of the text. A line break always ends one."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, without the white space around it."""
    for line in _LINE.finditer(text):
        start = line.start()
        for stop in _STOP.finditer(text, start, line.end()):
            if stop["unspaced"] or _ends_sentence(text, start, stop):
                yield from _cut_to_length(text, start, stop.end())
                start = stop.end()
        yield from _cut_to_length(text, start, line.end())


def is_worded(text: str) -> bool:
    """Whether it reads as sentences, as an indented note or definition does."""
    words = text.split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    return text.rstrip().endswith((".", ":")) and plain >= _PLAIN_SHARE * len(words)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = _NEXT_WORD.match(text, stop.end())
    next_word = following[1] if following else ""
    continues = next_word[:1].islower()
    if not stop.group().startswith("."):
        return not continues

    before = text[max(start, stop.start() - 20) : stop.start()]
    last = _LAST_WORD.search(before)
    word = last.group() if last else ""
    if _NEVER_LAST.fullmatch(word) or (stop.start() - start <= 20 and _LIST_NUMBER.fullmatch(before)):
        return False
    if _SOMETIMES_LAST.fullmatch(word) or _INITIALS.fullmatch(word):
        return bool(_OPENER.fullmatch(next_word))
    if next_word[:1].isdigit():
        return not _BEFORE_NUMBER.fullmatch(word)
    # Before a small letter, a short word is more likely an abbreviation that is not listed here.
    return not continues or (stop.group() == "." and len(word) > 4 and word.isalpha())


def _cut_to_length(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end > start and text[end - 1].isspace():
        end -= 1
    while start < end:
        if text[start].isspace():
            start += 1
        elif end - start <= LONGEST_SENTENCE:
            yield start, end
            return
        else:
            limit = start + LONGEST_SENTENCE
            space = max(text.rfind(" ", start, limit + 1), text.rfind("\t", start, limit + 1))
            cut = space if space > start else limit
            yield start, start + len(text[start:cut].rstrip())
            start = cut

"""Text to search terms. Indexing and querying both go through here, so they cannot drift apart.

Python folds and separates the words; tantivy stems them, which while indexing happens on its own threads.
A change to the terms of any text needs a new `storage.FORMAT`.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from weebill.models.language import STOP_WORDS as STOP_WORDS

# Longer runs are hashes and encoded data, not words.
_LONGEST_TERM_BYTES = 130

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_THAI_LAO_MYANMAR_KHMER = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
_KANA_HANGUL = "\u3041-\u30ff\uac00-\ud7a3"
_UNSPACED_RUN = re.compile(f"[{_HAN}{_THAI_LAO_MYANMAR_KHMER}{_KANA_HANGUL}]+")
# These are often a word by themselves.
_SYLLABLE = re.compile(f"[{_HAN}\uac00-\ud7a3]")
# Accents, Hebrew and Arabic vowel points, and invisible characters that stand inside words.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670"
    "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]"
)
_SYMBOL_NAME = re.compile(r"\b([a-z](?:\+\+|#)(?![a-z])|[a-z]{1,3}&[a-z]{1,3}\b(?!=))")
_SNAKE_CASE = re.compile(r"(?<![^\W_])[^\W_]++(?:_++[^\W_]++)+")
JOINT = re.compile(r"[-_/\u2010-\u2013\u2212]")
_JOINED = re.compile(rf"(?<![^\W_])[^\W_]+(?:{JOINT.pattern}[^\W_]+)+")
_POSSESSIVE = re.compile(r"'(?<=\w')s\b")
_THOUSANDS_COMMA = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ACRONYM = re.compile(r"\b[A-Z]{2,}\b")
# Written twice so that `re` skips ahead faster. Bounded, as normalising piled-up accents is quadratic.
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]{0,499}")
_ASCII_PUNCTUATION_TO_SPACE = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def stemmer() -> TextAnalyzer:
    """Turns the output of `spaced_words` into terms."""
    return (
        TextAnalyzerBuilder(Tokenizer.whitespace())
        .filter(Filter.remove_long(_LONGEST_TERM_BYTES))
        .filter(Filter.ascii_fold())
        .filter(Filter.stemmer("english"))
        .build()
    )


_STEMMER = stemmer()


def terms(text: str) -> list[str]:
    """The terms that the index holds for this text, repeats included."""
    return _STEMMER.analyze(spaced_words(text))


def stems(words: str) -> list[str]:
    """The terms of words that `spaced_words` gave."""
    return _STEMMER.analyze(words)


def joined_words(text: str) -> str:
    """Each word that is joined by hyphens, slashes or underscores, without them: `px4410` for `PX-4410`."""
    marked = " ".join([word for word in text.split() if not word.isalnum()])  # This is the quicker search.
    return spaced_words(JOINT.sub("", " ".join(_JOINED.findall(marked))))


def content_terms(text: str) -> list[str]:
    """`terms` without stop words and question words, unless that leaves nothing, as in "The Who"."""
    words = spaced_words(text).split()
    acronyms = () if text.isupper() else {acronym.lower() for acronym in _ACRONYM.findall(text)}
    content = [word for word in words if word not in STOP_WORDS or word in acronyms]
    return _STEMMER.analyze(" ".join(content or words))


def holds_phrase(words: Sequence[str], phrase: Sequence[str]) -> bool:
    """Whether the terms of the phrase stand together, in order."""
    return f" {' '.join(phrase)} " in f" {' '.join(words)} "


def spaced_words(text: str) -> str:
    """The folded, unstemmed words of the text, with spaces between them."""
    # This runs over every word that is indexed, so each step is skipped where it has nothing to do.
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: _fold(run.group()), text)
    text = text.lower()
    if "'s" in text:
        text = _POSSESSIVE.sub("", text)
    if "," in text:
        text = _THOUSANDS_COMMA.sub("", text)
    if "_" in text:
        # The whole identifier too, so that it ranks above a text that only has its parts.
        return " ".join([_space_out(text), *_SNAKE_CASE.findall(text)])
    return _space_out(text)


def _space_out(text: str) -> str:
    if "++" in text or "#" in text or "&" in text:
        pieces = _SYMBOL_NAME.split(text)
        pieces[::2] = map(_blank_punctuation, pieces[::2])
        return " ".join(pieces)
    return _blank_punctuation(text)


def _blank_punctuation(text: str) -> str:
    return text.encode().translate(_ASCII_PUNCTUATION_TO_SPACE).decode()


@lru_cache(maxsize=4096)
def _fold(run: str) -> str:
    """Characters beyond ASCII in their plain lower-case form, with spaces for their punctuation."""
    # Decomposing would turn the trade mark sign into letters at the end of its word.
    decomposed = unicodedata.normalize("NFKD", run.replace("™", " ").replace("’", "'")).casefold()
    folded = unicodedata.normalize("NFC", _IGNORED.sub("", decomposed))
    if not folded.isalnum():
        # By category, because `\w` leaves out the vowel signs of Indic scripts and Thai.
        folded = "".join(c if c.isascii() or unicodedata.category(c)[0] in "LNM" else " " for c in folded)
    return _UNSPACED_RUN.sub(_character_pairs, folded)


def _character_pairs(match: re.Match[str]) -> str:
    run = match.group()
    if len(run) == 1:
        return f" {run} "
    pairs = [run[start : start + 2] for start in range(len(run) - 1)]
    return f" {' '.join(pairs + _SYLLABLE.findall(run))} "

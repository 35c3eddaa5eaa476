"""Markdown as a reader sees it. Its marks mislead the encoders, and clutter an answer."""

import re

_SUFFIXES = (".md", ".markdown", ".mdx")
_FENCE = re.compile(r"^[^\S\n]*(?:```|~~~)", re.M)
_INDENTED_CODE = re.compile(r"(?: {4}|\t)\s*(?![-*+]\s|\d+[.)]\s|\s)")
_MARK = re.compile(
    r"""(?P<literal>`+[^`]*`+|\\\\|(?<!\w)"[^"]*"|(?<!\w)'[^']*'(?!\w))"""
    r"|\\(?P<escaped>[-.()\[\]+*_#!|<>{}])"
    r"|!?\[(?P<label>(?:[^][\\]|\\.)+)\]\((?P<target>[^()\s]+)\)"
    r"|(?<![\w*/])(?P<stars>\*{1,2})(?P<stressed>(?:\w|\\?[(\[])[^*]*)(?<!\s)(?P=stars)(?![\w*])"
    r'|<a name="[^"]*"></a>'
)


def is_markdown(file: str) -> bool:
    return file.lower().endswith(_SUFFIXES)


def as_shown(text: str, start: int, end: int) -> str:
    """One sentence of the text. Code is left as it is, and so is the address of a link to the web."""
    sentence, line = text[start:end], text.rfind("\n", 0, start) + 1
    if len(_FENCE.findall(text, 0, line)) % 2 or _INDENTED_CODE.match(text, line):
        return sentence
    return _MARK.sub(_shown, sentence).strip() or sentence


def _shown(mark: re.Match[str]) -> str:
    if inner := mark["label"] or mark["stressed"]:
        words, target = _MARK.sub(_shown, inner), mark["target"] or ""
        is_address = ":" in target and words not in (target, target.removeprefix("mailto:"))
        return f"{words} ({target})" if is_address else words
    return mark["literal"] or mark["escaped"] or ""

"""Tell a source's own brackets, as in `argv[1]` and `[2, 3]`, from citations, which look the same."""

import re
from collections.abc import Iterable

from weebill.kernel.answers import BRACKETED

# After a space, a lone number above 0 is a footnote, and would pass for a citation.
_IN_SOURCE = re.compile(rf"(?<!\w)(\w{{1,80}}\)?|\)|(?:\w{{1,80}}:?|=) (?=\[(?:0|\d+,)))((?:{BRACKETED})+)")
_SHOWN, _HIDDEN = str.maketrans("[]", "()"), str.maketrans("[]", "\ufdd0\ufdd1")
_REVEALED = str.maketrans("\ufdd0\ufdd1", "[]")


class SourceBrackets:
    def __init__(self, quotes: Iterable[str]) -> None:
        text = "\n".join(quotes)
        self._hidden: dict[str, str] = {}
        for before, brackets in _IN_SOURCE.findall(text):
            hidden = self._hidden[before + brackets] = before + brackets.translate(_HIDDEN)
            # The model is shown round brackets, and copies those.
            if (shown := before + brackets.translate(_SHOWN)) not in text:
                self._hidden[shown] = hidden

    def hide(self, text: str) -> str:
        """The square brackets that are left are citations."""
        for written in sorted(self._hidden, key=len, reverse=True):
            if written in text:
                text = re.sub(rf"(?<!\w){re.escape(written)}", self._hidden[written], text)
        return text

    @staticmethod
    def reveal(text: str) -> str:
        return text.translate(_REVEALED)

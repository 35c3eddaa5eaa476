"""The passage that a quote was taken from. Only the index is read, never a path that a request names."""

from collections.abc import Sequence

from weebill.kernel.episode import Citation
from weebill.search.documents import Documents
from weebill.search.source import Passage

_SEARCHED, _READ_OF_A_PAGE, _LONGEST_QUERY = 20, 2000, 1000


class Passages:
    def __init__(self, documents: Documents | None = None) -> None:
        self._documents = documents

    def holding(self, citation: Citation) -> Passage | None:
        """None for a quote from the web, from other documents, or from text that has changed since."""
        if not self._documents or not citation.quote.strip():
            return None
        index = self._documents.index
        index.refresh()
        return _best(citation, index.search(citation.quote[:_LONGEST_QUERY], _SEARCHED)) or _best(
            citation, index.page(citation.title or "", _READ_OF_A_PAGE)
        )


def _best(citation: Citation, passages: Sequence[Passage]) -> Passage | None:
    holding = [each for each in passages if each.source == citation.source and citation.quote in each.text]
    return min(holding, key=lambda each: each.location != citation.location, default=None)

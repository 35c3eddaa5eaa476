"""Collect a document's blocks under its headings."""

from weebill.search.readers.page import Block, Page, one_line

_LONGEST_HEADING = 200


class Outline:
    """The first heading is the title, unless one is given."""

    def __init__(self, title: str = "") -> None:
        self._title = one_line(title)
        self._blocks: list[Block] = []
        self._open: list[tuple[int, str]] = []
        self._path: str | None = None
        self._bare: Block | None = None
        """The last heading, while nothing stands under it."""

    def heading(self, text: str, level: int, line: int | None = None) -> None:
        text = one_line(text)
        if not text or len(text) > _LONGEST_HEADING:  # A paragraph in a heading's style.
            self.add(text, line=line)
            return
        if self._bare and level <= self._open[-1][0]:
            self._blocks.append(self._bare)
        self._title = self._title or text
        self._open = [entry for entry in self._open if entry[0] < level]
        self._bare = Block(text, heading=self._open_path(), line=line)
        self._open.append((level, text))
        self._path = self._open_path()

    def close(self, level: int) -> None:
        """What follows is no longer under the headings of this level or deeper."""
        self._open = [entry for entry in self._open if entry[0] < level]
        self._path = self._open_path()

    def add(self, text: str, line: int | None = None) -> None:
        if text and not text.isspace():
            self._blocks.append(Block(text, heading=self._path, line=line))
            self._bare = None

    def page(self, fallback_title: str) -> Page:
        blocks = [*self._blocks, self._bare] if self._bare else self._blocks
        return Page(self._title or fallback_title, blocks)

    def _open_path(self) -> str | None:
        return " > ".join(text for _, text in self._open if text != self._title) or None

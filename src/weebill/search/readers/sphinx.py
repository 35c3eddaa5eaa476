"""What manuals written for Sphinx add to reStructuredText and Markdown. Every line keeps its number."""

import re
from itertools import pairwise

from weebill.search.readers.table import row_text

_LIST_TABLE = re.compile(
    r"^( *)\.\. list-table::(?P<caption>.*)(?:\n+\1 +\S.*)+"
    r"|^(?P<fence>:{3,}|`{3,})\{list-table\}(?P<title>.*)(?:\n(?!:::|```).*)*\n(?P=fence) *$",
    re.M,
)
_ROW = re.compile(r" *\* +-(?= |$)")
_HAS_HEADER = re.compile(r"header-rows: *[1-9]")
_CODE = re.compile(r"^:{3,}\{code[\w-]*\}(.*(?:\n(?!:::|~~~).*)*\n):{3,} *$", re.M)
_LABEL = re.compile(
    r"^(?:\.\. _[^:\n]+:|\([\w-]+\)=|:{3,}| *\.\. (?:code|code-block|sourcecode)::(?: [\w+-]+)?) *$", re.M
)
_DESCRIBED = "option|cmdoption|conf|confval|envvar|describe|function|class|method|data|attribute|exception"
_TERM = re.compile(
    rf"\.\. (?:\w+:)?(?:{_DESCRIBED}):: +(?P<directive>\S.*)"
    r"|(?!\.\. |[-*+|>] |\d+[.)] )(?P<plain>\S.{0,79})(?<![.:,])"
)


def simplified(text: str) -> str:
    """Tables of nested lists become rows, code gets a common fence, and what only marks a place goes."""
    text = _LIST_TABLE.sub(_as_rows, text)
    return _LABEL.sub("", _CODE.sub(r"~~~\1~~~", text))


def defined_term(paragraph: str, following: str) -> str | None:
    """In reStructuredText, a line that stands over indented text names what that text is about."""
    first, _, rest = paragraph.partition("\n")
    term = _TERM.fullmatch(first.rstrip())
    return term["directive"] or term["plain"] if term and (rest or following)[:1].isspace() else None


def _as_rows(table: re.Match[str]) -> str:
    lines = table[0].split("\n")
    rows = {number: row for number, line in enumerate(lines) if (row := _ROW.match(line))}
    if not rows:
        return table[0]
    ends = pairwise([*rows, len(lines) - bool(table["fence"])])
    cells = {start: _cells(lines[start:end], rows[start].end() - 1) for start, end in ends}
    header = cells.pop(min(cells)) if _HAS_HEADER.search(table[0]) and len(cells) > 1 else []
    written = {0: (table["caption"] or table["title"] or "").strip()}
    written |= {number: row_text(header, row) for number, row in cells.items()}
    return "\n".join(written.get(number, "") for number in range(len(lines)))


def _cells(lines: list[str], column: int) -> list[str]:
    """A cell starts with a dash in this column. One further in belongs to a list inside the cell."""
    cells: list[str] = []
    for line in lines:
        if line[column : column + 2].rstrip() == "-" and not line[:column].strip(" *"):
            cells.append(line[column + 1 :])
        else:
            cells[-1] += f" {line}"
    return [cell.strip() for cell in cells]

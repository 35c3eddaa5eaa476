"""Jupyter notebooks: each cell's text or code, followed by what the code showed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weebill.search.readers import limits
from weebill.search.readers.decoding import read_text, unix_newlines
from weebill.search.readers.html import write_html
from weebill.search.readers.markdown import write_markdown
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, Unread, numbered, stem

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_REWRITTEN = re.compile(r"^[^\n]*\r(?=[^\n])", re.M)  # As a progress bar redraws its line.
_PICTURE_LINK = re.compile(r"!\[[^\]]*\]\((?:data|attachment):[^)]*\)")


def read(path: Path) -> Iterator[Page]:
    notebook = json.loads(read_text(path, limits.MESSAGE_BYTES))
    # Before version 4, cells were kept in worksheets.
    cells = notebook.get("cells") or [c for sheet in notebook.get("worksheets", ()) for c in sheet["cells"]]
    outline = Outline()
    with_pictures = []
    for number, cell in enumerate(cells, 1):
        outline.location = f"cell {number}"
        source = _text(cell.get("source") or cell.get("input"))
        if cell.get("cell_type") == "markdown":
            write_markdown(outline, _PICTURE_LINK.sub("", source), has_lines=False)
        else:
            outline.add(source.strip("\n"))
        with_pictures += [number for each in cell.get("outputs", ()) if not _write_output(outline, each)]
    if with_pictures:
        outline.leave_out(Unread(numbered("cell", with_pictures), "plots and other pictures are not read"))
    yield outline.page(stem(path))


def _write_output(outline: Outline, output: dict[str, Any]) -> bool:
    """False for a picture."""
    data = output.get("data", {})
    if "<table" in (markup := _text(data.get("text/html"))):
        write_html(outline, markup)
    elif "text/markdown" in data:
        write_markdown(outline, _text(data["text/markdown"]), has_lines=False)
    elif any(kind.startswith("image/") or "plotly" in kind or "vega" in kind for kind in data):
        return False
    elif "ename" in output:
        outline.add(f"Output: {output['ename']}: {output.get('evalue', '')}")
    elif markup:
        write_html(outline, markup)
    elif text := _text(output.get("text") or data.get("text/plain")).strip():
        # Each printed line is a statement of its own, not part of a wrapped sentence.
        outline.add("Output: " + "\n\n".join(text.split("\n")))
    return True


def _text(value: str | list[str] | None) -> str:
    return unix_newlines(_REWRITTEN.sub("", _COLOUR_CODE.sub("", "".join(value or ""))))

"""Chat clients render Markdown. A picture or a tag in a document would make them call another host."""

import re

from markdown_it import MarkdownIt

_PARSER = MarkdownIt()
_PROBE = "\n\n***"


def inert(text: str) -> str:
    """The text as it is, or word for word in a code block if it could load something."""
    blocks = _PARSER.parse(text + _PROBE)
    tokens = [each for block in blocks for each in block.children or [block]]
    # A picture's address may be defined in another text, and an open block would run into the next.
    if blocks[-1].type == "hr" and not any(
        each.type in ("image", "html_block", "html_inline") or (each.type == "text" and "![" in each.content)
        for each in tokens
    ):
        return text
    fence = "`" * max(len(run) + 1 for run in ("``", *re.findall("`+", text)))
    return f"{fence}\n{text}\n{fence}"

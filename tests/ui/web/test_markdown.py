"""A chat client that renders a reply loads nothing that a document names."""

import lxml.html
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from weebill import Citation, Episode, Step
from weebill.ui.web.chat_format import content_of, reasoning_of

PIECES = [
    "![a](/x)",
    "![a][r]",
    "[r]: /x",
    "<img src=x>",
    "<!--",
    "```",
    "~~~",
    "`",
    "\n",
    "\n\n",
    "- ",
    "  ",
    "\\",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)


def reply(answer, quote):
    citations = [Citation(source="a.md", quote=quote)]
    return content_of(Episode(task="t", strategy="s", model="m", answer=answer, citations=citations))


@given(TEXTS, TEXTS)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_no_picture_is_rendered_and_a_quote_stays_word_for_word(first, second):
    thoughts = "".join(reasoning_of(Step(observation=each))["reasoning"] for each in (first, second))
    for text in (reply(first, second), thoughts):
        assert not lxml.html.fromstring(f"<div>{MarkdownIt().render(text)}</div>").xpath("//img")
    assert second in reply(first, second)


def test_harmless_markdown_is_left_alone():
    answer = "Use **this** if a < b:\n\n```html\n<img src=x>\n```"
    assert reply(answer, "See `<b>`.") == f'{answer}\n\nSources:\n\n[1] a.md: "See `<b>`."'

"""An answer shows Markdown as its reader sees it, and its citation keeps the file's own characters."""

import random

import pytest

from weebill.answer.excerpts import Excerpt
from weebill.search.source import Passage


def excerpt(text, source="notes.md"):
    return Excerpt.whole(Passage("1.0", "Notes", text, source))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"It needs TLS 1\.2 \(or later\)\.", "It needs TLS 1.2 (or later)."),
        ("Press **Save**, and *wait*.", "Press Save, and wait."),
        ("See [the **fees**](fees.md#late).", "See the fees."),
        ("Use [the portal](https://a.example/x).", "Use the portal (https://a.example/x)."),
        ("Write to [a@b.example](mailto:a@b.example).", "Write to a@b.example."),
    ],
)
def test_marks_are_hidden_but_cited(written, shown):
    assert (excerpt(written).text, excerpt(written).cite().quote) == (shown, written)
    assert excerpt(written, "notes.txt").text == written


@pytest.mark.parametrize(
    "text",
    [
        r"Run `grep a\.b **/*` now.",
        r'Search for "a\.b" there.',
        r"It is on \\server\share.",
        "Delete *.py and *.txt files, 2*3*4 of them.",
        "* one\n* two",
        "```\ngrep a\\.b\nx = m[i](y)\n```",
        "Run:\n\n    grep a\\.b",
    ],
)
def test_code_and_plain_stars_are_left_alone(text):
    assert excerpt(text).text == text


def test_every_sentence_is_where_it_says_and_can_be_cited():
    chance = random.Random(0)
    pieces = [
        "**",
        "*",
        "\\.",
        ". ",
        "\n",
        "\n\n",
        "```",
        "`",
        "[a](b)",
        "- ",
        "Word",
        " ",
        '<a name="x"></a>',
    ]
    for _ in range(300):
        whole = excerpt("Start" + "".join(chance.choices(pieces, k=20)))
        for each in whole.sentences:
            assert each.text
            assert whole.text[each.start :].startswith(each.text)
            assert each.cite().quote in whole.passage.text

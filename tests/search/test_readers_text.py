import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search.document_files import only_page, texts, write

from weebill.search.readers import Block, Page, read_pages
from weebill.search.readers.decoding import decode, read_lines

MARKDOWN = """\
---
title: "Staff handbook"
owner: Ada
---
## Leave

You get **25 days**,
and [more](more.md) later.

### *Parents*
- one
- two

| Name | Desk |
| --- | --- |
| A \\| B | 14 |

```sh
# not a heading

ls
```

[^1]: Footnote.

## To do
"""


def test_markdown(tmp_path):
    parents = "Leave > Parents"
    assert only_page(write(tmp_path / "a.md", MARKDOWN)) == Page(
        "Staff handbook",
        [
            Block('title: "Staff handbook"\nowner: Ada', line=2),
            Block("You get **25 days**,\nand [more](more.md) later.", heading="Leave", line=7),
            Block("- one\n- two", heading=parents, line=11),
            Block("Name: A | B; Desk: 14", heading=parents, line=16),
            Block("```sh\n# not a heading\n\nls\n```", heading=parents, line=18),
            Block("[^1]: Footnote.", heading=parents, line=24),
            Block("To do", line=26),
        ],
    )


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.MD", "# The `big` one\ntext", "The big one"),
        ("a.md", "Underlined\n==========\ntext", "Underlined"),
        ("a.md", "---\n\nA rule is not front matter.\n\n---\ntext", "a"),
        ("a.rst", "=====\nGuide\n=====\n\ntext", "Guide"),
        ("my notes.txt", "Dear Bo,\n\ntext", "my notes"),
        ("a.py", "# A comment\ntext", "a"),
    ],
)
def test_titles(tmp_path, name, content, title):
    page = only_page(write(tmp_path / name, content))
    assert (page.title, page.blocks[-1].text[-4:]) == (title, "text")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_verbatim_with_line_numbers(tmp_path, line_end):
    content = "\n  One  “two”\x0c\nthree\u2028four\n \nfive".replace("\n", line_end)
    blocks = [Block("  One  “two”\x0c\nthree\u2028four", line=2), Block("five", line=5)]
    assert only_page(write(tmp_path / "a.txt", content)) == Page("a", blocks)


@pytest.mark.parametrize("name", ["a.py", "Makefile", "a.unheard-of"])
def test_code_is_not_prose(tmp_path, name):
    page = only_page(write(tmp_path / name, "a = 1\n\n\nif a:\n\tb()\n"))
    assert not page.prose
    assert page.blocks == [Block("a = 1", line=1), Block("if a:\n\tb()", line=4)]


def test_gzip_is_told_by_content(tmp_path):
    assert only_page(write(tmp_path / "a.MD.GZ", gzip.compress(b"Hello"))) == Page(
        "a", [Block("Hello", line=1)]
    )
    assert texts(write(tmp_path / "b.txt.gz", "Unpacked")) == ["Unpacked"]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.csv", "a.json", "a.jsonl", "a.eml", "a.mbox"])
def test_an_empty_file_has_no_pages(tmp_path, name):
    assert list(read_pages(write(tmp_path / name, " \n"))) == []


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["Zoë 🐦", "Привет, мир", "休暇は年に二十日です。\n"])
def test_unicode_encodings(mark, encoding, text):
    assert decode((mark + text).encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "café"),
        ("cp1252", "Zoë’s lunch costs €5 – “cheap”."),
        ("cp1252", "El niño comió. ¿Qué pasó?"),
        ("cp1252", "Größe: 5 m², Søren"),
        ("cp1252", "Name,Date,Amount\n" + "Åsa,2024-01-15,40\n" * 3),
        ("cp1250", "Pracownikowi przysługuje dwadzieścia dni urlopu. Wniosek należy złożyć."),
        ("cp1251", "Отпуск составляет двадцать восемь дней в году."),
        ("cp1253", "Οι υπάλληλοι έχουν είκοσι ημέρες άδεια τον χρόνο."),
        ("shift_jis", "休暇は年に二十日です。申請は上司に提出してください。"),
        ("iso2022_jp", "休暇は年に二十日です。"),
        ("gbk", "员工每年有二十天的带薪假期，请提前向经理申请。"),
        ("euc_kr", "직원은 매년 이십 일의 유급 휴가를 받습니다."),
    ],
)
def test_legacy_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(encoding):
    text = "plain line\n" * 30_000 + "café au lait"
    assert decode(text.encode(encoding)) == text


def test_a_terminal_s_colours_are_dropped():
    assert decode(b"\x1b[1;31mfull\x1b[0m") == "full"


def test_a_stray_nul_is_dropped(tmp_path):
    log = "All is well.\n" * 10
    assert texts(write(tmp_path / "a.log", f"{log}The disk is\0 full.")) == [f"{log}The disk is full."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_whole_across_chunks(tmp_path, encoding, line_end):
    lines = ["abc" * 10] * 50_000 + ["café"]
    assert list(read_lines(write(tmp_path / "a", line_end.join(lines).encode(encoding)))) == lines


RST_TABLE = """\
.. _codes:

.. list-table:: Exit codes
    :header-rows: 1

    *   - Code
        - Meaning
    *   - 0
        - All
          is well
    *   - 2
        - Either:

          - no file

After.
"""
MYST_TABLE = """\
(codes)=

:::{list-table} Exit codes
:header-rows: 1

* - Code
  - Meaning
* - 0
  - All
    is well
* - 2
  - Either:

    - no file
:::
After.
"""


@pytest.mark.parametrize(("name", "text"), [("a.rst", RST_TABLE), ("a.md", MYST_TABLE)])
def test_a_sphinx_list_table_is_read_as_rows_on_their_own_lines(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (page,) = read_pages(tmp_path / name)
    assert [(block.line, block.text) for block in page.blocks] == [
        (3, "Exit codes"),
        (8, "Code: 0; Meaning: All is well"),
        (11, "Code: 2; Meaning: Either: - no file"),
        (16, "After."),
    ]


def test_a_comment_in_a_colon_fence_is_no_heading(tmp_path):
    (tmp_path / "a.md").write_text("# Guide\n\n:::{code} bash\n# Or with pip\nls\n:::\n\nAfter.\n")
    (page,) = read_pages(tmp_path / "a.md")
    assert [block.heading for block in page.blocks] == [None, None]
    assert "# Or with pip" in page.blocks[0].text


@pytest.mark.parametrize("heading", ["at", "…move my files?", "``list``"])
def test_underlined_headings_that_are_short_or_open_with_a_mark(tmp_path, heading):
    (tmp_path / "a.rst").write_text(f"Guide\n=====\n\n{heading}\n{'*' * len(heading)}\n\nText.\n")
    (page,) = read_pages(tmp_path / "a.rst")
    assert page.blocks[-1].heading == heading


DEFINITIONS = """\
Guide
=====

``[server]`` Settings
---------------------

``SIGHUP``

  Reloads the settings.

  *Default*: on

.. option:: --quiet
    Says less.

To stop it, run:

.. code-block:: bash

    server stop

- An item that is
  wrapped
"""


def test_a_defined_term_is_the_heading_of_its_definition_alone(tmp_path):
    (tmp_path / "a.rst").write_text(DEFINITIONS)
    (page,) = read_pages(tmp_path / "a.rst")
    section = "``[server]`` Settings"
    assert [(block.line, block.heading, block.text.strip()) for block in page.blocks] == [
        (9, f"{section} > ``SIGHUP``", "Reloads the settings."),
        (11, f"{section} > ``SIGHUP``", "*Default*: on"),
        (14, f"{section} > --quiet", "Says less."),
        (16, section, "To stop it, run:"),
        (20, section, "server stop"),
        (22, section, "- An item that is\n  wrapped"),
    ]


def test_a_markdown_cell_is_read_as_it_is_shown(tmp_path):
    cells = r"| `d2_x` \(old\) | **64\.5** | [Guide](https://example.org/a)<br>2 * <n> &amp; [more](b.md) |"
    assert texts(write(tmp_path / "a.md", f"| Type | Size | Notes |\n|-|-|-|\n{cells}")) == [
        "Type: d2_x (old); Size: 64.5; Notes: Guide (https://example.org/a) 2 * <n> & more"
    ]


TYPEWRITTEN = """\
1. Members

  1.1. Fees

   The fee is due in May, and anyone who has not paid it by the end of
   the summer stops being a member.

   junior
          pays half of the fee, and may not vote at the yearly meeting.

   All others pay in full.

2. Boats

   To launch a boat:

   1. Open the shed.

   2. Sign the book.

   Then lock up again.

3. Guests

   NONE ON RACE DAYS
"""


def test_thousands_of_short_lines_in_a_row_are_read(tmp_path):
    assert len(texts(write(tmp_path / "cast.txt", "  KING\n\nenters\n\n" * 1500))) == 3000


def test_plain_text_shows_its_headings_by_layout_and_its_steps_stay_together(tmp_path):
    page = only_page(write(tmp_path / "rules.txt", TYPEWRITTEN))
    fees = "1. Members > 1.1. Fees"
    assert page.title == "rules"
    assert [(block.line, block.heading, block.text[:14]) for block in page.blocks] == [
        (5, fees, "The fee is due"),
        (9, f"{fees} > junior", "pays half of t"),
        (11, fees, "All others pay"),
        (15, "2. Boats", "To launch a bo"),
        (17, "2. Boats", "1. Open the sh"),
        (19, "2. Boats", "2. Sign the bo"),
        (21, "2. Boats", "Then lock up a"),
        (25, "3. Guests", "NONE ON RACE D"),
    ]


@given(
    st.lists(st.sampled_from([*TYPEWRITTEN.split("\n"), "Notes", "  x", "\t4. Go", "DOOR 4471"]), max_size=12)
)
@settings(derandomize=True, max_examples=150)
def test_no_word_of_plain_text_is_lost(tmp_path_factory, lines):
    pages = list(read_pages(write(tmp_path_factory.getbasetemp() / "a.txt", "\n".join(lines))))
    kept = " ".join(f"{block.heading} {block.text}" for page in pages for block in page.blocks)
    assert set(" ".join(lines).split()) <= set(kept.split())

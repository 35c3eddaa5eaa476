"""A table of contents. Its lines match questions better than any other text does, and answer none."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from weebill.search.readers.printed.words import Layout, Word, letters, rows_of

_FRONT_PAGES, _FEWEST_ENTRIES = 40, 4


def without_contents(pages: Sequence[Layout]) -> list[Layout]:
    """An entry is known by a fact: its words stand as a line on the page that its number names."""
    front = [rows_of(page.words) for page in pages[:_FRONT_PAGES]]
    numbered = [{at: n for at, row in enumerate(rows) if (n := _last_number(row))} for rows in front]
    if all(len(each) < _FEWEST_ENTRIES for each in numbered):
        return list(pages)
    printed_on: dict[str, list[int]] = defaultdict(list)
    for number, rows in enumerate([*front, *(rows_of(page.words) for page in pages[_FRONT_PAGES:])]):
        for row in rows:
            if (text := letters(row)) and not _last_number(row):
                printed_on[text].append(number)
    kept = list(pages)
    for number, (rows, named) in enumerate(zip(front, numbered, strict=True)):
        # Printed numbers may start after the front matter, but then all are off by as much.
        offsets = {
            at: {later - page for later in printed_on.get(letters(rows[at]), ()) if later > number}
            for at, page in named.items()
        }
        for offset, _ in Counter(each for own in offsets.values() for each in own).most_common(1):
            entries = [at for at, own in offsets.items() if offset in own]
            among = range(entries[0], entries[-1] + 1)
            if len({named[at] for at in entries}) > 1 and len(entries) >= max(
                _FEWEST_ENTRIES, len(among) / 3
            ):
                words = [word for at, row in enumerate(rows) if at not in among for word in row]
                kept[number] = replace(pages[number], words=sorted(words, key=lambda word: word.order))
    return kept


def _last_number(row: Sequence[Word]) -> int:
    last = row[-1].text.rpartition(" ")[2].rpartition("..")[2]
    return int(last) if last.isdecimal() and len(last) < 5 else 0

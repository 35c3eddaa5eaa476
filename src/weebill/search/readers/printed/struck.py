"""Letters that a line is drawn through."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from weebill.search.readers.printed.words import GAP, Rule, Word

_LARGEST_SIZE = 100
_HEIGHTS = (0.15, 0.5)
"""In font sizes above the baseline. Lower is an underline."""


def not_struck(
    words: Sequence[Word],
    rules: Sequence[Rule],
    marked: Sequence[tuple[float, float, float, float]],
    letter_edges: Callable[[Word], Iterable[tuple[float, float]]],
) -> list[Word]:
    """`marked` has the left, bottom, right and top of what an annotation strikes out."""
    strokes = _strokes(words, rules)
    for left, bottom, right, top in marked:
        for word in words:
            if bottom < word.baseline + word.size / 3 < top and left < word.right and word.left < right:
                strokes[word.order].append((left, right))
    kept: list[Word] = []
    for word in words:
        if spans := strokes.get(word.order):
            letters = zip(word.text, letter_edges(word), strict=False)
            text = "".join(c for c, (a, b) in letters if not any(s < (a + b) / 2 < e for s, e in spans))
            word = replace(word, text=text)
        before = kept[-1] if kept else None
        if word.text:
            kept.append(word)
        elif (
            before and abs(before.baseline - word.baseline) < 1 and word.left - before.right < GAP * word.size
        ):
            kept[-1] = replace(before, right=word.right)  # A hole would look like the gap between two cells.
    return kept


def _strokes(words: Sequence[Word], rules: Sequence[Rule]) -> dict[int, list[tuple[float, float]]]:
    """By each word's order, from where to where lines run through it."""
    by_height = defaultdict(list)
    for word in words if rules else ():
        top = word.baseline + min(word.size, _LARGEST_SIZE) * _HEIGHTS[1]
        for height in range(math.floor(word.baseline), math.ceil(top) + 1):
            by_height[height].append(word)
    strokes = defaultdict(list)
    for rule in (rule for rule in rules if rule.is_level):
        crossed = [
            word
            for word in by_height.get(round(rule.at), ())
            if _HEIGHTS[0] < (rule.at - word.baseline) / word.size < _HEIGHTS[1]
            and rule.start < word.right - 1
            and word.left + 1 < rule.end
        ]
        if not crossed:
            continue
        # A line that runs on past the words is part of a drawing.
        before = min(word.left for word in crossed) - rule.start
        if max(before, rule.end - max(word.right for word in crossed)) < crossed[0].size:
            for word in crossed:
                strokes[word.order].append((rule.start, rule.end))
    return strokes

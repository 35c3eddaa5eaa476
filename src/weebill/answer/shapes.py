"""How much of a source makes a whole answer: a sentence, a list or a procedure."""

import re
from collections.abc import Collection, Sequence

from weebill.answer.checker import Value
from weebill.answer.evidence import Evidence
from weebill.answer.excerpts import Excerpt, joined
from weebill.models.encoders import rate
from weebill.search.source import Passage
from weebill.search.words import content_terms

MOST_ROWS = 20
_SENTENCE_WORDS, _EXPLANATION_WORDS = 40, 6
_FEWEST_CHARACTERS, _PROSE_CHARACTERS, _LEAD_UP_CHARACTERS, _LIST_CHARACTERS = 300, 420, 200, 4000


def sentence_of(evidence: Evidence, value: Value) -> tuple[Excerpt, str]:
    """The sentence around a value, after the one before it if only that says what it is about."""
    sentence, wider = value.sentence, value.sentence.widened(before=1)
    if value.start is None:
        return sentence, _shortened(f"{sentence.term}: {sentence.text}", 0, 1)
    while sentence.is_item and not sentence.opens_line:  # An item's first words say what it is about.
        sentence = sentence.widened(before=1)
    start = value.start + value.sentence.start - sentence.start
    is_apart = sentence.is_row or sentence.is_item or sentence.opens_paragraph
    explains = evidence.covered(wider.terms) > evidence.covered(sentence.terms)
    if explains and not is_apart and len(wider.text.split()) <= _SENTENCE_WORDS:
        sentence, start = wider, start + sentence.start - wider.start
    # An explanation often runs on, and so does the answer where the reader could mark none.
    if value.features["odds"] < 0 or len(value.text.split()) >= _EXPLANATION_WORDS:
        sentence = _run_on(sentence)
    return sentence, _shortened(sentence.text, start, start + len(value.text))


def _run_on(excerpt: Excerpt) -> Excerpt:
    """With as much more of its line as fits, or with what it leads in to."""
    while (longer := excerpt.widened(after=1)) != excerpt and len(longer.text.split()) <= _SENTENCE_WORDS:
        last, following = longer.sentences[-2:]
        if following.opens_line and not last.leads_in:
            break
        excerpt = longer
    return excerpt


def _shortened(text: str, start: int, end: int) -> str:
    """A long sentence is cut to the words around the value."""
    words = list(re.finditer(r"\S+", text))
    held = [at for at, word in enumerate(words) if word.end() > start and word.start() < end] or [0]
    length = max(_SENTENCE_WORDS, len(held))
    first = max(min(held[0] - (length - len(held)) // 2, len(words) - length), 0)
    kept = " ".join(word[0] for word in words[first : first + length])
    return "..." * (first > 0) + kept + "..." * (first + length < len(words))


def list_around(evidence: Evidence, value: Value) -> list[Excerpt]:
    """What an unsure value leads in to. Or its whole list, unless the question singles out its item."""
    item = value.sentence
    if item.leads_in and (item.asks or value.features["odds"] < 0 or value.features["echo"]):
        return passage_around(evidence, item, leads_up=False)
    if not item.is_item:
        return []
    section, at = _section(_neighbours(evidence, item), item)
    first = _list_start(section, at)
    lead_in = section[first] if not section[first].is_item else None
    if "\n" not in item.text:
        introduction = lead_in.labelled if lead_in else item.subject
        of_item, of_list = rate(evidence.question, [item.text, introduction])
        known = lead_in.terms if lead_in else item.subject_terms
        if of_item > of_list or evidence.covered(item.terms) > evidence.covered(known):
            return []
    return joined(section[first : _end(section, first, at, 0, to_paragraph_end=True)])


def rows_like(evidence: Evidence, value: Value) -> list[Excerpt]:
    """All the rows of the value's table that fit the question as well as its own, if there are several."""
    row = value.sentence
    if not row.is_row or value.lead.name:
        return []
    wanted = row.terms & evidence.rarity.keys()
    hits = [
        each
        for each in evidence.by_words.search(evidence.question, MOST_ROWS + 1)
        if each.source == row.passage.source
    ]
    named = {cell for cell in row.cells.values() if wanted.intersection(content_terms(cell))}
    found = (each for hit in hits for each in Excerpt.whole(hit).sentences)
    rows = [
        each for each in found if each.is_row and wanted <= each.terms and named.issubset(each.cells.values())
    ]
    return rows if len(rows) > 1 else []


def passage_around(evidence: Evidence, key: Excerpt, leads_up: bool = True) -> list[Excerpt]:
    """The key sentence's paragraph, or its section if the heading was asked about. Lists are whole."""
    if key.is_row:
        return [key]
    section, at = _section(_neighbours(evidence, key), key)
    is_the_topic = evidence.covered(key.subject_terms) > evidence.covered(key.terms - key.subject_terms)
    # A line that only repeats the question is a heading that the file did not mark as one.
    is_echo = key.subject_terms.union(evidence.rarity).issuperset(content_terms(key.text))
    is_the_topic |= is_echo and key.text[-1].isalnum()
    first = _list_start(section, at)
    if item := _item_of_a_long_list(section, first, at, _LIST_CHARACTERS if leads_up else _PROSE_CHARACTERS):
        return joined(item)
    while leads_up and first and (is_the_topic or not section[first].opens_paragraph):
        if _length(section[first - 1 : at]) > _LEAD_UP_CHARACTERS:
            break
        first -= 1
    asked = evidence.rarity.keys() if leads_up else ()
    end = _end(section, first, at, _PROSE_CHARACTERS, not is_the_topic, asked)
    # The user has just asked the question that an FAQ repeats.
    return joined(section[first + (section[first].asks and end > first + 1) : end])


def with_opening(evidence: Evidence, grounds: list[Excerpt]) -> list[Excerpt]:
    """After its section's first sentence, which may say where all this applies, if that answers better."""
    first = grounds[0]
    around = _neighbours(evidence, first)
    section, at = _section(around, first)
    opening = section[0]
    is_out_of_reach = opening.passage.id != (around or [first.passage])[0].id
    if not at or first.is_row or opening.is_row or opening.is_item or opening.asks or is_out_of_reach:
        return grounds
    both = f"{opening.labelled} {first.text}"
    return [opening, *grounds] if evidence.rating(both) > evidence.rating(first.labelled) else grounds


def _section(around: Sequence[Passage], sentence: Excerpt) -> tuple[list[Excerpt], int]:
    """All the sentences under the same heading, and where this one is among them."""
    passage = sentence.passage
    at = next((at for at, each in enumerate(around) if each.id == passage.id), None)
    reach = _LIST_CHARACTERS // 1000
    near = [passage] if at is None else [*around[max(at - reach, 0) : at], passage, *around[at + 1 :][:reach]]
    section = [each for one in near for each in Excerpt.whole(one).sentences]
    return section, section.index(sentence.sentences[0])


def _neighbours(evidence: Evidence, sentence: Excerpt) -> list[Passage]:
    return getattr(evidence.source, "neighbours", lambda _: [])(sentence.passage)


def _list_start(section: Sequence[Excerpt], at: int) -> int:
    """Where the list that holds this sentence is introduced."""
    while at and section[at].is_item and (section[at - 1].is_item or section[at - 1].leads_in):
        at -= 1
    return at


def _item_of_a_long_list(section: Sequence[Excerpt], first: int, at: int, most: int) -> list[Excerpt]:
    """A contract's clauses are a list too. Given whole, it would bury the one that was asked about."""
    if not section[at].is_item or _length(section[first : _end(section, first, at, 0, True)]) < most:
        return []
    if not any(each.opens_item for each in section[first : at + 1]):  # Indented text, such as code.
        return []
    start, end = at, at + 1
    while start > first and not section[start].opens_item:
        start -= 1
    while end < len(section) and section[end].is_item and not section[end].opens_item:
        end += 1
    introduction = section[first : first + (first < start and section[first].leads_in)]
    return [*introduction, *section[start:end]]


def _end(
    section: Sequence[Excerpt],
    first: int,
    at: int,
    prose: int,
    to_paragraph_end: bool,
    asked: Collection[str] = (),
) -> int:
    """Prose is cut when there is enough of it. What it announces is not, and nor is a list or code."""
    end, is_announced = at + 1, False
    while end < len(section) and _length(section[first:end]) < _LIST_CHARACTERS:
        last, following = section[end - 1], section[end]
        is_announced = last.leads_in or (
            is_announced and not following.opens_paragraph and following.opens_line
        )
        fences = [each.text.startswith("```") for each in section[first : end + 1]]
        is_code = fences[-1] or sum(fences) % 2
        length = _length(section[first:end])
        # A short paragraph is not all of an explanation if the next has words of the question too.
        goes_on = length < _FEWEST_CHARACTERS and not set(content_terms(following.text)).isdisjoint(asked)
        is_enough = (to_paragraph_end and not goes_on) or following.asks
        is_at_a_break = following.opens_paragraph and (is_enough or last.is_item or any(fences[:-1]))
        has_room = length < prose and not is_at_a_break
        if not (has_room or is_announced or is_code or following.is_item):
            break
        end += 1
    return end


def _length(sentences: Sequence[Excerpt]) -> int:
    return sum(len(each.text) for each in sentences)

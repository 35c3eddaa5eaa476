"""The layouts in which the benchmarks are published, reshaped into that of a user's file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from weebill.evaluation.tasks.columns import plain
from weebill.evaluation.tasks.values import RawRecord, RecordError

_FEVER_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-COLON-": ":", "_": " "}
_BRACKETED_ALTERNATIVE = re.compile(r"(.+?) ?\((?:or )?([^()]+)\)")


def hotpotqa(records: Iterable[RawRecord]) -> Iterator[RawRecord]:
    for record in records:
        values = dict(record.values)
        values.pop("context", None)  # Ten paragraphs for each question, which the agent must find itself.
        facts = values.pop("supporting_facts", None)
        try:
            if facts:
                titles = facts["title"] if isinstance(facts, dict) else [title for title, _ in facts]
                values["supporting_titles"] = titles
        except (KeyError, TypeError, ValueError):
            raise RecordError(record.place, "'supporting_facts' is not in HotpotQA's layout.") from None
        yield RawRecord(record.place, _with_whole_answer(values))


def fever(records: Iterable[RawRecord]) -> Iterator[RawRecord]:
    """The hub repeats a claim for each of its evidence sentences, and those rows become one."""
    claims: dict[str, RawRecord] = {}
    for record in records:
        values = {name: value for name, value in record.values.items() if not name.startswith("evidence")}
        try:
            pages = [page for group in record.values.get("evidence") or () for _, _, page, _ in group]
            pages.append(record.values.get("evidence_wiki_url"))
            titles = [_fever_title(page) for page in pages if page]
        except (AttributeError, TypeError, ValueError):
            raise RecordError(record.place, "'evidence' is not in FEVER's layout.") from None
        claim = claims.setdefault(repr(values), RawRecord(record.place, {"supporting_titles": [], **values}))
        if titles:
            claim.values["supporting_titles"].extend(titles)
    yield from claims.values()


def bamtwoogle(records: Iterable[RawRecord]) -> Iterator[RawRecord]:
    """`Detroit Red Wings (or Red Wings)` accepts either name, or the whole."""
    for record in records:
        values = dict(record.values)
        for name, value in record.values.items():
            if plain(name) == "answer" and (parts := _BRACKETED_ALTERNATIVE.fullmatch(str(value))):
                values[name] = [*parts.groups(), value]
        yield RawRecord(record.place, values)


def _with_whole_answer(values: dict[str, Any]) -> dict[str, Any]:
    """As a list of one, which is not searched for separators."""
    return {**values, "answer": [values["answer"]]} if isinstance(values.get("answer"), str) else values


def _fever_title(page: str) -> str:
    for escape, character in _FEVER_ESCAPES.items():
        page = page.replace(escape, character)
    return page

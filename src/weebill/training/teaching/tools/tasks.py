"""Tasks with known outcomes, built from wordings: chains, conditions, missing values and the like."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from statistics import median

from pydantic import BaseModel

from weebill.kernel.episode import Action
from weebill.tools.guide.atlas import cells
from weebill.tools.guide.router import phrases_of
from weebill.tools.relevance import vector, words_in
from weebill.tools.tallies import is_number
from weebill.training.teaching.tools.charting import Hit
from weebill.training.teaching.tools.wordings import Material, Wording, answer_in, pattern_of, stock

UNCOVERED, SMALL_TALK, MISSING = "uncovered", "small talk", "missing"
_TRIES = 20


class Task(BaseModel):
    kind: str
    request: str
    goals: list[str] = []
    """The tools that it is for. Look-ups that only lead to them are not among these."""
    effects: list[Action] = []
    """With the arguments that have one right value."""
    says: str | None = None
    source: str = ""
    """Tasks of one source share their words."""


def plain_wordings(jobs: Sequence[Wording], seed: int) -> Iterator[Wording]:
    """What code alone can say, so that every tool has some."""
    chance = Random(seed)
    for job in jobs:
        values = " ".join(job.said.get(name, str(value)) for name, value in job.arguments.items())
        text = f"{' '.join(words_in(job.tool))} {values}".strip()
        if job.field:
            text = chance.choice(stock()["questions"]).format(
                field=" ".join(words_in(job.field)), values=values
            )
        yield job.model_copy(update={"text": text, "source": job.field or job.tool})


def made_tasks(
    material: Material, wordings: Sequence[Wording], count: int, seed: int, is_held: bool
) -> list[Task]:
    """The kinds come in turn, so that any first few are a fair sample. Held tasks have their own stock."""
    maker = _Maker(material, wordings, Random(f"{seed} {is_held}"), is_held)
    kinds: list[Callable[[], Task | None]] = [
        *(maker.change, maker.question, maker.chained_change, maker.uncovered, maker.chained_question),
        *(maker.missing, maker.condition, maker.chained_change, maker.small_talk, maker.question),
        *(maker.change, maker.every, maker.pair, maker.condition),
    ]
    tasks: dict[str, Task] = {}
    for kind in islice(cycle(kinds), count * len(kinds)):
        tried = (kind() for _ in range(_TRIES))
        if task := next((each for each in tried if each and each.request not in tasks), None):
            tasks[task.request] = task
        if len(tasks) == count:
            break
    return list(tasks.values())


class _Maker:
    """Each kind gives None where the tools, or this draw, don't allow it."""

    def __init__(
        self, material: Material, wordings: Sequence[Wording], chance: Random, is_held: bool
    ) -> None:
        self._material, self._atlas, self._chance = material, material.atlas, chance
        self._is_held = is_held
        self._wordings: dict[bool, dict[str, list[Wording]]] = {True: {}, False: {}}
        for each in wordings:
            self._wordings[material.tool(each.tool).side_effects].setdefault(each.tool, []).append(each)
        self._hits = [each for each in material.hits if each.parameter and not each.is_generic]
        limit = median(self._nearness(each.text) for each in wordings) if wordings else 1
        own = {
            name: [each for n, each in enumerate(stock()[name]) if (n % 4 == 0) == is_held]
            for name in ("small_talk", "uncovered")
        }
        self._small_talk = own["small_talk"]
        self._beyond = [each for each in own["uncovered"] if self._nearness(each) < limit]

    def change(self) -> Task | None:
        return self._task("change", self._drawn(True))

    def question(self) -> Task | None:
        return self._task("question", self._drawn(False))

    def chained_change(self) -> Task | None:
        return self._task("chain", self._indirect(self._drawn(True)))

    def chained_question(self) -> Task | None:
        return self._task("chain", self._indirect(self._drawn(False)))

    def missing(self) -> Task | None:
        if not ((wording := self._drawn(True)) and (slot := self._slot(wording))):
            return None
        noun = self._atlas.kinds[slot[1]].noun
        task = self._task(MISSING, self._reworded(wording, *slot, self._pick("unnamed").format(noun=noun)))
        return task and task.model_copy(update={"effects": []})

    def condition(self) -> Task | None:
        if not (order := self._task("condition", self._drawn(True), is_dressed=False)):
            return None
        about = [e for e in self._hits if pattern_of(_key(e)).search(order.request)] or self._hits
        hit = self._chance.choice(about) if about and (self._is_held or self._chance.random() < 0.6) else None
        field, value = (
            self._chance.choice(list(cells(hit.observation)) or [("", None)]) if hit else ("total", 50)
        )
        if hit and (not (field and answer_in(hit, field)) or str(value) == _key(hit)):
            return None
        holds, kind = self._chance.random() < 0.5, self._atlas.gives[hit.tool].get(field) if hit else None
        words = {"field": " ".join(words_in(field)), "key": _key(hit) if hit else "that"}
        if kind is None and is_number(value):
            side = self._chance.choice(("over", "under"))
            state = self._pick(side).format(n=round(value or 0) + (-3 if holds == (side == "over") else 3))
        elif kind is not None and self._atlas.kinds[kind].form == "word":
            state = str(value) if holds else self._chance.choice(self._atlas.kinds[kind].values)
            holds = state == value
        else:
            return None
        if (draw := self._chance.random()) < 0.1:
            test, holds = self._pick("contractions").format(state=state, **words), not holds
        else:
            if draw < 0.2:
                state, holds = self._pick("negated").format(state=state), not holds
            test = self._pick("tests").format(state=state, **words)
        order.request = self._pick("condition").format(test=test, order=order.request.rstrip(".?!"), **words)
        order.request += self._pick("otherwise") if self._chance.random() < 0.15 else ""
        order.goals, order.effects = [*order.goals, *([hit.tool] if hit else [])], order.effects * holds
        # The outcome is known only if the request says what is to be looked at.
        is_fair = hit and all(
            each in order.request for each in (words["key"], words["field"] * (kind is None))
        )
        return order if is_fair or not self._is_held else None

    def every(self) -> Task | None:
        if not ((wording := self._drawn(True)) and (slot := self._slot(wording))):
            return None
        lists = [(_key(e), held) for e in self._hits if 1 < len(held := self._held(e, slot[1])) < 4]
        if self._is_held and not lists:
            return None
        owner, held = self._chance.choice(lists or [("the office", [])])
        words = self._pick("every").format(noun=self._atlas.kinds[slot[1]].noun, owner=owner)
        if task := self._task("several", self._reworded(wording, *slot, words)):
            (one,) = task.effects
            task.effects = [Action(tool=one.tool, arguments=one.arguments | {slot[0]: each}) for each in held]
            if not self._is_held and self._chance.random() < 0.4:
                task.request = task.request.rstrip(".?!") + self._pick("excepting")
        return task

    def pair(self) -> Task | None:
        one, other = (self._task("several", self._drawn(True), is_dressed=False) for _ in range(2))
        if not (one and other) or one.goals == other.goals:
            return None
        one.request = f"{one.request.rstrip('.?!')}{self._pick('joints')}{other.request}"
        one.goals, one.effects = one.goals + other.goals, one.effects + other.effects
        return one

    def uncovered(self) -> Task | None:
        keys = [each for each in self._atlas.kinds if each.form in ("code", "name")]
        it = self._chance.choice(self._chance.choice(keys).values) if keys else "this"
        if not self._beyond:
            return None
        source = self._chance.choice(self._beyond)
        return Task(kind=UNCOVERED, request=self._dressed(source.format(it=it)), source=source)

    def small_talk(self) -> Task:
        source = self._chance.choice(self._small_talk)
        return Task(kind=SMALL_TALK, request=source, source=source)

    def _drawn(self, changes: bool) -> Wording | None:
        """Every tool is as likely as another. The wording gets new values."""
        if not self._wordings[changes]:
            return None
        wording = self._chance.choice(self._chance.choice(list(self._wordings[changes].values())))
        for note in (each for each in wording.arguments.values() if each in stock()["notes"]):
            wording = wording.model_copy(update={"text": wording.text.replace(note, self._pick("notes"))})
        if not (slot := self._slot(wording)):
            return wording
        name, kind = slot
        values = self._atlas.kinds[kind].values
        if not changes:
            known = {_key(e) for e in self._hits if (e.tool, e.parameter) == (wording.tool, name)}
            values = [each for each in values if each in known]
        if not values or (value := self._chance.choice(values)) in wording.said.values():
            return wording
        return wording.model_copy(
            update={
                "text": pattern_of(wording.said[name]).sub(lambda _: value, wording.text),
                "said": wording.said | {name: value},
                "arguments": wording.arguments | {name: type(wording.arguments[name])(value)},
            }
        )

    def _slot(self, wording: Wording) -> tuple[str, int] | None:
        """One of its parameters that names a thing, with the thing's kind."""
        slots = [
            (name, kind)
            for name, words in wording.said.items()
            for kind in self._material.kinds(wording.tool, name)
            if words in self._atlas.kinds[kind].values
        ]
        return self._chance.choice(slots) if slots else None

    def _indirect(self, wording: Wording | None) -> Wording | None:
        """A key gives way to something from which one or two look-ups find it."""
        if not (wording and (slot := self._slot(wording)) and self._atlas.kinds[slot[1]].is_key):
            return None
        if not (first := self._leading_to(wording.said[slot[0]], slot[1], wording.tool)):
            return None
        owner, noun = _key(first), self._atlas.kinds[slot[1]].noun
        kind = min(self._atlas.kinds_of(owner), default=None)
        if kind is None:
            return None
        earlier = self._leading_to(owner, kind, first.tool) if self._atlas.kinds[kind].is_key else None
        if earlier and self._is_another_name(earlier, kind):
            owner = _key(earlier)
        words = self._pick("owned").format(noun=noun, owner=owner)
        return self._reworded(wording, *slot, _key(first) if self._is_another_name(first, slot[1]) else words)

    def _leading_to(self, value: str, kind: int, unless: str) -> Hit | None:
        hits = [
            e for e in self._hits if e.tool != unless and _key(e) != value and self._held(e, kind) == [value]
        ]
        return self._chance.choice(hits) if hits else None

    def _is_another_name(self, hit: Hit, kind: int) -> bool:
        """Whether the look-up's value and one of this kind stand for one thing, as a name and an ID do."""
        is_name = not any(self._atlas.kinds[each].is_key for each in self._atlas.kinds_of(_key(hit)))
        return is_name and kind in self._material.kinds(hit.tool, hit.parameter or "")

    def _held(self, hit: Hit, kind: int) -> list[str]:
        return list(
            dict.fromkeys(v for k, v in self._atlas.values_in(hit.tool, hit.observation) if k == kind)
        )

    def _reworded(self, wording: Wording, name: str, kind: int, words: str) -> Wording:
        noun = re.escape(self._atlas.kinds[kind].noun)
        pattern = rf"(?:(?:\b(?:the|an?) )?\b{noun} )?{pattern_of(wording.said[name]).pattern}"
        return wording.model_copy(update={"text": re.sub(pattern, lambda _: words, wording.text, flags=re.I)})

    def _task(self, kind: str, wording: Wording | None, is_dressed: bool = True) -> Task | None:
        if wording is None:
            return None
        task = Task(kind=kind, request=wording.text, goals=[wording.tool], source=wording.source)
        if self._material.tool(wording.tool).side_effects:
            known = {name: value for name, value in wording.arguments.items() if name not in wording.composed}
            task.effects = [Action(tool=wording.tool, arguments=known)]
            task.request = self._dressed(task.request) if is_dressed else task.request
        else:
            hits = (e for e in self._hits if (e.tool, e.arguments) == (wording.tool, wording.arguments))
            task.says = next((answer_in(each, wording.field) for each in hits), None)
        return task

    def _dressed(self, order: str) -> str:
        if (draw := self._chance.random()) < 0.3:
            return f"{self._pick('before')} {order}"
        return f"{order.rstrip('.?!')} {self._pick('after')}".replace(" ,", ",") if draw < 0.45 else order

    def _nearness(self, text: str) -> float:
        phrases = (each for tool in self._material.tools for each in phrases_of(self._atlas, tool))
        return max(float(vector(each) @ vector(text.replace("{it}", "it"))) for each in phrases)

    def _pick(self, name: str) -> str:
        return self._chance.choice(stock()[name])


def _key(hit: Hit) -> str:
    return str(hit.arguments[hit.parameter or ""])

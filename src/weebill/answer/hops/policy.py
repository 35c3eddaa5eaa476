"""The tuned model that plans the hops, and the gate that spares a simple question from it."""

import re
import threading
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from string import ascii_uppercase, digits

from weebill.answer.fitted import head
from weebill.answer.forms import describe, understand
from weebill.answer.hops import transcript as t
from weebill.answer.hops.computing import CHOICES, OPERATIONS, VERDICT_OPERATIONS
from weebill.answer.hops.transcript import Line
from weebill.kernel import tracing
from weebill.kernel.asking import note_reply
from weebill.kernel.episode import Step
from weebill.kernel.grammar import Choice, Repeat, Rule, Series, Text
from weebill.kernel.model import Model
from weebill.kernel.prompts import whole_prompt
from weebill.kernel.run import Run
from weebill.models import load_model
from weebill.models.quoter import taught_part
from weebill.models.tuned import PLANNER

MOST_FACTS = 6
OWN_PLANNER = "planner"
"""The folder in which a quoter that `improve` has tuned keeps its own."""
_LONGEST_QUESTION, _LINE_TOKENS, _WINDOW = 600, 64, 2048
# A needless plan costs a second or two, but a missed one costs the answer.
_WORTH_PLANNING = 1 / 3
_CLEARLY = 0.9
_LINE = re.compile(
    rf"({'|'.join((t.FIRST, t.THEN, t.LAST, t.ONLY, t.ONE, t.OTHER, t.AGAIN, t.COMPUTE))}) ?(\w*): (.+)"
)
_LOADING = threading.Lock()


def chance_of_several(question: str) -> float:
    """It weighs what the span reader has already made of the question, so it costs nothing."""
    return head("hop_gate").chances(describe(question)[1])["several"]


def may_take_several(question: str) -> bool:
    return len(question) <= _LONGEST_QUESTION and chance_of_several(question) > _WORTH_PLANNING


def planner(quoter: str) -> Model:
    """Like the encoders, it is fetched at its first use and shared by the whole process."""
    with _LOADING:
        own = taught_part(quoter, OWN_PLANNER)
        return _load_own(own.resolve(), own.stat().st_mtime_ns) if own else _load()


@cache
def _load() -> Model:
    return load_model(PLANNER, context_size=_WINDOW)


@lru_cache(maxsize=2)
def _load_own(folder: Path, _version: int) -> Model:
    return load_model(folder, context_size=_WINDOW)


def next_line(run: Run, question: str, lines: Sequence[Line]) -> tuple[Line, Step]:
    """With the step that records it. The model is not asked where only one line can follow."""
    step, moves = Step(), _moves(lines)
    if not moves:
        return Line(t.DONE), step
    run.check_limits()
    request = t.request(question, lines, run.spec.reiterate)
    step.prompt = whole_prompt(request.messages, request.constant, request.prefill)
    facts = sum(each.move != t.AGAIN for each in lines) - (t.AGAIN in moves)
    completion = tracing.traced(planner(run.episode.model)).generate(
        replace(
            request,
            grammar=Choice(tuple(_rule(move, t.shown(question), facts) for move in moves)),
            max_tokens=_LINE_TOKENS,
            temperature=run.spec.temperature,
            seed=zlib.crc32(ascii((run.spec.seed, question, len(lines))).encode()) >> 1,
            timeout=max(run.seconds_left(), 0.001),
        )
    )
    note_reply(step, completion)
    found = None if completion.truncated else _LINE.fullmatch(completion.text.removeprefix(request.prefill))
    line = Line(*found.groups()) if found and found[1] in moves else Line(t.DONE if lines else t.SIMPLE)
    step.thought = line.thought
    return line, step


def _moves(lines: Sequence[Line]) -> list[str]:
    if not lines:
        return [t.SIMPLE, t.ONLY, t.FIRST, t.ONE]
    if lines[-1].result == t.NOTHING and lines[-1].move != t.AGAIN:
        return [t.AGAIN]
    made = [each.move for each in lines if each.move != t.AGAIN]
    if made[-1] in (t.LAST, t.ONLY):
        return []
    if t.OTHER in made:  # Both sides of a comparison take as many hops.
        return [t.THEN if len(made) < 2 * made.index(t.OTHER) else t.COMPUTE]
    if t.ONE in made:
        return [t.OTHER] + [t.THEN] * (2 * len(made) < MOST_FACTS)
    return [t.LAST] + [t.THEN] * (len(made) + 1 < MOST_FACTS)


def _operations(question: str) -> tuple[str, ...]:
    """Those whose result has the form that is clearly wanted. "Was A or B first?" may seem of either form."""
    forms = understand(question).forms
    return tuple(
        each
        for each in OPERATIONS
        if each in CHOICES or forms["value" if each in VERDICT_OPERATIONS else "yes_no"] < _CLEARLY
    )


def _rule(move: str, question: str, facts: int) -> Rule:
    """A name or a number can only be copied whole from the question, and a fact only be referred to."""
    if move == t.SIMPLE:
        return move
    copied = dict.fromkeys(re.findall(r"\w*[A-Z0-9]\w*", question))
    references = [f"#{number}" for number in range(1, facts + 1) if move != t.COMPUTE]
    free = Text(1, without=f"\n#?|={ascii_uppercase}{digits}")
    words = Repeat(Choice((*copied, *references, " ", free)), "")
    if move == t.COMPUTE:
        return Series((f"{move} ", Choice(_operations(question)), ": ", words, t.BETWEEN, words))
    opening = Choice(("", Text(1, without="\n#")))  # A question begins with a capital.
    # Without the latest fact, the last hop would not be about what was asked.
    asked = (Choice(("", words)), references[-1], Choice(("", words))) if move == t.LAST else (words,)
    sought = () if move == t.AGAIN else (" ", Text(20, without=f"\n :#.,'-{digits}"))
    return Series((move, *sought, ": ", opening, *asked, Choice(("?", "."))))

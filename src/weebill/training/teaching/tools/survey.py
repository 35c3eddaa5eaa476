"""Call the look-ups with each other's results, to find what they take and what they give."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from string import ascii_lowercase, digits
from typing import Any

from weebill.kernel.episode import Action, Step
from weebill.kernel.schemas import sample_of
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.failures import is_fruitless, is_only_an_error
from weebill.tools.guide.atlas import Atlas, cells, choices_of, codes_in, is_code, type_of
from weebill.training.teaching.tools.bench import MOST_CALLS, Bench
from weebill.training.teaching.tools.charting import Hit, chart

Guesses = Mapping[str, Mapping[str, Sequence[str]]]
"""Likely values, by tool and parameter."""

# The rest of the calls are kept for the trial.
_SURVEY_CALLS = MOST_CALLS * 2 // 3
_ROUNDS, _TRIED_OF_A_KIND, _FETCHED_OF_A_KIND = 6, 2, 12
_NONSENSE = ("qzxvw", "jqkwz")


def survey(bench: Bench, guesses: Guesses, seen: Iterable[Action], goes_on: Callable[[], bool]) -> list[Hit]:
    """`seen` are calls that real requests led to. It stops early once `goes_on` is false."""
    surveyor = _Surveyor(bench, guesses, goes_on)
    for action in seen:
        if any(each.name == action.tool for each in bench.look_ups):
            surveyor.keep(surveyor.call(action.tool, action.arguments), next(iter(action.arguments), None))
    for tool in bench.look_ups:
        if not any(each.required for each in tool.parameters):
            surveyor.keep(surveyor.call(tool.name, {}), None)
    # Guesses come only when the results themselves lead no further.
    for may_guess in (False, True):
        for _ in range(_ROUNDS):
            known = len(surveyor.hits)
            for tool in bench.look_ups:
                for parameter in tool.parameters:
                    surveyor.probe(tool, parameter, may_guess)
            if len(surveyor.hits) == known:
                break
    return list(surveyor.hits.values())


class _Surveyor:
    def __init__(self, bench: Bench, guesses: Guesses, goes_on: Callable[[], bool]) -> None:
        self._bench, self._guesses, self._goes_on = bench, guesses, goes_on
        self.hits: dict[str, Hit] = {}
        self._charted = 0, Atlas()

    @property
    def _atlas(self) -> Atlas:
        if self._charted[0] != len(self.hits):
            self._charted = len(self.hits), chart(self._bench.tools, list(self.hits.values()))
        return self._charted[1]

    def call(self, tool: str, arguments: dict[str, Any]) -> Step | None:
        return self._bench.look_up(tool, arguments, _SURVEY_CALLS if self._goes_on() else 0)

    def keep(self, step: Step | None, parameter: str | None, is_generic: bool = False) -> bool:
        if not (step and step.action and step.observation and _is_found(step)):
            return False
        hit = Hit(**step.action.model_dump(), observation=step.observation, parameter=parameter)
        self.hits.setdefault(repr(step.action), hit.model_copy(update={"is_generic": is_generic}))
        return True

    def probe(self, tool: ToolSpec, parameter: Parameter, may_guess: bool) -> None:
        atlas, form = self._atlas, type_of(parameter)
        others = {e.name: self._any_value(tool, e) for e in tool.parameters if e.required and e != parameter}
        taken = atlas.takes.get(tool.name, {}).get(parameter.name, [])

        def ask(value: object) -> Step | None:
            return self.call(tool.name, others | {parameter.name: value})

        if form != "string":
            numbers = (v for n in taken for v in atlas.kinds[n].values[:_FETCHED_OF_A_KIND])
            values = [*choices_of(parameter), *(int(v) if form == "integer" else v for v in numbers)]
            values += [self._any_value(tool, parameter)] * (parameter.required and may_guess and not values)
            for value in values[:_FETCHED_OF_A_KIND]:
                self.keep(ask(value), parameter.name)
            return

        # A tool may say in plain words that it found nothing, or answer whatever it is asked.
        controls = [ask(each) for each in _NONSENSE]
        blanks = set(map(_without, controls, _NONSENSE))
        if (control := controls[0]) and _is_found(control):
            self.keep(control, None, is_generic=True)
            if len(blanks) > 1:
                return

        def knows(value: str, is_whole: bool = True) -> bool:
            step = ask(value)
            if not step or _without(step, value) in blanks:
                return False
            # A search may match a word by chance, as part of another.
            is_echoed = any(str(e).casefold() == value.casefold() for _, e in cells(step.observation or ""))
            return self.keep(step, parameter.name if is_echoed or (is_whole and is_code(value)) else None)

        is_named = any(atlas.gives[each].get(parameter.name) in taken for each in atlas.gives)
        for number, kind in enumerate(atlas.kinds):
            may_fit = number in taken or (not is_named and kind.form != "number")
            if may_fit and (number in taken or any(map(knows, kind.values[:_TRIED_OF_A_KIND]))):
                for value in kind.values[:_FETCHED_OF_A_KIND]:
                    knows(value)
        if not (may_guess and parameter.required) or (is_named and all(atlas.kinds[n].is_key for n in taken)):
            return
        told = " ".join([tool.description, str(parameter.schema), (control and control.error) or ""])
        guessed = [value for each in self._guesses.values() for value in each.get(parameter.name, ())]
        # A guess may be a phrase around the value, such as "the cellar".
        for value in (*codes_in(told), *guessed, *(each.split()[-1] for each in guessed)):
            knows(value)
        # A search by part of a name shows its records to one letter at a time.
        if any(knows(each, False) for each in "aei"):
            for each in (*ascii_lowercase, *digits):
                knows(each, False)

    def _any_value(self, tool: ToolSpec, parameter: Parameter) -> Any:
        form, kinds = type_of(parameter), self._atlas.takes.get(tool.name, {}).get(parameter.name)
        if kinds and form != "enum":
            value = self._atlas.kinds[kinds[0]].values[0]
            return int(value) if form == "integer" else value
        guessed = self._guesses.get(tool.name, {}).get(parameter.name)
        return guessed[0] if guessed else str(date.today()) if form == "date" else sample_of(parameter.schema)


def _is_found(step: Step) -> bool:
    return not (is_fruitless(step) or is_only_an_error(step.observation or ""))


def _without(step: Step | None, value: str) -> str:
    """The result apart from its first echo of the value."""
    return re.sub(
        rf"(?<!\w){re.escape(value)}(?!\w)", "", (step and step.observation) or "", count=1, flags=re.I
    )

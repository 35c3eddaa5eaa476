"""Backwards from a call to a request for it. A wording is kept only if it leads back to the call."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel

from weebill.kernel.schemas import first_option, sample_of
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.guide.atlas import Atlas, cells, choices_of, codes_in, type_of
from weebill.tools.guide.router import in_general, phrases_of
from weebill.tools.guide.ways import Situation
from weebill.tools.relevance import vector, words_in
from weebill.training.teaching.tools.charting import Hit
from weebill.training.teaching.tools.survey import Guesses
from weebill.training.teaching.tools.writer import Writer, purpose

_SAMPLES_OF_A_CHANGE, _SAMPLES_OF_A_QUESTION, _QUESTIONS = 4, 2, 2
_NEAREST = 3


class Wording(BaseModel):
    tool: str
    arguments: dict[str, Any]
    said: dict[str, str]
    """By parameter, the words that the request must hold."""
    composed: list[str] = []
    """The parameters whose values may be put in other words."""
    field: str | None = None
    """What a look-up is asked for."""
    text: str = ""
    source: str = ""
    """The text as it was first written, before any value was changed."""
    draft: int = 0


@dataclass(frozen=True)
class Material:
    """All that was found out about the tools."""

    tools: Sequence[ToolSpec]
    atlas: Atlas
    hits: Sequence[Hit]
    guesses: Guesses

    def tool(self, name: str) -> ToolSpec:
        return next(each for each in self.tools if each.name == name)

    def kinds(self, tool: str, parameter: str) -> list[int]:
        return self.atlas.takes.get(tool, {}).get(parameter, [])


@cache
def stock() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("stock.toml").read_text(encoding="utf-8"))


def jobs(material: Material, draft: int, seed: int) -> Iterator[Wording]:
    """Calls with no words yet. Each draft has other values, and asks for a look-up's next fields."""
    for tool in material.tools:
        chance = Random(f"{seed} {draft} {tool.name}")
        if tool.side_effects:
            yield _made_up(material, tool, draft, chance)
            continue
        hits = [each for each in material.hits if each.tool == tool.name]
        hits = [each for each in hits if each.parameter or not each.arguments]
        fields = [None, *material.atlas.gives.get(tool.name, ())]
        for turn in range(_QUESTIONS * draft, _QUESTIONS * (draft + 1)):
            job = _found(chance.choice(hits), draft) if hits else _made_up(material, tool, draft, chance)
            given = {kind for name in job.arguments for kind in material.kinds(tool.name, name)[:1]}
            gives = material.atlas.gives.get(tool.name, {})
            is_of_a_thing = any(each.name in job.said and not choices_of(each) for each in tool.parameters)
            asked = [each for each in fields if not each or (is_of_a_thing and gives[each] not in given)]
            yield job.model_copy(update={"field": asked[turn % len(asked)]})
            if not job.said:  # A second would be the same.
                break


def written(job: Wording, material: Material, writer: Writer) -> list[Wording]:
    tool = material.tool(job.tool)
    values = {
        _label(material, job, name): job.said.get(name, str(job.arguments[name])) for name in job.arguments
    }
    if tool.side_effects:
        asked, count = f"Job: {purpose(tool)}", _SAMPLES_OF_A_CHANGE
    else:
        subject = (
            f"the {' '.join(words_in(job.field))} of a {next(iter(values))}" if job.field else purpose(tool)
        )
        asked, count = f"Ask for: {subject}", _SAMPLES_OF_A_QUESTION
    texts = dict.fromkeys(writer.wordings(asked, values, count, job.draft))
    return [job.model_copy(update={"text": each, "source": each}) for each in texts if each]


def survives(wording: Wording, material: Material) -> bool:
    """The round trip: the words hold the call's values and no other code, and are near to its tool."""
    rest = wording.text
    for words in wording.said.values():
        rest, count = pattern_of(words).subn(" ", rest)
        if count != 1:
            return False
    if set(codes_in(rest)) - set(codes_in(str(wording.arguments))):
        return False
    meant = vector(in_general(Situation(material.atlas, material.tools, wording.text)))
    nearness = {
        tool.name: max(float(vector(each) @ meant) for each in phrases_of(material.atlas, tool))
        for tool in material.tools
    }
    return sum(each > nearness[wording.tool] for each in nearness.values()) < min(_NEAREST, len(nearness) / 2)


def pattern_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(words)}(?![\w-])", re.I)


def _found(hit: Hit, draft: int) -> Wording:
    said = {name: str(value) for name, value in hit.arguments.items()}
    return Wording(tool=hit.tool, arguments=hit.arguments, said=said, draft=draft)


def _made_up(material: Material, tool: ToolSpec, draft: int, chance: Random) -> Wording:
    job = Wording(tool=tool.name, arguments={}, said={}, draft=draft)
    needed = [each for each in tool.parameters if each.required]
    for each in needed:
        form, kinds = type_of(each), material.kinds(tool.name, each.name)
        guessed = material.guesses.get(tool.name, {}).get(each.name)
        value: Any
        if form == "enum":
            value = chance.choice(choices_of(each))
        elif kinds:
            value = chance.choice(material.atlas.kinds[kinds[0]].values)
            value = int(value) if form == "integer" else value
        elif form in ("integer", "number"):
            value = _number(each, chance)
        elif form == "date":
            value = date(date.today().year + 1, 1, 1) + timedelta(chance.randrange(365))
            job.said[each.name], value = f"{value.day} {value:%B %Y}", str(value)
        else:
            value = chance.choice(guessed or [sample_of(each.schema)])
            is_sentence = tool.side_effects and any(len(one.split()) > 2 for one in guessed or ())
            value = chance.choice(stock()["notes"]) if is_sentence else value
            job.composed.append(each.name)
        job.arguments[each.name] = value
        if each.name not in job.composed:
            job.said.setdefault(each.name, str(value))
    return job


def _number(parameter: Parameter, chance: Random) -> int:
    schema = first_option(parameter.schema, parameter.schema)
    return int(min(max(chance.randint(2, 60), schema.get("minimum", 0)), schema.get("maximum", 60)))


def _label(material: Material, job: Wording, parameter: str) -> str:
    """A parameter such as `query` says less than the kind of its value."""
    kinds = material.atlas.kinds_of(str(job.arguments[parameter]))
    if len(material.kinds(job.tool, parameter)) > 1 and kinds and "name" not in parameter:
        return material.atlas.kinds[min(kinds)].noun
    return " ".join(each for each in words_in(parameter) if each != "id") or parameter


def answer_in(hit: Hit, field: str | None) -> str | None:
    """The field's value, if the result has just one that an answer would quote."""
    values = [value for name, value in cells(hit.observation) if name == field]
    if len(values) != 1 or isinstance(values[0], bool | None):
        return None
    return str(values[0]).removesuffix(".0")

"""The look-ups that lead from the values in a request to those that a tool needs."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from weebill.kernel.episode import Step
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.guide.atlas import Atlas, Mention, type_of
from weebill.tools.tallies import entries, parsed

_MOST_HOPS = 3


@dataclass(frozen=True)
class Hop:
    """A look-up with one of `values`. Without a parameter it lists everything, and the value is in a row."""

    tool: str
    parameter: str | None = None
    values: tuple[str, ...] = ()


@dataclass
class Way:
    """How a tool is reached."""

    next: list[Hop] = field(default_factory=list)
    """What may come first. Empty if the tool can be called now, or if nothing leads to it."""
    hops: int = 0
    lacking: list[str] = field(default_factory=list)
    """Required keys that nothing leads to."""
    used: set[Mention] = field(default_factory=set)


class Situation:
    """The values that are known at one moment of an episode, by kind."""

    def __init__(
        self,
        atlas: Atlas,
        tools: Sequence[ToolSpec],
        request: str,
        steps: Sequence[Step] = (),
        earlier_words: str = "",
        earlier_steps: Sequence[Step] = (),
    ) -> None:
        self.atlas, self.request, self.mentions = atlas, request, atlas.mentions(request)
        self._distances: dict[tuple[int, ...], dict[str, int]] = {}
        self.look_ups = [each for each in tools if not each.side_effects]
        named = {each.value for each in self.mentions if each.kinds}
        self.found, self.earlier = self._values(steps, named), self._values(earlier_steps, set())
        self._said_earlier = atlas.mentions(earlier_words)
        for each in self._said_earlier:
            for kind in each.kinds:
                self.earlier[kind].append(each.value)
        self._calls = [step.action for step in steps if step.action and not step.unsourced]

    def kinds(self, tool: ToolSpec, parameter: Parameter) -> list[int]:
        return self.atlas.takes.get(tool.name, {}).get(parameter.name, [])

    def takes(self, tool: ToolSpec) -> set[int]:
        return {kind for each in tool.parameters for kind in self.kinds(tool, each)}

    def is_given(self, kinds: Sequence[int]) -> bool:
        """Whether the request or a result of this episode has a value that is surely of one of the kinds."""
        return any(self.found[n] or any(n in each.kinds for each in self.mentions) for n in kinds)

    def needs_key(self, tool: ToolSpec, parameter: Parameter) -> bool:
        kinds = self.kinds(tool, parameter)
        return bool(kinds) and all(self.atlas.kinds[each].is_key for each in kinds)

    def candidates(self, tool: ToolSpec, parameter: Parameter) -> list[str]:
        """Every known value that may be meant for a parameter."""
        kinds = self.kinds(tool, parameter)
        said = [each.value for each in (*self.mentions, *self._said_earlier) if self.fits(each, kinds)]
        known = (value for among in (self.found, self.earlier) for kind in kinds for value in among[kind])
        return list(dict.fromkeys((*said, *known)))

    def fits(self, mention: Mention, kinds: Sequence[int]) -> bool:
        """A value that is like none that was seen may be a key of any kind with its form."""
        if mention.kinds:
            return not mention.kinds.isdisjoint(kinds)
        form = "number" if mention.value.isdecimal() else "code"
        return any(self.atlas.kinds[each].form == form for each in kinds)

    def was_called(self, tool: str, parameter: str | None = None, value: str = "") -> bool:
        return any(
            each.tool == tool
            and (parameter is None or str(each.arguments.get(parameter)).casefold() == value.casefold())
            for each in self._calls
        )

    def way_to(self, tool: ToolSpec) -> Way:
        way, spare, unmet = Way(), [each for each in self.mentions if each.kinds], []
        met: Counter[tuple[int, ...]] = Counter()
        for parameter in (each for each in tool.parameters if self.kinds(tool, each)):
            direct = [each for each in self.mentions if each.kinds.intersection(self.kinds(tool, parameter))]
            way.used.update(direct)
            # A transfer takes two accounts, and one that is named can't be both.
            met[tuple(self.kinds(tool, parameter))] += 1
            if parameter.required and 0 < len(direct) < met[tuple(self.kinds(tool, parameter))]:
                direct = []
            # One value serves one parameter. Of two, either may lead to another parameter's.
            spare = [each for each in spare if [each] != direct]
            unmet += [] if direct else [parameter]
        if not tool.side_effects:  # What a look-up gives may be named in the question too.
            given = set(self.atlas.gives.get(tool.name, {}).values())
            is_listing = not any(each.required for each in tool.parameters)
            way.used.update(each for each in spare if each.kinds & given and (way.used or is_listing))
        for parameter in unmet:
            kinds = self.kinds(tool, parameter)
            sources = spare if parameter.required else [each for each in spare if each not in way.used]
            is_filter = not tool.side_effects and bool(sources) and self.needs_key(tool, parameter)
            if not (parameter.required or is_filter) or any(self.found[each] for each in kinds):
                continue
            if not self._extend(way, tool, kinds, sources, self._leads()) and parameter.required:
                way.used.update(unknown := [e for e in self.mentions if not e.kinds and self.fits(e, kinds)])
                is_known = unknown or any(self.earlier[each] for each in kinds)
                if not (is_known or self._extend(way, tool, kinds, [], self.earlier)):
                    way.lacking += [parameter.name] * self.needs_key(tool, parameter)
        return way

    def asking_about(self, mentions: Iterable[Mention], kinds: Iterable[int] = ()) -> list[Hop]:
        """The look-ups that take these values, or those found of `kinds`, and have not been given them."""
        sources: list[tuple[int, str, Mention | None]] = [(n, e.value, e) for e in mentions for n in e.kinds]
        sources += [(kind, value, None) for kind in kinds for value in self._leads().get(kind, ())]
        return [hop for tool in self.look_ups for hop, _ in self._hops(tool, sources) if hop.parameter]

    def finders(self, kinds: Sequence[int]) -> list[ToolSpec]:
        """The look-ups that need no key and lead to one of `kinds`, for a thing that is named in new words.

        A list of everything counts only if it has them itself: a way on from any of its rows is a guess.
        """
        found = []
        for tool in self.look_ups:
            needed = [each for each in tool.parameters if each.required]
            hops = self._hops_to(kinds).get(tool.name)
            if hops is not None and (needed or not hops) and not any(self.needs_key(tool, e) for e in needed):
                found.append(tool)
        return found

    def _leads(self) -> dict[int, list[str]]:
        """If the request names no thing, a way on from one of many rows would be a guess."""
        is_named = any(self.atlas.kinds[kind].form != "word" for e in self.mentions for kind in e.kinds)
        return {kind: values for kind, values in self.found.items() if is_named or len(set(values)) == 1}

    def _extend(
        self,
        way: Way,
        goal: ToolSpec,
        kinds: Sequence[int],
        said: Sequence[Mention],
        known: dict[int, list[str]],
    ) -> bool:
        """Add the first hops of the shortest ways. Of two as short, one that asks by key beats a listing."""
        sources: list[tuple[int, str, Mention | None]] = [(k, m.value, m) for m in said for k in m.kinds]
        sources += [(kind, value, None) for kind, values in known.items() for value in values]
        starts: dict[tuple[int, bool], list[tuple[Hop, Mention | None]]] = defaultdict(list)
        for tool in (each for each in self.look_ups if each.name != goal.name):
            if (rest := self._hops_to(kinds).get(tool.name)) is not None:
                for hop, mention in self._hops(tool, sources):
                    starts[rest + 1, hop.parameter is None].append((hop, mention))
        if not starts:
            return False
        values: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for hop, mention in starts[best := min(starts)]:
            values[hop.tool, hop.parameter] += hop.values
            way.used.update(filter(None, [mention]))
        way.next += [Hop(*key, tuple(dict.fromkeys(each))) for key, each in values.items()]
        way.hops += best[0]
        return True

    def _hops(
        self, tool: ToolSpec, sources: Iterable[tuple[int, str, Mention | None]]
    ) -> Iterator[tuple[Hop, Mention | None]]:
        for kind, value, mention in sources:
            for parameter in self._entrances(tool, {kind}):
                if not self.was_called(tool.name, parameter.name, value):
                    yield Hop(tool.name, parameter.name, (value,)), mention
            is_listing = not any(each.required for each in tool.parameters)
            if mention and is_listing and kind in self.gives(tool) and not self.was_called(tool.name):
                yield Hop(tool.name), mention

    def _hops_to(self, kinds: Sequence[int]) -> dict[str, int]:
        """By look-up, how many more must follow it before one of the kinds is known."""
        if (key := tuple(kinds)) not in self._distances:
            distances, wanted = self._distances.setdefault(key, {}), set(kinds)
            for hops in range(_MOST_HOPS):
                nearest = [e for e in self.look_ups if e.name not in distances and self.gives(e) & wanted]
                distances |= {each.name: hops for each in nearest}
                entrances = ((e, one) for e in nearest for one in self._entrances(e, self.takes(e)))
                wanted = {kind for each in entrances for kind in self.kinds(*each)}
        return self._distances[key]

    def _entrances(self, tool: ToolSpec, known: set[int]) -> Iterator[Parameter]:
        """The parameters that take a known kind, if no other key of the look-up is missing."""
        missing = {
            each.name
            for each in tool.parameters
            if each.required and self.needs_key(tool, each) and not self.candidates(tool, each)
        }
        for each in tool.parameters:
            # To share a status or another choice with something is not to belong to it.
            if missing <= {each.name} and type_of(each) != "enum" and known & set(self.kinds(tool, each)):
                yield each

    def gives(self, tool: ToolSpec) -> set[int]:
        return {each for each in self.atlas.gives.get(tool.name, {}).values() if each is not None}

    def _values(self, steps: Sequence[Step], named: set[str]) -> dict[int, list[str]]:
        values = defaultdict(list)
        for step in steps:
            if step.action and step.observation and not step.error:
                for kind, value in self.atlas.values_in(step.action.tool, _sifted(step.observation, named)):
                    values[kind].append(value)
        return values


def _sifted(observation: str, named: set[str]) -> str:
    """Only those rows of a list count that hold most of the request's values."""
    if isinstance(result := parsed(observation), str) or not named:
        return observation
    patterns = [re.compile(rf"(?<!\w){re.escape(each)}(?!\w)", re.I) for each in named if len(each) > 1]
    for _, rows in entries(result):
        if isinstance(rows, list) and all(isinstance(each, dict) for each in rows):
            counts = [sum(bool(each.search(str(row))) for each in patterns) for row in rows]
            most = max(counts, default=0)
            rows[:] = [row for row, count in zip(rows, counts, strict=True) if count == most]
    return json.dumps(result)

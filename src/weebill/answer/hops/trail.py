"""The ReAct loop of a question with several steps: a thought, a search or a computation, a checked result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from weebill.answer.hops import transcript as t
from weebill.answer.hops.computing import Side, computed
from weebill.answer.hops.facts import Fact, mean_the_same, read_facts, search_for_hop
from weebill.answer.hops.policy import next_line
from weebill.answer.hops.queries import queried_facts
from weebill.answer.hops.transcript import Line
from weebill.answer.search_tools import SEARCH, search
from weebill.kernel.answers import normalise
from weebill.kernel.episode import Action, Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import Outcome, Parameter, ToolSpec
from weebill.search.source import Source, labelled

COMPUTE = ToolSpec("compute", "Compare two facts.", (Parameter("operation"), Parameter("of")), read_only=True)

_NOTHING_BELOW = 0.1
_REFERENCE = re.compile(r"#(\d)")


@dataclass
class Trail:
    """The hops of one question, and the toolset that takes them."""

    run: Run
    source: Source
    question: str
    lines: list[Line] = field(default_factory=list)
    hops: list[list[Fact]] = field(default_factory=list)
    """What each hop may have found, the likeliest first. A second try adds to its hop."""
    sides: tuple[Side, ...] = ()
    result: str | None = None
    """What was computed from the `sides`."""
    is_whole: bool = False
    """The policy came to the end of its plan."""
    tools: Sequence[ToolSpec] = (SEARCH, COMPUTE)

    @property
    def facts(self) -> list[Fact]:
        return [each[0] for each in self.hops if each]

    @property
    def sought(self) -> str:
        """The kind of thing that the latest hop is for."""
        return next(each.sought for each in reversed(self.lines) if each.sought)

    def follow(self) -> Iterator[Step]:
        """Gives each step once it is taken. It ends with the plan, at a dead end, on a loop or at a limit."""
        run, asked = self.run, set[str]()
        with run.until_ended():
            while True:
                line, step = next_line(run, self.question, self.lines)
                if line.move in (t.SIMPLE, t.DONE):
                    self.is_whole = bool(self.lines) and step.reply is None and all(self.hops)
                    run.episode.usage += step.usage
                    return
                self.lines.append(line)
                if line.move == t.COMPUTE:
                    step.action = self._computation(line)
                    yield run.act(step, self)
                    return
                query = _REFERENCE.sub(lambda found: self.hops[int(found[1]) - 1][0].text, line.argument)
                step.action = search(query)
                is_loop = run.spec.early_stop and normalise(query) in asked
                asked.add(normalise(query))
                if is_loop:
                    step.observation = "That search has been made."
                yield run.act(step, self)
                if is_loop and line.move != t.AGAIN:
                    return
                best = self.hops[-1][:1]
                if not best and line.move == t.AGAIN:
                    return
                is_found = best and (best[0].chance >= _NOTHING_BELOW or line.move == t.AGAIN)
                self.lines[-1] = replace(line, result=best[0].text if is_found else t.NOTHING)

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        if action.tool == COMPUTE.name:
            operation, (one, other) = action.arguments["operation"], self.sides
            self.result = computed(operation, one, other)
            if (operation, self.result) == ("same", "no") and mean_the_same(one.text, other.text):
                self.result = "yes"
            self.is_whole = self.result is not None
            return Outcome(self.result or "These can't be compared.")
        evidence = search_for_hop(self.source, action.arguments["query"])
        if (found := queried_facts(self.run, evidence)) is None:
            found = read_facts(evidence, self.sought)
        earlier = self.hops.pop() if self.lines[-1].move == t.AGAIN else []
        self.hops.append(sorted([*earlier, *found], key=lambda each: -each.chance))
        if not found:
            return Outcome("Nothing was found.")
        fact = found[0]
        said = fact.text if fact.chance >= _NOTHING_BELOW else f"Nothing certain. Perhaps {fact.text}"
        shown = fact.wording or labelled(fact.sentence.passage, fact.sentence.text)
        return Outcome(
            f"{said} ({fact.chance:.0%} sure)\n{shown}",
            evidence=tuple(dict.fromkeys(part.cite() for each in found for part in each.grounds)),
        )

    def _computation(self, line: Line) -> Action:
        ends = (self.facts[len(self.facts) // 2 - 1], self.facts[-1])
        names = line.argument.partition(t.BETWEEN)[::2]
        self.sides = tuple(
            Side(name.strip(), end.text, end.odds) for name, end in zip(names, ends, strict=True)
        )
        values = [f"{each.name}: {each.text}" for each in self.sides]
        return Action(tool=COMPUTE.name, arguments={"operation": line.sought, "of": values})

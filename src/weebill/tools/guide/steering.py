"""At each turn, the calls that lead on to what the request is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from weebill.kernel.episode import Action, Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.facts import request_of
from weebill.tools.failures import is_fruitless
from weebill.tools.guide import Guide, guide_of
from weebill.tools.guide.aim import Aim, aim_of
from weebill.tools.guide.atlas import type_of
from weebill.tools.guide.offers import entered, narrowed, only_call
from weebill.tools.guide.ways import Hop, Situation
from weebill.tools.prompts import turns_of
from weebill.tools.relevance import words_in
from weebill.tools.second_tries import Options, shown_of

_OTHER_TOOLS = "What this model was taught is not used: it learnt other tools, or with another embedder."


@dataclass(frozen=True)
class Steering:
    """Like the policy, it keeps no state."""

    guide: Guide
    tools: Sequence[ToolSpec]
    aim: Aim

    @classmethod
    def of(cls, run: Run, offered: Sequence[ToolSpec]) -> "Steering | None":
        """None unless the model was taught these very tools."""
        if not (guide := guide_of(run.episode.model)):
            return None
        if (tools := guide.own_tools(offered)) is None:
            run.episode.notices += [_OTHER_TOOLS] * (_OTHER_TOOLS not in run.episode.notices)
            return None
        both = (_situation(guide, tools, run, f"{each.question} {run.task}") for each in run.history[-1:])
        now = _situation(guide, tools, run, request_of(run))
        return cls(guide, tools, aim_of(guide, tools, now, next(both, None)))

    def wanted(self, run: Run) -> list[str]:
        """The tools that the episode may need, the most needed first."""
        here, names = self._here(run, ()), []
        for goal in self.aim.goals:
            givers = (each.name for each in here.look_ups if here.gives(each) & here.takes(goal))
            names += [goal.name, *(hop.tool for hop in here.way_to(goal).next), *islice(givers, 2)]
        return list(dict.fromkeys(names))

    def options(self, run: Run, valid: Sequence[ToolSpec]) -> Options | Action:
        """An action, where the model need not be asked."""
        here, last = self._here(run, run.steps), (turns_of(run.steps) or [[]])[-1]
        tools, may_speak = self._choices(here, run, last)
        tools = [each for each in tools if any(each.name == other.name for other in valid)]
        if last and all(step.unsourced for step in last):
            held = {step.action.tool for step in last if step.action}
            tools = [each for each in tools if not (each.side_effects or each.name in held)]
        if not may_speak and (action := only_call(tools)):
            return action
        return Options(shown_of(run.steps), tools, may_speak or not tools)

    def doubted(self, action: Action) -> list[str]:
        """The arguments of a change that are keys of the wrong kind."""
        return self.guide.atlas.misfits(action.tool, action.arguments)

    def _choices(self, here: Situation, run: Run, last: Sequence[Step]) -> tuple[list[ToolSpec], bool]:
        """The tools that may come next, and whether words may instead."""
        aim, has_changed = self.aim, any(step.effect for step in run.steps)
        # Once it has begun, the model agrees that a tool is wanted, but it is apt to stop a hop short.
        if aim.goals and (aim.is_covered or last) and not any(map(is_fruitless, last)):
            # The model can choose fairly among changes only once each of them can be made.
            rivals = aim.rivals if aim.goals[0].side_effects and not has_changed else ()
            dues = (self._due(here, each) for each in (aim.goals[0], *rivals))
            if due := next(filter(None, dues), []) or self._naming(here):
                return due, False
        return self._open(here, may_check=not has_changed), True

    def _due(self, here: Situation, goal: ToolSpec) -> list[ToolSpec]:
        """The look-ups of which one must come next, if the request names what the goal needs."""
        way = here.way_to(goal)
        if way.lacking or here.was_called(goal.name):
            return []
        if way.next:
            return entered(here, way.next)
        # Where a list gave many keys, the list itself may be the answer.
        found = {value for each in here.takes(goal) for value in here.found[each]}
        is_ready = way.used or len(found) == 1
        return list(filter(None, [narrowed(here, goal)])) if is_ready and not goal.side_effects else []

    def _naming(self, here: Situation) -> list[ToolSpec]:
        """A result may give an ID where a name was asked for, and a less likely goal may know that name."""
        first, *others = self.aim.goals
        if first.side_effects or not here.was_called(first.name):
            return []
        for goal in (each for each in others if not (each.side_effects or here.was_called(each.name))):
            for each in goal.parameters:
                kinds = {kind: here.atlas.kinds[kind] for kind in here.kinds(goal, each)}
                ids = {value for kind in kinds for value in here.found[kind] if kinds[kind].is_key}
                if len(ids) == 1 and any(kind.form == "name" for kind in kinds.values()):
                    return entered(here, [Hop(goal.name, each.name, tuple(ids))])
        return []

    def _open(self, here: Situation, may_check: bool) -> list[ToolSpec]:
        """What leads to any of the goals, and what may give a change its amount or settle its condition."""
        hops: list[Hop] = []
        whole: list[ToolSpec] = []
        if not self.aim.goals:  # The router may only know too little of a look-up that never found anything.
            named = {hop.tool for hop in here.asking_about(here.mentions)}
            named |= {
                e.name
                for e in self.aim.look_ups[:1]
                if all(p.required for p in e.parameters) and not here.way_to(e).lacking
            }
            whole += [e for e in self.aim.look_ups if e.name in named or e.name not in here.atlas.gives]
        for goal in self.aim.goals:
            way = here.way_to(goal)
            if way.next and not way.lacking:
                hops += way.next
                continue
            whole += [goal, *_finders(here, goal, way.lacking)]
            numbers = (each for each in goal.parameters if type_of(each) in ("integer", "number"))
            if goal.side_effects and (may_check or any(not here.kinds(goal, each) for each in numbers)):
                checks = [*here.asking_about(here.mentions), *here.asking_about([], here.takes(goal))]
                hops += checks
                for each in self.aim.look_ups[:1]:
                    own = here.way_to(each)
                    whole += (
                        [] if own.lacking or own.next or each.name in {e.tool for e in checks} else [each]
                    )
        offered = (narrowed(here, each) for each in self.tools if each in whole)
        names = {each.name for each in whole}
        return [*filter(None, offered), *entered(here, [each for each in hops if each.tool not in names])]

    def _here(self, run: Run, steps: Sequence[Step]) -> Situation:
        return _situation(self.guide, self.tools, run, request_of(run), steps)


def _finders(here: Situation, goal: ToolSpec, lacking: Sequence[str]) -> list[ToolSpec]:
    """For a key that nothing leads to. A look-up that never found anything is judged by its description."""
    found = []
    for parameter in (each for each in goal.parameters if each.required):
        if parameter.name in lacking:
            found += here.finders(here.kinds(goal, parameter))
        if goal.side_effects and (parameter.name in lacking or not here.kinds(goal, parameter)):
            nouns = set(words_in(parameter.name)) - {"id"}
            for each in (each for each in here.look_ups if each.name not in here.atlas.gives):
                told = {word.removesuffix("s") for word in words_in(f"{each.name} {each.description}")}
                found += [each] if nouns & told else []
    return found


def _situation(
    guide: Guide, tools: Sequence[ToolSpec], run: Run, request: str, steps: Sequence[Step] = ()
) -> Situation:
    said = [run.spec.instructions or "", *(f"{turn.question}\n{turn.answer or ''}" for turn in run.history)]
    earlier = [e for turn in run.history for e in turn.steps if e.action and e.action.tool != FINISH]
    return Situation(guide.atlas, tools, request, steps, "\n".join(said), earlier)

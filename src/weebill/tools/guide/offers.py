"""Tools as the grammar offers them: with only those values that make sense now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from weebill.kernel.episode import Action
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.guide.atlas import choices_in, choices_of, type_of
from weebill.tools.guide.ways import Hop, Situation

_MOST_CANDIDATES = 100


def narrowed(here: Situation, tool: ToolSpec) -> ToolSpec | None:
    """A code can only be a known one of the right kind. None for a look-up that has nothing new to ask."""
    parameters, is_new = [], not here.was_called(tool.name)
    for each in tool.parameters:
        kinds, known = here.kinds(tool, each), here.candidates(tool, each)
        alike = [other for other in tool.parameters if other.required and here.kinds(tool, other) == kinds]
        if not tool.side_effects and _is_named_choice(here, each):
            parameters.append(replace(each, required=each.required or is_new))
        elif (
            choices_of(each) or not kinds or any(here.atlas.kinds[n].form in ("name", "word") for n in kinds)
        ):
            parameters.append(each)
        elif not here.is_given(kinds) or len(known) < len(alike):
            # The request may name one in a way that code can't read. A guess is held back later.
            parameters += [each] if each.required or known else []
        elif tool.side_effects or len(tool.parameters) > 1:
            parameters.append(_one_of(each, known))
        elif new := [value for value in known if not here.was_called(tool.name, each.name, value)]:
            parameters.append(_one_of(each, new))
        else:
            return None
    return replace(tool, parameters=tuple(parameters)) if parameters or tool.side_effects or is_new else None


def entered(here: Situation, hops: Sequence[Hop]) -> list[ToolSpec]:
    """Look-ups as hops: with the values that lead on, and no filter that the request does not name."""
    entrances: dict[str, dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for hop in hops:
        entrances[hop.tool][hop.parameter] += hop.values
    tools = []
    for tool in (each for each in here.look_ups if each.name in entrances):
        values = entrances[tool.name]
        parameters = (
            replace(_one_of(each, values[each.name]), required=each.required or len(values) == 1)
            if each.name in values
            else each
            for each in tool.parameters
            if each.name in values or each.required or _is_named_choice(here, each)
        )
        tools.append(replace(tool, parameters=tuple(parameters)))
    return tools


def only_call(tools: Sequence[ToolSpec]) -> Action | None:
    """The look-up, if just one can be made."""
    if len(tools) != 1 or (tool := tools[0]).side_effects:
        return None
    if not all(each.required and len(choices_of(each)) == 1 for each in tool.parameters):
        return None
    return Action(tool=tool.name, arguments={each.name: choices_of(each)[0] for each in tool.parameters})


def _is_named_choice(here: Situation, parameter: Parameter) -> bool:
    return len(choices_in(here.request, parameter)) == 1


def _one_of(parameter: Parameter, values: Sequence[str]) -> Parameter:
    is_number = type_of(parameter) == "integer"
    typed = [int(each) if is_number else each for each in values if each.isdecimal() or not is_number]
    if not 0 < len(typed) <= _MOST_CANDIDATES:
        return parameter
    return replace(parameter, schema={"enum": list(dict.fromkeys(typed))})

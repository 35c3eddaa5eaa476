"""The look-ups to which a result leads, since it holds just one value that each of them takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from weebill.kernel.episode import Action, Step
from weebill.kernel.schemas import first_option, is_plain_text
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.kinds import Field, fields_of, is_named_for, kind_of


@dataclass(frozen=True)
class Lead:
    tool: ToolSpec
    field: Field
    call: Action


def leads_from(result: Step, tools: Sequence[ToolSpec], steps: Sequence[Step]) -> Iterator[Lead]:
    """Those that none of the `steps` has followed."""
    fields = fields_of(result)
    for tool in (each for each in tools if not each.side_effects):
        for parameter in entrances(tool):
            own = [each for each in fields if each.kind == kind_of(parameter.name, tool.name)]
            if parameter.required and not own:  # As `find_driver(query)` takes a driver's ID.
                own = [each for each in fields if each.is_key and is_named_for(tool.name, each.kind)]
            if len({each.value for each in own}) == 1:
                value = str(own[0].value) if takes_text(parameter) else own[0].value
                call = Action(tool=tool.name, arguments={parameter.name: value})
                if all(call != step.action for step in steps):
                    yield Lead(tool, own[0], call)


def entrances(tool: ToolSpec) -> list[Parameter]:
    """The parameters with which alone the tool can be called."""
    needed = [each for each in tool.parameters if each.required]
    return needed * (len(needed) == 1) if needed else list(tool.parameters)


def takes_text(parameter: Parameter) -> bool:
    return is_plain_text(first_option(parameter.schema, parameter.schema))

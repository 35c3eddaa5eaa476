"""Flags that several commands share. Those of an agent are made from its spec."""

from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from weebill.kernel.spec import OPTIONS, TYPES, AgentSpec, Group

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Embed = Annotated[bool | None, Option(help=OPTIONS["embed"].help)]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Don't show the steps.")]

# A flag can't take a value only sometimes, so an option that is true or a name has a second flag.
_NAMING = {
    "wikipedia": ("wiki", "LANGUAGE_OR_URL", "Search this Wikipedia, or any MediaWiki."),
    "web": ("web_engine", "NAME_OR_URL", "Search the web with brave, ddgs, or this SearXNG."),
}
_YES = Option("--yes", "-y", help="Approve every action that has side effects.")


class AgentFlags:
    """Marks a command's `AgentSpec`, which stands for the flags of these groups and of the model."""

    def __init__(self, *groups: Group) -> None:
        self.parameters: list[Parameter] = []
        for group in (*groups, "model", "settings"):
            for name in (name for name, option in OPTIONS.items() if option.group == group):
                self._add_option(name)
            if group == "tools":
                self._add("yes", bool, _YES)

    def spec(self, **values: Any) -> AgentSpec:
        for name, (second, _, _) in _NAMING.items():
            values[name] = values.pop(second, None) or values.get(name)
        if values.pop("yes", False):
            values["approve"] = lambda proposal: True
        return AgentSpec().changed(**values)

    def _add_option(self, name: str) -> None:
        option, kind = OPTIONS[name], TYPES[name]
        flags, text = [option.flag] if option.flag else [], option.help
        if get_origin(kind) is tuple:
            kind, text = list[str], f"{text} Repeatable."
        elif name in _NAMING:
            kind, flags = bool, [f"--{name}"]
        elif option.read or str in get_args(kind):
            kind = str
        self._add(name, kind, Option(*flags, metavar=option.metavar, help=text))
        if name in _NAMING:
            second, metavar, text = _NAMING[name]
            self._add(second, str, Option(metavar=metavar, help=text))

    def _add(self, name: str, kind: Any, flag: object) -> None:
        annotation = Annotated[kind | None, flag]
        self.parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))


SourcesSpec = Annotated[AgentSpec, AgentFlags("sources")]
ToolsSpec = Annotated[AgentSpec, AgentFlags("sources", "tools")]
WorkspaceSpec = Annotated[AgentSpec, AgentFlags("sources", "tools", "workspace")]

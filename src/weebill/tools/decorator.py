"""The `@tool` decorator: a typed function, described for a model."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from weebill.kernel.errors import InputError
from weebill.kernel.tool_results import NO_RESULT, NOTHING_FOUND
from weebill.kernel.toolset import FINISH, ToolSpec, check_distinct
from weebill.tools.signature import ToolSignature

DEFAULT_TIMEOUT = 60.0

P = ParamSpec("P")
R = TypeVar("R")


class Tool(Generic[P, R]):
    """A function that a model may call. Calling it from Python calls the plain function."""

    def __init__(
        self,
        function: Callable[P, R],
        *,
        side_effects: bool | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        name: str | None = None,
        description: str | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        if schema is not None:
            from weebill.tools.schema_signature import unwrapped  # jsonschema is slow to import.

            schema, wrapping = unwrapped(schema)
            name, description = (
                name or wrapping.get("name"),
                wrapping.get("description") if description is None else description,
            )
        if isinstance(function, Tool):
            if function.side_effects or (side_effects is None and function.spec.is_vouched_for):
                side_effects = function.side_effects
            timeout = function.timeout if timeout == DEFAULT_TIMEOUT else timeout
            name = name or function.spec.name
            description = function.spec.description if description is None else description
            schema = function.schema if schema is None else schema
            function = function.function
        if not callable(function):
            raise InputError(
                f"A tool must be a function, not {function!r}. To name one, use @tool(name=...)."
            )
        named = function.func if isinstance(function, partial) else function
        name = name or str(getattr(named, "__name__", type(named).__name__))
        if not re.fullmatch(r"\w+(?:[.-]\w+)*", name):
            raise InputError(f"{name!r} can't be a tool's name. Give it one word, as in tool(f, name='add').")
        if timeout is not None and not timeout > 0:
            raise InputError(f"The timeout of the tool {name} must be a positive number of seconds, or None.")
        update_wrapper(self, function, updated=())
        self.function: Callable[P, R] = function
        self.side_effects: bool = bool(side_effects)
        self.timeout: float | None = timeout
        self.schema: Mapping[str, Any] | None = schema
        if schema is not None:
            from weebill.tools.schema_signature import SchemaSignature
        self.signature = (
            ToolSignature(name, function, _definer_locals(named))
            if schema is None
            else SchemaSignature(name, function, schema)
        )
        summary = _first_paragraph(named) if description is None else description
        self.spec: ToolSpec = ToolSpec(
            name,
            " ".join(summary.split()),
            self.signature.parameters,
            side_effects=self.side_effects,
            is_vouched_for=side_effects is False,
        )
        self.needs_callers_thread = timeout is None
        returns = getattr(named, "__annotations__", {}).get("return", Any)
        self.for_none = NO_RESULT if side_effects or returns in (None, "None") else NOTHING_FOUND
        """What an empty result means. A function that never returns anything is no look-up."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> "Tool[..., R]":
        """Binds a tool that was defined in a class body, as Python binds a method."""
        if instance is None or not self.signature.lacks_instance:
            return self
        bound: Tool[..., R] = object.__new__(Tool)
        vars(bound).update(vars(self))
        bound.function = MethodType(self.function, instance)
        bound.signature = self.signature.bound()
        return bound

    def __repr__(self) -> str:
        return f"<tool {self.spec.name}>"


class _Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Tool[P, R]: ...


@overload
def tool(
    function: Callable[P, R],
    /,
    *,
    side_effects: bool | None = ...,
    timeout: float | None = ...,
    name: str | None = ...,
    description: str | None = ...,
    schema: Mapping[str, Any] | None = ...,
) -> Tool[P, R]: ...
@overload
def tool(
    *,
    side_effects: bool | None = ...,
    timeout: float | None = ...,
    name: str | None = ...,
    description: str | None = ...,
    schema: Mapping[str, Any] | None = ...,
) -> _Decorator: ...
def tool(
    function: Callable[P, R] | None = None,
    /,
    *,
    side_effects: bool | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    name: str | None = None,
    description: str | None = None,
    schema: Mapping[str, Any] | None = None,
) -> Tool[P, R] | _Decorator:
    """Make a typed function, sync or async, into a tool.

    Args:
        side_effects: If True, it runs only after the agent's `approve` callback agrees. If False, weebill's
            own code may call it to look a value up.
        timeout: Seconds to wait for it. With None, a sync tool runs in the caller's thread for as long as
            it takes, which suits objects tied to that thread, such as a sqlite3 connection.
        name: Replaces the function's name.
        description: Replaces the first paragraph of its docstring.
        schema: A JSON Schema of the arguments, in place of the type hints. They are passed as keywords.
    """

    def decorate(function: Callable[P, R], /) -> Tool[P, R]:
        return Tool(
            function,
            side_effects=side_effects,
            timeout=timeout,
            name=name,
            description=description,
            schema=schema,
        )

    return decorate if function is None else decorate(function)  # type: ignore[return-value]


def as_tool(function: Callable[P, R]) -> Tool[P, R]:
    """The tool itself, or a plain function as `@tool` would make it."""
    return function if isinstance(function, Tool) else Tool(function)


def check_names(tools: Sequence[Tool[..., Any]]) -> None:
    """Raise InputError unless the tools can be offered to a model together."""
    for each in tools:
        name = each.spec.name
        if name.lower() == FINISH:
            raise InputError(f"A tool can't be called {name}: that is how the agent gives its answer.")
        if each.signature.lacks_instance:
            raise InputError(f"The tool {name} is a method. Take it from an instance of its class.")
    check_distinct(each.spec.name for each in tools)


def _first_paragraph(function: object) -> str:
    docstring = inspect.getdoc(function) or ""
    return re.split(r"\n\s*\n|\n(?=Args:|Arguments:|Returns:|:param )", docstring, maxsplit=1)[0]


def _definer_locals(function: object) -> Mapping[str, Any]:
    """The local names of the function that defines the tool, which a postponed annotation may refer to."""
    definer = getattr(function, "__qualname__", "").rpartition(".<locals>.")[0]
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_qualname != definer:
        frame = frame.f_back
    return dict(frame.f_locals) if frame else {}

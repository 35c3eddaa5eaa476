"""A function's parameters as JSON schemas, and a model's arguments as Python values."""

import copy
import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.fields import FieldInfo

from weebill.kernel.errors import InputError
from weebill.kernel.toolset import Parameter

_CONFIG = ConfigDict(populate_by_name=True, coerce_numbers_to_str=True, allow_inf_nan=False)
MAX_PROBLEMS = 3


class ArgumentError(Exception):
    """The arguments don't fit the function. The message is written for the model."""


class ToolSignature:
    """The parameters that a model may fill."""

    def __init__(self, name: str, function: Callable[..., Any], local_names: Mapping[str, Any]) -> None:
        self._name = name
        try:
            declared = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The parameters of the tool {name} can't be read: wrap it in a function."
            ) from error
        self.lacks_instance = inspect.isfunction(function) and bool(declared) and declared[0].name == "self"
        # What a partial has fixed, such as an account or a key, is not the model's to change.
        fixed = function.keywords if isinstance(function, partial) else {}
        offered = [each for each in declared[self.lacks_instance :] if each.name not in fixed]
        global_names = _global_names(function)
        self._slots = {each.name: _Slot(name, each, global_names, local_names) for each in offered}
        self.parameters = tuple(slot.parameter for slot in self._slots.values())

    def bound(self) -> Self:
        """The same signature for the method of an instance."""
        bound = copy.copy(self)
        bound.lacks_instance = False
        return bound

    def bind(self, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The positional and keyword arguments to call the function with. Raises ArgumentError."""
        if unknown := [name for name in arguments if name not in self._slots]:
            known = f"It takes {', '.join(self._slots)}." if self._slots else "It takes none."
            raise ArgumentError(f"{self._name} has no argument called {unknown[0][:40]}. {known}")
        positional, keywords, problems = [], {}, []
        for name, slot in self._slots.items():
            try:
                value = slot.convert(arguments[name]) if name in arguments else slot.default()
            except ArgumentError as problem:
                problems.append(str(problem))
                continue
            if slot.is_positional:
                positional.append(value)
            else:
                keywords[name] = value
        if problems:
            raise ArgumentError(" ".join(problems[:MAX_PROBLEMS]))
        return positional, keywords

    def identity(self, arguments: Mapping[str, Any]) -> object:
        """Equal for arguments that make the same call, however they are written. They must bind."""
        given = {name: _comparable(self._slots[name].convert(value)) for name, value in arguments.items()}
        return {
            name: value
            for name, value in given.items()
            if self._slots[name].parameter.required or value != _comparable(self._slots[name].default())
        }


class _Slot:
    """One parameter. It has a model of its own with a fixed field name, so that any name is safe."""

    def __init__(
        self,
        tool_name: str,
        declared: inspect.Parameter,
        global_names: dict[str, Any],
        local_names: Mapping[str, Any],
    ) -> None:
        name = declared.name
        if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
            stars = "*" if declared.kind == declared.VAR_POSITIONAL else "**"
            raise InputError(f"The tool {tool_name} takes {stars}{name}. A model needs each parameter named.")
        self.is_positional = declared.kind == declared.POSITIONAL_ONLY
        has_field = isinstance(declared.default, FieldInfo)
        self._default = declared.empty if has_field else declared.default
        try:
            annotation = _resolve(declared, global_names, local_names)
            definition = (annotation, declared.default if has_field else ...)
            self._model = create_model("Argument", __config__=_CONFIG, value=definition)
            whole = self._model.model_json_schema()
        except Exception as error:
            cause = str(error) if isinstance(error, NameError) else "a model can't write it as JSON"
            raise InputError(
                f"The parameter {name} of the tool {tool_name} has the type "
                f"{inspect.formatannotation(declared.annotation)}, which can't be used: {cause}."
            ) from error
        (schema,) = whole["properties"].values()
        schema.pop("title", None)
        if "$defs" in whole:
            schema["$defs"] = whole["$defs"]
        required = self._default is declared.empty and bool(whole.get("required"))
        self.parameter = Parameter(name, schema, required, default=self._default)

    def default(self) -> Any:
        if self.parameter.required:
            raise ArgumentError(f"The argument {self.parameter.name} is missing.")
        return self._validate({}) if self._default is inspect.Parameter.empty else self._default

    def convert(self, value: Any) -> Any:
        if expected := self._lossy_conversion(value):
            raise ArgumentError(self._complaint((), f"should be {expected}", value))
        try:
            return self._validate({"value": value})
        except ValidationError as error:
            problems = error.errors(include_url=False)
        if value is None and not self.parameter.required:
            return self.default()
        if isinstance(value, str):
            # Models quote lists, objects and numbered choices too.
            with suppress(ValueError, RecursionError):
                if isinstance(unquoted := json.loads(value), list | dict | int) and unquoted is not True:
                    return self._validate({"value": unquoted})
        complaints = (
            self._complaint(problem["loc"][1:], "is missing")
            if problem["type"] == "missing"
            else self._complaint(problem["loc"][1:], _as_predicate(problem["msg"]), problem["input"])
            for problem in problems[:MAX_PROBLEMS]
        )
        raise ArgumentError(" ".join(complaints))

    def _validate(self, fields: dict[str, Any]) -> Any:
        return vars(self._model.model_validate(fields))["value"]

    def _lossy_conversion(self, value: Any) -> str | None:
        """What was expected, where pydantic would read true as 1, or a year as seconds since 1970."""
        schema = self.parameter.schema
        options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
        if isinstance(value, bool) and all(option.get("type") in ("integer", "number") for option in options):
            return "a number"
        is_number = isinstance(value, int | float | str) and str(value).replace(".", "", 1).isdigit()
        if is_number and all(option.get("format") in ("date", "date-time") for option in options):
            return "a date such as 2024-12-31"
        return None

    def _complaint(self, path: tuple[int | str, ...], predicate: str, *given: Any) -> str:
        place = ".".join(str(part)[:40] for part in (self.parameter.name, *path))
        shown = "".join(f" (got {_brief(value)})" for value in given)
        return f"The argument {place} {predicate}{shown}."


def _comparable(value: Any) -> Any:
    """A model's fields without those at their default, which may be made anew each time, as an ID is."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {
            name: _comparable(inner)
            for name, inner in value
            if name in value.model_fields_set
            and (
                name not in fields
                or inner != fields[name].get_default(call_default_factory=True, validated_data=vars(value))
            )
        }
    if isinstance(value, dict):
        return {key: _comparable(inner) for key, inner in value.items()}
    return [_comparable(inner) for inner in value] if isinstance(value, list | tuple) else value


def _as_predicate(message: str) -> str:
    if message.startswith("Input should"):
        return message.removeprefix("Input ").split(", unable to ")[0].split(" or instance of ")[0]
    return f"is not valid: {message.removeprefix('Value error, ').rstrip('.')}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:60]}…"


def _resolve(
    declared: inspect.Parameter, global_names: dict[str, Any], local_names: Mapping[str, Any]
) -> Any:
    """One annotation at a time, because the return type may name something only a type checker imports."""
    if declared.annotation is declared.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"value": declared.annotation})
    try:
        return get_type_hints(holder, global_names, {}, include_extras=True)["value"]
    except NameError:
        return get_type_hints(holder, global_names, local_names, include_extras=True)["value"]


def _global_names(function: Callable[..., Any]) -> dict[str, Any]:
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    module = inspect.getmodule(inner)
    return getattr(inner, "__globals__", None) or (vars(module) if module else {})

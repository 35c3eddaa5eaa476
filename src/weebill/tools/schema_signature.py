"""The parameters of a tool that a JSON Schema describes, in place of its function's type hints."""

import inspect
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, Self

from jsonschema import Draft7Validator, Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from weebill.kernel.errors import InputError
from weebill.tools.schemas import SchemaArguments
from weebill.tools.signature import MAX_PROBLEMS, ArgumentError

_LONGEST_PROBLEM = 200


def unwrapped(schema: object) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """The arguments' schema, and what holds the tool's name and description: OpenAI's or MCP's wrapping."""
    if not isinstance(schema, Mapping):
        raise InputError(f"A tool's schema must be a dict, not {type(schema).__name__}.")
    outer = schema["function"] if isinstance(schema.get("function"), Mapping) else schema
    for key in ("parameters", "input_schema", "inputSchema"):
        if isinstance(outer.get(key), Mapping):
            return outer[key], outer
    return ({}, outer) if "name" in outer and "properties" not in outer else (outer, outer)


class SchemaSignature:
    """The function gets each argument as a keyword, under the schema's own name for it."""

    lacks_instance = False

    def __init__(self, name: str, function: Callable[..., Any], schema: Mapping[str, Any]) -> None:
        self._name, self._schema = name, _checked(name, schema)
        self._arguments = SchemaArguments(schema)
        self.parameters, self.identity = self._arguments.parameters, self._arguments.identity
        self._defaults = self._needed_defaults(function)

    def bound(self) -> Self:
        return self

    def bind(self, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """No positional arguments, and the keywords. Raises ArgumentError."""
        known = {each.name: each for each in self.parameters}
        if unknown := [name for name in arguments if name not in known]:
            takes = ", ".join(known) or "none"
            raise ArgumentError(f"{self._name} has no argument called {unknown[0][:40]}. It takes {takes}.")
        given = {
            name: value for name, value in arguments.items() if value is not None or known[name].required
        }
        sent = self._arguments.sent(arguments)
        # A model writes null for what it means to leave out. Where null is a valid value, it is sent.
        if self._faults(sent):
            sent = self._arguments.sent(given)
        if faults := self._faults(sent):
            raise ArgumentError(" ".join(map(_complaint, faults)))
        return [], self._defaults | sent

    def _faults(self, sent: dict[str, Any]) -> list[ValidationError]:
        kind = validator_for(self._schema, Draft202012Validator)
        # With a registry of its own, the validator fetches no reference from elsewhere.
        validator = kind(self._schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
        return list(islice(validator.iter_errors(sent), MAX_PROBLEMS))

    def _needed_defaults(self, function: Callable[..., Any]) -> dict[str, Any]:
        """The schema's defaults, for the parameters that have none in the function."""
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            return {}
        properties = self._arguments.sent({each.name: each for each in self.parameters})
        try:
            signature.bind(**properties)
        except TypeError as error:
            raise InputError(
                f"The function of the tool {self._name} does not fit its schema: {error}. "
                "It must take each property as a keyword, as `def f(**arguments)` does."
            ) from None
        return {
            name: properties[name].schema.get("default")
            for name, declared in signature.parameters.items()
            if name in properties and declared.default is declared.empty
        }


def _checked(name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Without a `$schema`, it is read by the newest draft that it is valid under."""
    if schema.get("type", "object") != "object":
        raise InputError(
            f"The schema of the tool {name} must have the type 'object', not {schema['type']!r}."
        )
    faults = []
    for default in (Draft202012Validator, Draft7Validator):
        kind = validator_for(dict(schema), default)
        try:
            kind.check_schema(dict(schema))
        except SchemaError as fault:
            faults.append(fault)
        else:
            return {**schema, "$schema": kind.META_SCHEMA["$schema"]}
    raise InputError(
        f"The schema of the tool {name} is not valid at {faults[0].json_path}: {faults[0].message}."
    )


def _complaint(fault: ValidationError) -> str:
    fault = best_match([fault])
    place = ".".join(map(str, fault.absolute_path))
    subject = f"The argument {place} is" if place else "The arguments are"
    return f"{subject} not valid: {fault.message[:_LONGEST_PROBLEM]}."

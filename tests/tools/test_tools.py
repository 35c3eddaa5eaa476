"""Defining tools, and loading them from a file."""

from __future__ import annotations

import sys
from datetime import date
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from weebill import Action, InputError, tool
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools.decorator import as_tool, check_names
from weebill.tools.functions import PythonTools
from weebill.tools.tool_file import load_tools

if TYPE_CHECKING:
    from decimal import Decimal


class Unit(Enum):
    KG = "kg"


class Order(BaseModel):
    count: int
    unit: Unit = Unit.KG


def call(function, /, **arguments):
    made = as_tool(function)
    return PythonTools([made]).step(Action(tool=made.spec.name, arguments=arguments))


def test_a_tool_is_described_and_still_callable():
    @tool
    def stock(item: str, shelf=1) -> Decimal:
        """Units of an item
        in the warehouse.

        Not for the model.
        """
        return len(item)

    parameters = (Parameter("item"), Parameter("shelf", {}, required=False))
    assert stock.spec == ToolSpec("stock", "Units of an item in the warehouse.", parameters)
    assert (stock("bolt"), stock.__name__, stock.side_effects, stock.timeout) == (4, "stock", False, 60)
    assert as_tool(stock) is stock


def test_options():
    made = tool(side_effects=True, timeout=None, name="go", description="Goes.")(lambda: 1)
    assert (made.spec, made.side_effects, made.timeout) == (
        ToolSpec("go", "Goes.", side_effects=True),
        True,
        None,
    )
    assert tool(made, name="renamed").side_effects


def test_rich_types_have_schemas_that_stand_alone_and_arrive_as_python_values():
    class Local(BaseModel):
        on: date

    def place(
        orders: list[Order],
        local: Local,
        level: Literal[1, 2],
        /,
        size: Annotated[int, Field(gt=0, description="How big.")] = 5,
        *,
        tags: list[str] = Field(default_factory=list),  # noqa: B008
        note: str | None = None,
    ):
        assert (orders, local.on, level) == ([Order(count=2)], date(2024, 5, 1), 2)
        assert (size, tags, note) == (5, [], None)

    orders, _, _, size, tags, _ = as_tool(place).spec.parameters
    assert set(orders.schema["$defs"]) == {"Order", "Unit"}
    assert size.schema == {"type": "integer", "exclusiveMinimum": 0, "description": "How big."}
    assert not tags.required
    assert (
        call(place, orders='[{"count": "2"}]', local={"on": "2024-05-01"}, level="2", size=None).error is None
    )


@pytest.mark.filterwarnings("error")
def test_any_parameter_name_works():
    def odd(schema: int, json: int, model_config: int, _x: int, value: int):
        return schema + json + model_config + _x + value

    assert call(odd, schema=1, json=1, model_config=1, _x=1, value="1").observation == "5"


def test_methods_and_partials():
    class Counter:
        step = 2

        def plain(self, n: int):
            return n * self.step

        @tool
        def decorated(self, n: int):
            return n + self.step

    def scaled(n: int, factor: int):
        return n * factor

    assert call(Counter().plain, n=3).observation == "6"
    assert call(Counter().decorated, n=3).observation == "5"
    assert Counter().decorated(1) == 3
    assert call(partial(scaled, factor=3), n=3).observation == "9"
    assert call(partial(scaled, factor=3), n=3, factor=1).error
    with pytest.raises(InputError, match="instance"):
        check_names([Counter.decorated])


def test_an_unusable_definition_names_its_cause():
    class Opaque: ...

    def star(*items: int): ...
    def stars(**options: int): ...
    def opaque(thing: Opaque): ...
    def unknown(amount: Decimal): ...

    causes = {star: r"\*items", stars: r"\*\*options", opaque: "thing.*Opaque", unknown: "not defined"}
    for function, cause in {**causes, (lambda: 1): "name", "search": "must be a function"}.items():
        with pytest.raises(InputError, match=cause):
            tool(function)
    with pytest.raises(InputError, match="timeout"):
        tool(timeout=0)(star)


@pytest.mark.parametrize("names", [["a", "a"], ["finish"]])
def test_names_must_be_free(names):
    with pytest.raises(InputError, match=names[0]):
        check_names([tool(lambda: 1, name=name) for name in names])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"n": "twenty"}, 'n should be a valid integer (got "twenty")'),
        ({"n": 2.5}, "n should be a valid integer"),
        ({"n": True}, "n should be a number"),
        ({"n": "true"}, "n should be a valid integer"),
        ({}, "n is missing"),
        ({"n": 1, "m": 1}, "no argument called m. It takes n, unit, order, day"),
        ({"n": 1, "unit": "lb"}, "unit should be 'kg'"),
        ({"n": 1, "order": {}}, "order.count is missing"),
        ({"n": 1, "day": "0"}, "day should be a date"),
    ],
)
def test_a_bad_argument_is_explained(arguments, expected):
    def book(n: int, unit: Unit = Unit.KG, order: Order | None = None, day: date | None = None):
        pytest.fail("must not run")

    outcome = call(book, **arguments)
    assert expected in outcome.error
    assert outcome.error in outcome.observation


IMPORT = "from weebill.tools.decorator import tool\n"


@pytest.fixture
def tools_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path / "my tools.py"


def test_a_file_with_a_bom_a_sibling_and_a_dataclass(tools_file):
    tools_file.with_name("weebill_test_sibling.py").write_text("FACTOR = 3\n")
    source = f"""from __future__ import annotations
{IMPORT}
from dataclasses import dataclass
from weebill_test_sibling import FACTOR

@dataclass
class Box:
    side: int

@tool
def scale(box: Box): return box.side * FACTOR

alias = scale
def unmarked(): ...
if __name__ == "__main__": raise SystemExit
"""
    tools_file.write_text(source, encoding="utf-8-sig")
    (scale,) = load_tools(tools_file)
    assert call(scale, box={"side": "2"}).observation == "6"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "Can't read"),
        ("x = 1\ndef (", "line 2: SyntaxError"),
        ("\n\n1 / 0", "line 3: ZeroDivisionError"),
        ("raise SystemExit(3)", "line 1: SystemExit"),
        ("\0", "null bytes"),
        ("def f(): ...", "has no tools"),
        (IMPORT + "@tool\ndef f(*a): ...", r"line 2: The tool f takes \*a"),
    ],
)
def test_a_bad_file_names_its_cause(tools_file, source, cause):
    if source is not None:
        tools_file.write_text(source)
    with pytest.raises(InputError, match=cause):
        load_tools(tools_file)

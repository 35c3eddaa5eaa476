"""Tools that a JSON Schema describes."""

import pytest
from common import play

from weebill import InputError, tool

ORDER = {
    "type": "object",
    "description": "Order an item.",
    "properties": {
        "item": {"type": "string"},
        "quantity": {"type": "integer", "minimum": 1, "default": 1},
        "ship-to": {"$ref": "#/$defs/Place"},
    },
    "required": ["item"],
    "$defs": {"Place": {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}},
}


def calls(*written, schema=ORDER, **options):
    got = []
    made = tool(lambda **arguments: got.append(arguments), schema=schema, name="order", **options)
    replies = [f"Action: order({each})" for each in written]
    episode, model = play(replies, tools=[made], strategy="act", approve=lambda action: True)
    return got, episode, model


def test_the_function_gets_the_schemas_own_names_and_types():
    got, _, model = calls('item=7, quantity="2", ship_to={"town": "Cork"}', 'item="nut", quantity=null')
    assert got == [{"item": "7", "quantity": 2, "ship-to": {"town": "Cork"}}, {"item": "nut"}]
    assert "Order an item." in model.prompts[0]


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ('item="a", quantity=0', "quantity is not valid: 0 is less than the minimum of 1"),
        ('item="a", ship_to={"city": "Cork"}', "'town' is a required property"),
        ('item="a", colour="red"', "no argument called colour"),
    ],
)
def test_arguments_that_break_the_schema_never_reach_the_function(written, told):
    got, episode, _ = calls(written)
    assert got == [] and told in episode.steps[0].observation


def test_a_spelt_out_default_is_the_same_call():
    got, _, _ = calls('item="a"', 'quantity=1.0, item="a"', side_effects=True)
    assert got == [{"item": "a"}]


@pytest.mark.parametrize(
    "wrapped",
    [
        {"type": "function", "function": {"name": "buy", "description": "Buy it.", "parameters": ORDER}},
        {"name": "buy", "description": "Buy it.", "inputSchema": ORDER},
    ],
)
def test_a_whole_definition_gives_the_name_and_description(wrapped):
    @tool(schema=wrapped)
    async def order(item, quantity, **rest):
        return f"{quantity} {item}"

    episode, model = play(['Action: buy(item="nut")'], tools=[order], strategy="act")
    assert episode.steps[0].observation == "1 nut" and "Buy it." in model.prompts[0]


@pytest.mark.parametrize(
    ("function", "schema", "told"),
    [
        (lambda arguments: 1, ORDER, "does not fit its schema"),
        (lambda **given: 1, {"type": "string"}, "must have the type 'object'"),
        (lambda **given: 1, {"properties": {"a": {"type": "float"}}}, r"not valid at \$.properties.a.type"),
        (lambda **given: 1, "{}", "must be a dict"),
    ],
)
def test_a_schema_that_cannot_work_is_refused_at_once(function, schema, told):
    with pytest.raises(InputError, match=told):
        tool(function, schema=schema, name="f")

"""Tools with no, several or structured arguments, and properties that hold for any reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Action
from weebill.kernel.parsing import parse_reply
from weebill.kernel.toolset import Parameter, ToolSpec

INTEGER = {"type": "integer"}
CITY = {"type": "object", "properties": {"name": {"type": "string"}, "size": INTEGER}, "required": ["name"]}
TOOLS = [
    ToolSpec("now"),
    ToolSpec("add", parameters=(Parameter("a", INTEGER), Parameter("b", INTEGER))),
    ToolSpec("square", parameters=(Parameter("n", INTEGER),)),
    ToolSpec("run", parameters=(Parameter("code"),)),
    ToolSpec("write_file", parameters=(Parameter("path"), Parameter("content"))),
    ToolSpec("find", parameters=(Parameter("words"), Parameter("limit", INTEGER, required=False))),
    ToolSpec("ls", parameters=(Parameter("folder", required=False),)),
    ToolSpec("total", parameters=(Parameter("numbers", {"type": "array", "items": INTEGER}),)),
    ToolSpec("paint", parameters=(Parameter("colour", {"enum": ["red", "colour"]}),)),
    ToolSpec("keep", parameters=(Parameter("key"), Parameter("value", {}))),
    ToolSpec("finish", parameters=(Parameter("answer", {"$ref": "#/$defs/City", "$defs": {"City": CITY}}),)),
]
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)

CALLS = [
    *(
        (call, {})
        for call in ["now", "now[]", "now()", "now{}", "now[None]", "now\nAction Input: N/A", "ls[]"]
    ),
    *(
        (call, {"a": 1, "b": 2})
        for call in [
            "add(a=1, b=2)",
            "add(1, b=2)",
            "add(\n  1,\n  2,\n)",
            "add (1, 2)",
            "add[1, 2]",
            "add[[1, 2]]",
            "add[b=2, A=1]",
            "add[a: 1, b: 2]",
            'add[{"a": 1, "b": 2}]',
            'add{"a":1,"b":2}',
            "add a=1, b=2",
            "add\nAction Input: 1, 2",
            "add\nAction Input: (1, 2)",
            "add\nAction Input: a=1, b=2",
            "add\nAction Input:\n- a: 1\n- b: 2",
            "<function=add><parameter=a>1</parameter><parameter=b>\n2\n</parameter></function>",
        ]
    ),
    ('add(a="20", b=twenty)', {"a": "20", "b": "twenty"}),
    ("add(a=1, b=2, c=3)", {"a": 1, "b": 2, "c": 3}),
    ("square[-4]", {"n": -4}),
    ("add\nAction Input: {'a': 1 + 1, 'b': 2}", {"a": "1 + 1", "b": 2}),
    ("square[2 * (1 + 1)]", {"n": "2 * (1 + 1)"}),
    ("run[\n    x = 1\n    y = [x]\n]", {"code": "    x = 1\n    y = [x]"}),
    ("run[code = 1\nprint(code)]", {"code": "code = 1\nprint(code)"}),
    ('run[print("]")\nprint("[")]', {"code": 'print("]")\nprint("[")'}),
    ('run[a = "["\nb = [1]\nc = 2]', {"code": 'a = "["\nb = [1]\nc = 2'}),
    ("run((1 + 2) * 3)", {"code": "(1 + 2) * 3"}),
    ('run("""x = "a"\nprint(x)""")', {"code": 'x = "a"\nprint(x)'}),
    ("run\nAction Input:\n```python\nx = 1\n\ninput: 2\n```\nDone.", {"code": "x = 1\n\ninput: 2"}),
    ("run\nAction Input: x = 1\n\nprint(x)", {"code": "x = 1\n\nprint(x)"}),
    ('run\nAction Input: """Doc."""\nx = 1', {"code": '"""Doc."""\nx = 1'}),
    (r'write\_file(r"C:\new", "\d\n")', {"path": r"C:\new", "content": "\\d\n"}),
    ('Write File(path=007, content="")', {"path": "007", "content": ""}),
    ("write_file[http://a/b, it's 9:30]", {"path": "http://a/b", "content": "it's 9:30"}),
    (
        'write_file{"path": "a", "content": "x\nObservation: )}"}',
        {"path": "a", "content": "x\nObservation: )}"},
    ),
    ("find[Cork, Ireland]", {"words": "Cork, Ireland"}),
    ("find[Cork, limit=3]", {"words": "Cork", "limit": 3}),
    ('find["Cork", 3]', {"words": "Cork", "limit": 3}),
    ('find(words="Cork", limit=None)', {"words": "Cork"}),
    ("ls[src]", {"folder": "src"}),
    *(
        (call, {"numbers": [1, 2]})
        for call in [
            "total[1, 2]",
            "total[[1, 2]]",
            "total(1, 2)",
            "total((1, 2))",
            'total(numbers="[1, 2]")',
        ]
    ),
    ("total[1]", {"numbers": [1]}),
    ("total[[]]", {"numbers": []}),
    ('paint["red"]', {"colour": "red"}),
    ("paint[colour]", {"colour": "colour"}),
    ("keep('k', {'a': True, \"b\": [null, 1e3]})", {"key": "k", "value": {"a": True, "b": [None, 1000.0]}}),
    ('keep("k", {"type": "string"})', {"key": "k", "value": {"type": "string"}}),
]


@pytest.mark.parametrize(("call", "arguments"), CALLS)
def test_arguments_reach_their_parameters(call, arguments):
    reading = parse_reply(f"Action: {call}", TOOLS)
    assert reading.error is None
    assert reading.action.arguments == arguments


@pytest.mark.parametrize("call", ["now", "now[]", "now()", "square[4]", "add(a=1, b=2)", 'find(words="x")'])
def test_the_taught_forms_need_no_repair(call):
    assert parse_reply(f"Thought: Go.\nAction: {call}\n", TOOLS).repairs == ()


@pytest.mark.parametrize("reply", [r'Action: write\_file("a", "b")', "action: run\ninput: x"])
def test_a_loose_name_or_label_is_recorded_as_a_repair(reply):
    reading = parse_reply(reply, TOOLS)
    assert reading.action and reading.repairs


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("add[1]", "needs a value for b"),
        ("add", "a and b"),
        ("add(1, 2, 3)", "only a, b"),
        ("add(1, a=2)", "twice"),
        ("add(a=1, b=2", "closing"),
        ("run[x = [1]\ny = 2", "closing"),
        ('write_file(path="a", content="say "hi"")', "quotes"),
        ('find(words="a "b"", limit=3)', "quotes"),
        ("now[tomorrow]", "no arguments"),
        (f"finish[{json.dumps(CITY)}]", "description"),
    ],
)
def test_no_argument_is_guessed(call, cause):
    assert cause in parse_reply(f"Action: {call}", TOOLS).error


@pytest.mark.parametrize(
    "reply",
    [
        'Action: finish[{"name": "now", "size": 1}]',
        'Action: finish[{"answer": {"name": "now", "size": 1}}]',
        'Action: finish(name="now", size=1)',
        'Action: finish(answer={"name": "now", "size": 1})',
        'Final Answer: {"name": "now", "size": 1}',
        'Final Answer:\n```json\n{"name": "now", "size": 1}\n```',
        '{"name": "now", "size": 1}',
        '{"name": "finish", "arguments": {"name": "now", "size": 1}}',
    ],
)
def test_a_structured_answer(reply):
    expected = Action(tool="finish", arguments={"answer": {"name": "now", "size": 1}})
    assert parse_reply(reply, TOOLS).action == expected


@pytest.mark.parametrize("answer", ["yes", {"inner": 1}])
def test_a_structured_answer_may_have_a_field_called_answer(answer):
    schema = {"type": "object", "properties": {"answer": {}, "sure": {"type": "boolean"}}}
    tools = [ToolSpec("finish", parameters=(Parameter("answer", schema),))]
    value = {"answer": answer, "sure": True}
    for written in (value, {"answer": value}):
        assert parse_reply(f"Action: finish[{json.dumps(written)}]", tools).action.arguments == {
            "answer": value
        }


FRAGMENTS = [
    *"[](){}\"'`,:=\\*\n <>.1",
    *["Action: ", "Thought: ", "Action Input: ", "Final Answer: ", "Observation: ", "<think>", "</think>"],
    *["```", "<tool_call>", "<function=run>", "<parameter=code>", "</parameter>", "think", "null", "\ud800"],
    *['{"name": ', '"arguments": ', '{"action": ', '"run"', '"add"', "a=", "code", "Action: run", "\\ud800"],
    *(tool.name for tool in TOOLS),
]
BRACKETED = st.recursive(
    st.text("ab \n(){}\"'\\,=:*`"),
    lambda inner: st.builds("{}[{}]{}".format, inner, inner, inner),
    max_leaves=7,
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@quick
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join) | st.text())
def test_any_reply_gives_an_action_or_an_error(reply):
    reading = parse_reply(reply, TOOLS)
    assert (reading.action is None) != (reading.error is None)
    assert reading.action is None or reading.action.model_dump_json()


@quick
@given(VALUES, st.booleans())
def test_a_call_with_json_values_round_trips(value, ascii_only):
    written = json.dumps(value, ensure_ascii=ascii_only)
    reading = parse_reply(
        f'Thought: Go.\nAction: keep(key="k", value={written})', TOOLS, accept_placeholder=True
    )
    assert (reading.action.arguments, reading.repairs) == ({"key": "k", "value": value}, ())


@quick
@given(BRACKETED.filter(lambda text: text and text == text.strip()))
def test_bracketed_text_round_trips(text):
    reading = parse_reply(f"Thought: Go.\nAction: run[{text}]", TOOLS)
    assert (reading.action.arguments, reading.repairs) == ({"code": text}, ())


@pytest.mark.parametrize("start", ["", "Action: run", "Action: add(", "Action: add\nAction Input: "])
@pytest.mark.parametrize("unit", ["[", '{"action":', "\n", "run[", "</think>", "Action:\n"])
def test_degenerate_replies_end(start, unit):
    assert parse_reply(start + unit * 2000, TOOLS).error

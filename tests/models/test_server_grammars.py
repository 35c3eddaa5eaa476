import json
import re

import pytest

from weebill.kernel.grammar import Choice, Json, Series, Text
from weebill.models.grammars.gbnf import to_gbnf
from weebill.models.grammars.lark import to_lark
from weebill.models.grammars.matching import keeps_to
from weebill.models.servers.json_form import is_strict, json_form

CALL = Series(("f(n=", Json({"type": "integer", "minimum": 0}), Choice(("", ", all")), ")"))


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        (Text(3), ["a", "a c", "abc\n"], ["", " a", "abcd", "a\nb"]),
        (Text(9, barred_openings=("not",)), ["no", "nor"], ["not", "nothing"]),
        (Series((Text(9, ""), "]")), ["a]", "a]\nb]"], ["]", "a]b"]),
        (CALL, ["f(n=1)", "f(n=12, all)"], ["f(n=-1)", 'f(n="1")', "f(n=1", "f(n=1) and"]),
        (Json({"type": "number"}), ["1.5"], ["NaN", "[" * 5000]),
        (Json({"$ref": "other.json"}), ["1"], ["one"]),
    ],
)
def test_a_reply_is_checked_against_its_rule(rule, good, bad):
    assert [text for text in good + bad if keeps_to(text, rule)] == good


def test_gbnf_has_plain_names_and_no_repetition_that_is_endless_or_too_long_for_llama_cpp():
    tree = {"properties": {"my_name": {"type": "string", "maxLength": 9999}, "kids": {"$ref": "#/$defs/a_b"}}}
    schema = {"$defs": {"a_b": {"type": "array", "items": {"$ref": "#"}}}, **tree}
    grammar = to_gbnf(Series((Text(5000), Json(schema), Json({}))))
    bare = re.sub(r'"[^"\\]*(\\.[^"\\]*)*"|\[[^]]*\]', "", grammar)
    assert not set("_*+") & set(bare)
    assert max(map(int, re.findall(r",(\d*)\}", bare))) == 1999
    assert set(re.findall(r"\br\d+\b", bare)) == set(re.findall(r"^r\d+", bare, re.MULTILINE))


def test_the_embedded_engines_grammar_bounds_strings_arrays_and_keys_too():
    schema = {"type": "object", "properties": {"names": {"type": "array", "items": {"type": "string"}}}}
    sent = json.loads(to_lark(Json(schema)).partition("%json ")[2])
    names = sent["properties"]["names"]
    assert names["maxItems"] and names["items"]["maxLength"]
    assert sent["additionalProperties"] is sent["x-guidance"]["whitespace_flexible"] is False


def test_a_faulty_schema_allows_any_value():
    assert to_gbnf(Json({"type": "integer", "minimum": None})) == to_gbnf(Json({}))


def test_only_one_open_place_fits_a_schema():
    assert json_form(CALL) is json_form(Text(9)) is None
    assert json_form(Series((Choice(tuple("abcdefg")),) * 30)) is None
    form = json_form(Series(("go ", Choice(("up", Series(("to ", Choice(("a", "b")))))), ".")))
    assert form.value["enum"] == ["up", "to a", "to b"]
    assert form.unwrapped('{"answer": "to a"}') == "go to a."


def test_a_schema_is_strict_only_if_every_key_is_required():
    optional = {"type": "object", "properties": {"a": {"type": "integer"}}}
    assert is_strict(json_form(Json(optional | {"required": ["a"]})).schema)
    assert not is_strict(json_form(Json({"type": "array", "items": optional})).schema)

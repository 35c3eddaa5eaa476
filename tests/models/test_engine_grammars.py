"""Grammars and templates on the real engine. Its model is random, so only a grammar makes it write sense."""

import json
import re
from contextlib import closing

import pytest
from models.toy_model import write_toy_model

from weebill import Message, Request, load_model
from weebill.kernel.grammar import LONGEST_ARRAY, LONGEST_STRING, Choice, Json, Series
from weebill.kernel.schemas import sample_of, type_name
from weebill.models.grammars.lark import to_lark


def replies(model, grammar, count=12, tokens=12):
    asked = {"grammar": grammar, "max_tokens": tokens, "temperature": 2}
    return [model.generate(Request((Message("user", "Go."),), seed=n, **asked)) for n in range(count)]


@pytest.fixture(scope="module", params=[False, True], ids=["llguidance", "space prefix"])
def model(request, tmp_path_factory):
    file = write_toy_model(tmp_path_factory.mktemp("toy") / "toy.gguf", space_prefix=request.param)
    with closing(load_model(file)) as model:
        yield model


def test_a_space_comes_only_where_the_grammar_has_one(model):
    found = replies(model, Series(("f[", Choice(("yes", "not so")), "]")))
    assert {(each.text, each.constraint_held) for each in found} == {("f[yes]", True), ("f[not so]", True)}


@pytest.mark.parametrize(
    "odd",
    [
        {"type": "string", "pattern": r"^(?!\.)(?!.*\.\.)[a-z.]+@[a-z]+$"},
        {"type": "string", "pattern": r"^(a)\1$"},
        {"type": "float"},
        {"type": "number", "minimum": 0, "exclusiveMinimum": True},
        {"$ref": "#/components/missing"},
    ],
)
def test_a_schema_that_llguidance_refuses_does_not_free_the_other_calls(model, odd):
    grammar = Choice((Series(("mail(to=", Json(odd), ")")), "stock()"))
    assert {each.text[:7] for each in replies(model, grammar)} == {"mail(to", "stock()"}


def test_a_reply_that_is_cut_off_did_not_keep_to_its_grammar(model):
    (reply,) = replies(model, "far too long", count=1, tokens=3)
    assert (reply.truncated, reply.constraint_held) == (True, False)


def test_trying_a_grammar_does_not_count_as_a_cached_prompt(model):
    request = Request((Message("user", "An unseen prompt. " * 9),), grammar=Json({"enum": [77]}))
    assert model.generate(request).usage.cached_tokens < 20


def test_an_object_that_lists_no_keys_takes_any(model):
    assert any(
        each.text.startswith('{"') for each in replies(model, Json({"type": "object", "properties": {}}))
    )
    closed = {"type": "object", "properties": {}, "additionalProperties": False}
    assert {each.text for each in replies(model, Json(closed))} == {"{}"}


def test_a_pattern_and_the_keys_of_every_part_are_enforced(tmp_path):
    code = {"type": "string", "pattern": r"^[A-C]\d$"}
    parts = [{"type": "object", "properties": {key: code}, "required": [key]} for key in ("a", "b")]
    with closing(load_model(write_toy_model(tmp_path / "toy.gguf"))) as model:
        (reply,) = replies(model, Json({"allOf": parts}), count=1, tokens=30)
    assert re.match(r'\{"a": "[A-C]\d", "b": "[A-C]\d"', reply.text)


def test_a_grammar_is_applied_with_the_vocabulary_of_the_model_that_is_open_now(tmp_path):
    files = [write_toy_model(tmp_path / f"{letters}.gguf", letters=letters) for letters in ("helo", "oleh")]
    for file in files * 8:
        with closing(load_model(file)) as model:
            assert replies(model, "hello", count=1)[0].text == "hello"


def test_a_list_of_types_is_bounded_under_any_key():
    inner = {"enum": {"type": ["string", "null"]}, "type": {"type": ["null", "array"]}}
    sent = json.loads(to_lark(Json({"type": ["object", "null"], "properties": inner})).partition("%json ")[2])
    assert sent["properties"]["enum"]["maxLength"] == LONGEST_STRING
    assert sent["properties"]["type"]["maxItems"] == LONGEST_ARRAY
    assert sent["additionalProperties"] is False


@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["integer", "null"]},
        {"type": ["null", "integer"]},
        {"anyOf": [{"type": "null"}, {"type": "integer"}]},
        {"type": "integer", "anyOf": [{"minimum": 1}, True]},
        {"allOf": [{"$ref": "#/definitions/n"}], "definitions": {"n": {"type": "integer"}}},
    ],
)
def test_a_number_is_shown_as_one_however_its_schema_says_so(schema):
    assert (type_name(schema), sample_of(schema)) == ("int", 1)


@pytest.mark.parametrize(
    ("header", "ending"),
    [
        ("<|channel|>final<|message|>", "<|start|>assistant<|channel|>final<|message|>Answer:"),
        (" ", "<|start|>assistantAnswer:"),
    ],
)
def test_a_prefill_follows_the_whole_header_of_a_turn(tmp_path, header, ending):
    template = (
        "{% for m in messages %}<|start|>{{ m.role }}"
        f"{{{{ '{header}' if m.role == 'assistant' else '<|message|>' }}}}"
        "{{ m.content }}<|end|>{% endfor %}{% if add_generation_prompt %}<|start|>assistant{% endif %}"
    )
    with closing(load_model(write_toy_model(tmp_path / "toy.gguf", template=template))) as model:
        tokens = model.prompt_tokens([Message("user", "Why?")], "Answer:")
        assert model.engine.call("/detokenize", {"tokens": tokens})["content"].endswith(ending)

"""Reading forced text, and drafting, change how fast a reply comes and nothing else."""

from contextlib import closing
from dataclasses import replace

import pytest
from models.toy_model import write_toy_model

from weebill import Message, Request, load_model
from weebill.kernel.grammar import Choice, Json, Repeat, Series, Text
from weebill.models.forced_text import write_in_stages
from weebill.models.grammars.matching import keeps_to
from weebill.models.grammars.remainder import MidValueError, openings, remainder

SMALL = {"type": "integer", "minimum": 0, "maximum": 99}


def arguments(required, **properties):
    return Json(
        {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    )


def calls_of(**tools):
    named = tuple(Series((f'{name}", "arguments": ', each)) for name, each in tools.items())
    return Series(('<call>{"name": "', Choice(named), "}</call>"))


CALL = calls_of(
    get_order=arguments(["id", "größe"], id=SMALL, note={"enum": ["a", "b"]}, größe={"type": "boolean"}),
    get_orders=arguments([], limit=SMALL),
    stop=arguments(["why"], why={"type": "string", "maxLength": 3}),
)
CALLS = Repeat(CALL, "\n")
TURN = Choice((CALLS, Series((Text(4, without="<"), Choice((CALLS, ""))))))
ORDER = '<call>{"name": "get_order", "arguments": {"id": 7, "größe": true}}</call>'
STOP = '<call>{"name": "stop", "arguments": {"why": "<"}}</call>'


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_toy_model(tmp_path_factory.mktemp("toy") / "toy.gguf")


@pytest.fixture(scope="module")
def model(file):
    with closing(load_model(file)) as model:
        yield model


def asked(number, grammar, **options):
    return Request((Message("user", "Go."),), prefill=str(number), grammar=grammar, **options)


@pytest.mark.parametrize(
    "reply", [ORDER, f"Ok{STOP}", f"{ORDER}\n{STOP}", ORDER.replace("7", '7, "note": "b"')]
)
def test_what_remains_of_a_rule_takes_the_rest_of_a_reply_and_no_other(reply):
    for cut in range(reply.index("<") + 1, reply.index('"arguments"') + len('"arguments": {"id"')):
        rest = remainder(TURN, reply[:cut])
        assert keeps_to(reply[cut:], rest)
        assert not keeps_to(reply[cut:].replace("true", "1").replace('"<"', "1"), rest)
        assert remainder(TURN, reply[:cut] + "?") is None


@pytest.mark.parametrize("begun", ["Ok", ORDER.partition(', "größe"')[0]])
def test_no_rule_is_made_up_for_the_rest_of_a_value(begun):
    with pytest.raises(MidValueError):
        remainder(TURN, begun)


def test_a_key_is_forced_only_if_it_must_come_first():
    literals = {each.literal.removeprefix('<call>{"name": "') for each in openings(CALL)}
    assert literals == {
        'get_order", "arguments": {"id": ',
        'get_orders", "arguments": ',
        'stop", "arguments": {"why": ',
    }


@pytest.mark.parametrize(("reply", "most_written"), [(ORDER, 0.55), (f"Ok{STOP}", 0.35), ("Fine", 1)])
def test_the_engine_writes_little_but_the_choices(reply, most_written):
    written = []

    def write(begun, rule, stops):
        rest = reply.removeprefix(begun)
        assert keeps_to(rest, rule)
        _, end, stop = min(
            ((rest.find(x) + len(x), rest.find(x), x) for x in stops if x in rest), default=(0, None, "")
        )
        written.append(rest[:end] + stop)
        return {"content": begun + rest[:end], "stop_type": "word" if stop else "eos", "stopping_word": stop}

    assert write_in_stages(TURN, write, tuple)["content"] == reply
    assert len("".join(written)) <= most_written * len(reply)


@pytest.mark.parametrize("grammar", [CALL, Series((Text(4, without="<"), CALL))], ids=["call", "words first"])
def test_a_reply_in_stages_keeps_to_the_grammar_and_is_heard_whole(model, grammar):
    for number in range(4):
        heard = []
        reply = model.generate(asked(number, grammar, on_text=heard.append))
        assert reply.constraint_held
        assert all(map(reply.text.startswith, heard))
        assert heard[-1] == reply.text


@pytest.mark.model
def test_a_reply_in_stages_is_the_one_of_a_single_request(tiny):
    city = arguments(["city"], city={"type": "string"})
    task = Message("user", 'Say {"name": "weather", "city": "Paris"}')
    request = Request((task,), grammar=calls_of(weather=city, population=city))
    # A stop, here one that never comes, has the reply written in one request.
    staged, plain = tiny.generate(request), tiny.generate(replace(request, stop=("never",)))
    assert staged.text == plain.text == '<call>{"name": "weather", "arguments": {"city": "Paris"}}</call>'
    assert staged.usage.completion_tokens == plain.usage.completion_tokens


@pytest.mark.parametrize("tokens", [1, 10, 25, 40])
def test_forced_text_counts_towards_the_limit(model, tokens):
    reply = model.generate(asked(0, CALL, max_tokens=tokens))
    assert (reply.truncated, reply.usage.completion_tokens) == (True, tokens)


def test_a_reply_is_written_again_if_the_engine_dropped_the_rest_of_the_grammar():
    def write(begun, rule, stops):
        return {"content": ORDER if rule is CALL else f"{begun}anything", "stop_type": "eos"}

    assert write_in_stages(CALL, write, tuple)["content"] == ORDER


def test_drafts_leave_the_reply_as_it_is_and_make_up_no_probability(model, file):
    copied = "one two three four"
    request = Request((Message("user", copied),), grammar=Series((copied, Text(9))), logprobs=True)
    plain = model.generate(request)
    with closing(load_model(file, drafts=True)) as drafting:
        drafted = drafting.generate(request)
        body = {"prompt": [300, 300, 300, 301] * 5, "n_predict": 20, "logit_bias": [[300, 100]]}
        assert drafting.engine.call("/completion", body)["timings"]["draft_n"] > 0
    assert (drafted.text, drafted.logprobs) == (plain.text, pytest.approx(plain.logprobs[:1], abs=0.01))

"""What a request means on each kind of server."""

import json

import pytest
from models.fake_server import Raw, chat, error, ollama_routes, say, serve_fixture  # noqa: F401

from weebill import Agent, Message, Request, tool
from weebill.kernel.grammar import Choice, Json, Series, Text
from weebill.models.servers.text import defuse
from weebill.models.templates import restore

LINE = Series((" ", Text(80)))
BRACKETED = Series((Text(80, ""), "]"))
YES_OR_NO = Series((" ", Choice(("yes", "no"))))
CONTROL_TOKENS = (
    *("<|im_end|>", "<|eot_id|>", "<|start_header_id|>", "[INST]", "[/INST]", "<start_of_turn>", "</s>"),
    *("<s>", "<<SYS>>", "<eos>", "<｜end▁of▁sentence｜>", "<｜User｜>", "[TOOL_CALLS]", "[|endofturn|]"),
    *(
        "<|turn>",
        "<turn|>",
        "</think>",
        "[gMASK]",
        "<seed:eos>",
        "[e~[",
        "]~b]",
        "[img-0]",
    ),
)


@pytest.mark.parametrize("habit", ["echo", "continue"])
def test_the_prefill_comes_back_once(serve, habit):
    model, fake = serve(" Estonia", prefill=habit)
    assert model.follows_prefill
    assert model.generate(say(prefill="Think.\nAnswer:")).text == "Think.\nAnswer: Estonia"
    assert fake.asked[0]["messages"][-1] == {"role": "assistant", "content": "Think.\nAnswer:"}


def test_a_server_that_refuses_a_prefill_is_told_how_to_begin(serve):
    refusal = error(400, "The last message must be the user's.")
    model, fake = serve(refuse=lambda body: body["messages"][-1]["role"] != "user" and refusal)
    assert model.generate(say(prefill="Thought: Easy.\nAnswer:")).text == "Thought: Easy.\nAnswer: Estonia"
    assert [each["content"] for each in fake.asked[0]["messages"][1:]] == [
        "Thought: Easy.",
        'Begin your reply with "Answer:".',
    ]
    assert "temperature" in fake.asked[0]


@pytest.mark.parametrize(
    ("prefill", "rule", "reply", "text", "held"),
    [
        ("Answer:", LINE, "\nAnswer: Estonia\n", "Answer: Estonia\n", True),
        ("Answer:", LINE, "Estonia", "Answer: Estonia", True),
        ("Answer:", LINE, "At 10:30 (or so)", "Answer: At 10:30 (or so)", True),
        ("Answer:", LINE, "**Answer:** Estonia", "Answer: Estonia", True),
        ("Answer:", LINE, "```\nAnswer: Estonia\n```", "Answer: Estonia", True),
        ("Summary:", LINE, "Summary:\nIt is old.", "Summary: It is old.", True),
        ("Answer:", LINE, "Action: search[Tartu]", "Action: search[Tartu]", False),
        ("Answer:", YES_OR_NO, "Answer: maybe", "Answer: maybe", False),
        ("Action 3: finish[", BRACKETED, "finish[Estonia]", "Action 3: finish[Estonia]", True),
        ("Action 3: finish[", BRACKETED, "Estonia]", "Action 3: finish[Estonia]", True),
        ("Action 3: finish[", BRACKETED, "search[Tartu]", "search[Tartu]", False),
        ("Thought 1:", None, "Sure.\nThought 1: a\nThought 2: b", "Sure.\nThought 1: a", None),
        ("", Choice(("yes", "no")), "\nyes", "yes", True),
    ],
)
def test_a_model_that_was_told_the_form_is_read_as_it_meant(serve, prefill, rule, reply, text, held):
    model, fake = serve(reply, name="openai:small")
    completion = model.generate(say(prefill=prefill, grammar=rule, stop=("\nThought",)))
    assert (completion.text, completion.constraint_held) == (text, held)
    assert ("stop" in fake.asked[0]) == (not prefill.startswith("Thought"))


def test_a_hosted_model_is_shown_each_call_and_solves_a_task(serve):
    @tool
    def price(item: str, count: int, unit: str = "box") -> int:
        """The price."""
        return 3 * count

    call = '<tool_call>\n{"name": "price", "arguments": {"item": "nut", "count": 2}}\n</tool_call>'
    model, fake = serve([call, "They cost 6."], name="openai:small")
    episode = Agent(model, tools=[price]).run("What do 2 nuts cost?")
    assert (episode.answer, episode.steps[0].observation) == ("They cost 6.", "6")
    system, *turns = (each["content"] for each in fake.asked[1]["messages"])
    assert '"count": {"type": "integer"}' in system
    assert turns == ["What do 2 nuts cost?", call, "\n<tool_response>\n6\n</tool_response>"]


def test_vllm_gets_its_own_fields_and_counts_the_tokens(serve):
    routes = {"/tokenize": lambda body: Raw(200, {"tokens": [1] * len(body["prompt"])})}
    listed = {"owned_by": "vllm", "max_model_len": 900}
    model, fake = serve(" no", listed=listed, honours=["structured_outputs"], prefill=True, routes=routes)
    assert model.generate(say(prefill="Answer:", grammar=YES_OR_NO)).constraint_held
    (body,) = fake.asked
    assert body["structured_outputs"] == {"grammar": 'root ::= " " ("yes" | "no")\n'}
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)
    assert (model.context_size, model.count_tokens("Tartu")) == (900, 5)
    assert serve.load(fake.name, context_size=2000).context_size == 900


def test_without_prefill_the_grammar_includes_the_opening(serve):
    model, fake = serve("Answer: no", honours=["grammar"])
    assert model.generate(say(prefill="Answer:", grammar=YES_OR_NO)).text == "Answer: no"
    assert fake.asked[0]["grammar"].startswith('root ::= "Answer:" " " (')


def test_an_ignored_constraint_is_probed_once_and_then_left_out(serve):
    model, fake = serve(["Hello", "no"], listed={"owned_by": "vllm"})
    replies = [model.generate(say(grammar=Choice(("yes", "no")))) for _ in range(2)]
    assert [each.constraint_held for each in replies] == [False, True]
    assert len(fake.probes) == 2
    assert not fake.asked[0].keys() & {"structured_outputs", "response_format"}


def test_a_step_records_whether_its_constraint_held(serve):
    model, _ = serve(["Action: search[Tartu]", "Answer: Estonia"], name="openai:small")
    episode = Agent(model, strategy="standard", constrain=True, max_steps=2).run("Where is Tartu?")
    assert [step.constraint_held for step in episode.steps] == [False, True]


def test_a_choice_is_asked_for_as_a_schema_where_only_that_exists(serve):
    model, fake = serve('{"answer": "no"}', name="openai:small", honours=["response_format"])
    completion = model.generate(say(prefill="Answer:", grammar=YES_OR_NO))
    assert (completion.text, completion.constraint_held) == ("Answer: no", True)
    asked = fake.asked[0]["response_format"]["json_schema"]
    assert asked["strict"]
    assert asked["schema"]["properties"]["answer"]["enum"] == ["yes", "no"]


def test_a_schema_is_sent_without_what_crashes_ollama_and_checked_whole(serve):
    code = {"type": "string", "pattern": "^a", "maxLength": 5000}
    schema = {"$defs": {"C": code}, "type": "object", "properties": {"pattern": {"$ref": "#/$defs/C"}}}
    replies = [json.dumps({"answer": {"pattern": text}}, indent=1) for text in "ab"]
    model, fake = serve(replies, name="ollama:small", honours=["format"])
    good, bad = (model.generate(say(prefill="A:", grammar=Series((" ", Json(schema))))) for _ in range(2))
    assert (good.text, good.constraint_held, bad.constraint_held) == ('A: {"pattern": "a"}', True, False)
    sent = fake.asked[0]["format"]
    assert sent["$defs"] == {"C": {"type": "string"}}
    assert sent["properties"]["answer"]["properties"] == schema["properties"]


def test_ollama_gets_a_window_that_it_may_not_cut_the_prompt_to(serve):
    shown = {
        "template": "{{ .Prompt }}",
        "parameters": 'top_k   9\nstop    "<end>"',
        "model_info": {"general.architecture": "x", "x.context_length": 2048},
    }
    model, fake = serve(name="ollama:small", routes={"/api/show": Raw(200, shown)})
    model.generate(Request((Message("system", "Be brief."), Message("user", "Where?")), stop=("\nQ",)))
    (body,) = fake.asked
    assert body["truncate"] is body["shift"] is body["think"] is False
    assert body["options"]["num_ctx"] == model.context_size == 2048
    assert body["options"]["stop"] == ["<end>", "\nQ"]
    assert body["messages"] == [{"role": "user", "content": "Be brief.\n\nWhere?"}]


@pytest.mark.parametrize("renders", [True, False])
def test_where_ollamas_template_closes_a_prefill_it_is_added_to_the_rendered_prompt(serve, renders):
    def render(body):
        shown = {"_debug_info": {"rendered_template": body["messages"][0]["content"] + " a b c d "}}
        return renders and body.get("_debug_render_only") and Raw(200, shown)

    def generate(body):
        return Raw(200, {"response": " raw" * body["raw"], "prompt_eval_count": len(body["prompt"].split())})

    model, _ = serve("told", name="ollama:small", refuse=render, routes={"/api/generate": generate})
    assert model.follows_prefill == renders
    assert model.generate(say(prefill="Answer:")).text == ("Answer: raw" if renders else "Answer: told")


def test_a_thinking_block_that_ollamas_template_always_opens_is_closed(serve):
    routes, prompts = ollama_routes("{{ .Role }} <think>", opens="<think>\n")
    model, _ = serve(name="ollama:small", routes=routes)
    replies = [model.generate(say(prefill=prefill)) for prefill in ("", "Answer:")]
    assert [(each.text, each.truncated) for each in replies] == [
        (" Estonia", False),
        ("Answer: Estonia", False),
    ]
    assert prompts[-1].endswith("</think>\n\nAnswer:")


@pytest.mark.parametrize(
    ("has_renderer", "start"),
    [(True, "[system] Be brief. [user] Where?"), (False, "[user] Be brief.\n\nWhere?")],
)
def test_ollama_gets_a_system_turn_if_it_renders_one(serve, has_renderer, start):
    routes, prompts = ollama_routes("{{ .Prompt }}", keeps_system=has_renderer)
    model, _ = serve(name="ollama:small", routes=routes)
    model.generate(Request((Message("system", "Be brief."), Message("user", "Where?"))))
    assert prompts == [f"{start} [assistant] "]


@pytest.mark.parametrize(("name", "store"), [("openai:small", False), (None, "not sent")])
def test_openai_is_told_not_to_store_the_prompts(serve, name, store):
    model, fake = serve(name=name)
    model.generate(say(prefill="Answer:", grammar=YES_OR_NO))
    assert {body.get("store", "not sent") for body in (*fake.probes, *fake.asked)} == {store}


def test_an_object_that_lists_no_keys_may_have_any_under_a_schema_too(serve):
    model, fake = serve('{"answer": {"a": 1}}', name="openai:small", honours=["response_format"])
    assert model.generate(say(grammar=Json({"type": ["object", "null"], "properties": {}}))).constraint_held
    asked = fake.asked[0]["response_format"]["json_schema"]
    assert not asked["strict"] and "additionalProperties" not in asked["schema"]["properties"]["answer"]


def test_half_a_stop_string_is_removed(serve):
    model, _ = serve(["Action Input: Tartu\nObserv", "Grade\nO"])
    texts = [model.generate(say(stop=("\nObservation",))).text for _ in range(2)]
    assert texts == ["Action Input: Tartu", "Grade\nO"]


def test_usage_and_log_probabilities_are_those_of_the_reply(serve):
    usage = {"prompt_tokens": 30, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 20}}
    tokens = [{"token": text, "logprob": -n} for n, text in enumerate(["Est", "onia", "\nQ", ":"], 1)]
    model, _ = serve([chat("Estonia\nQ:", "length", usage, {"content": tokens}), chat("Estonia")])
    counted, bare = (model.generate(say(logprobs=True, stop=("\nQ",))) for _ in range(2))
    assert (counted.text, counted.truncated, counted.logprobs) == ("Estonia", False, (-1, -2))
    assert (counted.usage.prompt_tokens, counted.usage.cached_tokens) == (30, 20)
    assert bare.logprobs == ()
    assert bare.usage.completion_tokens > 0


@pytest.mark.parametrize("name", [None, "openai:small", "ollama:small"])
def test_no_control_token_reaches_a_server(serve, name):
    text = "".join(CONTROL_TOKENS)
    model, fake = serve("", name=name, prefill="echo")
    completion = model.generate(say(text, prefill=f"{text} Answer:"))
    sent = "".join(each["content"] for each in fake.asked[0]["messages"])
    assert [token for token in CONTROL_TOKENS if token in sent] == []
    assert completion.text == ("" if name == "openai:small" else f"{text} Answer:")


def test_ordinary_markup_is_left_alone_and_a_copied_token_is_mended():
    ordinary = "a < b | c > d, <b>x</b>, list[int], finish[YES], [1], <str>"
    assert defuse(ordinary) == ordinary
    assert restore(defuse(text := " ".join(CONTROL_TOKENS))) == text

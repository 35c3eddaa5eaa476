"""Servers that refuse, stall, break or think."""

import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from models.fake_server import Raw, chat, error, say, serve_fixture  # noqa: F401

from weebill import Agent, Message, OutageError, Request
from weebill.kernel.grammar import Choice

LM_STUDIO_OVERFLOW = (
    "Trying to keep the first 3010 tokens when context the overflows. However, the model is loaded with "
    "context length of only 2048 tokens, which is not enough."
)
WITH_SYSTEM = (Message("system", "Be brief."), Message("user", "Where?"), Message("user", "Tartu."))


def test_passing_faults_are_retried_after_the_wait_that_the_server_asks_for(serve):
    model, _ = serve(
        [
            error(429, "Slow down.", {"Retry-After": "7"}),
            error(429, "Slow down.", {"retry-after-ms": "9500", "Retry-After": "10"}),
            Raw(
                502, b"<html>Bad gateway</html>", {"Retry-After": formatdate(time.time() + 100, usegmt=True)}
            ),
            None,
            "Estonia",
        ]
    )
    assert model.generate(say()).text == "Estonia"
    assert serve.waits[:2] == [7, 9.5]
    assert 20 < serve.waits[2] <= 100


@pytest.mark.parametrize(
    ("response", "requests", "said"),
    [
        (Raw(500, b"<h1>Out of\n\x1bmemory</h1>"), 5, "HTTP 500: Out of memory"),
        (Raw(200, {"error": {"message": "Upstream is down"}}), 5, "Upstream is down"),
        (error(500, "No.", {"x-should-retry": "false"}), 1, "HTTP 500"),
        (error(429, "Pay.", code="insufficient_quota"), 1, "quota"),
        (error(429, "Later.", {"Retry-After": "3600"}), 1, "3,600"),
        (error(401, "Expired."), 1, "WEEBILL_API_KEY"),
        (error(403, "Not in your country."), 1, "refused access"),
        (Raw(200, b"<html>Log in</html>"), 1, "did not answer in JSON, but with: Log in"),
        (Raw(200, b""), 1, "empty body"),
        (Raw(200, {"choices": []}), 1, "no model's reply"),
        (chat("Est", finish="abort"), 1, "gave up"),
        (error(400, "Against our policy."), 4, "Against our policy"),
    ],
)
def test_a_lasting_fault_is_an_outage_after_a_bounded_number_of_requests(serve, response, requests, said):
    model, fake = serve(response)
    with pytest.raises(OutageError, match=said):
        model.generate(say())
    assert len(fake.asked) == requests


def test_a_server_that_is_loading_its_model_is_waited_for_but_not_for_ever(serve, monkeypatch):
    loading = error(503, "Loading model")
    answers = [loading] * 20 + [Raw(200, {"data": [{"id": "small", "max_model_len": 512}]})]
    assert serve(routes={"/v1/models": lambda body: answers.pop(0)})[0].context_size == 512
    monkeypatch.setenv("WEEBILL_SERVER_TIMEOUT", "30")
    model, fake = serve(loading)
    with pytest.raises(OutageError, match="Loading model"):
        model.generate(say())
    assert len(fake.asked) == 16


def test_a_wait_beyond_the_episodes_time_is_an_outage_and_not_the_models_failure(serve):
    model, _ = serve(error(429, "Slow down.", {"Retry-After": "100"}))
    with pytest.raises(OutageError, match="429"):
        model.generate(say(timeout=60))


@pytest.mark.parametrize("dribbles", [False, True])
def test_silence_is_truncation_at_the_episodes_limit_and_an_outage_at_the_servers(serve, dribbles):
    def dribble(stream):
        while not fake.ending.wait(0.01):
            stream.write(b" ")

    model, fake = serve(Raw(200, dribble) if dribbles else lambda body: fake.stay_silent())
    assert model.generate(say(timeout=0.05)).truncated
    model._connection.timeout = 0.05
    episode = Agent(model, strategy="standard").run("Where is Tartu?")
    assert (episode.end, episode.answer) == ("error", None)
    assert "WEEBILL_SERVER_TIMEOUT" in episode.error


def test_a_closed_model_says_so(serve):
    model, _ = serve()
    model.close()
    with pytest.raises(OutageError, match="closed"):
        model.generate(say())


@pytest.mark.parametrize("message", ["Unsupported parameter: 'stop'.", "Bad request."])
def test_a_refused_stop_is_dropped_once_and_applied_on_the_client(serve, message):
    model, fake = serve("Tartu\nObservation: x", refuse=lambda body: "stop" in body and error(400, message))
    assert [model.generate(say(stop=("\nObservation",))).text for _ in range(2)] == ["Tartu"] * 2
    assert (len(fake.refused), len(fake.asked)) == (1, 2)


def test_a_guess_at_what_was_refused_costs_no_other_parameter(serve):
    model, fake = serve(refuse=lambda body: "seed" in body and error(422, "Invalid."))
    for _ in range(2):
        model.generate(say(stop=("x",), logprobs=True))
    assert {"stop", "logprobs", "temperature"} <= fake.asked[-1].keys()
    assert fake.asked[-1] == fake.asked[-2]


def test_a_hosted_reasoning_model_gets_what_it_accepts_and_room_to_think(serve, caplog):
    def refuse(body):
        if body.get("reasoning_effort") in ("none", "minimal"):
            return error(400, "Unsupported value.", param="reasoning_effort")
        unknown = body.keys() - {"model", "messages", "max_completion_tokens", "reasoning_effort", "seed"}
        return unknown and error(400, f"Unsupported parameter: '{min(unknown)}'.")

    def reply(body):
        usage = {"completion_tokens": 8, "completion_tokens_details": {"reasoning_tokens": 8}}
        return chat("yes", usage=usage) if body["max_completion_tokens"] > 99 else chat("", "length", usage)

    model, fake = serve(reply, name="openai:small", refuse=refuse)
    request = say(max_tokens=8, stop=tuple("123456"), logprobs=True)
    first = model.generate(request)
    assert (first.text, first.truncated, first.logprobs) == ("yes", False, ())
    assert first.usage.completion_tokens == 16
    assert (len(fake.refused[0]["stop"]), fake.asked[-1]["reasoning_effort"]) == (4, "low")
    assert "temperature" in caplog.text
    fake.refused.clear()
    assert model.generate(request).text == "yes"
    assert (len(fake.asked), fake.refused, model.follows_prefill) == (3, [], False)


def test_an_error_for_reasoning_that_took_all_the_tokens_raises_the_limit(serve):
    spent = error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    model, fake = serve(
        "yes", name="openai:small", refuse=lambda body: body.get("max_completion_tokens", 0) < 99 and spent
    )
    completion = model.generate(say(max_tokens=8, grammar=Choice(("yes", "no"))))
    assert (completion.text, completion.truncated, len(fake.refused)) == ("yes", False, 1)
    assert {"temperature", "seed", "store"} <= fake.asked[0].keys()


def test_a_403_for_one_parameter_is_not_a_bad_key(serve):
    barred = error(403, "You are not allowed to request logprobs from this model")
    model, fake = serve(name="openai:small", refuse=lambda body: "logprobs" in body and barred)
    assert [model.generate(say(logprobs=True)).text for _ in range(2)] == ["Estonia"] * 2
    assert len(fake.refused) == 1


def test_the_limit_on_length_changes_its_name_but_is_never_dropped(serve):
    renamed = error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    model, fake = serve(refuse=lambda body: "max_tokens" in body and renamed)
    model.generate(say(max_tokens=9))
    assert fake.asked[0]["max_completion_tokens"] == 9


@pytest.mark.parametrize("status", [400, 500])
def test_system_text_is_folded_into_the_first_turn_when_the_template_refuses_it(serve, status):
    refusal = error(status, "System role not supported")
    model, fake = serve(refuse=lambda body: body["messages"][0]["role"] == "system" and refusal)
    for _ in range(2):
        model.generate(Request(WITH_SYSTEM))
    assert [each["role"] for each in fake.refused.pop()["messages"]] == ["system", "user"]
    assert fake.asked[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nWhere?\n\nTartu."}]
    assert fake.refused == serve.waits == []


def test_a_refused_grammar_is_left_out_and_the_next_one_is_sent(serve):
    refusal = error(400, "Failed to initialize samplers: failed to parse grammar")
    model, fake = serve(honours=["grammar"], refuse=lambda body: "odd" in body.get("grammar", "") and refusal)
    held = [model.generate(say(grammar=rule)).constraint_held for rule in ("odd", "odd", "Estonia")]
    assert held == [False, False, True]
    assert (len(fake.refused), ["grammar" in body for body in fake.asked]) == (1, [False, False, True])


@pytest.mark.parametrize(
    "endless",
    [
        chat("", "length", reasoning_content="Wait, or"),
        chat(None, "length", reasoning="Wait, or"),
        chat("<think>Action: finish[Oslo]. Wait, or", "length"),
    ],
)
def test_thinking_that_never_ends_is_truncation_after_one_more_try(serve, endless):
    model, fake = serve(endless)
    completion = model.generate(say())
    assert (completion.text, completion.truncated) == ("", True)
    assert fake.asked[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert [body["max_tokens"] for body in fake.asked] == [256, 2304]
    assert fake.asked[1]["reasoning_effort"] == "none"


def test_on_ollama_too_thinking_that_never_ends_is_truncation(serve):
    endless = {"message": {"content": "", "thinking": "Wait, or"}, "done": True, "done_reason": "length"}
    cut = {"message": {"content": "Est"}, "done": True, "done_reason": "length"}
    model, fake = serve([Raw(200, each) for each in (endless, endless, cut)], name="ollama:small")
    completions = [model.generate(say(stop=("\nObservation",))) for _ in range(2)]
    assert [(each.text, each.truncated) for each in completions] == [("", True), ("Est", True)]
    sent = [(body["options"]["num_predict"], "stop" in body["options"]) for body in fake.asked]
    assert sent == [(256, True), (2304, False), (2304, False)]


@pytest.mark.parametrize(
    "whole",
    [
        chat("\n\nlook\nObservation: x", reasoning="The last\nObservation said"),
        chat("<think>The last\nObservation said</think>\nlook\nObservation: x"),
        chat([{"type": "thinking", "thinking": []}, {"type": "text", "text": "look"}]),
    ],
)
def test_a_stop_string_does_not_fire_in_the_reasoning(serve, whole):
    model, _ = serve(lambda body: chat("", reasoning="The last") if "stop" in body else whole)
    completion = model.generate(say(stop=("\nObservation",), grammar=Choice(("look", "inventory"))))
    assert (completion.text, completion.truncated, completion.constraint_held) == ("look", False, True)


def test_a_grammar_that_would_bind_the_reasoning_is_not_used(serve):
    def reply(body):
        return chat("", reasoning_content="zq7") if "grammar" in body else chat("look", reasoning="Hm.")

    model, _ = serve(listed={"owned_by": "llamacpp"}, routes={"/v1/chat/completions": reply})
    assert model.generate(say(grammar=Choice(("look", "inventory")))).text == "look"


@pytest.mark.parametrize(
    ("refusal", "size"),
    [
        (error(400, "Too much.", type="exceed_context_size_error", n_ctx=2048), 2048),
        (error(400, "'max_tokens' is too large. This model's maximum context length is 2000 tokens"), 2000),
        (error(400, "Too much.", code="context_length_exceeded"), 2442),
        (Raw(400, {"error": "the input length exceeds the context length"}), 2442),
        (Raw(400, {"error": "Cannot truncate prompt with n_keep (3010) >= n_ctx (2048)"}), 2048),
        (Raw(400, {"error": LM_STUDIO_OVERFLOW}), 2048),
        (error(400, "This model's maximum context length is 2,048 tokens."), 2048),
    ],
)
def test_a_prompt_that_is_too_long_narrows_the_window_for_the_next(serve, refusal, size):
    model, fake = serve(refusal)
    with pytest.raises(OutageError, match="too long"):
        model.generate(say("word " * 3000))
    assert (model.context_size, len(fake.asked)) == (size, 1)


def test_a_reply_to_a_prompt_that_was_cut_in_silence_is_never_the_answer(serve):
    model, _ = serve(chat("Latvia", usage={"prompt_tokens": 1100}))
    with pytest.raises(OutageError, match="only 1100 tokens"):
        model.generate(say("word " * 3000))
    assert model.context_size < 3000


def test_a_server_that_counts_only_uncached_tokens_is_not_taken_to_cut_prompts(serve):
    def reply(body):
        is_cached = body["messages"][0]["content"].startswith("word")
        return chat("Estonia", usage={"prompt_tokens": 3 if is_cached else 610})

    model, fake = serve(reply)
    assert [model.generate(say("word " * 600)).text for _ in range(2)] == ["Estonia"] * 2
    assert (len(fake.asked), model.context_size) == (3, 4096)


def test_every_vote_is_a_sample_of_its_own_on_a_server_that_gives_one_at_a_time(serve):
    model, _ = serve(lambda body: f"Thought: Hm.\nAnswer: town {body['seed']}")
    *samples, vote = Agent(model, strategy="cot-sc", samples=5).run("Where?").steps
    assert len({step.reply for step in samples}) == 5
    assert vote.thought.startswith("1 of 5")


def test_threads_share_one_probe_and_samples_are_separate_requests(serve):
    model, fake = serve(lambda body: f" {body['seed']}", honours=["grammar"], prefill="echo")
    requests = [say(prefill="A:", grammar=f" {seed}", seed=seed, temperature=1) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert [each.text for each in pool.map(model.generate, requests)] == [f"A: {n}" for n in range(8)]
    assert len(fake.probes) == 3
    assert not any("n" in body for body in fake.asked)

"""The OpenAI-compatible routes, through the official client."""

import json
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from common import HANDBOOK
from ui.web.served import chat, serving

from weebill import Episode
from weebill.testing import ScriptedModel


def official(client, key="none"):
    http = openai.DefaultHttpxClient(trust_env=False, verify=False)
    return openai.OpenAI(base_url=f"{client.base_url}/v1", api_key=key, http_client=http)


def test_a_whole_reply_has_the_answer_the_steps_and_true_usage(client):
    api = official(client)
    (listed,) = api.models.list()
    assert api.models.retrieve(listed.id).id == "weebill"
    with pytest.raises(openai.NotFoundError):
        api.models.retrieve("org/other")
    reply = api.chat.completions.create(**chat("order nuts", temperature=0.7, max_tokens=5))
    (choice,) = reply.choices
    assert choice.message.content == 'order(item="nuts") did not run: it was not approved.'
    assert choice.finish_reason == "stop"
    assert choice.message.reasoning_content.startswith("Thought: I see.\n\nAction: order[nuts]\n\n")
    usage = reply.usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (60, 14, 74)
    assert usage.prompt_tokens_details.cached_tokens == 40


def test_a_stream_adds_up_to_the_whole_reply(client):
    api, asked = official(client), chat("order Å\u2028land")
    whole = api.chat.completions.create(**asked)
    with api.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
        final = stream.get_final_completion()
    assert final.usage == whole.usage
    for name in ("role", "content", "reasoning_content"):
        assert getattr(final.choices[0].message, name) == getattr(whole.choices[0].message, name)
    assert all(chunk.choices for chunk in api.chat.completions.create(**asked, stream=True))


def test_a_follow_up_is_searched_for_with_the_turn_before_it():
    model = ScriptedModel(["Answer: the Optics Group", "Answer: 2009"])
    with serving(model, docs=HANDBOOK, strategy="guided") as client:
        messages = [{"role": "system", "content": "Be a pirate."}]
        for question in ("Who maintains the Kestrel telescope?", "When did it see first light?"):
            messages.append({"role": "user", "content": [{"type": "text", "text": question}]})
            message = (
                official(client).chat.completions.create(model="any", messages=messages).choices[0].message
            )
            messages.append(message)
    assert message.content.startswith("2009\n\nSources:\n\n[1] instruments.md")
    assert "first light in 2009" in message.content
    assert "Kestrel" in message.reasoning_content.splitlines()[0]
    assert "Sources:" not in model.prompts[-1] and "pirate" not in model.prompts[-1]


def test_what_stood_in_for_an_answer_is_not_searched_for_in_a_follow_up():
    turns = [("user", "Who built Kestrel?"), ("assistant", "Not found."), ("user", "Who maintains it?")]
    with serving(ScriptedModel(["Answer: the Optics Group"]), docs=HANDBOOK, strategy="guided") as client:
        messages = [{"role": role, "content": text} for role, text in turns]
        reply = official(client).chat.completions.create(model="any", messages=messages)
    assert "[Who maintains Kestrel?]" in reply.choices[0].message.reasoning_content


def test_an_outage_is_an_error_and_is_not_tried_again(client, model):
    with pytest.raises(openai.InternalServerError, match="The model is down") as caught:
        official(client).chat.completions.create(**chat("break"))
    assert (caught.value.status_code, caught.value.code, model.tasks) == (502, "outage", ["break"])
    with pytest.raises(openai.APIError, match="The model is down"):
        list(official(client).chat.completions.create(**chat("break", stream=True)))


def test_bad_requests_name_their_cause(client):
    image = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    for body, words in [
        (chat(image), "only text"),
        (chat([{"text": "x"}]), r"content\.0\.type: Field required"),
        (chat(5), "content: it must be a string or a list"),
        (chat(" "), "not empty"),
        (chat(None), "not empty"),
        (chat("word " * 10_000), "don't fit"),
        (chat("x", n=2), "n must be 1"),
        (chat("x", response_format={"type": "json_object"}), "in text"),
        (chat("x", tool_choice="required"), "has no tools"),
        ({"model": "x", "messages": []}, "messages"),
        ({"model": "x", "messages": [{"role": "assistant", "content": "x"}]}, "the user's"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words) as caught:
            official(client).chat.completions.create(**body)
        assert caught.value.type == "invalid_request_error"
    for content in (b"{", b"\xff", b"[]", b"[" * 5000, b'{"task": "\\ud800"}'):
        assert client.post("/v1/episodes", content=content).json()["error"]["code"] == "invalid_body"
    assert client.get("/v1/chat/completions").status_code == 405
    assert client.get("/v1/embeddings").json()["error"]["code"] == "unknown_route"
    assert "must end in /v1" in client.post("/chat/completions").text


@pytest.mark.parametrize("words", [[], [{"type": "text", "text": "What is this?"}]])
def test_a_picture_earlier_in_the_chat_does_not_block_later_questions(client, words):
    picture = {"role": "user", "content": [*words, {"type": "image_url", "image_url": {"url": "data:,"}}]}
    for between in ([], [{"role": "assistant", "content": "I can't see it."}]):
        messages = [picture, *between, {"role": "user", "content": "say hello"}]
        reply = official(client).chat.completions.create(model="any", messages=messages)
        assert reply.choices[0].message.content == "hello"


@pytest.mark.parametrize(
    ("form", "wanted"),
    [
        ('{ "title": "a title" }', {"title": "order nuts"}),
        ('{ "tags": ["a", "b"] }', {"tags": []}),
        ('{ "follow_ups": ["Why?"] }', {"follow_ups": []}),
        ('{\n    "queries": ["a"]\n}', {"queries": ["order bolts"]}),
        ('{ "text": "a completion" }', {"text": ""}),
    ],
)
def test_open_webuis_own_requests_get_their_json_and_start_no_episode(client, model, form, wanted):
    quoted = '<chat_history>\nUSER: order nuts\nASSISTANT: {"a": "b"}\nUSER: order bolts\n</chat_history>'
    asked = f"### Task:\nDescribe the chat.\n### Output:\nJSON format: {form}\n### Chat History:\n{quoted}"
    create = official(client).chat.completions.create
    assert json.loads(create(**chat(asked)).choices[0].message.content) == wanted
    assert model.tasks == []
    create(**chat(f"### Task:\nAnswer in this form: {form}"))
    assert model.tasks


def test_the_native_route_returns_the_episode(client):
    reply = client.post("/v1/episodes", json={"task": "say hello", "history": [["say one", "one"]]})
    episode = Episode.model_validate_json(reply.content)
    assert (episode.answer, episode.end) == ("hello", "finished")
    assert "say one" in str(episode.steps[0].prompt)
    assert client.post("/v1/episodes", json={"task": "break"}).json()["end"] == "error"


def test_each_client_gets_its_own_answer(model):
    with serving(model, jobs=4, queue=16) as client, ThreadPoolExecutor(16) as pool:
        create = official(client).chat.completions.create

        def ask(number):
            chunks = create(**chat(f"order part-{number}"), stream=True)
            return "".join(chunk.choices[0].delta.content or "" for chunk in chunks).split()[0]

        assert list(pool.map(ask, range(32))) == [f'order(item="part-{number}")' for number in range(32)]


def test_the_key_is_checked(model):
    with serving(model, key="sesame") as client:
        with pytest.raises(openai.AuthenticationError):
            official(client, "sesam").models.list()
        assert official(client, "sesame").chat.completions.create(**chat("hi")).choices

"""Names, addresses and keys."""

import logging
import socket
import traceback

import pytest
from common import WAREHOUSE, weebill
from models.fake_server import KEY, Raw, error, say, serve_fixture  # noqa: F401

from weebill import InputError, OutageError, evaluate, load_model
from weebill.models import check_model_name
from weebill.models.servers.address import read_address

TASKS = [{"id": "a", "question": "Where is Tartu?", "answer": "Estonia"}]


@pytest.mark.parametrize(
    ("name", "model", "url"),
    [
        ("a/b:q4@http://box:8080/v1/", "a/b:q4", "http://box:8080/v1"),
        ("m@HTTP://Box:8080", "m", "http://box:8080/v1"),
        ("@org/m@https://box/api/v1/chat/completions", "@org/m", "https://box/api/v1"),
        ("m@http://0.0.0.0:80/v1", "m", "http://127.0.0.1:80/v1"),
        ("m@http://[::1]:8/v1", "m", "http://[::1]:8/v1"),
    ],
)
def test_a_name_gives_the_model_and_its_url(name, model, url):
    assert (read_address(name).model, read_address(name).url) == (model, url)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        (' "box" ', "http://box:11434"),
        ("box:9/", "http://box:9"),
        ("box/llm", "http://box:11434/llm"),
        ("http://box", "http://box"),
        ("https://box/llm/", "https://box/llm"),
        ("http://box:9/v1", "http://box:9"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert read_address("ollama:qwen3:4b").url == url


@pytest.mark.parametrize(
    "name",
    [
        "m@http://me:hunter2@127.0.0.1/v1",
        "m@http://me:hunter2/x@127.0.0.1/v1",
        "m@http://127.0.0.1/v1?key=hunter2",
        "m@http://127.0.0.1:hunter2/v1",
        "http://me:hunter2@127.0.0.1/v1",
        "m@me:hunter2@127.0.0.1",
        "openai:m@http://me:hunter2@127.0.0.1",
        f"m@http://127.0.0.1/{KEY}/v1",
        "m@http://",
        "@http://127.0.0.1",
        "ollama:",
    ],
)
def test_a_bad_name_is_refused_without_being_repeated(monkeypatch, name):
    monkeypatch.setenv("WEEBILL_API_KEY", KEY)
    with pytest.raises(InputError) as caught:
        check_model_name(name)
    shown = "".join(traceback.format_exception(caught.value))
    assert "hunter2" not in shown
    assert KEY not in shown


@pytest.mark.parametrize(
    ("variable", "value", "name"),
    [
        ("OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1/v1", "openai:small"),
        ("OLLAMA_HOST", "me:hunter2@127.0.0.1", "ollama:small"),
        ("OPENAI_API_KEY", "hunter2\nX-Other: 1", "openai:small"),
        ("WEEBILL_SERVER_TIMEOUT", "0", "ollama:small"),
    ],
)
def test_a_bad_variable_is_named(serve, monkeypatch, variable, value, name):
    serve.start()
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=variable) as caught:
        load_model(name)
    assert "hunter2" not in str(caught.value)


def test_openai_itself_needs_a_key(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        read_address("openai:small")


def test_a_path_wins_over_a_server_and_a_server_has_no_revision(serve, tmp_path, monkeypatch):
    serve.start()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="on a server"):
        load_model("ollama:small", revision="main")
    (tmp_path / "ollama:small").write_text("text")
    with pytest.raises(InputError, match="not a GGUF file"):
        load_model("ollama:small")


@pytest.mark.parametrize(
    ("name", "sent"), [(None, "Bearer own-key"), ("openai:small", f"Bearer {KEY}"), ("ollama:small", None)]
)
def test_each_key_goes_only_to_its_own_server(serve, monkeypatch, name, sent):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    monkeypatch.setenv("WEEBILL_API_KEY", "own-key")
    model, fake = serve(name=name)
    model.generate(say())
    assert {headers.get("Authorization") for headers in fake.headers_seen} == {sent}


def test_an_agent_and_a_judge_on_two_hosts_do_not_share_a_key(serve, monkeypatch, tmp_path):
    fake = serve.start()
    agent, judge = f"small@{fake.url}", f"small@{fake.url.replace('127.0.0.1', 'localhost')}"
    monkeypatch.setenv("WEEBILL_API_KEY", KEY)
    with pytest.raises(InputError, match="WEEBILL_API_KEY_127_0_0_1 and WEEBILL_API_KEY_LOCALHOST"):
        evaluate(TASKS, out=tmp_path / "run", model=agent, judge=judge)
    assert fake.headers_seen == []
    monkeypatch.setenv("WEEBILL_API_KEY_LOCALHOST", "")
    assert [read_address(each).key for each in (agent, judge)] == [KEY, ""]


def test_neither_a_redirect_nor_a_proxy_gets_a_request_for_loopback(serve, monkeypatch):
    other = serve.start()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    model, _ = serve(Raw(307, headers={"Location": f"{other.url}/v1/chat/completions"}))
    with pytest.raises(OutageError, match=f"redirects to {other.url}"):
        model.generate(say())
    assert other.headers_seen == []


def test_a_key_that_the_server_repeats_is_in_no_run_folder_or_log(serve, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("WEEBILL_API_KEY", KEY)
    caplog.set_level(logging.INFO)
    echoes = [error(500, "x" * 290 + KEY), f"Answer: {KEY}", Raw(200, KEY.encode()), Raw(200, {"key": KEY})]
    fake = serve.start([*echoes, error(401, f"Wrong key: {KEY[:12]}***")])
    tasks = [{"id": name, "question": "Which key?", "answer": "none"} for name in "abcd"]
    run = evaluate(tasks, model=fake.name, strategy="standard", out=tmp_path)
    assert (run.summary["n"], run.summary["errors"]) == (1, 3)
    written = "".join(file.read_text() for file in tmp_path.iterdir()) + caplog.text
    assert "[key]" in written
    assert KEY[:9] not in written


def test_a_wrong_key_is_bad_input_but_one_that_may_not_list_models_works(serve):
    denied = {"/v1/models": error(401, "No.")}
    assert serve(routes=denied)[0].generate(say()).text == "Estonia"
    with pytest.raises(InputError, match="WEEBILL_API_KEY"):
        serve(routes=denied, refuse=lambda body: error(401, "No."))


def test_an_unknown_model_is_answered_with_those_that_the_server_has(serve):
    missing = Raw(404, {"error": "model 'big' not found"})
    fake = serve.start(refuse=lambda body: missing, routes={"/api/show": missing})
    with pytest.raises(InputError, match=r"models are: small\.$"):
        load_model(f"big@{fake.url}/v1")
    with pytest.raises(InputError, match=r"models are: small:latest\. .*ollama pull big"):
        load_model("ollama:big")


def test_an_unlisted_alias_works_and_a_wrong_path_says_so(serve):
    fake = serve.start()
    assert serve.load(f"alias@{fake.url}").generate(say()).text == "Estonia"
    with pytest.raises(OutageError, match="usually ends in /v1"):
        serve.load(f"small@{fake.url}/v2").generate(say())


def test_an_unreachable_server_fails_the_command_and_is_an_outage_in_a_run(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        name = f"small@http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        done = weebill("run", "Where is Tartu?", "--tools", WAREHOUSE, "--model", name)
        run = evaluate(TASKS, model=name, out=tmp_path)
    assert done.returncode == 1
    assert "can't be reached" in " ".join(done.stderr.split())
    assert (run.summary["n"], run.summary["errors"]) == (0, 1)

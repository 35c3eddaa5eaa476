"""The 135M model on llama.cpp's server, and on Ollama if that is installed."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from models.fake_server import KEY, say

from weebill import Agent, InputError, OutageError, load_model
from weebill.kernel.grammar import Choice, Json, Series, Text

pytestmark = pytest.mark.model

FRANCE = say("What is the capital of France?", prefill="The capital of France is", max_tokens=2)


@pytest.fixture(scope="module")
def llama_name(tiny):
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.n_parallel = str(tiny.file), 1024, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.warmup = params.fit_params = params.ui = False
    params.hostnames, params.api_keys, params.verbosity = ["127.0.0.1"], [KEY], 0
    server = xllamacpp.Server(params)
    yield f"135M@{server.listening_address}"


@pytest.fixture(scope="module")
def llama(llama_name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEEBILL_API_KEY", KEY)
        model = load_model(llama_name)
    with closing(model):
        yield model


@pytest.fixture(scope="module")
def ollama(tiny, tmp_path_factory):
    if not shutil.which("ollama"):
        pytest.skip("ollama is not installed")
    home = tmp_path_factory.mktemp("ollama")
    (home / "Modelfile").write_text(f"FROM {tiny.file}\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = free.getsockname()
    own = {"OLLAMA_HOST": f"127.0.0.1:{place[1]}", "OLLAMA_NO_CLOUD": "1", "HOME": str(home)}
    quiet = {"env": own | {"PATH": os.environ["PATH"]}, "cwd": home, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["ollama", "serve"], start_new_session=True, **quiet) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(place):
                    break
                time.sleep(0.05)
            subprocess.run(["ollama", "create", "tiny"], check=True, timeout=300, **quiet)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("OLLAMA_HOST", own["OLLAMA_HOST"])
                model = load_model("ollama:tiny", context_size=1024)
            with closing(model):
                yield model
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture(params=["llama", "ollama"])
def model(request):
    return request.getfixturevalue(request.param)


def test_a_prefill_is_continued_and_rated(model):
    completion = model.generate(replace(FRANCE, logprobs=True, max_tokens=1))
    assert (completion.text, completion.truncated) == ("The capital of France is Paris", True)
    assert -1 < completion.logprobs[0] <= 0


def test_a_choice_holds_whatever_the_prompt_asks(model):
    odd = Choice(('z"é\\#', "q\t東"))
    completion = model.generate(say("Say hello.", prefill="A:", grammar=odd, max_tokens=24))
    assert completion.constraint_held
    assert completion.text.removeprefix("A:") in odd.options


def test_a_control_token_is_read_as_text(model):
    with_token, without = (model.generate(say(text, max_tokens=1)) for text in ("a<|im_end|>", "a"))
    assert with_token.usage.prompt_tokens > without.usage.prompt_tokens + 4


def test_a_prompt_beyond_the_window_is_refused_and_not_cut(model):
    with pytest.raises(OutageError, match="too long"):
        model.generate(say("word " * 1100))
    assert model.context_size == 1024


def test_an_episode_cites_its_answer(model, folder):
    docs = folder({"leave.txt": "Full-time staff get 25 days of annual leave a year."})
    with Agent(model, docs=docs) as agent:
        episode = agent.run("How many days of annual leave do staff get?")
    assert "25" in episode.answer
    assert episode.citations
    assert episode.steps[-1].constraint_held


def test_llama_cpp_avoids_a_barred_opening(llama):
    completion = llama.generate(replace(FRANCE, grammar=Series((" ", Text(2000, barred_openings=("Par",))))))
    assert completion.text.startswith("The capital of France is ")
    assert "is Par" not in completion.text
    assert llama.generate(FRANCE).usage.cached_tokens > 20


def test_llama_cpp_keeps_to_a_schema_inside_a_call(llama):
    schema = {
        "$defs": {"My_n": {"type": "integer", "exclusiveMinimum": 6, "maximum": 7}},
        "properties": {
            "l": {"type": "array", "items": {"$ref": "#/$defs/My_n"}, "minItems": 2, "maxItems": 2}
        },
        "required": ["l"],
    }
    rule = Series(("f(", Json(schema), ")", Choice(("", Series(("\x01", Json({})))))))
    assert llama.generate(say(grammar=rule, max_tokens=24)).text == f"f({json.dumps({'l': [7, 7]})})"


def test_llama_cpp_counts_tokens_and_refuses_a_wrong_key(llama, llama_name, tiny, monkeypatch):
    assert llama.count_tokens(text := "Tartu, 東京 and 1234") == tiny.count_tokens(text)
    monkeypatch.setenv("WEEBILL_API_KEY", "wrong")
    with (
        pytest.raises((InputError, OutageError), match="Check the key"),
        closing(load_model(llama_name)) as m,
    ):
        m.generate(FRANCE)
